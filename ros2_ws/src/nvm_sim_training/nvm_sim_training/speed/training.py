"""The trainers from end to end, on one core: the rollout with all its networks, and the updates."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.student import FieldStudent
from nvm_sim_training.field.teacher import FieldTeacher
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.job import Job, build_trainer
from nvm_sim_training.training.run import Trainer


def classic_trainer(kind: str, robots: int) -> tuple[Trainer, int]:
    """A fine-tuning of the shipped run, and the steps behind it."""
    job = Job(kind, Path(), start="shipped", changes={"robots": robots})
    start = load_checkpoint("shipped", kind)
    return _warmed(build_trainer(job, start, "cpu"), start["effort"]["steps"])


def field_trainer(kind: str, robots: int) -> tuple[Trainer, int]:
    """Untrained, as its tensors' work does not depend on how well it walks."""
    config = FieldConfig(robots=robots, variants=1, head_start=0, handover=(0, 1))
    teacher = FieldTeacher(config)
    if kind == "teacher":
        return _warmed(teacher, 1)
    header = {"kind": teacher.kind, "config": {}, "effort": {"steps": 0}}
    return _warmed(FieldStudent(config, header | teacher.state()), 1)


def _warmed(trainer: Trainer, steps: int) -> tuple[Trainer, int]:
    torch.set_num_threads(1)
    trainer.iterate(steps)  # It compiles.
    return trainer, steps


def steps_per_cpu_second(trainer: Trainer, steps_so_far: int, rounds: int) -> float:
    started = time.process_time()
    steps = sum(trainer.iterate(steps_so_far)[0] for _ in range(rounds))
    return steps / (time.process_time() - started)


def field_env_vs_bare_physics(trainer: FieldTeacher, steps_so_far: int, rounds: int) -> float:
    """The share of the field environment's step that is its physics, over all its terrains."""
    env, seconds = trainer.env, {"physics": 0.0, "whole": 0.0}

    def timed(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started, result = time.process_time(), step(*arguments)
            seconds[name] += time.process_time() - started
            return result

        return call

    with (
        patch.object(env.robots, "step", timed("physics", env.robots.step)),
        patch.object(env, "step", timed("whole", env.step)),
    ):
        steps_per_cpu_second(trainer, steps_so_far, rounds)
    return seconds["physics"] / seconds["whole"]
