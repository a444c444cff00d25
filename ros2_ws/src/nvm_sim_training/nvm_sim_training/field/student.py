"""A student: the teacher's PPO goes on once its robots change over to their own senses.

The memory and the odometry learn from the truth all the while, and the critic still sees it.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.env import Eyes
from nvm_sim_training.field.networks import Perception, shipped_odometry
from nvm_sim_training.field.sight import STEPS_PER_FRAME, Sight, low_precision
from nvm_sim_training.field.teacher import FieldTeacher
from nvm_sim_training.student.odometry_network import odometry_loss
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.learner import Learner, Result
from nvm_sim_training.training.soap import Soap

_ODOMETRY_ROBOTS = 2048  # Those whose runs are kept from each rollout.


class FieldStudent(FieldTeacher):
    kind = "student"

    def __init__(
        self,
        config: FieldConfig,
        start: Checkpoint,
        courses: Sequence[Course] = (),
        device: str = "cpu",
    ) -> None:
        """`start` is a field teacher's checkpoint, or a field student's to go on from."""
        torch.manual_seed(config.seed)  # The same first weights on every rank.
        torch.backends.cudnn.benchmark = True
        self.perception = Perception(config, config.spec).to(device)
        self.perception.memory.apply(_channels_last)
        own = start["kind"] == self.kind
        self._teacher = start["teacher"] if own else {k: start[k] for k in ("config", "effort")}
        odometry = self.perception.odometry
        self._learners = {
            "memory": Learner(
                self.perception.memory, self._memory_loss, config.memory_updates, device, Soap
            ),
            "odometry": Learner(
                odometry, partial(odometry_loss, odometry), config.odometry_updates, device, Soap
            ),
        }
        if own:
            self.perception.load_state_dict(start["perception"])
        else:  # The odometry does not depend on the memory, so none need start from nothing.
            odometry.load_state_dict(shipped_odometry(config).state_dict())
        self._clock, self._runs = 0, list[tuple[Tensor, ...]]()
        super().__init__(config, start, courses, device)
        with torch.no_grad():
            self._look()

    def iterate(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        share, count = np.interp(steps_so_far, self.config.handover, [0, 1]), self.env.count
        self._handed_over = bool(share > 0)
        self._sight.sighted.copy_(torch.arange(count) < share * count)
        steps, values = super().iterate(steps_so_far)
        self._learners["odometry"].add(*(torch.stack(c, 1) for c in zip(*self._runs, strict=True)))
        self._runs.clear()
        for name, learner in self._learners.items():
            figures = learner.learn(self.config.rate_share(steps_so_far))
            values |= {f"{name}/{key}": value for key, value in figures.items()}
        return steps, values

    def state(self) -> Checkpoint:
        return super().state() | {
            "perception": self.perception.state_dict(),
            "teacher": self._teacher,
        }

    def _practise(self) -> dict[str, float]:
        if self._handed_over:
            return super()._practise()
        # Until then it meets nothing that the teacher has not, and small batches wear its gait.
        self._ppo.storage.clear()
        return {}

    def _eyes(self) -> Eyes | None:
        self._sight = Sight(self.env, self.perception)
        return self._sight

    def _after_step(self) -> None:
        sight, kept = self._sight, slice(_ODOMETRY_ROBOTS)
        self._runs.append(
            (
                sight.inputs.history[kept].half(),
                sight.moved[kept].clone(),
                self.env.seconds[kept] > 0,
            )
        )
        self._clock += 1
        if self._clock % STEPS_PER_FRAME == 0:
            self._look()

    def _look(self) -> None:
        kept = max(math.ceil(self.config.kept_stacks * self.env.count), 1)
        self._learners["memory"].add(*self._sight.look(kept))

    def _memory_loss(self, *columns: Tensor) -> Result:
        *prepared, true_latent = columns
        with low_precision(true_latent):
            latent, own = self.perception.memory.learn(*prepared)
        loss, figures = self._sight.true_maps.loss(latent, true_latent)
        return (loss + own[0], figures | own[1]) if own else (loss, figures)


def _channels_last(module: torch.nn.Module) -> None:
    if isinstance(module, torch.nn.Conv2d | torch.nn.ConvTranspose2d):
        module.weight.data = module.weight.data.contiguous(memory_format=torch.channels_last)
