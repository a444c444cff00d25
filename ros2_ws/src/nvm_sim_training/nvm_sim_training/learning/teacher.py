"""A teacher: PPO on the true ground."""

from dataclasses import replace

import torch

from nvm_sim_training.formats.checkpoint import Checkpoint, Effort
from nvm_sim_training.learning.head_start import HeadStart
from nvm_sim_training.learning.odometry import OdometryLearner
from nvm_sim_training.learning.ppo import Ppo
from nvm_sim_training.learning.setting import motion_prior, seeded_env
from nvm_sim_training.learning.trainer import restored
from nvm_sim_training.networks.odometry import OdometryNetwork


class TeacherTrainer:
    def __init__(self, start: Checkpoint, device: str) -> None:
        self._start, self._device, config = start, device, start.config
        self._prior = motion_prior(config, device)
        self._odometry = OdometryNetwork().to(device)
        self._reckoning = OdometryLearner(self._odometry, config.odometry_updates, device)
        felt = restored({"odometry": self._odometry} if config.leg_odometry else {}, start.weights)
        self._begin()
        self._ppo = Ppo(self.env, self._prior, device)
        self.networks = restored(self._ppo.networks | dict(felt.items()), start.weights)
        self._head_start: HeadStart | None = HeadStart(self.env, self._ppo.actor, device)

    def iterate(self, steps_taken: int) -> dict[str, float]:
        config = self._start.config
        if self._head_start and steps_taken < config.head_start:
            return self._head_start.iterate(steps_taken / config.head_start)
        self._head_start = None  # Its replay buffer is large.
        if steps_taken >= self._start.effort.steps + config.course_steps:
            levels = self.env.curriculum.levels()
            self._start = replace(self._start, effort=Effort(steps_taken), levels=levels)
            self.env.bank.release()
            self._begin()
            self._ppo.env = self.env
        if (legs := self.env.legs) is None:
            return self._ppo.iterate(steps_taken)
        values = self._ppo.iterate(steps_taken, lambda: self._reckoning.watch(legs))
        return values | self._reckoning.learn(config.rate_share(steps_taken))

    @torch.no_grad()
    def _begin(self) -> None:
        self.env = seeded_env(self._start, self._device, self._prior)
        config = self._start.config
        odometry = self._odometry if config.leg_odometry else None
        self.env.begin(self._start.levels, odometry=odometry, drill_share=config.drill_share)
