"""What is kept of each episode, so that a failure can be understood and watched again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.course import Course

KEPT_SECONDS = 10.0


@dataclass(frozen=True)
class EpisodeRecord:
    cause: str  # Empty for a pass.
    remark: str  # The robot's own fault, halt or guard's verdict at the end.
    seconds: float
    place: tuple[float, float, float]  # m, of the trunk at the end
    robot: RobotSpec
    course: Course | None = None  # These two only for a failure, and if asked for.
    motion: Array | None = None  # (t, 19) its last poses and joint angles, at 50 Hz


class EpisodeRecorder:
    def __init__(self, physics: Physics, judge: Judge, keep_motion: bool) -> None:
        self._physics, self._judge, self._steps = physics, judge, 0
        self._ring = np.zeros((round(KEPT_SECONDS / CONTROL_PERIOD), physics.count, 19), np.float32)
        self._keep_motion, self._records = keep_motion, dict[int, EpisodeRecord]()

    def add(self, stepped: Array, remark: Callable[[int], str]) -> None:
        """Call once the judge has watched these robots' step."""
        judge, qpos = self._judge, self._physics.batch.qpos
        self._ring[self._steps % len(self._ring)] = qpos
        self._steps += 1
        for robot in stepped[~judge.running[stepped]]:
            course = motion = None
            if self._keep_motion and not judge.passed[robot]:
                rows = np.arange(max(self._steps - len(self._ring), 0), self._steps)
                course, motion = judge.courses[robot], self._ring[rows % len(self._ring), robot]
            x, y, z = qpos[robot, :3].round(2).tolist()
            seconds = round(self._steps * CONTROL_PERIOD, 2)
            ending = judge.causes[robot], remark(robot), seconds, (x, y, z)
            self._records[robot] = EpisodeRecord(*ending, self._physics.robot, course, motion)

    def records(self) -> tuple[EpisodeRecord, ...]:
        return tuple(record for _, record in sorted(self._records.items()))
