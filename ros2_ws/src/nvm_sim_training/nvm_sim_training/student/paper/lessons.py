"""The paper's distillation: memory and head learn together, from the teacher's actions."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_perception.depth.frames import FrameStack
from nvm_perception.geometry import Array
from nvm_sim_training.mujoco.camera import STEPS_PER_FRAME
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.lessons import STACKS_AT_ONCE, Lessons
from nvm_sim_training.student.paper.encoder import augmented, nearness
from nvm_sim_training.student.paper.heads import Head
from nvm_sim_training.student.paper.volume_memory import VolumeMemory
from nvm_sim_training.student.student import Student
from nvm_sim_training.training.learner import Learner, Result


def cloning_loss(
    student: Student,
    reconstruction_weight: float,
    depth: Tensor,
    observations: Tensor,
    carried: Tensor,
    taught: Tensor,
) -> Result:
    """L_BC, plus the weighted L_rec for the paper's memory. The frames to predict stay clean."""
    memory, head, shown, figures = student.memory, student.policy, augmented(depth), {}
    assert isinstance(head, Head)
    if isinstance(memory, VolumeMemory):
        volumes = memory.encode(images := nearness(shown))
        latent, predicted = memory.fuse(images, volumes), memory.predict(images, volumes)
        figures["reconstruction"] = functional.l1_loss(predicted, nearness(depth))
    else:
        latent = memory(shown)
    figures["action"] = functional.l1_loss(head.unroll(observations, latent, carried), taught)
    return figures["action"] + reconstruction_weight * figures.get("reconstruction", 0), figures


class CloningLessons(Lessons):
    """A sample is one stack of frames, with the control steps for which it was the newest."""

    def __init__(self, student: Student, config: StudentConfig, count: int, device: str) -> None:
        def loss(*columns: Tensor) -> Result:
            return cloning_loss(student, config.reconstruction_weight, *columns)

        both = torch.nn.ModuleList([student.memory, student.policy])
        self.learners = {"cloning": Learner(both, loss, config.cloning_updates, device)}
        self._student, self._filled = student, torch.full((count,), STEPS_PER_FRAME)
        self._observations = torch.zeros(count, STEPS_PER_FRAME, OBSERVATION_SIZE)
        self._taught = torch.zeros(count, STEPS_PER_FRAME, 12)
        self._carried = torch.zeros(count, student.carried_size)

    def restart(self, robots: Array) -> None:
        self._filled[robots] = STEPS_PER_FRAME

    def remember(self, depth: Tensor, transforms: Tensor) -> Tensor:
        return torch.cat([self._student.memory(part) for part in depth.split(2 * STACKS_AT_ONCE)])

    def keep_stacks(self, robots: Array, kept: Array, stack: FrameStack) -> None:
        self.restart(robots)
        self._filled[robots[kept]], self._stack = 0, stack

    def act(self, observation: Tensor, latent: Tensor, context: Tensor, taught: Tensor) -> Tensor:
        starting, rows = self._filled == 0, torch.where(self._filled < STEPS_PER_FRAME)[0]
        self._carried[starting] = context.cpu()[starting, MOTION_SIZE:]
        self._observations[rows, self._filled[rows]] = observation.cpu()[rows]
        self._taught[rows, self._filled[rows]] = taught[rows]
        self._filled[rows] += 1
        if len(whole := rows[self._filled[rows] == STEPS_PER_FRAME]):
            depth = torch.from_numpy(self._stack.depth[whole.numpy()].astype(np.float16))
            columns = self._observations, self._carried, self._taught
            self.learners["cloning"].add(depth, *(column[whole] for column in columns))
        return self._student.policy(observation, latent, context)
