"""A rough forecast of a run's CPU time, from its networks' arithmetic and a few measured rates."""

from itertools import pairwise

import torch
from torch.utils.flop_counter import FlopCounterMode

from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.sight import STEPS_PER_FRAME
from nvm_sim_training.networks.memory import MapMemory
from nvm_sim_training.networks.student import Student, senses_of

# On one core of a 2021 server.
_STEP, _FRAME, _STACKED_FRAME = 50e-6, 450e-6, 60e-6  # s for each robot
_DENSE, _CONVOLUTIONAL = 65e9, 30e9  # Operations a second
_LEARNING = 3  # A forward and a backward pass, in forward passes.


def _student_step(config: TrainingConfig) -> tuple[float, float]:
    """s for each control step: always, and more once the student drives."""
    student = Student(config)
    memory, frames, lens = student.memory, student.vision.frames, student.vision.intrinsics
    transforms = torch.eye(3, 4).expand(1, frames, 3, 4)
    prepared = memory.prepare(torch.ones(1, frames, lens.height, lens.width), transforms)
    with FlopCounterMode(display=False) as counter:
        memory.refine(*prepared)
    recall, stack = counter.get_total_flops() / _CONVOLUTIONAL, frames * _STACKED_FRAME
    updates = config.memory_updates if isinstance(memory, MapMemory) else config.cloning_updates
    samples = updates.count * updates.batch / (config.robots * config.ppo.rollout_steps)
    always = (_FRAME + config.kept_stacks * stack) / STEPS_PER_FRAME + samples * _LEARNING * recall
    return always, (stack + recall) / STEPS_PER_FRAME


def core_seconds(kind: str, config: TrainingConfig, steps_taken: int) -> float:
    """For the steps that are left."""
    sizes = [senses_of(config).size, *config.hidden, 12]
    acting = 2 * sum(a * b for a, b in pairwise(sizes)) / _DENSE
    ppo = acting * (1 + 4 / 3 * _LEARNING * config.ppo.epochs)  # The critic learns from a third.
    left = max(config.steps - steps_taken, 0)
    if kind == "teacher":
        return left * (_STEP + acting + ppo)
    always, driving = _student_step(config)
    driven = max(config.steps - max(config.handover[0], steps_taken), 0) if config.handover else 0
    return left * (_STEP + acting + always) + driven * (driving + ppo)


def in_words(seconds: float, unit: str = "") -> str:
    """With the `unit` "core-", CPU time."""
    if seconds < 5400:
        return f"{seconds / 60:.{seconds < 570:d}f} {unit}minutes"
    return f"{seconds / 3600:.{seconds < 34200:d}f} {unit}hours"
