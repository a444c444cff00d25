"""A course as a grid of columns, each a stack of solid spans, so that it may have any storeys."""

from dataclasses import dataclass

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds

_STRIP = 32  # Rows of cells that are filled at once.
_TOUCHING = 0.005  # m


@dataclass(frozen=True)
class Columns:
    """Cell c, which is i * shape[1] + j, has spans `first[c]` to `first[c + 1]`, lowest first."""

    corner: Array  # (2,) m: the outer corner of the first cell
    cell: float  # m
    shape: tuple[int, int]
    first: Array
    bottom: Array  # (s,) m
    top: Array

    def cells(self) -> Array:
        """(s,) each span's cell."""
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))

    def room(self) -> Array:
        """(s,) m from each span's top to the next one's bottom."""
        room = np.r_[self.bottom[1:], np.float32(np.inf)][: len(self.top)] - self.top
        room[self.first[1:][np.diff(self.first) > 0] - 1] = np.inf
        return room

    def places(self, spans: Array) -> Array:
        """(k, 3) the middles of these spans' tops."""
        cells = np.divmod(np.searchsorted(self.first, spans, "right") - 1, self.shape[1])
        return np.c_[self.corner + (np.transpose(cells) + 0.5) * self.cell, self.top[spans]]


@cached(numba.njit, error_model="numpy", inline="always")
def span_over(box: Array, turn: Array, x: float, y: float) -> tuple[float, float]:
    """Where a vertical line enters and leaves a (10,) box; the first is higher if it misses."""
    x, y, bottom, top = x - box[0], y - box[1], -np.inf, np.inf
    for axis in range(3):
        rate = turn[2, axis] if abs(turn[2, axis]) > 1e-9 else 1e-9
        middle = box[2] - (turn[0, axis] * x + turn[1, axis] * y) / rate
        reach = box[3 + axis] / abs(rate)
        bottom, top = max(bottom, middle - reach), min(top, middle + reach)
    return bottom, top


@cached(numba.njit, error_model="numpy")
def _crossings(part: Array, turns: Array, cells: Array, cell: float, width: int) -> Array:
    """(k, 3) the cell, bottom and top wherever the middle line of a cell meets a box."""
    found = np.empty((((cells[:, 2] - cells[:, 0]) * (cells[:, 3] - cells[:, 1])).sum(), 3))
    count = 0
    for box in range(len(part)):
        own, turn = part[box], turns[box]
        for i in range(cells[box, 0], cells[box, 2]):
            for j in range(cells[box, 1], cells[box, 3]):
                bottom, top = span_over(own, turn, (i + 0.5) * cell, (j + 0.5) * cell)
                if bottom <= top:
                    found[count, 0], found[count, 1], found[count, 2] = i * width + j, bottom, top
                    count += 1
    return found[:count]


@cached(numba.njit)
def _merged(crossings: Array, order: Array) -> Array:
    spans, count = np.empty_like(crossings), 0
    for row in order:
        cell, bottom, top = crossings[row]
        if count and spans[count - 1, 0] == cell and bottom <= spans[count - 1, 2] + _TOUCHING:
            spans[count - 1, 2] = max(spans[count - 1, 2], top)
        else:
            spans[count, 0], spans[count, 1], spans[count, 2] = cell, bottom, top
            count += 1
    return spans[:count]


def columns_of(parts: Array, low: Array, high: Array, cell: float) -> Columns:
    """Of (k, 10) boxes between two (2,) corners. What is thinner than a cell is made that thick."""
    shape = np.ceil((high - low) / cell).astype(int)
    turns, parts = quat_to_matrix(parts[:, 6:]), parts.copy()
    parts[:, :2] -= low
    parts[:, 3:6] = np.maximum(parts[:, 3:6], 0.501 * cell * np.abs(turns[:, :2]).sum(1))
    outline = bounds(parts)
    cells = np.c_[np.floor(outline[:, :2] / cell), np.ceil(outline[:, 3:5] / cell)].astype(int)
    counts, heights = np.zeros(shape.prod() + 1, np.int64), [np.empty((0, 2), np.float32)]
    for row in range(0, shape[0], _STRIP):
        end = min(row + _STRIP, shape[0])
        within = cells.clip([row, 0] * 2, [end, shape[1]] * 2)
        boxes = np.flatnonzero((within[:, :2] < within[:, 2:]).all(1))
        found = _crossings(parts[boxes], turns[boxes], within[boxes], cell, shape[1])
        spans = _merged(found, np.lexsort((found[:, 1], found[:, 0])))
        first, last = row * shape[1], end * shape[1]
        counts[first + 1 : last + 1] = np.bincount(
            spans[:, 0].astype(int) - first, None, last - first
        )
        heights.append(spans[:, 1:].astype(np.float32))
    bottom, top = np.vstack(heights).T.copy()
    return Columns(low, cell, (int(shape[0]), int(shape[1])), counts.cumsum(), bottom, top)
