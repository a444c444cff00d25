"""Shaded boxes and triangles through a pinhole, with no OpenGL."""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array, pose_matrix, quat_to_matrix
from nvm_sim_training.terrain.builders import corners

SHADOW_SIDE, SHADOW_SPAN = 160, 1.6  # Pixels and metres of the square under the robot.

_NEAR, FAR = 0.05, 14.0  # m
_SKY = np.array([48.0, 38.0, 32.0])  # BGR
_LIGHT = np.array([-0.3, -0.48, 0.82])
_LAMP = np.array([-0.25, -0.7, -0.67])  # The way to the light on triangles, in the optical frame.
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
_TILE = 0.5  # m
_ROWS, _COLUMNS = 8, 16  # Pixels, of a patch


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


@cached(numba.njit, inline="always")
def _three(values: Array) -> tuple:
    """As a tuple, which the compiler keeps in registers."""
    return values[0], values[1], values[2]


@cached(numba.njit, fastmath=True, error_model="numpy")
def _entry(origin: tuple, turn: tuple, half: tuple, u: float, v: float, grown: Any) -> Any:
    """The depth at which a ray meets a box that has `grown` on every side; or infinity."""
    enter, leave = np.float32(0), np.float32(FAR)
    for axis in range(3):
        way = turn[axis][0] * u + turn[axis][1] * v + turn[axis][2]
        inverse = np.float32(1) / (way if abs(way) > np.float32(1e-9) else np.float32(1e-9))
        middle, reach = -origin[axis] * inverse, (half[axis] + grown) * abs(inverse)
        enter, leave = max(enter, middle - reach), min(leave, middle + reach)
    return enter if enter < leave else np.float32(1e9)


@cached(numba.njit, fastmath=True, error_model="numpy")
def _trace(
    origins: Array, turns: Array, halves: Array, areas: Array, across: Array, down: Array
) -> tuple[Array, Array]:
    """Each pixel's depth and box. `origins` and `turns` put the camera in each box's frame.

    The nearest boxes come first, and a patch of pixels passes over those that it cannot see.
    """
    depth = np.full((len(down), len(across)), FAR, np.float32)
    owner = np.full(depth.shape, -1, np.int32)
    deepest = np.full((len(down) // _ROWS + 1, len(across) // _COLUMNS + 1), FAR, np.float32)
    spread = np.hypot(_COLUMNS * (across[1] - across[0]), _ROWS * (down[1] - down[0])) / 2
    nearness = (np.maximum(np.abs(origins) - halves, 0) ** 2).sum(1)
    for box in np.argsort(nearness, kind="mergesort"):
        origin, half = _three(origins[box]), _three(halves[box])
        turn = _three(turns[box, 0]), _three(turns[box, 1]), _three(turns[box, 2])
        farthest = np.sqrt(((np.abs(origins[box]) + halves[box]) ** 2).sum())
        for i in range(areas[box, 1] // _ROWS, -(-areas[box, 3] // _ROWS)):
            top, bottom = i * _ROWS, min((i + 1) * _ROWS, len(down))
            for j in range(areas[box, 0] // _COLUMNS, -(-areas[box, 2] // _COLUMNS)):
                left, right = j * _COLUMNS, min((j + 1) * _COLUMNS, len(across))
                u, v = across[(left + right) // 2], down[(top + bottom) // 2]
                grown = spread * min(farthest, deepest[i, j])
                if _entry(origin, turn, half, u, v, grown) > deepest[i, j]:
                    continue
                most = np.float32(0)
                for row in range(top, bottom):
                    depths, owners = depth[row], owner[row]
                    for column in range(np.uint64(left), np.uint64(right)):
                        met = _entry(origin, turn, half, across[column], down[row], np.float32(0))
                        nearer = (met > np.float32(_NEAR)) & (met < depths[column])
                        owners[column] = box if nearer else owners[column]
                        depths[column] = met if nearer else depths[column]
                        most = max(most, depths[column])
                deepest[i, j] = most
    return depth, owner


@cached(numba.njit, fastmath=True, error_model="numpy")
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


@cached(numba.njit, fastmath=True, error_model="numpy")
def _lit(points: Array, a: int, b: int, c: int) -> float:
    """The cosine between a triangle's normal and the way to the lamp."""
    along, square = 0.0, 1e-30
    for axis in range(3):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        normal = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
        normal -= (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
        along, square = along + normal * _LAMP[axis], square + normal**2
    return along / np.sqrt(square)


@cached(numba.njit, fastmath=True, error_model="numpy")
def _fill(
    picture: Array, depth: Array, points: Array, faces: Array, colour: Array, lens: Array
) -> None:
    """Triangles of (v, 3) points in the optical frame. `lens` is fx, fy, cx, cy."""
    u = points[:, 0] / points[:, 2] * lens[0] + lens[2]
    v = points[:, 1] / points[:, 2] * lens[1] + lens[3]
    for face in range(len(faces)):
        a, b, c = _three(faces[face])
        area = (u[b] - u[a]) * (v[c] - v[a]) - (u[c] - u[a]) * (v[b] - v[a])
        if min(points[a, 2], points[b, 2], points[c, 2]) < _NEAR or area == 0:
            continue
        left, right = int(np.ceil(min(u[a], u[b], u[c]))), int(max(u[a], u[b], u[c])) + 1
        top, bottom = int(np.ceil(min(v[a], v[b], v[c]))), int(max(v[a], v[b], v[c])) + 1
        bright = -1.0
        for row in range(max(top, 0), min(bottom, depth.shape[0])):
            for column in range(max(left, 0), min(right, depth.shape[1])):
                of_b = ((column - u[a]) * (v[c] - v[a]) - (u[c] - u[a]) * (row - v[a])) / area
                of_c = ((u[b] - u[a]) * (row - v[a]) - (column - u[a]) * (v[b] - v[a])) / area
                of_a = 1 - of_b - of_c
                far = 1 / (of_a / points[a, 2] + of_b / points[b, 2] + of_c / points[c, 2])
                if min(of_a, of_b, of_c) < -1e-6 or far >= depth[row, column]:
                    continue
                if bright < 0:
                    bright = 0.45 + 0.7 * max(-np.sign(area) * _lit(points, a, b, c), 0)
                depth[row, column] = far
                for channel in range(3):
                    picture[row, column, channel] = min(bright * colour[channel], 255)


def draw_boxes(
    boxes: Array,
    colours: Array,
    camera: Array,
    lens: Intrinsics,
    ground: int,
    trunk: Array,
    shadow: Array,
    meshes: Iterable[tuple[Array, Array, Array]] = (),
) -> Array:
    """(h, w, 3) BGR of (k, 10) oriented boxes in (k, 3) colours, from a (7,) optical pose.

    The first `ground` boxes are tiled, darker the lower they lie beneath the (3,) `trunk`, and
    take its `shadow`: the shares of light lost in a square around it, indexed [y, x]. Each of the
    `meshes` is (v, 3) vertices, (f, 3) faces and a colour.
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
    picture = _shade(traced, parts, (across, down), matrix, ground, trunk.copy(), shadow)
    pinhole = np.array([lens.fx, lens.fy, lens.cx, lens.cy])
    for vertices, faces, colour in meshes:
        _fill(picture, traced[0], (vertices - matrix[:, 3]) @ matrix[:, :3], faces, colour, pinhole)
    return picture
