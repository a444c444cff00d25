"""A scan's points as columns: without its noise and its stray points, and with its holes closed."""

from dataclasses import dataclass

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.columns import Columns

_TICK, _Z_BITS = 0.0005, 20  # A point is its cell's number, and then its height in ticks of m.
_BREAK = 3.0  # Cells of height without a point, which end a span.
_THINNEST = 0.012  # m about a surface, however clean the scan.
_FEWEST = 4  # Points in and around a span.
# A span beside one with so many times its points is that one's noise, unless so many of the 25
# cells about it show a surface.
_FRINGE, _SURFACE = 3, 7
_HOLE, _LEVEL, _RIM = 1.2, 0.025, 0.25  # m across, between its two ends, and to its other rims
_PIT, _RUN = 0.1, 8  # m deep; and the cells over which a slope is measured

Stacks = tuple[Array, Array, Array, int, int]  # `first`, `bottom`, `top`, and the grid's shape.
Line = tuple[int, int, int, int]  # A cell, and the step to the next.


@dataclass(frozen=True)
class Scan:
    columns: Columns  # A span that is only a surface has no thickness.
    noise: float  # m, the standard deviation of a point about a level surface


def stacks_of(columns: Columns) -> Stacks:
    return columns.first, columns.bottom, columns.top, *columns.shape


@cached(numba.njit, inline="always")
def spans_at(stacks: Stacks, i: int, j: int) -> range:
    if not (0 <= i < stacks[3] and 0 <= j < stacks[4]):
        return range(np.int64(0), np.int64(0))
    return range(np.int64(stacks[0][i * stacks[4] + j]), np.int64(stacks[0][i * stacks[4] + j + 1]))


def stacked(like: Columns, cells: Array, bottom: Array, top: Array) -> Columns:
    """Spans that are in order of cell and height, on another's grid."""
    first = np.zeros(np.prod(like.shape) + 1, np.int32)
    np.add.at(first, cells + 1, 1)
    heights = bottom.astype(np.float32), top.astype(np.float32)
    return Columns(like.corner, like.cell, like.shape, first.cumsum(out=first), *heights)


@cached(numba.njit)
def _keys(points: Array, low: Array, cell: float, width: int) -> Array:
    keys = np.empty(len(points), np.int64)
    for row, (x, y, z) in enumerate(points):
        place = int((x - low[0]) / cell) * width + int((y - low[1]) / cell)
        keys[row] = place << _Z_BITS | int((z - low[2]) / _TICK + 0.5)
    return keys


@cached(numba.njit)
def _measured(keys: Array, ends: Array, noise: float) -> Array:
    """(s, 2) bottoms and tops. Where nearly all points are about their median, it is a surface."""
    heights, near = np.empty((len(ends) - 1, 2), np.float32), max(3 * noise, _THINNEST)
    for span in range(len(heights)):
        own = keys[ends[span] : ends[span + 1]]
        base = own[0] >> _Z_BITS << _Z_BITS
        median = ((own[len(own) // 2] - base) + (own[(len(own) - 1) // 2] - base)) * _TICK / 2
        total, count = 0.0, 0
        for key in own:
            if abs((key - base) * _TICK - median) <= near:
                total, count = total + (key - base) * _TICK, count + 1
        if count >= 0.75 * len(own):
            heights[span] = total / count
        else:
            low, high = (own[0] - base) * _TICK, (own[-1] - base) * _TICK
            heights[span, 0], heights[span, 1] = low, max(high - noise, low)
    return heights


def _noise(keys: Array, ends: Array) -> float:
    """From the spread within the spans that are no walls."""
    counts, spread = np.diff(ends), (keys[ends[1:] - 1] - keys[ends[:-1]]) * _TICK
    level = (counts > 1) & (spread < 0.1)
    expected = 0.35 + 1.13 * np.log(counts[level])  # The range of so many normal draws, roughly.
    return float(np.median(spread[level] / expected)) if level.any() else 0.0


@cached(numba.njit)
def _believed(stacks: Stacks, counts: Array, reach: float) -> Array:
    """Which spans are neither stray points nor the fringe of a wall or a riser."""
    _, bottom, top, rows, width = stacks
    kept = np.ones(len(top), np.bool_)
    for i in range(rows):
        for j in range(width):
            for span in spans_at(stacks, i, j):
                around, alike, outweighed = 0, 0, False
                for near in range(25):
                    di, dj = near // 5 - 2, near % 5 - 2
                    for other in spans_at(stacks, i + di, j + dj):
                        if bottom[other] < top[span] + reach and top[other] > bottom[span] - reach:
                            around += counts[other]
                            heavy = counts[other] > _FRINGE * counts[span]
                            out = max(bottom[other] - bottom[span], top[span] - top[other])
                            outweighed |= heavy and out < reach and max(abs(di), abs(dj)) == 1
                            alike += not heavy and abs(top[other] - top[span]) < reach / 2
                sparse = counts[span] <= _FEWEST + (top[span] - bottom[span]) / reach
                kept[span] = around >= _FEWEST and not (sparse and outweighed and alike < _SURFACE)
    return kept


@cached(numba.njit)
def _meets(stacks: Stacks, i: int, j: int, level: float, within: float) -> int:
    """The span of this cell that comes `within` so much of a level, or -1."""
    for span in spans_at(stacks, i, j):
        if stacks[1][span] - within <= level <= stacks[2][span] + within:
            return span
    return -1


@cached(numba.njit)
def _rim(stacks: Stacks, line: Line, level: float, slope: float, within: float, most: int) -> int:
    """The cells along a line to the first that meets a level, which gains `slope` a cell; or 0."""
    i, j, di, dj = line
    for apart in range(1, most + 1):
        if _meets(stacks, i + apart * di, j + apart * dj, level + apart * slope, within) >= 0:
            return apart
    return 0


@cached(numba.njit)
def _is_pit(stacks: Stacks, i: int, j: int, rim: Line, level: float) -> bool:
    """A pit shows its bottom. A ceiling or a lower storey lies under the hole's rim as well."""
    outwards = rim[0], rim[1], -rim[2], -rim[3]
    for near in range(9):
        for span in spans_at(stacks, i + near // 3 - 1, j + near % 3 - 1):
            top = np.float64(stacks[2][span])
            if top < level - _PIT and not _rim(stacks, outwards, top, 0.0, _PIT, 3):
                return True
    return False


@cached(numba.njit)
def _far_end(stacks: Stacks, line: Line, level: float, most: int) -> tuple[int, float]:
    """The cells to where a surface goes on, level or at the slope that it had, and its rise."""
    (i, j, di, dj), slope = line, 0.0
    for back in (1, 2):  # A stray point is no surface.
        if _meets(stacks, i - back * di, j - back * dj, level, 2 * _LEVEL) < 0:
            return 0, 0.0
    for _ in range(2):
        apart = _rim(stacks, line, level, slope, 2 * _LEVEL, most)
        if apart:
            expected = level + apart * slope
            end = _meets(stacks, i + apart * di, j + apart * dj, expected, 2 * _LEVEL)
            found = min(max(expected, stacks[1][end]), stacks[2][end])
            if apart == 1 or abs(found - expected) <= _LEVEL:
                return apart, found - level
        behind = _meets(stacks, i - _RUN * di, j - _RUN * dj, level, _PIT)
        if behind < 0:
            break
        slope = (level - stacks[2][behind]) / _RUN
    return 0, 0.0


@cached(numba.njit)
def _patches(stacks: Stacks, most: int) -> Array:
    """(k, 2) cells and heights that close each hole with matching ends, and rims all round."""
    (_, bottom, top, rows, width), found = stacks, [(0.0, 0.0)]
    for cell in range(rows * width):
        i, j = divmod(cell, width)
        for span in spans_at(stacks, i, j):
            for di in range(2 if bottom[span] == top[span] else 0):
                dj = 1 - di
                across, rise = _far_end(stacks, (i, j, di, dj), np.float64(top[span]), most)
                for step in range(1, across):
                    x, y, level = i + step * di, j + step * dj, top[span] + rise * step / across
                    if _meets(stacks, x, y, level, _RIM) >= 0:  # Such as the floor under a seat.
                        continue
                    left = _rim(stacks, (x, y, dj, di), level, 0.0, _RIM, most)
                    right = _rim(stacks, (x, y, -dj, -di), level, 0.0, _RIM, most + 1 - left)
                    if left and right and not _is_pit(stacks, x, y, (i, j, di, dj), level):
                        found.append((float(x * width + y), level))
    return np.array(found)[1:]


def _closed(columns: Columns) -> Columns:
    patches = _patches(stacks_of(columns), round(_HOLE / columns.cell))
    patches = patches[np.lexsort(patches.T[::-1])]
    new = np.diff(patches, axis=0, prepend=-1) > (0, 4 * _LEVEL)  # Both axes find most holes.
    cells, heights = patches[new.any(1)].T
    cells = np.r_[columns.cells(), cells.astype(np.int32)]
    bottom, top = np.r_[columns.bottom, heights], np.r_[columns.top, heights]
    order = np.lexsort((top, cells))
    return stacked(columns, cells[order], bottom[order], top[order])


def scan_of(points: Array, cell: float, holed: bool) -> Scan:
    """(n, 3) points, on a grid of this size. Points from a model are not `holed`."""
    low = points.min(0).astype(float)
    rows, width = ((points.max(0) - low)[:2] / cell).astype(int) + 2
    keys = _keys(points, low, cell, width)
    keys.sort()
    broken = np.diff(keys) > _BREAK * cell / _TICK
    ends = np.r_[0, np.flatnonzero(broken) + 1, len(keys)]
    noise = _noise(keys, ends)
    cells, (bottom, top) = keys[ends[:-1]] >> _Z_BITS, (_measured(keys, ends, noise) + low[2]).T
    del keys, broken
    grid = Columns(low[:2], cell, (int(rows), int(width)), *np.empty((3, 0)))
    kept = _believed(stacks_of(stacked(grid, cells, bottom, top)), np.diff(ends), 2 * cell)
    columns = stacked(grid, cells[kept], bottom[kept], top[kept])
    return Scan(_closed(columns) if holed else columns, noise)
