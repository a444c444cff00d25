"""A student whose memory draws maps, which it learns from the true ones.

Its policy begins as its teacher's. From the handover on, its robots walk by their own senses, and
PPO goes on with a critic that still sees the truth.
"""

import math

import torch
from torch import Tensor, nn

from nvm_sim_training.engine.tensors import heading_of
from nvm_sim_training.env.sight import STEPS_PER_FRAME, Sight, low_precision
from nvm_sim_training.env.true_maps import TrueMaps
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.learning.odometry import OdometryLearner
from nvm_sim_training.learning.ppo import Ppo
from nvm_sim_training.learning.setting import motion_prior, seeded_env
from nvm_sim_training.learning.trainer import restored
from nvm_sim_training.networks.memory import Loss
from nvm_sim_training.networks.student import Student


def _channels_last(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        module.weight.data = module.weight.data.contiguous(memory_format=torch.channels_last)


class MapStudentTrainer:
    def __init__(self, start: Checkpoint, device: str) -> None:
        config, prior = start.config, motion_prior(start.config, device)
        self.env = env = seeded_env(start, device, prior)
        self._ppo, student = Ppo(env, prior, device), Student(config)
        self._memory = student.memory.to(device).apply(_channels_last)
        own = {"memory": self._memory, "odometry": student.odometry.to(device)}
        self.networks = restored(self._ppo.networks | own, start.weights)
        self._sight, self._true_maps = Sight(env, student), TrueMaps(env.bank, env.senses.height)
        self._maps = Learner(self._memory, self._loss, config.memory_updates, device)
        self._odometry = OdometryLearner(student.odometry, config.odometry_updates, device)
        self._clock = 0
        with torch.no_grad():
            env.begin(start.levels, self._sight, drill_share=config.student_drill_share)
            self._look()

    def iterate(self, steps_taken: int) -> dict[str, float]:
        config, count, values = self.env.config, self.env.count, {}
        share, rate_share = config.student_share(steps_taken), config.rate_share(steps_taken)
        sighted = self._sight.sighted
        sighted.copy_(torch.arange(count, device=sighted.device) < share * count)
        if share:
            values = self._ppo.iterate(steps_taken, self._after_step)
        else:  # It meets nothing that its teacher has not, and updates would only add noise.
            self._ppo.drive(steps_taken, self._after_step)
        return values | self._maps.learn("memory", rate_share) | self._odometry.learn(rate_share)

    def _after_step(self) -> None:
        self._odometry.watch(self._sight.legs)
        self._clock += 1
        if self._clock % STEPS_PER_FRAME == 0:
            self._look()

    def _look(self) -> None:
        env = self.env
        kept, prepared = self._sight.look(max(math.ceil(env.config.kept_stacks * env.count), 1))
        place = env.courses[kept], env.robots.position[kept], heading_of(env.robots.rotation[kept])
        self._maps.add(*prepared, self._true_maps.latent(*place).half())

    def _loss(self, *columns: Tensor) -> Loss:
        *prepared, true_latent = columns
        with low_precision(true_latent):
            latent, own = self._memory.learn(*prepared)
        loss, figures = self._true_maps.loss(latent, true_latent)
        return (loss + own[0], figures | own[1]) if own else (loss, figures)
