"""A teacher: PPO on the true ground."""

import torch

from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.learning.head_start import HeadStart
from nvm_sim_training.learning.ppo import Ppo
from nvm_sim_training.learning.setting import motion_prior, seeded_env
from nvm_sim_training.learning.trainer import restored
from nvm_sim_training.networks.odometry import OdometryNetwork
from nvm_sim_training.networks.student import part_of


class TeacherTrainer:
    def __init__(self, start: Checkpoint, device: str) -> None:
        self._config, prior, odometry = start.config, motion_prior(start.config, device), None
        self.env = seeded_env(start, device, prior)
        self._ppo = Ppo(self.env, prior, device)
        self.networks = restored(self._ppo.networks, start.weights)
        if start.config.leg_odometry:
            odometry = OdometryNetwork().to(device)
            odometry.load_state_dict(part_of(start.weights, "odometry"))
        with torch.no_grad():
            self.env.begin(start.levels, odometry=odometry)
        self._head_start: HeadStart | None = HeadStart(self.env, self._ppo.actor.mlp, device)

    def iterate(self, steps_taken: int) -> dict[str, float]:
        if self._head_start and steps_taken < self._config.head_start:
            return self._head_start.iterate(steps_taken / self._config.head_start)
        self._head_start = None  # Its replay buffer is large.
        return self._ppo.iterate(steps_taken)
