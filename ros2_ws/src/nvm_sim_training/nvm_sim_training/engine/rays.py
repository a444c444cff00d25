"""Depth images of packed boxes. Each box is tested against its bounding rectangle alone."""

import math

import numba
import torch
from torch import Tensor

from nvm_perception.camera import Intrinsics
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.engine.boxes import AXES, CENTRE, HALF, distance, within
from nvm_sim_training.engine.kernel import Kernel, scalar
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.vectors import add, into, load, load_frame, out_of, store, sub
from nvm_sim_training.terrain.course import MAX_BOXES

FAR = 4.0  # m. Reported where a ray meets nothing.

# A box in view: its first and end column and row, its half sizes, and the camera in its frame.
_RECTANGLE, _HALF, _ORIGIN, _AXES, _SIZE = 0, 4, 7, 10, 19


@scalar
def _frame_boxes(image: int, _work: Array, arrays: tuple[Array, ...]) -> None:
    """A camera is its position and its axes. `lens` is width, height, fx, fy, cx and cy."""
    cameras, lens, boxes, spans, in_view, counts = arrays
    origin, frame, count = load(cameras[image], 0), load_frame(cameras[image], 3), 0
    for index in range(spans[image, 0], spans[image, 1]):
        box = boxes[index]
        half, axes, eye = load(box, HALF), load_frame(box, AXES), within(box, origin)
        if distance(half, eye)[0] > 1.5 * FAR:  # A corner ray is that much longer than its depth.
            continue
        left, right, top, bottom, behind = 1e9, -1e9, 1e9, -1e9, 0
        for corner in range(8):
            signs = 2.0 * (corner & 1) - 1, 1.0 * (corner & 2) - 1, 0.5 * (corner & 4) - 1
            arm = out_of(axes, (signs[0] * half[0], signs[1] * half[1], signs[2] * half[2]))
            x, y, z = into(frame, sub(add(load(box, CENTRE), arm), origin))
            behind += z < 1e-3
            z = max(z, 1e-3)
            left, right, top, bottom = (
                min(left, x / z),
                max(right, x / z),
                min(top, y / z),
                max(bottom, y / z),
            )
        if behind == 8:
            continue
        if behind:
            left, right, top, bottom = -1e3, 1e3, -1e3, 1e3
        seen = in_view[image, count]
        for side in range(2):
            low, high = (top, bottom) if side else (left, right)
            first = max(math.ceil(low * lens[2 + side] + lens[4 + side]), 0)
            end = min(math.floor(high * lens[2 + side] + lens[4 + side]) + 1, lens[side])
            seen[_RECTANGLE + 2 * side], seen[_RECTANGLE + 2 * side + 1] = first, end
        if seen[0] < seen[1] and seen[2] < seen[3]:
            store(seen, _HALF, half)
            store(seen, _ORIGIN, eye)
            for axis in range(3):
                store(seen, _AXES + 3 * axis, into(axes, frame[axis]))
            count += 1
    counts[image] = count


@scalar
def _draw_column(index: int, _work: Array, arrays: tuple[Array, ...]) -> None:
    """All in float32, which is what makes it quick."""
    slopes_x, slopes_y, in_view, counts, depth = arrays
    image, column = index // len(slopes_x), index % len(slopes_x)
    one, slope = numba.float32(1), slopes_x[column]
    for row in range(len(slopes_y)):
        depth[image, row, column] = FAR
    for slot in range(counts[image]):
        seen = in_view[image, slot]
        if not seen[_RECTANGLE] <= column < seen[_RECTANGLE + 1]:
            continue
        half = seen[_HALF], seen[_HALF + 1], seen[_HALF + 2]
        eye = seen[_ORIGIN], seen[_ORIGIN + 1], seen[_ORIGIN + 2]
        down = seen[_AXES + 3], seen[_AXES + 4], seen[_AXES + 5]
        ahead = (
            seen[_AXES] * slope + seen[_AXES + 6],
            seen[_AXES + 1] * slope + seen[_AXES + 7],
            seen[_AXES + 2] * slope + seen[_AXES + 8],
        )
        for row in range(int(seen[_RECTANGLE + 2]), int(seen[_RECTANGLE + 3])):
            enter, leave = numba.float32(0), depth[image, row, column]
            for axis in range(3):
                ray = ahead[axis] + down[axis] * slopes_y[row]
                inverse = one / (ray if abs(ray) > numba.float32(1e-7) else numba.float32(1e-7))
                middle, reach = -eye[axis] * inverse, abs(half[axis] * inverse)
                enter, leave = max(enter, middle - reach), min(leave, middle + reach)
            if enter <= leave:
                depth[image, row, column] = enter


@cached(numba.njit, nogil=True)
def _frame_each(count: int, work: Array, arrays: tuple[Array, ...]) -> None:
    for image in range(count):
        _frame_boxes(image, work, arrays)


@cached(numba.njit, nogil=True)
def _draw_each(count: int, work: Array, arrays: tuple[Array, ...]) -> None:
    for index in range(count):
        _draw_column(index, work, arrays)


class Rays:
    def __init__(self, robots: Robots, lens: Intrinsics) -> None:
        self._robots, count, new = robots, robots.count, robots.boxes
        self._lens = new.new_tensor([lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy])
        self._slopes = [new.new_tensor(slopes) for slopes in lens.slopes()]
        self._cameras = new.new_zeros(count, 12)
        self._in_view = new.new_zeros(count, MAX_BOXES, _SIZE)
        self._counts = new.new_zeros(count, dtype=torch.int32)
        self._depth = new.new_zeros(count, lens.height, lens.width)
        self._frame, self._draw = (
            Kernel(_frame_boxes, _frame_each),
            Kernel(_draw_column, _draw_each),
        )

    def render(self, position: Tensor, rotation: Tensor) -> Tensor:
        """(n, h, w) m from (n, 3) and (n, 3, 3) optical frames. The next call overwrites it."""
        robots, found = self._robots, (self._in_view, self._counts)
        self._cameras.copy_(torch.cat([position, rotation.transpose(1, 2).flatten(1)], 1))
        self._frame(robots.count, self._cameras, self._lens, robots.boxes, robots.spans, *found)
        self._draw(robots.count * self._depth.shape[2], *self._slopes, *found, self._depth)
        return self._depth
