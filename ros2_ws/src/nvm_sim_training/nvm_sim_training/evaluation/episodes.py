"""One batch of the benchmark's episodes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.evaluation.drivers import Driver
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.pose_errors import PoseErrors
from nvm_sim_training.evaluation.records import EpisodeRecord, EpisodeRecorder
from nvm_sim_training.evaluation.troubles import Halt, Trouble
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.mujoco.physics import Engine
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course

COMMAND = (0.4, 0.0)  # m/s and rad/s
LOAD_BINS = np.linspace(0, 50, 501)  # N·m, and rad/s


@dataclass(frozen=True)
class Outcomes:
    traversed: Array  # (n,) the share of the way to the finish; 1 only for a pass
    fell: Array  # (n,) bool
    loads: Array  # (2, bins) counts of joint torques and of joint speeds, by `LOAD_BINS`
    records: tuple[EpisodeRecord, ...] = ()
    pose_errors: Array | None = None  # (n, 3) `PoseErrors.worst`, of a student


def start_world(
    courses: Sequence[Course],
    drive: Drive,
    conditions: Conditions,
    rng: Generator,
    robot: RobotSpec,
    engine: Engine = "mujoco",
) -> World:
    """One robot standing at the start of each course."""
    world = World(len(courses), drive, conditions, rng, robot, threads=1, engine=engine)
    for number, course in enumerate(courses):
        world.physics.set_course(number, course)
    world.restart(np.arange(len(courses)))
    return world


def judge_episodes(
    world: World,
    driver: Driver | WholeRobots,
    courses: Sequence[Course],
    pause: float = 0.0,
    trouble: Trouble | None = None,
    keep_motion: bool = False,
    hazards: bool = False,
) -> Outcomes:
    """Whole robots pause by the `stand` request, and meet any `trouble`.

    A bare driver's targets go straight to the motors, and its pause is a command of zero.
    """
    physics, judge = world.physics, Judge(world.physics, courses, hazards)
    recorder, loads = (
        EpisodeRecorder(physics, judge, keep_motion),
        np.zeros((2, len(LOAD_BINS) - 1), int),
    )
    troubles = [each for each in (Halt(pause) if pause else None, trouble) if each]
    troubles += [Halt.of(courses)] * any(course.halt for course in courses)
    pause_steps = np.full(world.count, round(pause / CONTROL_PERIOD))
    parts = 3 if any(c.route is not None or c.orders for c in courses) else 2  # Of a bare command.
    strayed = PoseErrors(driver.pilot) if hasattr(driver, "pilot") else None
    for step in itertools.count():
        robots, command = np.flatnonzero(judge.running), judge.command()
        if not len(robots):
            break
        sensed = physics.pose.copy()
        if isinstance(driver, WholeRobots):
            for each in troubles:
                each(driver, judge, command)
            driver.step(step, command, robots)
        else:
            pausing = (judge.traversed >= 0.5) & (pause_steps > 0)
            pause_steps -= pausing
            judge.stop_clock(pausing)
            world.step(driver.targets(step, command[:, :parts] * ~pausing[:, None], robots), robots)
        for counts, values in zip(loads, (physics.joint_torque, physics.joint_vel), strict=True):
            bins = (np.abs(values[robots]) / LOAD_BINS[1]).astype(int).clip(0, len(counts) - 1)
            counts += np.bincount(bins.ravel(), minlength=len(counts))
        if strayed:
            strayed.add(robots, sensed)
        judge.watch()
        recorder.add(robots, getattr(driver, "remark", lambda _robot: ""))
    return Outcomes(
        judge.traversed, judge.fell, loads, recorder.records(), strayed.worst() if strayed else None
    )
