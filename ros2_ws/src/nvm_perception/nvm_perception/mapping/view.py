"""One depth frame as the near map reads it: level ground, solid things, and the space between."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from nvm_perception.camera import MIN_DEPTH, Intrinsics
from nvm_perception.depth.filled_holes import COLUMNS, in_runs
from nvm_perception.geometry import Array

_ROWS = 80  # As with `COLUMNS`.
_FARTHEST = 10.0  # m
_BEND, _BEND_SHARE = 0.03, 0.04  # 1/m, and of 1/depth: the most that noise bends a plane's.
_STEEPEST = np.tan(np.radians(35))
_BROAD = 5  # Pixels across level ground. An upright edge can look level for fewer.
_SHARP = 0.8  # m within which noise cannot make a wall look like a slope.
_LEFT_BAND = 0.12  # Of the width, where a stereo camera has no depth of near things.
_LONGEST_BLIND = 1.0  # m


@lru_cache(maxsize=8)
def _thinning(lens: Intrinsics) -> tuple[int, int, Intrinsics]:
    across, down = max(round(lens.width / COLUMNS), 1), max(round(lens.height / _ROWS), 1)
    size = -(-lens.width // across), -(-lens.height // down)
    pixels = lens.fx / across, lens.fy / down, lens.cx / across, lens.cy / down
    return across, down, Intrinsics(*size, *pixels)


def thinned(depth: Array, lens: Intrinsics) -> tuple[Array, Intrinsics]:
    """A copy of (..., h, w) metres with every few pixels, and 0 for lost ones; and its lens."""
    lens.check_fits(depth)
    across, down, thin = _thinning(lens)
    depth = depth[..., ::down, ::across]
    return np.where((depth >= MIN_DEPTH) & (depth < _FARTHEST), depth, 0).astype("f4"), thin


def _is_straight(before: Array, here: Array, after: Array) -> Array:
    """Whether three inverse depths lie on one line in space. False points do not."""
    return np.abs(before + after - 2 * here) < _BEND + _BEND_SHARE * here


@dataclass(frozen=True)
class Sight:
    """What a frame shows along the rays to some points."""

    distance: Array  # m along the optical axis, to each point
    beyond: Array  # m from it to the nearest surface around its ray. NaN if that is not known.
    blank: Array  # Whether it is in view, and its ray gave no depth.


class View:
    def __init__(self, depth: Array, lens: Intrinsics, camera: Array) -> None:
        """(h, w) metres, from an optical frame [R | t] of shape (3, 4) in a level frame."""
        self._depth, self._lens = depth, lens
        self._turn, self.eye = camera[:, :3].astype("f4"), camera[:, 3].astype("f4")
        self._nearest = cv2.erode(depth, np.ones((3, 3), np.uint8))

    def points(self) -> tuple[Array, Array]:
        """(3, m) points on surfaces, and (m,) whether each is on ground that a foot could use."""
        depth, turn = self._depth, self._turn[..., None, None]
        x, y = (slopes.astype("f4") for slopes in self._lens.slopes())
        rays = turn[:, 0] * x + (turn[:, 1] * y[:, None] + turn[:, 2])
        offsets = rays * depth
        inverse = 1 / np.where(depth > 0, depth, np.float32(np.nan))
        upright, across, level = np.zeros((3, *depth.shape), bool)
        upright[1:-1] = _is_straight(inverse[:-2], inverse[1:-1], inverse[2:])
        across[:, 1:-1] = _is_straight(inverse[:, :-2], inverse[:, 1:-1], inverse[:, 2:])

        along = (offsets[:, 2:] - offsets[:, :-2]) ** 2
        gentle = along[2] < _STEEPEST**2 * (along[0] + along[1])
        # On a level plane, inverse depth grows as the ray's fall does. A wall's hardly changes.
        fall, nearing = -rays[2], inverse[2:] - inverse[:-2]
        as_level = 2 * nearing * fall[1:-1] > inverse[1:-1] * (fall[2:] - fall[:-2])
        level[1:-1] = gentle & (nearing > 0) & (as_level | (depth[1:-1] < _SHARP))
        # A wall alongside slopes little down a column, but much along a row.
        sideways = np.abs(inverse[1:-1, 2:] - inverse[1:-1, :-2]) * self._lens.fx
        level[1:-1, 1:-1] &= sideways < nearing[:, 1:-1] * self._lens.fy
        level = in_runs(level & upright & across & (fall > 0), _BROAD)
        kept = np.flatnonzero(upright | across)
        return offsets.reshape(3, -1).take(kept, 1) + self.eye[:, None], level.take(kept)

    def look_at(self, x: Array, y: Array, z: Array, radius: float = 0.0) -> Sight:
        """Points are in view only if all within `radius` metres of them is."""
        lens, (x, y, z) = self._lens, (x - self.eye[0], y - self.eye[1], z - self.eye[2])
        right, down, distance = (x * a + y * b + z * c for a, b, c in self._turn.T)
        inverse = 1 / np.maximum(distance, np.float32(1e-3))
        column, row = right * inverse * lens.fx + lens.cx, down * inverse * lens.fy + lens.cy
        inside = np.abs(column - (lens.width - 1) / 2) + radius * lens.fx * inverse < lens.width / 2
        inside &= np.abs(row - (lens.height - 1) / 2) < lens.height / 2
        inside &= distance > MIN_DEPTH
        pixel = np.where(inside, np.rint(row) * lens.width + np.rint(column), 0).astype(np.intp)
        nearest = self._nearest.take(pixel, mode="clip")
        blank = inside & (self._depth.take(pixel, mode="clip") == 0)
        beyond = np.where(inside & (nearest > 0), nearest - distance, np.float32(np.nan))
        return Sight(distance, beyond, blank & (column > _LEFT_BAND * lens.width))

    def blind_reach(self, floor: float, way: Array) -> float:
        """m along a (2,) way from the camera to the nearest floor in view at this height."""
        ray = self._turn @ (0, (self._lens.height - 2 - self._lens.cy) / self._lens.fy, 1)
        reach = (self.eye[2] - floor) * (ray[:2] @ way) / max(-ray[2], 1e-3)
        return float(np.clip(reach, 0, _LONGEST_BLIND))
