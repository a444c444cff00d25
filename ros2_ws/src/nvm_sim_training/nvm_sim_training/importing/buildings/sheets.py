"""Flat pieces of a surface, and the boxes that give them a thickness."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.spatial.transform import Rotation

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds
from nvm_sim_training.terrain.course import UNTURNED

THICK = 0.04  # m under what may be stood on, so that no foot is pressed through.

_THIN, _WALL, _BEHIND = 0.005, 0.01, 0.03  # m under an underside, about a wall, behind a riser
_COVERED = 0.2  # m. With a level sheet so near above it, nobody stands on one.
_UPRIGHT = 0.3  # Of a normal's z.
_TRIM, _LANE = 0.015, 0.5  # m
_SQUARE = 0.0005  # m by which a box may grow, to be rid of its rotation.


@dataclass(frozen=True)
class Sheets:
    """Rectangles. The columns of `axes` are along their two sides, and their upward normal."""

    centres: Array  # (k, 3)
    halves: Array  # (k, 2)
    axes: Array  # (k, 3, 3)

    @classmethod
    def in_plane(cls, origin: Array, axes: Array, sides: Array) -> "Sheets":
        """(k, 4) lowest and highest corners, along the first two `axes` from `origin`."""
        low, high = np.hsplit(sides, 2)
        centres = origin + (low + high) / 2 @ axes[:, :2].T
        return cls(centres, (high - low) / 2, np.broadcast_to(axes, (len(low), 3, 3)))

    @classmethod
    def joined(cls, each: list["Sheets"]) -> "Sheets":
        each = [cls(np.empty((0, 3)), np.empty((0, 2)), np.empty((0, 3, 3))), *each]
        fields = zip(*((one.centres, one.halves, one.axes) for one in each), strict=True)
        return cls(*map(np.concatenate, fields))

    def boxes(self, front: Array | float, back: Array | float) -> Array:
        """(k, 10) that reach so far to either side of each sheet."""
        if not len(self.centres):
            return np.empty((0, 10))
        front, back = (np.broadcast_to(side, len(self.centres)) for side in (front, back))
        centres = self.centres + self.axes[..., 2] * ((front - back) / 2)[:, None]
        turns = np.roll(Rotation.from_matrix(self.axes).as_quat(), 1, 1)
        parts = np.c_[centres, self.halves, (front + back) / 2, turns]
        around = (bounds(parts)[:, 3:] - centres).clip(1e-4)
        square = (np.sort(around) - np.sort(parts[:, 3:6])).max(1) < _SQUARE
        parts[square, 3:6], parts[square, 6:] = around[square], UNTURNED
        return parts


def plane_axes(normal: Array, angle: float = 0.0) -> Array:
    """(3, 3) for `Sheets`. At an `angle` of 0 the first is level; or on a level plane, it is x."""
    normal = normal * (1 if normal[2] >= 0 else -1)
    first = np.array([-normal[1], normal[0], 0])
    first = first if np.hypot(*normal[:2]) > 0.01 else np.eye(3)[0] - normal * normal[0]
    first /= np.linalg.norm(first)
    second, cos, sin = np.cross(normal, first), np.cos(angle), np.sin(angle)
    return np.column_stack([cos * first + sin * second, cos * second - sin * first, normal])


@cached(numba.njit)
def _beneath(points: Array, low: float, high: float, level: tuple[Array, Array, Array]) -> Array:
    """Whether any `level` sheet, of those sorted by height, is from `low` to `high` above each."""
    (centres, halves, axes), found = level, np.zeros(len(points), np.bool_)
    heights = centres[:, 2].copy()
    for point, (x, y, z) in enumerate(points):
        for sheet in range(np.searchsorted(heights, z + low), np.searchsorted(heights, z + high)):
            dx, dy, turn = x - centres[sheet, 0], y - centres[sheet, 1], axes[sheet]
            if (
                abs(dx * turn[0, 0] + dy * turn[1, 0]) <= halves[sheet, 0]
                and abs(dx * turn[0, 1] + dy * turn[1, 1]) <= halves[sheet, 1]
            ):
                found[point] = True
                break
    return found


def thickened(sheets: Sheets) -> Array:
    """(k, 10) boxes. Models seldom say rightly which side is solid, so the sheets above tell.

    What may be stood on grows downwards, and so keeps its height. A wall grows both ways, unless
    a level sheet begins at its top, as a tread does at a riser's.
    """
    centres, halves, axes = sheets.centres, sheets.halves, sheets.axes
    order = np.flatnonzero(axes[:, 2, 2] > 0.999)
    order = order[centres[order, 2].argsort()]
    level, normals = (centres[order], halves[order], axes[order]), axes[..., 2]
    covered = np.ones(len(centres), bool)
    for corner in ((0, 0), (-0.8, -0.8), (-0.8, 0.8), (0.8, -0.8), (0.8, 0.8)):
        points = centres + (axes[..., :2] @ (halves * corner)[..., None])[..., 0]
        covered[covered] = _beneath(points[covered], THICK / 2, _COVERED, level)
    tops = centres + np.outer((np.abs(axes[:, 2, :2]) * halves).sum(1), (0, 0, 1))
    ahead, behind = (
        _beneath(tops + side * _BEHIND * normals, -0.002, 0.002, level) for side in (1, -1)
    )
    upright = normals[:, 2] < _UPRIGHT
    front = np.where(ahead == behind, _WALL, _BEHIND * ahead) * upright
    back = np.where(ahead == behind, _WALL, _BEHIND * behind)
    return sheets.boxes(front, np.where(upright, back, np.where(covered, _THIN, THICK)))


@cached(numba.njit)
def _strike(points: Array, lanes: Array, boxes: tuple[Array, Array, Array], out: Array) -> None:
    """`points` are in lanes along y, each of which begins at its row in `lanes`."""
    ys = points[:, 1].copy()
    for box in range(len(boxes[0])):
        part, turn, around = boxes[0][box], boxes[1][box], boxes[2][box]
        first, last = int(around[0] / _LANE), int(around[3] / _LANE)
        for lane in range(max(first, 0), min(last + 1, len(lanes) - 1)):
            own = ys[lanes[lane] : lanes[lane + 1]]
            rows = np.searchsorted(own, around[1]), np.searchsorted(own, around[4])
            for row in range(lanes[lane] + rows[0], lanes[lane] + rows[1]):
                x, y, z = (
                    points[row, 0] - part[0],
                    points[row, 1] - part[1],
                    points[row, 2] - part[2],
                )
                outside = False
                for axis in range(3):
                    along = x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis]
                    outside |= abs(along) > part[3 + axis]
                out[row] &= outside


def beyond(parts: Array, points: Array) -> Array:
    """Those of (n, 3) points that add something to (k, 10) boxes: not a rounded edge, or trim."""
    if not len(parts) or not len(points):
        return points
    low, parts = points.min(0), parts.copy()
    parts[:, :3] -= low
    parts[:, 3:6] += _TRIM
    lanes = ((points[:, 0] - low[0]) / _LANE).astype(np.int32)
    points, kept = points[np.lexsort((points[:, 1], lanes))], np.ones(len(points), bool)
    boxes = parts, quat_to_matrix(parts[:, 6:]), bounds(parts)
    _strike(points - low, np.r_[0, np.bincount(lanes).cumsum()], boxes, kept)
    return points[kept]
