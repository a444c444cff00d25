"""Depth images of boxes, with no display or GPU.

Each box is tested only against the pixels of its bounding rectangle on the screen.
"""

import numba
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array, pose_matrix

_NEAR = 1e-3  # m
_FAST = {"nnan", "ninf", "nsz", "contract", "reassoc", "arcp"}


@cached(numba.njit, fastmath=_FAST, error_model="numpy")
def _screen_bounds(box: Array, camera: Array, far: float, corners: Array) -> tuple[float, ...]:
    """Bounds on x/z and y/z over the part of a box in front of the camera; empty if none."""
    for corner in range(8):
        x = box[3 * (corner & 1)] - camera[0, 3]
        y = box[1 + 3 * (corner >> 1 & 1)] - camera[1, 3]
        z = box[2 + 3 * (corner >> 2)] - camera[2, 3]
        for axis in range(3):
            corners[corner, axis] = camera[0, axis] * x + camera[1, axis] * y + camera[2, axis] * z
    left, right, top, bottom, nearest = 1e9, -1e9, 1e9, -1e9, 1e9
    for corner in range(8):
        x, y, z = corners[corner, 0], corners[corner, 1], corners[corner, 2]
        nearest = min(nearest, z)
        if z < _NEAR:
            continue
        left, right = min(left, x / z), max(right, x / z)
        top, bottom = min(top, y / z), max(bottom, y / z)
        for bit in range(3):
            other = corner ^ (1 << bit)
            if corners[other, 2] < _NEAR:  # This edge is cut by the near plane.
                share = (z - _NEAR) / (z - corners[other, 2])
                cut_x = (x + share * (corners[other, 0] - x)) / _NEAR
                cut_y = (y + share * (corners[other, 1] - y)) / _NEAR
                left, right = min(left, cut_x), max(right, cut_x)
                top, bottom = min(top, cut_y), max(bottom, cut_y)
    if nearest > far:
        return 1e9, -1e9, 1e9, -1e9
    return left, right, top, bottom


@cached(numba.njit, fastmath=_FAST, error_model="numpy", inline="always")
def _draw_span(box: Array, inverse: Array, start: int, end: int, depth: Array) -> None:
    """The slab test over a run of pixels. Unsigned indices let the compiler vectorise it."""
    x0, y0, z0, x1, y1, z1 = box[0], box[1], box[2], box[3], box[4], box[5]
    for pixel in range(np.uint64(start), np.uint64(end)):
        ix, iy, iz = inverse[0, pixel], inverse[1, pixel], inverse[2, pixel]
        enter = max(min(x0 * ix, x1 * ix), min(y0 * iy, y1 * iy), min(z0 * iz, z1 * iz))
        leave = min(max(x0 * ix, x1 * ix), max(y0 * iy, y1 * iy), max(z0 * iz, z1 * iz))
        enter = max(enter, np.float32(0))
        depth[pixel] = min(depth[pixel], enter if enter <= leave else np.float32(1e9))


@cached(numba.njit, fastmath=_FAST, error_model="numpy", inline="always")
def _aim_span(camera: Array, x: Array, y: float, start: int, inverse: Array) -> None:
    """The reciprocals of the rays through a run of pixels, from pixel `start` on."""
    for axis in range(3):
        across = np.float32(camera[axis, 0])
        base = np.float32(camera[axis, 1] * y + camera[axis, 2])
        line = inverse[axis, start : start + len(x)]
        for column in range(len(x)):
            ray = across * x[column] + base
            line[column] = np.float32(1) / (ray if abs(ray) > 1e-9 else np.float32(1e-9))


@cached(numba.njit, fastmath=_FAST, error_model="numpy")
def _unturn(camera: Array, box: Array, quat: Array, out: Array) -> None:
    """The (3, 4) camera from which the upright box looks as the turned one does from `camera`."""
    w, i, j, k = quat[0], -quat[1], -quat[2], -quat[3]
    for column in range(4):
        x, y, z = camera[0, column], camera[1, column], camera[2, column]
        cx = cy = cz = 0.0
        if column == 3:
            cx, cy, cz = (box[0] + box[3]) / 2, (box[1] + box[4]) / 2, (box[2] + box[5]) / 2
        x, y, z = x - cx, y - cy, z - cz
        tx, ty, tz = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
        out[0, column] = cx + x + w * tx + j * tz - k * ty
        out[1, column] = cy + y + w * ty + k * tx - i * tz
        out[2, column] = cz + z + w * tz + i * ty - j * tx


@cached(numba.njit, fastmath=_FAST, error_model="numpy", inline="always")
def _pixels(x: Array, y: Array, bounds: tuple[float, ...]) -> tuple[int, int, int, int]:
    """The columns, and then the rows, within a box's bounds on the screen."""
    left, right, top, bottom = bounds
    if left > x[-1] or right < x[0] or top > y[-1] or bottom < y[0]:
        return 0, 0, 0, 0
    # Whole vectors of eight pixels are quicker than an exact span with a scalar tail.
    first = int(np.searchsorted(x, left)) // 8 * 8
    last = min((int(np.searchsorted(x, right, side="right")) + 7) // 8 * 8, len(x))
    return first, last, int(np.searchsorted(y, top)), int(np.searchsorted(y, bottom, side="right"))


@cached(numba.njit, fastmath=_FAST, error_model="numpy")
def _draw_turned(
    boxes: Array, rotations: Array, camera: Array, x: Array, y: Array, far: float, depth: Array
) -> int:
    """Each turned box has rays of its own. Returns how many boxes are turned."""
    inverse, corners = np.empty((3, len(depth)), np.float32), np.empty((8, 3))
    relative, unturned, turned = np.empty(6, np.float32), np.empty((3, 4)), 0
    for index in np.flatnonzero(rotations[:, 0] != 1):
        box, turned = boxes[index], turned + 1
        _unturn(camera, box, rotations[index], unturned)
        first, last, top, bottom = _pixels(x, y, _screen_bounds(box, unturned, far, corners))
        for side in range(6):
            relative[side] = box[side] - unturned[side % 3, 3]
        for row in range(top, bottom):
            _aim_span(unturned, x[first:last], y[row], row * len(x) + first, inverse)
            _draw_span(relative, inverse, row * len(x) + first, row * len(x) + last, depth)
    return turned


@cached(numba.njit, fastmath=_FAST, error_model="numpy", nogil=True)
def _render(
    boxes: Array,
    rotations: Array,
    counts: Array,
    robots: Array,
    cameras: Array,
    x: Array,
    y: Array,
    far: float,
) -> Array:
    width, height = len(x), len(y)
    images = np.full((len(robots), height * width), np.float32(1e9))
    inverse, corners = np.empty((3, height * width), np.float32), np.empty((8, 3))
    relative = np.empty(6, np.float32)
    for image, robot in enumerate(robots):
        camera, depth, count, turned = cameras[image], images[image], counts[robot], 0
        if len(rotations):
            turned = _draw_turned(boxes[robot], rotations[robot, :count], camera, x, y, far, depth)
        for row in range(height if turned < count else 0):  # Upright boxes share one set of rays.
            _aim_span(camera, x, y[row], row * width, inverse)
        for index in range(count):
            if turned and rotations[robot, index, 0] != 1:
                continue
            box = boxes[robot, index]
            first, last, top, bottom = _pixels(x, y, _screen_bounds(box, camera, far, corners))
            for side in range(6):
                relative[side] = box[side] - camera[side % 3, 3]
            for row in range(top, bottom):
                _draw_span(relative, inverse, row * width + first, row * width + last, depth)
        for pixel in range(len(depth)):
            depth[pixel] = depth[pixel] if depth[pixel] <= far else np.float32(0)
    return images.reshape(len(robots), height, width)


def render_depth(
    boxes: Array,
    counts: Array,
    robots: Array,
    poses: Array,
    intrinsics: Intrinsics,
    far: float,
    rotations: Array | None = None,
) -> Array:
    """(k, h, w) float32 depth along the optical axis, in metres; 0 where nothing is within `far`.

    Robot r's course is `boxes[r, :counts[r]]`, with any `rotations` as in a `Course`.
    `poses` is (k, 7), the optical frames of `robots`.
    """
    x, y = (slopes.astype(np.float32) for slopes in intrinsics.slopes())
    rotations = np.empty((0, 0, 4)) if rotations is None else rotations
    return _render(boxes, rotations, counts, robots, pose_matrix(poses), x, y, float(far))
