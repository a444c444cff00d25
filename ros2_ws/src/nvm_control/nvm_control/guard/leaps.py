"""Stopping by a gap: a stop is put off while a pair of feet is about to cross one.

Braking throws the weight forward, and the step that would catch it has no ground to land on. So
the robot keeps its speed until that pair is over, and then stops astride the gap or beyond it.
"""

import numpy as np

from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Hazard
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

_BRISK = 0.2  # m/s, under which it stops within its stance.
_BRINK = np.linspace(-0.16, 0.12, 8)  # m ahead of a hip, within which a gap begins.
MOST_OVERRUN = 0.3  # m. Among stones, one gap follows another.


class Leaps:
    """For n robots."""

    def __init__(self, count: int, robot: RobotSpec, surroundings: Surroundings) -> None:
        self._surroundings, self._overrun = surroundings, np.zeros(count)
        side = 1j * (robot.hip_y + robot.thigh_y)
        feet = np.add.outer([robot.hip_x, -robot.hip_x], [side, -side]).reshape(4, 1)
        self._lanes = (feet + _BRINK)[None]

    def finish(self, command: Array, speed: Array, poses: Array) -> Array:
        """The (n, 3) commands, with the last step's (n,) forward `speed` where a stop must wait.

        Call it once a control step, before the guard. `poses` is (n, 3) x, y and yaw in `odom`.
        """
        waits = (command[:, 0] <= 0) & (speed > _BRISK)
        self._overrun = (self._overrun + speed * CONTROL_PERIOD) * waits
        if not len(robots := np.flatnonzero(waits & (self._overrun <= MOST_OVERRUN))):
            return command
        gap = self._gaps(robots, poses)
        robots = robots[(gap[..., 1:] & ~gap[..., :-1]).any((1, 2))]
        command = command.copy()
        command[robots, 0] = speed[robots]
        return command

    def is_by_gap(self, among: Array, poses: Array) -> Array:
        """(n,) whether each of those `among` has a foot that could creep into one."""
        found = among.copy()
        if len(robots := np.flatnonzero(among)):
            found[robots] = self._gaps(robots, poses).any(2).sum(1) >= 2  # One may be noise.
        return found

    def _gaps(self, robots: Array, poses: Array) -> Array:
        """(k, feet, places along each one's lane)"""
        return self._surroundings.at(robots, poses[robots], self._lanes) == Hazard.GAP
