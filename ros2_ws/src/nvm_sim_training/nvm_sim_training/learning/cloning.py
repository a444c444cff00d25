"""The paper's distillation, by DAgger: the student drives more and more, and the teacher labels.

A sample is one stack of frames, with the control steps in which its latent was the newest.
"""

import math
from collections import deque
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.env.sight import STEPS_PER_FRAME, Sight, low_precision
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.learning.odometry import OdometryLearner
from nvm_sim_training.learning.setting import seeded_env
from nvm_sim_training.learning.trainer import restored
from nvm_sim_training.networks.memory import Loss
from nvm_sim_training.networks.paper.encoder import augmented
from nvm_sim_training.networks.paper.heads import ActionHead
from nvm_sim_training.networks.student import Student

_ACTION_NOISE = 0.05


def cloning_loss(
    student: Student,
    reconstruction_weight: float,
    depth: Tensor,
    observations: Tensor,
    carried: Tensor,
    taught: Tensor,
) -> Loss:
    """L_BC, plus the weighted L_rec of the paper's memory. The frames to predict stay clean."""
    assert isinstance(student.policy, ActionHead)
    with low_precision(depth):
        latent, own = student.memory.learn(augmented(depth), depth)
    actions = student.policy.unroll(observations, latent.float(), carried)
    error = functional.l1_loss(actions, taught)
    if own:
        return error + reconstruction_weight * own[0], {"action": error} | own[1]
    return error, {"action": error}


class _Step(NamedTuple):
    observation: Tensor
    carried: Tensor
    taught: Tensor
    fresh: Tensor  # Whether an episode starts here.


class _Stacks(NamedTuple):
    robots: Tensor
    depth: Tensor
    delays: Tensor  # Control steps
    clock: int


class CloningTrainer:
    def __init__(self, start: Checkpoint, device: str) -> None:
        config = start.config
        self.env = env = seeded_env(start, device)
        student, self._teacher = Student(config), env.senses.network(config.hidden)
        taught = nn.ModuleDict({"memory": student.memory, "head": student.policy}).to(device)
        others = {"actor": nn.ModuleDict({"mlp": self._teacher}), "odometry": student.odometry}
        weights = {k: v for k, v in start.weights.items() if not k.startswith("actor.distribution")}
        self.networks = restored(dict(taught.items()) | others, weights).to(device)
        self._head, self._sight = student.policy, Sight(env, student)
        loss = partial(cloning_loss, student, config.reconstruction_weight)
        self._cloning = Learner(taught, loss, config.cloning_updates, device)
        self._odometry = OdometryLearner(student.odometry, config.odometry_updates, device)
        self._carried = env.body.new_zeros(env.count, student.carried_size)
        # From a frame to the last step that its latent may serve.
        self._span = self._sight.longest_delay + STEPS_PER_FRAME
        self._steps, self._waiting = deque[_Step](maxlen=self._span), deque[_Stacks]()
        self._clock = 0
        self._sight.sighted.fill_(True)
        with torch.no_grad():
            env.begin(start.levels, self._sight)

    def iterate(self, steps_taken: int) -> dict[str, float]:
        config = self.env.config
        with torch.no_grad():
            for _ in range(config.ppo.rollout_steps):
                self._step(config.student_share(steps_taken))
        rate_share = config.rate_share(steps_taken)
        return self._cloning.learn("cloning", rate_share) | self._odometry.learn(rate_share)

    def _step(self, share: float) -> None:
        env, sight, mirror = self.env, self._sight, self.env.senses.mirror_actions
        if self._clock % STEPS_PER_FRAME == 0:
            robots, (depth,) = sight.look(max(math.ceil(env.config.kept_stacks * env.count), 1))
            self._waiting.append(_Stacks(robots, depth, sight.delays[robots], self._clock))
        latent, motion, arrived = sight.newest()
        taught = mirror(self._teacher(env.truth), env.mirrored)
        self._steps.append(_Step(env.body.clone(), self._carried, taught, env.seconds == 0))
        outputs = self._head(env.body, latent, torch.cat([motion, self._carried], 1))
        self._carried = outputs[:, 12:] * arrived[:, None]
        actions = taught.lerp(outputs[:, :12], share * arrived[:, None].float())
        env.step(mirror(actions + _ACTION_NOISE * torch.randn_like(actions), env.mirrored))
        self._odometry.watch(self._sight.legs)
        self._clock += 1
        if self._clock - self._waiting[0].clock == self._span:
            self._keep(self._waiting.popleft())

    def _keep(self, stacks: _Stacks) -> None:
        """The recorded steps begin at the stacks' own."""
        steps = _Step(*(torch.stack(column, 1) for column in zip(*self._steps, strict=True)))
        whole = ~steps.fresh[stacks.robots, 1:].any(1)
        robots, first = stacks.robots[whole, None], stacks.delays[whole, None]
        served = robots, first + torch.arange(STEPS_PER_FRAME, device=first.device)
        if len(robots):
            columns = steps.observation[served], steps.carried[served][:, 0], steps.taught[served]
            self._cloning.add(stacks.depth[whole], *columns)
