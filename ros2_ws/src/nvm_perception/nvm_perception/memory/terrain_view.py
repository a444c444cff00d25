"""The remembered terrain and the depth image, as points and as pictures."""

from functools import cache

import cv2
import numpy as np

from nvm_perception.geometry import Array, rotate_z, yaw_of

CLOUD_FIELDS = ("x", "y", "z", "seen")

_HEIGHTS = (-0.74, 0.16)  # m from the trunk, at the two ends of the colour scale.
_DEPTHS = (0.2, 2.0)  # m


def terrain_cloud(terrain: Array, anchor: Array) -> Array:
    """(k, 4) float32 `CLOUD_FIELDS` in the odometry frame, given the (7,) newest trunk pose."""
    points = terrain.reshape(-1, 4).copy()
    points[:, :3] = rotate_z(points[:, :3], yaw_of(anchor[3:])) + anchor[:3]
    return points


@cache
def _palette(colours: int) -> Array:
    """(256, 3). OpenCV would build it anew for each picture."""
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], colours)[0]


def _coloured(values: Array, ends: tuple[float, float], colours: int) -> Array:
    return _palette(colours).take(np.interp(values, ends, (0, 255)).astype(np.uint8), 0)


def height_colours(heights: Array, seen: Array) -> Array:
    """BGR for (h, w) metres above the trunk. What the camera never saw is dimmed."""
    picture = _coloured(heights, _HEIGHTS, cv2.COLORMAP_VIRIDIS)
    return (picture * (0.6 + 0.4 * seen[..., None])).astype(np.uint8)


def terrain_picture(terrain: Array) -> Array:
    """BGR, one pixel a cell, seen from above with the robot heading right."""
    cells = terrain.transpose(1, 0, 2)[::-1]
    return height_colours(cells[..., 2], cells[..., 3])


def depth_picture(depth: Array) -> Array:
    """BGR from (h, w) metres: near is bright, and lost pixels are black."""
    picture = _coloured(-np.nan_to_num(depth), (-_DEPTHS[1] * 1.2, -_DEPTHS[0]), cv2.COLORMAP_MAGMA)
    return picture * (depth > 0)[..., None]
