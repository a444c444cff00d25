"""Patches of a near map that a test draws, from functions of places x + iy."""

import numpy as np

from nvm_perception.mapping.patch import CELL, NONE, SIDE, Patch


def drawn_patch(ground=lambda places: 0, solid=None, middle=0j, span=(0.0, 1.0), moving=False):
    """`ground` gives heights: NaN where unseen, and minus infinity where there is none."""
    corner = CELL * (np.round(middle / CELL) - SIDE / 2 * (1 + 1j))
    x, y = np.indices((SIDE, SIDE)) + 0.5
    places = corner + CELL * (x + 1j * y)
    heights = np.broadcast_to(ground(places), places.shape).astype("f4")
    inside = solid(places) if solid else x < 0
    low, top = (np.where(inside, end, NONE).astype("f4") for end in span)
    seen = np.where(np.isfinite(heights), heights, np.float32(NONE))
    return Patch(complex(corner), seen, low, top, np.isinf(heights), x < 0, inside & moving)


def void(inside):
    return lambda places: np.where(inside(places), -np.inf, 0)
