"""One batch of the benchmark's episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nvm_control.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.spec import A1, RobotSpec
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.drivers import Driver
from nvm_sim_training.sim.conditions import Conditions
from nvm_sim_training.sim.physics import Engine
from nvm_sim_training.sim.world import World
from nvm_sim_training.terrain.course import Course

EPISODE_SECONDS = 30.0
COMMAND = (0.4, 0.0)  # m/s and rad/s
LOAD_BINS = np.linspace(0, 50, 501)  # N·m, and rad/s


@dataclass(frozen=True)
class Outcomes:
    traversed: Array  # (n,) the farthest x over `finish_x`, from 0 to 1
    fell: Array  # (n,) bool
    loads: Array  # (2, bins) counts of joint torques and of joint speeds, by `LOAD_BINS`


def start_world(
    courses: Sequence[Course],
    drive: Drive,
    conditions: Conditions,
    rng: Generator,
    engine: Engine = "mujoco",
    robot: RobotSpec = A1,
) -> World:
    """One robot standing at the start of each course."""
    world = World(len(courses), drive, conditions, rng, threads=1, engine=engine, robot=robot)
    for number, course in enumerate(courses):
        world.physics.set_course(number, course)
    world.restart(np.arange(len(courses)))
    return world


def run_episodes(world: World, driver: Driver, finish_x: Array, pause: float = 0.0) -> Outcomes:
    """Each robot is told to stop for `pause` seconds halfway, and is given that much more time."""
    physics, pause_steps = world.physics, round(pause / CONTROL_PERIOD)
    farthest, paused = np.zeros(world.count), np.zeros(world.count, int)
    running, fell = np.ones(world.count, bool), np.zeros(world.count, bool)
    loads = np.zeros((2, len(LOAD_BINS) - 1), int)
    for step in range(round(EPISODE_SECONDS / CONTROL_PERIOD) + pause_steps):
        pausing = (farthest >= finish_x / 2) & (paused < pause_steps)
        paused += pausing
        robots = np.flatnonzero(running)
        world.step(driver.targets(step, np.outer(~pausing, COMMAND), robots), robots)
        for counts, values in zip(loads, (physics.joint_torque, physics.joint_vel), strict=True):
            counts += np.histogram(np.abs(values[running]).clip(max=LOAD_BINS[-1]), LOAD_BINS)[0]
        fell |= running & physics.fallen()
        running &= ~fell
        farthest = np.where(running, np.maximum(farthest, physics.pose[:, 0]), farthest)
        running &= farthest < finish_x
        if not running.any():
            break
    return Outcomes(np.minimum(farthest / finish_x, 1), fell, loads)
