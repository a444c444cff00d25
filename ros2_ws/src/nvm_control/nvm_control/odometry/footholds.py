"""Holding the odometry's height while a robot stays on one spot.

Summed steps drift, and at a deep ledge no depth corrects them: the remembered ground would rise
under a robot that marks time there. But a foot that comes back to a place finds it as high as ever.
"""

import numpy as np

from nvm_perception.geometry import Array

_SAME_PLACE, _SAME_LEVEL = 0.07, 0.05  # m across, and up or down.
_LOADED = 15.0  # N
_SETTLED = 20  # Control steps: longer than a stance of the trot, in which a foot sinks and rolls.
_GAIN = 0.15  # Of the error, for each control step.


class Footholds:
    def __init__(self, count: int) -> None:
        self._places = np.full((count, 4, 3), np.nan)
        self._ages = np.zeros((count, 4), int)

    def reset(self, robots: Array) -> None:
        self._places[robots] = np.nan

    def rise(self, feet: Array, loads: Array) -> Array:
        """(n,) m to add to the height, from (n, 4, 3) feet in the odometry frame.

        `loads` is (n, steps, 4) N over the last few steps, as a swing reads as a passing load.
        """
        apart, loaded = self._places - feet, loads.min(1) > _LOADED
        same = np.hypot(apart[..., 0], apart[..., 1]) < _SAME_PLACE
        same &= np.abs(apart[..., 2]) < _SAME_LEVEL
        self._ages += 1
        self._places[loaded & ~same], self._ages[loaded & ~same] = feet[loaded & ~same], 0
        known = loaded & same & (self._ages > _SETTLED)
        return _GAIN * np.where(known, apart[..., 2], 0).sum(1) / np.maximum(known.sum(1), 1)
