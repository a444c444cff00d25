"""Lessons in stepping stones, for a field teacher that already walks everywhere else.

Stones are a small part of its training, and PPO leaves it missing one in a hundred. The shipped
classic teacher, half of whose training was stones, misses far fewer. So on stones the field teacher
copies that one, and elsewhere itself as it was. Both models see sharp edges where it sees blur.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.field.actor import CARRIED_SIZE, GROUND_POINTS
from nvm_sim_training.field.env import FieldEnv
from nvm_sim_training.field.head_start import ClassicTeacher
from nvm_sim_training.field.onboard import OBSERVATION_SIZE
from nvm_sim_training.field.survey import CLEARANCE
from nvm_sim_training.field.tensors import heading_of
from nvm_sim_training.training.learner import Learner, Result, Updates
from nvm_sim_training.training.soap import Soap

_STONES = ("stones", "field_stones")
_RATE, _REPLAY, _REUSE = 1.5e-3, 400_000, 3
_LISTENING = 0.1  # The share of the lessons in which samples are only gathered.
_NOISE = 0.12


def _ramp(values: Tensor, none: float, full: float) -> Tensor:
    return ((values - none) / (full - none)).clamp(0, 1)


class Lessons:
    def __init__(self, env: FieldEnv, network: nn.Module, device: str) -> None:
        """They change the actor's `network` in place."""
        self._env, self._network, self._earlier = env, network, copy.deepcopy(network)
        self._classic, curriculum = ClassicTeacher(env, device), env.curriculum
        stony = env.seconds.new_tensor([kind in _STONES for kind in curriculum.kinds])
        self._on_stones = stony[curriculum.kind]
        updates = Updates(1, _REUSE * env.config.robots, _RATE, _REPLAY)
        self._learner = Learner(network, self._loss, updates, device, Soap)

    def step(self, done: float) -> dict[str, float]:
        """One control step. The pupil takes over the driving as `done` goes from 0 to 1."""
        with torch.no_grad():
            inputs = self._env.observation["inputs"]
            taught = self._as_before(inputs).lerp(self._classic.actions(inputs), self._share())
            self._learner.add(inputs, taught)
            actions = taught.lerp(self._network(inputs), min(3 * done, 1))
            self._env.step(actions + _NOISE * torch.randn_like(actions))
        return self._learner.learn(1.05 - done) if done >= _LISTENING else {}

    def _share(self) -> Tensor:
        """(n, 1) the classic teacher's say. It cannot reverse, side-step, or save a sunken foot."""
        robots, command = self._env.robots, self._env.observer.command
        x = robots.position[:, 0]
        share = self._on_stones * _ramp(x, 0.1, 0.5) * _ramp(x, 8.1, 7.7)
        share *= _ramp(command[:, 0], -0.1, 0) * _ramp(command[:, 2].abs(), 0.1, 0)
        return (share * _ramp(robots.feet[..., 2].amin(1), -0.08, -0.03))[:, None]

    def _as_before(self, inputs: Tensor) -> Tensor:
        env, probes = self._env, self._env.probes
        plain = probes.mirror_inputs(inputs, env.mirrored)[:, : OBSERVATION_SIZE + CARRIED_SIZE]
        observation, carried = plain.split([OBSERVATION_SIZE, CARRIED_SIZE], 1)
        place = env.courses, env.robots.position, heading_of(env.robots.rotation)
        ground, around = env.bank.sample(*place, probes.points(observation)).tensor_split(
            [GROUND_POINTS], 1
        )
        sharp = probes.inputs(observation, carried, ground[..., :CLEARANCE], around[..., CLEARANCE])
        return self._earlier(sharp)

    def _loss(self, inputs: Tensor, taught: Tensor) -> Result:
        loss = functional.smooth_l1_loss(self._network(inputs), taught, beta=0.2)
        return loss, {"loss/lessons": loss}
