"""A whole evaluation, spread over processes. The result does not depend on how many."""

import multiprocessing
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nvm_control.policy import Policy
from nvm_perception.calibration import Calibration
from nvm_sim_training.evaluation.drivers import Driver, StudentDriver
from nvm_sim_training.evaluation.episodes import Outcomes, run_episodes, start_world
from nvm_sim_training.evaluation.scores import Score, score
from nvm_sim_training.evaluation.worker import prepare_worker
from nvm_sim_training.sim.conditions import Conditions
from nvm_sim_training.sim.physics import Engine
from nvm_sim_training.sim.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, generate

_BATCH = 64  # Episodes that run side by side.
_STREAM = 0xBE7C  # Keeps the random numbers, and so the courses, apart from any training run's.


@dataclass(frozen=True)
class Trial:
    """Who is scored, and how. The defaults are the shipped student under the benchmark."""

    policy: Path | None = None
    teacher: str | None = None  # A checkpoint or "shipped", scored in place of the policy.
    calibration: Calibration | None = None
    conditions: Conditions = Conditions()
    blind: bool = False
    pause: float = 0.0  # s
    engine: Engine = "mujoco"
    pitch_error: float = 0.0  # Degrees: down for every other robot, and up for the rest.
    odometry_error: float = 0.0  # A share: too far for every other robot, too short for the rest.
    seed: int = 0


@dataclass(frozen=True)
class _Batch:
    trial: Trial
    terrain: str
    episodes: range
    own_courses: list[Course]  # One for each episode, or none to generate them.


def _teacher_start(
    name: str, trial: Trial, courses: list[Course], rng: np.random.Generator
) -> tuple[World, Driver]:
    # A student is scored without torch.
    import torch

    from nvm_sim_training.evaluation.teacher_driver import TeacherDriver
    from nvm_sim_training.teacher.actor import load_teacher
    from nvm_sim_training.training.checkpoint import load_checkpoint

    torch.set_num_threads(1)
    config, actor = load_teacher(load_checkpoint(name, "teacher"))
    world = start_world(courses, config.drive, trial.conditions, rng, trial.engine)
    return world, TeacherDriver(world, actor, config.inputs, courses)


def _student_start(
    trial: Trial, courses: list[Course], rng: np.random.Generator
) -> tuple[World, Driver]:
    policy, signs = Policy(trial.policy, trial.calibration), (-1) ** np.arange(len(courses))
    world = start_world(courses, policy.drive, trial.conditions, rng, trial.engine)
    pilot, scale = policy.pilot(world.count), 1 + trial.odometry_error * signs[:, None]
    pilot.controller.odometry.network = lambda history: scale * policy.odometry(history)
    driver = StudentDriver(world, pilot, trial.blind, trial.calibration)
    driver.cameras.knock(trial.pitch_error * signs)
    return world, driver


def _run(batch: _Batch) -> tuple[str, Outcomes]:
    trial, label = batch.trial, zlib.crc32(ascii(batch.terrain).encode())
    rng = np.random.default_rng([trial.seed, label, batch.episodes.start, _STREAM])
    courses = batch.own_courses or [generate(batch.terrain, rng) for _ in batch.episodes]
    if trial.teacher:
        world, driver = _teacher_start(trial.teacher, trial, courses, rng)
    else:
        world, driver = _student_start(trial, courses, rng)
    finish_x = np.array([course.finish_x for course in courses])
    return batch.terrain, run_episodes(world, driver, finish_x, trial.pause)


def _batches(
    trial: Trial, episodes: int, courses: Sequence[Course], terrains: Sequence[str]
) -> Iterator[_Batch]:
    groups: dict[str, list[Course]] = {} if courses else {name: [] for name in terrains}
    for course in courses:
        groups.setdefault(course.terrain, []).append(course)
    for terrain, group in groups.items():
        for start in range(0, episodes, _BATCH):
            numbers = range(start, min(start + _BATCH, episodes))
            own = [group[number % len(group)] for number in numbers] if group else []
            yield _Batch(trial, terrain, numbers, own)


def evaluate(
    trial: Trial,
    episodes: int,
    courses: Sequence[Course] = (),
    terrains: Sequence[str] = BENCHMARK_TERRAINS,
    on_progress: Callable[[float], None] = lambda _share: None,
) -> dict[str, Score]:
    """Score `episodes` a terrain: on `courses` in turn, or else on a new course for each."""
    batches = list(_batches(trial, episodes, courses, terrains))
    outcomes: dict[str, list[Outcomes]] = defaultdict(list)
    workers = min(len(batches), len(os.sched_getaffinity(0)))
    with multiprocessing.get_context("spawn").Pool(workers, prepare_worker) as pool:
        for done, (terrain, outcome) in enumerate(pool.imap(_run, batches), 1):
            outcomes[terrain].append(outcome)
            on_progress(done / len(batches))
    return {terrain: score(found) for terrain, found in outcomes.items()}
