"""A teacher: PPO on the true ground."""

from dataclasses import replace

import torch

from nvm_sim_training.formats.checkpoint import Checkpoint, Effort
from nvm_sim_training.learning.head_start import HeadStart
from nvm_sim_training.learning.ppo import Ppo
from nvm_sim_training.learning.setting import motion_prior, seeded_env
from nvm_sim_training.learning.trainer import restored
from nvm_sim_training.networks.odometry import OdometryNetwork
from nvm_sim_training.networks.student import part_of


class TeacherTrainer:
    def __init__(self, start: Checkpoint, device: str) -> None:
        self._start, self._device, self._odometry = start, device, None
        self._prior = motion_prior(start.config, device)
        if start.config.leg_odometry:
            self._odometry = OdometryNetwork().to(device)
            self._odometry.load_state_dict(part_of(start.weights, "odometry"))
        self._begin()
        self._ppo = Ppo(self.env, self._prior, device)
        self.networks = restored(self._ppo.networks, start.weights)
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
        return self._ppo.iterate(steps_taken)

    @torch.no_grad()
    def _begin(self) -> None:
        self.env = seeded_env(self._start, self._device, self._prior)
        self.env.begin(self._start.levels, odometry=self._odometry)
