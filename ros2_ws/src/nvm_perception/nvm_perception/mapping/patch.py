"""A square of the near map, as it goes to the guard."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

CELL = 0.04  # m
NONE = -1000.0  # The height of what is not there.
SIDE = 96  # Cells across the square that the guard gets.

_REACH = 0.45  # m down, past which a floor is not stood on.


@dataclass(frozen=True)
class Patch:
    """Cells are indexed [x, y] along the axes of `odom`. Heights are in m above the feet."""

    corner: complex  # m, x + iy of the first cell's outer corner
    ground: Array  # The highest level surface.
    low: Array  # The lowest and the highest point of whatever else is there.
    top: Array
    void: Array  # The camera looked for ground here and found none.
    trusted: Array  # Unseen, and taken to be as high as the feet were.
    moving: Array  # What is here came lately, to a place that was clear.

    def ground_within(self, reach: float) -> Array:
        """The known heights so many m each way from the trunk, in the middle; and a zero."""
        trunk, cells = len(self.ground) // 2, round(reach / CELL)
        middle = slice(trunk - cells, trunk + cells + 1)
        heights = self.ground[middle, middle]
        return np.append(heights[heights > -_REACH], 0)

    def rows(self) -> Array:
        """(4 * side + 1, side) float32: the three heights, the flags as bits, and the corner."""
        last = np.zeros((1, len(self.ground)))
        last[0, :2] = np.round([self.corner.real / CELL, self.corner.imag / CELL])
        flags = self.void + 2 * self.trusted + 4 * self.moving
        return np.vstack([self.ground, self.low, self.top, flags, last]).astype("f4")

    @classmethod
    def from_rows(cls, rows: Array) -> "Patch":
        if rows.shape != (4 * SIDE + 1, SIDE) or not np.isfinite(rows).all():
            raise InputError(f"a near map is {4 * SIDE + 1} rows of {SIDE} finite numbers")
        ground, low, top, flags = rows[:-1].reshape(4, SIDE, SIDE)
        bits = ((flags.astype(np.uint8) & bit) > 0 for bit in (1, 2, 4))
        return cls(CELL * complex(*rows[-1, :2]), ground, low, top, *bits)
