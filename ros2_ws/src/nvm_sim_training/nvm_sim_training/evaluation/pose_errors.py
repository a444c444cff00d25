"""How far each pilot's pose strays from the truth over an episode."""

import numpy as np

from nvm_control.policy.pilot import Pilot
from nvm_perception.geometry import Array, compose, level_change

_STRIDE = 24  # Control steps between looks: a whole stride, so that sway is no part of the way.


class PoseErrors:
    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._steps = pilot, 0
        self._height, self._position, self._way = np.zeros((3, len(pilot.pose)))

    def add(self, robots: Array, true: Array) -> None:
        """Call once a control step, with the (n, 7) trunks whose sensors the pilot last read."""
        self._steps += 1
        if self._steps == 1:
            self._to_course, self._last = level_change(self._pilot.pose, true), true.copy()
        elif self._steps % _STRIDE == 0:
            apart = (compose(self._to_course, self._pilot.pose) - true)[robots]
            self._height[robots] = np.maximum(self._height[robots], np.abs(apart[:, 2]))
            self._position[robots] = np.maximum(self._position[robots], np.hypot(*apart[:, :2].T))
            self._way[robots] += np.hypot(*(true - self._last)[robots, :2].T)
            self._last = true.copy()

    def worst(self) -> Array:
        """(n, 3) m: the largest errors in height and over the ground, and the way walked."""
        return np.column_stack([self._height, self._position, self._way])
