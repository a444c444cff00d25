"""The hazards around n robots, as their near maps last showed them.

Places are complex numbers, x + iy in metres. A pose is x, y and yaw in `odom`.
"""

import numpy as np

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.footing import judge
from nvm_control.guard.verdict import Hazard
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, SIDE, Patch

SCAN_REACH = 1.75  # m, which a patch holds on every side of a robot that has moved on a little.

_LEVEL, _BODY = 0.09, 0.24  # m of height, within so many each way from the trunk
_STEP_AWAY, _TWO_TREADS = 0.12, 0.44  # Likewise. On a flight, there is ground above and below.
_RANGES = np.arange(CELL / 2, SCAN_REACH, CELL / 2)


def _level_of(heights: Array) -> float | None:
    """Their median, if they are level but for the highest and the lowest twentieth."""
    ordered, stray = np.sort(heights), len(heights) // 20
    return float(np.median(ordered)) if ordered[-1 - stray] - ordered[stray] < _LEVEL else None


class Surroundings:
    def __init__(self, count: int, envelope: Envelope, height: float) -> None:
        """The robots are `height` metres tall as they walk."""
        self.envelope, self._height = envelope, height
        self.hazards = np.full((count, SIDE, SIDE), Hazard.UNKNOWN, np.uint8)  # Indexed [x, y].
        self.corners = np.zeros(count, complex)
        self.is_level = np.zeros(count, bool)  # The ground beneath each.
        self.on_flight = np.zeros(count, bool)  # From its second step to the next level ground.
        self.movers: dict[int, Array] = {}  # Their cells' places, for the robots that have any.

    def reset(self, robots: Array) -> None:
        self.hazards[robots], self.on_flight[robots] = Hazard.UNKNOWN, False
        for robot in np.arange(len(self.corners))[robots].tolist():
            self.movers.pop(robot, None)

    def update(self, robot: int, patch: Patch) -> None:
        hazards, around = self.hazards[robot], patch.ground_within(_TWO_TREADS)
        level = _level_of(patch.ground_within(_BODY))
        self.is_level[robot] = level is not None
        self.on_flight[robot] |= min(around.max(), -around.min()) > _STEP_AWAY
        self.on_flight[robot] &= not self.is_level[robot]
        judged = judge(patch, self.envelope, self._height, level, self.on_flight[robot])
        hazards[1:-1, 1:-1] = judged[1:-1, 1:-1]
        self.corners[robot], (x, y) = patch.corner, np.nonzero(hazards == Hazard.MOVER)
        self.movers[robot] = patch.corner + CELL * (x + 0.5 + 1j * (y + 0.5))
        if not len(x):
            del self.movers[robot]

    def at(self, robots: Array, poses: Array, places: Array) -> Array:
        """The hazards at (k, a, b) places around k trunks. Past the patch, all is unknown."""
        x, y, yaw = poses.T
        origins = ((x + 1j * y - self.corners[robots]) / CELL).astype("c8")[:, None, None]
        cells = places * (np.exp(1j * yaw) / CELL).astype("c8")[:, None, None] + origins
        row, column = (v.clip(0, SIDE - 1).astype(np.intp) for v in (cells.real, cells.imag))
        return self.hazards.take((robots[:, None, None] * SIDE + row) * SIDE + column)

    def scan(self, robot: int, pose: Array, bearings: Array) -> Array:
        """m from the trunk to the first hazard on each bearing.

        It is infinite if the way is free for `SCAN_REACH`, and NaN if it ends in unknown ground.
        """
        places = np.exp(1j * bearings)[None, :, None] * _RANGES
        met = self.at(np.array([robot]), pose[None], places)[0]
        first = (met > Hazard.UNKNOWN).argmax(1)
        free = np.where((met == Hazard.UNKNOWN).any(1), np.nan, np.inf)
        return np.where((met > Hazard.UNKNOWN).any(1), _RANGES[first], free)
