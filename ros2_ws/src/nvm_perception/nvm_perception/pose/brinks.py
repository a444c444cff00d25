"""The edges at which ground in view falls away.

Going down a flight, a camera sees no face across its way, and feet slide forward on each tread.
Only these edges then tell how far the robot has come.
"""

from functools import lru_cache

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array

BRINKS = 48  # Samples of a frame.

_DROP, _LEVEL = 0.07, 0.02  # m by which the next pixel up is lower, and the next down may differ.
_LEAST_DIP = 0.5  # The sine of a ray's fall. At a flatter one, a pixel covers too much ground.
_RANGE = 1.5  # m
_ONE_EDGE, _ONE_HEIGHT = 0.3, 0.04  # m along it, and up or down
_LEAST_SAMPLES, _STRAIGHT = 4, 0.85  # Of one edge, and how far they agree on its direction.
_MATCH = 0.1  # m


@lru_cache(maxsize=4)
def _rays(lens: Intrinsics) -> tuple[Array, Array]:
    """(h, w, 3) to a depth of one, and a fixed rank in the sampling for all rows but the ends."""
    ranks = np.arange((lens.height - 2) * lens.width) * (np.sqrt(5) - 1) / 2 % 1 + 1
    return lens.rays().astype("f4"), ranks.astype("f4")


def find_brinks(depth: Array, lens: Intrinsics, up: Array) -> Array:
    """(k, BRINKS, 7) as `Surfaces.samples`, each an upright plane through an edge.

    From (k, h, w) metres, and (k, 3) directions of up in their optical frames.
    """
    (rays, ranks), count, up = _rays(lens), len(depth), up.astype("f4")
    rises = (rays.reshape(-1, 3) @ up.T).T.reshape(depth.shape)
    heights = np.where(depth > 0, rises * depth, np.float32(np.nan))
    beyond, here, before = heights[:, :-2], heights[:, 1:-1], heights[:, 2:]
    found = (here - beyond > _DROP) & (np.abs(here - before) < _LEVEL) & (depth[:, 1:-1] < _RANGE)
    found &= rises[:, 1:-1] < -_LEAST_DIP * np.linalg.norm(rays[1:-1], axis=-1)
    if not found.any():
        return np.zeros((count, BRINKS, 7), "f4")
    found = found.reshape(count, -1)
    chosen = np.argpartition((0.5 - found) * ranks, BRINKS, 1)[:, :BRINKS]
    real = np.take_along_axis(found, chosen, 1)
    # The edge is between the two pixels, at the height of the nearer.
    between = ((rays[:-2] + rays[1:-1]) / 2).reshape(-1, 3)[chosen]
    height = np.where(real, np.take_along_axis(here.reshape(count, -1), chosen, 1), 0)
    points = between * (height / np.minimum((between @ up[..., None])[..., 0], -0.1))[..., None]

    aside = np.cross(up, np.array([0, 0, 1], "f4"))
    aside /= np.linalg.norm(aside, axis=1, keepdims=True).clip(1e-6)
    axes = np.stack([aside, np.cross(up, aside)], 1)
    x, y = (points @ axes.swapaxes(1, 2)).transpose(2, 0, 1)
    apart = (x + 1j * y)[:, None] - (x + 1j * y)[..., None]
    same = (np.abs(apart) < _ONE_EDGE) & (np.abs(height[:, None] - height[..., None]) < _ONE_HEIGHT)
    doubled = (apart**2) * (same & real[:, None])  # An edge runs both ways.
    along = doubled.sum(2)
    real &= (doubled != 0).sum(2) >= _LEAST_SAMPLES
    real &= np.abs(along) > _STRAIGHT * np.abs(doubled).sum(2)
    across = 1j * np.exp(0.5j * np.angle(along))
    normals = np.stack([across.real, across.imag], -1) @ axes
    return np.concatenate([points, normals, real[..., None]], -1, dtype="f4")


def match_brinks(points: Array, normals: Array, new: Array, real: Array) -> tuple[Array, Array]:
    """(k, p) m along their `normals` from the nearest of the (k, q, 3) `new` samples that are
    `real`, to (k, p, 3) `points` in the same level frame; and whether one is near enough.
    """
    squares = (new**2).sum(2)[:, None] - 2 * points @ new.swapaxes(1, 2)
    nearest = np.where(real[:, None], squares, np.inf).argmin(2)
    apart = points - np.take_along_axis(new, nearest[..., None], 1)
    near = ((apart**2).sum(2) < _MATCH**2) & (np.abs(apart[..., 2]) < _ONE_HEIGHT)
    return (apart * normals).sum(2), near & real.any(1, keepdims=True)
