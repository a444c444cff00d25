"""The cameras of the hazards suite: how each batch's is mounted, and what is wrong with it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nvm_control.policy.observation import CommandLimits
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.camera import Mount
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.troubles import Trouble
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.terrain.hazards import TopSpeeds

MOUNTS = 4  # Batches in turn, of which the last has a level camera.

_SET_OFF = 0.25  # m that a robot has gone if it did not refuse to walk.


def top_speeds(limits: CommandLimits) -> TopSpeeds:
    return TopSpeeds(limits.upper[0], -limits.lower[0], limits.upper[2])


def draw_camera(mount: Mount, batch: int, rng: Generator) -> Calibration:
    """A quarter are level, and each other quarter covers a third of 20-35° down."""
    turn = batch % MOUNTS
    pitch = 0.0 if turn == MOUNTS - 1 else 20 + 5 * (turn + rng.random())
    return Calibration(replace(mount, rpy_degrees=(0.0, pitch, 0.0)))


def fill_holes(robots: WholeRobots, _judge: Judge, _command: Array) -> None:
    robots.cameras.fills_holes = True


class WrongMount:
    """Each camera is 10-30° from its calibration. A robot that will not walk must say so."""

    def __init__(self) -> None:
        self._start: Array | None = None

    def __call__(self, robots: WholeRobots, judge: Judge, _command: Array) -> None:
        rng, places = robots.world.rng, robots.world.physics.pose[:, :2]
        if self._start is None:
            self._start = places.copy()
            robots.cameras.knock(
                rng.choice([-1, 1], len(places)) * rng.uniform(10, 30, len(places))
            )
        ending = judge.running & (judge.seconds >= judge.allowed - 2.5 * CONTROL_PERIOD)
        silent = ending & (np.linalg.norm(places - self._start, axis=1) < _SET_OFF)
        for robot in np.flatnonzero(silent).tolist():
            silent[robot] = "mount" not in robots.remark(robot)
        judge.fail(silent, "would not walk, and did not name the mount")


def camera_trouble(kind: str) -> Trouble | None:
    troubles: dict[str, Trouble] = {"filled_holes": fill_holes, "wrong_mount": WrongMount()}
    return troubles.get(kind)
