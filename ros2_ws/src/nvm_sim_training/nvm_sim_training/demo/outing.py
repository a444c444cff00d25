"""An attention agent's outing on a walking robot: its record, and a run of it without ROS."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from attention_nav.agent.body import BODIES
from attention_nav.agent.file import read_agent
from attention_nav.navigator.mission import (
    ARRIVED,
    EXPLORING,
    GOING,
    HOME,
    RETURNING,
    WAITING,
    Orders,
)
from attention_nav.navigator.navigator import Navigator
from attention_nav.navigator.steering import Limits
from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array, yaw_of
from nvm_sim_training.demo.places import CELL, Place
from nvm_sim_training.demo.walkers import PolicyWalker
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.course_file import course_text

_STEPS_PER_LOOK = round(BODIES["a1"].period / CONTROL_PERIOD)
_THERE = CELL / 2  # m of true distance, as in the benchmark.


@dataclass(frozen=True)
class Outing:
    place: Place
    agent: str = "a1"
    seconds: float = 180.0
    goal_agent: str = "goal"
    radius: float = 0.0
    explore_seconds: float = 0.0

    @property
    def orders(self) -> Orders:
        return Orders(self.place.goal is None, self.radius, self.explore_seconds)

    @contextmanager
    def course_file(self) -> Iterator[str]:
        with TemporaryDirectory() as folder:
            (path := Path(folder, "course.json")).write_text(course_text(self.place.course))
            yield str(path)


class Log:
    """What truly happened. The navigator knows only its odometry."""

    def __init__(self, outing: Outing, physics: Physics) -> None:
        self._outing, self._physics = outing, physics
        self.trail, self.visited = [physics.pose[0, :2].copy()], set[tuple[int, ...]]()
        self.status, self.fell = WAITING, False

    @property
    def seconds(self) -> float:
        return (len(self.trail) - 1) * CONTROL_PERIOD

    @property
    def goal(self) -> Array | None:
        """In the odometry's frame, which begins where the robot does."""
        goal = self._outing.place.goal_on_course()
        return None if goal is None else goal[:2] - self.trail[0]

    @property
    def over(self) -> bool:
        ended = self.status not in (WAITING, EXPLORING, GOING, RETURNING)
        return ended or self.fell or self.seconds >= self._outing.seconds

    def watch(self) -> None:
        self.fell = bool(self._physics.fallen()[0])
        self.trail.append(self._physics.pose[0, :2].copy())
        self.visited.add(tuple(np.round(self.trail[-1] / CELL).astype(int)))

    def result(self) -> dict[str, Any]:
        trail, goal = np.array(self.trail), self._outing.place.goal_on_course()
        left = math.dist(trail[-1], trail[0] if goal is None else goal[:2])
        return {
            "cells": len(self.visited),
            "fell": self.fell,
            "seconds": round(self.seconds, 2),
            "status": self.status,
            "arrived": self.status in (ARRIVED, HOME) and left <= _THERE and not self.fell,
            "left_m": round(left, 2),
            "farthest_m": round(float(np.linalg.norm(trail - trail[0], axis=1).max()), 2),
        }


def run_unconnected(
    outing: Outing, seed: int, policy: Policy, calibration: Calibration | None = None
) -> Log:
    """The nodes' own `Navigator` and `Pilot`, in one process."""
    with outing.course_file() as course:
        walker = PolicyWalker(course, seed, policy, calibration)
    agents = read_agent(outing.agent), read_agent(outing.goal_agent)
    navigator = Navigator(*agents, policy.memory.vision.mount, Limits(), outing.orders)
    log, command = Log(outing, walker.physics), (0.0, 0.0, 0.0)
    if log.goal is not None:
        navigator.go_to(log.goal)
    while not log.over:
        walker.advance(command)
        log.watch()
        if walker.step % _STEPS_PER_LOOK == 0:
            sight = walker.sight(terrain=False)
            navigator.pose = np.array([*sight.pose[:2], yaw_of(sight.pose[3:])])
            navigator.guard, navigator.obstacles = sight.verdict, sight.obstacles
            steered = navigator.step(log.seconds, None, sight.depth, walker.lens)
            command = navigator.whole_command(*steered)
            log.status = navigator.mission.status
    return log


def trial(job: tuple[Outing, int, Path, Calibration | None]) -> dict[str, Any]:
    """For a worker process: an outing, its seed, the policy's folder and the calibration."""
    outing, seed, folder, calibration = job
    log = run_unconnected(outing, seed, Policy(folder, calibration), calibration)
    return {"seed": seed, **log.result()}
