"""Shaded boxes through a pinhole, with no OpenGL. Each is tested over the pixels it can cover."""

import numba
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array, pose_matrix, quat_to_matrix
from nvm_sim_training.terrain.builders import corners

SHADOW_SIDE, SHADOW_SPAN = 160, 1.6  # Pixels and metres of the square under the robot.

_NEAR, FAR = 0.05, 14.0  # m
_SKY = np.array([48.0, 38.0, 32.0])  # BGR
_LIGHT = np.array([-0.3, -0.48, 0.82])
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
_TILE = 0.5  # m


def _areas(boxes: Array, matrix: Array, lens: Intrinsics) -> Array:
    """(k, 4) first and last column and row, of what lies beyond the near plane."""
    points = (corners(boxes) - matrix[:, 3]) @ matrix[:, :3]
    start, span = points[:, _EDGES[:, 0]], points[:, _EDGES[:, 1]] - points[:, _EDGES[:, 0]]
    share = (_NEAR - start[..., 2:]) / np.where(span[..., 2:] == 0, 1e-9, span[..., 2:])
    points = np.concatenate([points, start + share.clip(0, 1) * span], 1)
    ahead = points[..., 2:] > 0.999 * _NEAR
    pixels = points[..., :2] / points[..., 2:].clip(0.999 * _NEAR) * (lens.fx, lens.fy)
    pixels += (lens.cx, lens.cy)
    ends = np.where(ahead, pixels, np.inf).min(1), np.where(ahead, pixels, -np.inf).max(1) + 1
    return np.hstack(ends).clip(0, [lens.width, lens.height] * 2).astype(np.int64)


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _trace(
    origins: Array, turns: Array, halves: Array, areas: Array, across: Array, down: Array
) -> tuple[Array, Array]:
    """Each pixel's depth and box. `origins` and `turns` put the camera in each box's frame."""
    depth = np.full((len(down), len(across)), FAR, np.float32)
    owner = np.full(depth.shape, -1, np.int32)
    enter, leave = np.empty((2, len(across)), np.float32)
    for box in range(len(halves)):
        first, last = np.uint64(areas[box, 0]), np.uint64(areas[box, 2])
        for row in range(areas[box, 1], areas[box, 3]):
            enter[first:last], leave[first:last] = 0, FAR
            for axis in range(3):
                slope, rest = turns[box, axis, 0], turns[box, axis, 1] * down[row]
                rest += turns[box, axis, 2]
                centre, half = -origins[box, axis], halves[box, axis]
                for column in range(first, last):
                    way = slope * across[column] + rest
                    inverse = np.float32(1) / (way if abs(way) > 1e-9 else np.float32(1e-9))
                    middle, reach = centre * inverse, half * abs(inverse)
                    enter[column] = max(enter[column], middle - reach)
                    leave[column] = min(leave[column], middle + reach)
            for column in range(first, last):
                if _NEAR < enter[column] < min(leave[column], depth[row, column]):
                    depth[row, column], owner[row, column] = enter[column], box
    return depth, owner


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _shade(
    traced: tuple[Array, Array],
    boxes: tuple[Array, Array, Array, Array, Array],
    slopes: tuple[Array, Array],
    matrix: Array,
    ground: int,
    trunk: Array,
    shadow: Array,
) -> Array:
    (depth, owner), (origins, turns, halves, lights, colours) = traced, boxes
    picture, pixel = np.empty((*depth.shape, 3), np.uint8), slopes[0][1] - slopes[0][0]
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            box, far, bright = max(owner[row, column], 0), depth[row, column], 0.0
            if owner[row, column] >= 0:
                u, v = slopes[0][column] * far, slopes[1][row] * far
                face, least, second = 0, 1e9, 1e9  # It lies on the face that it is nearest to.
                for axis in range(3):
                    at = origins[box, axis] + turns[box, axis, 0] * u + turns[box, axis, 1] * v
                    at += turns[box, axis, 2] * far
                    inside = abs(halves[box, axis] - abs(at))
                    second = min(second, max(inside, least))
                    if inside < least:
                        face, least = 2 * axis + (at > 0), inside
                bright = lights[box, face] * min(0.6 + 0.25 * second / (pixel * far), 1)
                if box < ground:
                    x = matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2] * far + matrix[0, 3]
                    y = matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2] * far + matrix[1, 3]
                    z = matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2] * far + matrix[2, 3]
                    bright *= min(max(1.15 + 0.6 * (z - trunk[2]), 0.35), 1.05)
                    if face == 5 and (int(x / _TILE + 4096) + int(y / _TILE + 4096)) & 1:
                        bright *= 0.95
                    i = int(((x - trunk[0]) / SHADOW_SPAN + 0.5) * SHADOW_SIDE)
                    j = int(((y - trunk[1]) / SHADOW_SPAN + 0.5) * SHADOW_SIDE)
                    if face == 5 and z < trunk[2] and 0 <= min(i, j) <= max(i, j) < SHADOW_SIDE:
                        bright *= 1 - shadow[j, i]
            haze = (far / FAR) ** 2
            for channel in range(3):
                value = (1 - haze) * bright * colours[box, channel] + haze * _SKY[channel]
                picture[row, column, channel] = min(value, 255)
    return picture


def draw_boxes(
    boxes: Array,
    colours: Array,
    camera: Array,
    lens: Intrinsics,
    ground: int,
    trunk: Array,
    shadow: Array,
) -> Array:
    """(h, w, 3) BGR of (k, 10) oriented boxes in (k, 3) colours, from a (7,) optical pose.

    The first `ground` boxes are tiled, darker the lower they lie beneath the (3,) `trunk`, and
    take its `shadow`: the shares of light lost in a square around it, indexed [y, x].
    """
    matrix, into_box = pose_matrix(camera), quat_to_matrix(boxes[:, 6:]).swapaxes(1, 2)
    origins = (into_box @ (camera[:3] - boxes[:, :3])[..., None])[..., 0]
    facing = (into_box @ _LIGHT)[..., None] * (-1, 1)
    lights = 0.62 + 0.42 * facing.reshape(-1, 6).clip(-0.35)
    origins, turns, halves, lights, colours, across, down = (
        np.ascontiguousarray(own, np.float32)
        for own in (
            origins,
            into_box @ matrix[:, :3],
            boxes[:, 3:6],
            lights,
            colours,
            *lens.slopes(),
        )
    )
    traced = _trace(origins, turns, halves, _areas(boxes, matrix, lens), across, down)
    parts = origins, turns, halves, lights, colours
    return _shade(traced, parts, (across, down), matrix, ground, trunk.copy(), shadow)
