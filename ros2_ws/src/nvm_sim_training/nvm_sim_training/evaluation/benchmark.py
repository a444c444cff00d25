"""A whole evaluation, spread over processes. The result does not depend on how many."""

import copy
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from nvm_control.policy.policy import Policy, find_policy
from nvm_control.robot.spec import A1, ROBOTS, RobotSpec, robot_named
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration, read_calibration
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.evaluation.drivers import Driver, StudentDriver
from nvm_sim_training.evaluation.episodes import Outcomes, judge_episodes, start_world
from nvm_sim_training.evaluation.hazard_trials import (
    MOUNTS,
    camera_trouble,
    draw_camera,
    top_speeds,
)
from nvm_sim_training.evaluation.judge import time_allowed
from nvm_sim_training.evaluation.scores import Score, score
from nvm_sim_training.evaluation.troubles import Trouble
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.evaluation.worker import as_finished
from nvm_sim_training.mujoco.physics import Engine
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, FIELD_TERRAINS, generate
from nvm_sim_training.terrain.hazards import HAZARDS

Suite = Literal["paper", "field", "hazards"]
SUITES = {"paper": BENCHMARK_TERRAINS, "field": FIELD_TERRAINS, "hazards": tuple(HAZARDS)}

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
    suite: Suite = "paper"  # A course with `field_rules` is scored as the field's in any case.
    field_conditions: Conditions = FIELD_CONDITIONS  # There, in place of `conditions`.
    robot: RobotSpec | None = None  # By default the policy's own.
    guard: bool = True
    trouble: Trouble | None = None  # In the field. Each batch of episodes gets its own copy.
    keep_motion: bool = False  # Of the failures.

    def load_policy(self) -> Policy:
        """A simulated robot may try the policy of another that has its legs. A real one may not."""
        robot = self.robot
        if robot is None:
            return Policy(self.policy, self.calibration)
        kin = next((name for name in ROBOTS if robot.has_legs_of(robot_named(name))), robot)
        folder = find_policy(self.policy, kin)
        policy = Policy(folder, self.calibration)
        if robot.name != policy.robot.name and not robot.has_legs_of(policy.robot):
            raise InputError(
                f"{folder} is a policy for the {policy.robot.name}, not the {robot.name}"
            )
        if robot.mount != policy.robot.mount and not self.calibration:
            return Policy(folder, Calibration(robot.mount))
        return policy

    def calibrated_by(self, file: Path | None) -> "Trial":
        if file is None:
            return self
        return replace(
            self, calibration=read_calibration(file, self.load_policy().memory.vision.mount)
        )


@dataclass(frozen=True)
class _Batch:
    trial: Trial
    terrain: str
    episodes: range
    own_courses: list[Course]  # One for each episode, or none to generate them.
    in_field: bool
    seconds: float  # Allowed on a course like these.
    number: int  # Among its terrain's batches.
    hazards: bool  # Whether it has that suite's cameras and rules.


def teacher_start(
    name: str, trial: Trial, courses: list[Course], rng: np.random.Generator
) -> tuple[World, Driver]:
    # A student is scored without torch.
    import torch

    from nvm_sim_training.evaluation.teacher_driver import TeacherDriver
    from nvm_sim_training.formats.checkpoint import SHIPPED, load_checkpoint, shipped_run

    torch.set_num_threads(1)
    shipped = shipped_run("teacher", (trial.robot or A1).name)
    teacher = load_checkpoint(shipped if name == SHIPPED else name, "teacher")
    robot, drive = trial.robot or teacher.config.spec, teacher.config.drive
    world = start_world(courses, drive, trial.conditions, rng, robot, trial.engine)
    return world, TeacherDriver(world, teacher, courses)


def student_start(
    trial: Trial, courses: list[Course], rng: np.random.Generator
) -> tuple[World, StudentDriver]:
    """Under `trial.conditions`."""
    policy = trial.load_policy()
    robot, signs = trial.robot or policy.robot, (-1) ** np.arange(len(courses))
    world = start_world(courses, policy.drive, trial.conditions, rng, robot, trial.engine)
    pilot = policy.pilot(world.count, trial.guard)
    pilot.controller.odometry.scale[:, 0] = 1 + trial.odometry_error * signs
    driver = StudentDriver(world, pilot, trial.blind, trial.calibration)
    driver.cameras.knock(trial.pitch_error * signs)
    return world, driver


def _run(batch: _Batch) -> Outcomes:
    trial, label = batch.trial, zlib.crc32(ascii(batch.terrain).encode())
    rng = np.random.default_rng([trial.seed, label, batch.episodes.start, _STREAM])
    courses = batch.own_courses
    if batch.hazards and not trial.teacher:
        policy = trial.load_policy()
        if not courses and batch.terrain in HAZARDS:
            draw, speeds = HAZARDS[batch.terrain], top_speeds(policy.limits)
            courses = [draw(rng, speeds) for _ in batch.episodes]
        camera = trial.calibration or draw_camera(policy.memory.vision.mount, batch.number, rng)
        trouble = trial.trouble or camera_trouble(batch.terrain)
        trial = replace(trial, calibration=camera, trouble=trouble)
    courses = courses or [generate(batch.terrain, rng) for _ in batch.episodes]
    if batch.in_field:
        courses = [replace(course, field_rules=True) for course in courses]
        trial = replace(trial, conditions=trial.field_conditions)
    driver: Driver | WholeRobots
    if trial.teacher:
        world, driver = teacher_start(trial.teacher, trial, courses, rng)
    else:
        world, student = student_start(trial, courses, rng)
        driver = WholeRobots(world, student) if batch.in_field else student
    trouble = copy.deepcopy(trial.trouble)
    rules = trial.pause, trouble, trial.keep_motion, batch.hazards
    return judge_episodes(world, driver, courses, *rules)


def _batches(
    trial: Trial, episodes: int, courses: Sequence[Course], terrains: Sequence[str]
) -> Iterator[_Batch]:
    groups: dict[str, list[Course]] = {} if courses else {name: [] for name in terrains}
    for course in courses:
        groups.setdefault(course.terrain, []).append(course)
    for terrain, group in groups.items():
        examples = group or [generate(terrain, np.random.default_rng(0))]
        in_field = trial.suite != "paper" or any(course.field_rules for course in examples)
        seconds = time_allowed(examples[0])
        count = max(episodes, len(group))  # No course is left out.
        hazards = trial.suite == "hazards" or (terrain in HAZARDS and not group)
        size = _BATCH
        if hazards and not trial.calibration:  # A batch has one mount.
            size = math.ceil(count / (MOUNTS * math.ceil(count / (MOUNTS * _BATCH))))
        for start in range(0, count, size):
            numbers = range(start, min(start + size, count))
            own = [group[number % len(group)] for number in numbers] if group else []
            yield _Batch(trial, terrain, numbers, own, in_field, seconds, start // size, hazards)


def outcomes_of(
    trial: Trial,
    episodes: int,
    courses: Sequence[Course] = (),
    terrains: Sequence[str] = BENCHMARK_TERRAINS,
    on_progress: Callable[[float], None] = lambda _share: None,
) -> Iterator[dict[str, list[Outcomes]]]:
    """As `evaluate`, before the scoring. After each batch: each terrain's batches so far."""
    batches = list(_batches(trial, episodes, courses, terrains))
    costs = [batch.seconds * len(batch.episodes) for batch in batches]
    for done in as_finished(_run, batches, on_progress, costs):
        outcomes: dict[str, list[Outcomes]] = defaultdict(list)
        for batch, outcome in done:
            outcomes[batch.terrain].append(outcome)
        yield dict(outcomes)


def evaluate(
    trial: Trial,
    episodes: int,
    courses: Sequence[Course] = (),
    terrains: Sequence[str] = BENCHMARK_TERRAINS,
    on_progress: Callable[[float], None] = lambda _share: None,
) -> dict[str, Score]:
    """Score `episodes` a terrain: on all `courses` in turn, or else on a new course for each."""
    *_, outcomes = outcomes_of(trial, episodes, courses, terrains, on_progress)
    return {terrain: score(found) for terrain, found in outcomes.items()}
