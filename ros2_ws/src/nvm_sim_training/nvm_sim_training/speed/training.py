"""The trainer's speed on one core, beside MuJoCo's for the same robots on the same courses."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np
import torch
from mujoco.batch import Batch

from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.formats.checkpoint import SHIPPED
from nvm_sim_training.learning.job import build_trainer
from nvm_sim_training.learning.settings import Job, beginning
from nvm_sim_training.learning.trainer import Trainer

_WARM_UP = 3  # Rollouts, which compile and take the robots off their starts.
_MUJOCO_STEPS = 5


class Stopwatch:
    """The CPU time that is spent inside one method."""

    def __init__(self, owner: Any, name: str) -> None:
        self.seconds, method = 0.0, getattr(owner, name)

        def timed(*arguments: Any, **options: Any) -> Any:
            started, result = time.process_time(), method(*arguments, **options)
            self.seconds += time.process_time() - started
            return result

        self.running = patch.object(owner, name, timed)


def shipped_trainer(kind: str, robots: int | None) -> tuple[Trainer, Callable[[], object]]:
    """As `nvm train KIND --from shipped` has it, and a function for one of its iterations."""
    torch.set_num_threads(1)
    changes = {"robots": robots} if robots else {}
    start = beginning(Job(kind, Path(os.devnull), start=SHIPPED, changes=changes))
    trainer = build_trainer(start, "cpu")
    for _ in range(_WARM_UP):
        trainer.iterate(start.effort.steps)
    return trainer, lambda: trainer.iterate(start.effort.steps)


def mujoco_seconds(env: WalkingEnv) -> float:
    """For one control step of these robots from where they now are, in `Batch.rollout` alone."""
    config, robots = env.config, env.robots
    courses = [env.bank.courses[number] for number in env.courses.tolist()]
    world = start_world(courses, config.drive, Conditions(), np.random.default_rng(0), config.spec)
    turns = [np.zeros(4) for _ in courses]
    for turn, matrix in zip(turns, robots.rotation.double().numpy(), strict=True):
        mujoco.mju_mat2Quat(turn, matrix.ravel())
    everyone, pose = np.arange(env.count), np.hstack([robots.position, turns])
    world.physics.place(everyone, pose, robots.joint_pos.numpy())
    targets, watch = env.observer.targets.numpy(), Stopwatch(Batch, "rollout")
    world.step(targets)  # It makes room for the near boxes.
    with watch.running:
        for _ in range(_MUJOCO_STEPS):
            world.step(targets)
    return watch.seconds / _MUJOCO_STEPS


def figures(kind: str, robots: int | None, rounds: int) -> dict[str, float]:
    """Control steps a CPU-second: `whole`, with learning; and of the parts, each as if alone."""
    trainer, iterate = shipped_trainer(kind, robots)
    env, seconds = trainer.env, {"whole": 0.0, "mujoco": 0.0}
    parts = {"env": Stopwatch(env, "step"), "physics": Stopwatch(env.robots, "step")}
    for _ in range(rounds):
        started = time.process_time()
        with parts["env"].running, parts["physics"].running:
            iterate()
        seconds["whole"] += time.process_time() - started
        seconds["mujoco"] += mujoco_seconds(env) * env.config.ppo.rollout_steps
    seconds |= {name: watch.seconds for name, watch in parts.items()}
    steps = rounds * env.count * env.config.ppo.rollout_steps
    return {name: steps / spent for name, spent in seconds.items()}
