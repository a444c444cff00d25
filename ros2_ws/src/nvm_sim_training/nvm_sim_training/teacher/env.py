"""The training episodes as the environment that PPO steps."""

from dataclasses import asdict

import numpy as np
import torch
from tensordict import TensorDict
from torch import Tensor

from nvm_control.policy.observation import Observer
from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_sim_training.teacher import mirror
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.teacher.motion_prior import MotionPrior
from nvm_sim_training.teacher.rewards import Rewards, net_reward
from nvm_sim_training.teacher.senses import critic_secrets, senses_for
from nvm_sim_training.training.episodes import Episodes

# The teacher's knowledge is blurred as a student's will be, so that it keeps a margin.
_VELOCITY_LAG, _VELOCITY_NOISE = 0.5, 0.04  # Share kept each step; m/s.
_MAP_ERROR_MEMORY = 0.98  # The share kept each step.
_FEATURE_NOISE = 0.03


class TeacherEnv:
    """With our own inputs, observations and actions are in the gait's first half: see `mirror`."""

    def __init__(
        self, episodes: Episodes, config: TeacherConfig, prior: MotionPrior | None = None
    ) -> None:
        self.episodes, self._world = episodes, episodes.world
        self.term_means: dict[str, float] = {}
        count = self._world.count
        self._weights = {name: w for name, w in asdict(config.rewards).items() if w}
        self._prior, self._as_in_paper = prior, config.inputs == "paper"
        self._observer = Observer(count, self._world.drive)
        self._rewards = Rewards(self._world, self._observer, episodes.fields)
        self._senses = senses_for(config.inputs, self._world, episodes.fields)
        self._mirrors = mirror.input_mirror(), mirror.secret_mirror(), mirror.action_mirror()
        self._noise = torch.Generator().manual_seed(int(self._world.rng.integers(2**31)))
        self._velocity, self._map_error = np.zeros((2, count, 3))
        self._map_renewal = config.map_error * np.sqrt(1 - _MAP_ERROR_MEMORY**2)
        self._restart(np.arange(count))
        self.observation = self._observe()

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Apply (n, 12) actions. Returns rewards, who is done, and who is done without a fall."""
        wanted = self._mirrors[2](actions, self._mirrored).numpy()
        change = wanted - self._world.drive.actions(self._observer.targets)
        before = self._world.physics.joint_pos.copy()
        self._world.step(self._observer.act(wanted, self._state))
        terms = self._rewards.terms(change, self.episodes.steps == 0)
        if self._prior:
            terms["style"] = self._prior.reward(before, self._world.physics.joint_pos)
        weighted = {name: weight * terms[name] for name, weight in self._weights.items()}
        self.term_means = {name: float(term.mean()) for name, term in weighted.items()}
        fell, over = self.episodes.advance()
        if over.any():
            self._restart(np.flatnonzero(over))
        self.observation = self._observe()
        return (
            torch.tensor(net_reward(weighted, fell)),
            torch.tensor(over),
            torch.tensor(over & ~fell),
        )

    def _restart(self, robots: Array) -> None:
        self.episodes.restart(robots)
        self._observer.reset(robots)
        self._senses.reset(robots)
        self._velocity[robots] = 0

    def _observe(self) -> TensorDict:
        physics, rng = self._world.physics, self._world.rng
        velocity = rotate_z(physics.velocity, -yaw_of(physics.pose[:, 3:]))
        self._velocity += (1 - _VELOCITY_LAG) * (velocity - self._velocity)
        self._map_error *= _MAP_ERROR_MEMORY
        self._map_error += rng.normal(0, self._map_renewal, velocity.shape)
        poses = physics.pose.copy()
        poses[:, :3] += self._map_error

        self._state = self._world.sense()
        believed = rng.normal(self._velocity, _VELOCITY_NOISE)
        body = torch.from_numpy(
            self._observer.observe(self._state, believed, self.episodes.command)
        )
        features = self._senses.features(poses, body)
        features += _FEATURE_NOISE * torch.randn(features.shape, generator=self._noise)
        self._mirrored = mirror.in_second_half(body) & (not self._as_in_paper)
        if not self._as_in_paper:
            features = self._mirrors[0](torch.cat([body, features], 1), self._mirrored)
        hidden = self._mirrors[1](critic_secrets(physics), self._mirrored)
        return TensorDict({"inputs": features, "secrets": hidden}, batch_size=[physics.count])
