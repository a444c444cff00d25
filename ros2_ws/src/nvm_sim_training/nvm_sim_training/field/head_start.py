"""A new field teacher's first gait, copied from the shipped teacher of the paper's courses.

PPO alone takes tens of millions of steps to find a trot. Imitation takes a fraction of one million.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_control.policy.observation import SCALES, SLICES
from nvm_sim_training.field.env import FieldEnv
from nvm_sim_training.field.onboard import OBSERVATION_SIZE, TERMS
from nvm_sim_training.field.tensors import heading_of
from nvm_sim_training.teacher.actor import load_teacher
from nvm_sim_training.teacher.probes import GROUND_POINTS, Probes
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.learner import Learner, Result, Updates

_KNOWN_SPEEDS = (-0.15, 0.65)  # m/s at which that teacher still walks.
_NOISE = 0.2
_BATCH = 512


class ClassicTeacher:
    def __init__(self, env: FieldEnv, device: str) -> None:
        config, actor = load_teacher(load_checkpoint("shipped", "teacher"))
        self._env, self._actor, self._probes = (
            env,
            actor.to(device),
            Probes(config.drive).to(device),
        )

    def actions(self, inputs: Tensor) -> Tensor:
        """For the environment's present `inputs`, and mirrored as they are."""
        env, leftward = self._env, TERMS["command"].stop - 1
        plain = env.probes.mirror_inputs(inputs, env.mirrored)
        observation = torch.cat([plain[:, :leftward], plain[:, leftward + 1 : OBSERVATION_SIZE]], 1)
        observation[:, SLICES["command"].start].clamp_(
            *(SCALES["command"] * v for v in _KNOWN_SPEEDS)
        )
        place = env.courses, env.robots.position, heading_of(env.robots.rotation)
        sampled = env.bank.sample(*place, self._probes.points(observation))
        ground, clearance = sampled[:, :GROUND_POINTS, :3], sampled[:, GROUND_POINTS:, 3]
        actions = self._actor(observation, self._probes.features(observation, ground, clearance))
        return env.probes.mirror_actions(actions, env.mirrored)


def imitate(env: FieldEnv, network: nn.Module, steps: int, device: str) -> None:
    """Teach the actor's `network` for so many control steps, in which it takes over the driving."""

    def loss(inputs: Tensor, taught: Tensor) -> Result:
        return functional.smooth_l1_loss(network(inputs), taught, beta=0.2), {}

    updates = Updates(max(4 * env.count // _BATCH, 1), _BATCH, 1e-3, min(steps, 200_000))
    model, learner = ClassicTeacher(env, device), Learner(network, loss, updates, device)
    for done in torch.arange(0, steps, env.count).div(steps).tolist():
        with torch.no_grad():
            inputs = env.observation["inputs"]
            taught = model.actions(inputs)
            learner.add(inputs, taught)
            env.step(taught.lerp(network(inputs), done) + _NOISE * torch.randn_like(taught))
        learner.learn(1.1 - done)
