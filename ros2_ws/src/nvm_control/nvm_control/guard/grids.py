"""Neighbourhoods on a patch's grid. Sizes are in metres, and an unknown height is `NONE`."""

from functools import lru_cache

import cv2
import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE


@lru_cache(maxsize=16)
def _disc(radius: float) -> Array:
    x, y = CELL * (np.indices((2 * int(radius / CELL) + 1,) * 2) - int(radius / CELL))
    return (np.hypot(x, y) <= radius).view(np.uint8)


@lru_cache(maxsize=16)
def square(reach: float) -> Array:
    return np.ones((2 * round(reach / CELL) + 1,) * 2, np.uint8)


def highest(heights: Array, reach: float) -> Array:
    return cv2.dilate(heights, square(reach))


def lowest(heights: Array, reach: float) -> Array:
    """Of the known ones."""
    return cv2.erode(np.where(heights > NONE, heights, np.float32(-NONE)), square(reach))


def near(mask: Array, reach: float) -> Array:
    return highest(mask.view(np.uint8), reach) > 0


def mean(values: Array, reach: float) -> Array:
    return cv2.blur(values.astype("f4"), square(reach).shape)


def bridged(heights: Array, gap: float) -> Array:
    """With every hollow that is narrower than `gap` filled to the level of its lower side."""
    return cv2.morphologyEx(heights, cv2.MORPH_CLOSE, _disc(gap / 2))


def spanned(heights: Array, reach: float) -> Array:
    """As `bridged`, by a square that reaches so far each way."""
    return cv2.morphologyEx(heights, cv2.MORPH_CLOSE, square(reach))


def slope(heights: Array, axis: int) -> Array:
    return cv2.Sobel(heights, -1, axis, 1 - axis, scale=1 / (8 * CELL))


def edges(ground: Array) -> tuple[Array, Array]:
    """The rise of any edge at each cell, and the height of its middle."""
    low, high = lowest(ground, CELL), highest(ground, CELL)
    return (high - low) * (ground > NONE), (low + high) / 2
