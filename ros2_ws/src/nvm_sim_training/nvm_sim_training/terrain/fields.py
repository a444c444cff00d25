"""What the teacher knows of the ground: each robot's course as a raster of four fields."""

import cv2
import numba
import numpy as np

from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.surface import CELL, X_MIN, Y_MIN, lay

HEIGHT, TO_SAFE_X, TO_SAFE_Y, CLEARANCE = range(4)
VOID_HEIGHT = -2.0  # m, reported where there is no box.
MAX_TO_SAFE = 0.25  # m
MAX_CLEARANCE = 0.5  # m

_SAFE_CELLS = 2  # Safe ground is even for this many cells all round.
_SAFE_DIAGONAL = 2 * _SAFE_CELLS * CELL * 2**0.5  # m


def _rasterise(course: Course, out: Array) -> None:
    """Fill (x cells, y cells, 4) int16 with the fields in mm."""
    height, walkable, slope = lay(course, out.shape[:2], VOID_HEIGHT)
    out[..., HEIGHT] = 1000 * height.clip(-30, 30)

    window = np.ones((2 * _SAFE_CELLS + 1,) * 2, np.uint8)
    even = cv2.morphologyEx(height, cv2.MORPH_GRADIENT, window) < 0.02 + _SAFE_DIAGONAL * slope
    _point_to_safe(even & (walkable > 0), out)

    free = ((walkable > 0) | (height < 0.02)).astype(np.uint8)
    out[..., CLEARANCE] = 1000 * MAX_CLEARANCE
    if not free.all():
        clearance = CELL * cv2.distanceTransform(free, cv2.DIST_L2, 5)
        out[..., CLEARANCE] = 1000 * np.minimum(clearance, MAX_CLEARANCE)


@numba.njit(cache=True)
def _point_to_safe(safe: Array, out: Array) -> None:
    """The exact vector to the nearest safe cell in reach, found one axis at a time."""
    reach, (size_x, size_y) = int(MAX_TO_SAFE / CELL), safe.shape
    across = np.full(safe.shape, 4 * reach, np.int32)
    for x in range(size_x):
        for y in range(size_y):
            for dy in range(reach + 1):
                if y + dy < size_y and safe[x, y + dy]:
                    across[x, y] = dy
                    break
                if y >= dy and safe[x, y - dy]:
                    across[x, y] = -dy
                    break
    for x in range(size_x):
        for y in range(size_y):
            best, best_x, best_y = 2 * reach * reach + 1, 0, 0
            for step in range(reach + 1):
                if step * step >= best:
                    break
                for dx in (step, -step):
                    if 0 <= x + dx < size_x and dx * dx + across[x + dx, y] ** 2 < best:
                        best_x, best_y = dx, across[x + dx, y]
                        best = dx * dx + best_y * best_y
            out[x, y, TO_SAFE_X] = round(1000 * CELL * best_x)
            out[x, y, TO_SAFE_Y] = round(1000 * CELL * best_y)


@numba.njit(cache=True, fastmath=True)
def _sample(rasters: Array, robots: Array, origin: Array, yaw: Array, points: Array) -> Array:
    out = np.empty((len(robots), points.shape[1], 4), np.float32)
    count, (size_x, size_y) = points.shape[1], rasters.shape[1:3]
    packed = rasters.reshape(len(rasters), -1).view(np.int64)  # A cell's four fields in one.
    places, fetched = np.empty(count, np.uint64), np.empty(count, np.int64)
    cells = fetched.view(np.int16).reshape(count, 4)
    for row, robot in enumerate(robots):
        cos, sin = np.cos(yaw[row]), np.sin(yaw[row])
        for p in range(count):
            x = origin[row, 0] + cos * points[row, p, 0] - sin * points[row, p, 1]
            y = origin[row, 1] + sin * points[row, p, 0] + cos * points[row, p, 1]
            i = min(max(int((x - X_MIN) / CELL), 0), size_x - 1)
            places[p] = i * size_y + min(max(int((y - Y_MIN) / CELL), 0), size_y - 1)
        # Nearly every read misses the cache. In a loop of their own, the misses overlap.
        for p in range(count):
            fetched[p] = packed[robot, places[p]]
        for p, cell in enumerate(cells):
            out[row, p, HEIGHT] = cell[HEIGHT] / 1000 - origin[row, 2]
            out[row, p, TO_SAFE_X] = (cos * cell[TO_SAFE_X] + sin * cell[TO_SAFE_Y]) / 1000
            out[row, p, TO_SAFE_Y] = (cos * cell[TO_SAFE_Y] - sin * cell[TO_SAFE_X]) / 1000
            out[row, p, CLEARANCE] = cell[CLEARANCE] / 1000
    return out


class TerrainFields:
    """Height, the way to the nearest safe foothold, and the distance to the nearest obstacle."""

    def __init__(self, count: int, finish_x: float = 8.0) -> None:
        shape = (round((finish_x + 1.6 - X_MIN) / CELL), round(-2 * Y_MIN / CELL))
        self._rasters = np.zeros((count, *shape, 4), np.int16)
        self._starts = np.zeros((count, 4))

    def set_course(self, robot: int, course: Course) -> None:
        _rasterise(course, self._rasters[robot])
        self._starts[robot] = course.start

    def sample(self, poses: Array, points: Array, robots: Array | None = None) -> Array:
        """(n, p, 4) fields at (n, p, 2) points, both in the level frames of (n, 7) poses, in m."""
        robots = np.arange(len(poses)) if robots is None else robots
        origin, points = np.ascontiguousarray(poses[:, :3]), np.array(points, np.float32, order="C")
        yaw = yaw_of(poses[:, 3:])
        if self._starts.any():
            starts = self._starts[robots]
            origin, yaw = rotate_z(origin - starts[:, :3], -starts[:, 3]), yaw - starts[:, 3]
        return _sample(self._rasters, robots, origin, yaw, points)
