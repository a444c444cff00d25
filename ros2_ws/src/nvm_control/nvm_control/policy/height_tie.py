"""Keeping a stale height map under the feet.

The legs' height drifts by centimetres a second while a robot marks time. With no new frame to take
that out, its policy would see the ground sink or rise, and the next frame would not meet the last.
"""

import numpy as np

from nvm_control.guard.gaps import HeightMap
from nvm_perception.geometry import Array

_GAIN = 0.05  # For each control step.
_MOST = (
    0.02  # m of one step's error that count: by an edge, a foot may be taken for the other side.
)


class HeightTie:
    def __init__(self, count: int) -> None:
        self._usual = np.full(count, np.nan)  # m of the feet over a fresh map

    def reset(self, robots: Array) -> None:
        self._usual[robots] = np.nan

    def update(
        self, heights: HeightMap, latents: Array, motion: Array, feet: Array, stale: Array
    ) -> Array:
        """(n,) m to raise each trunk by, once a control step. Feet are (n, 4, 3), level."""
        places = (feet[..., 0] + 1j * feet[..., 1])[:, None]
        over = (
            feet[..., 2] + motion[:, 2:3] - heights.at(latents, motion[:, [0, 1, 3]], places)[:, 0]
        )
        planted = np.sort(over, 1)[:, :2].mean(1)  # Two feet at least are down.
        self._usual = np.where(np.isnan(self._usual), planted, self._usual)
        change = _GAIN * (planted - self._usual).clip(-_MOST, _MOST)
        self._usual += change * ~stale
        return -change * stale
