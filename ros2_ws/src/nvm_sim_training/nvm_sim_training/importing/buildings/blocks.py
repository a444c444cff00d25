"""What a scan has besides its planes, as upright boxes: walls, risers and clutter."""

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.sheets import THICK
from nvm_sim_training.importing.buildings.spans import Stacks, spans_at, stacked, stacks_of
from nvm_sim_training.terrain.columns import Columns
from nvm_sim_training.terrain.course import UNTURNED

_SKIRT = 0.3  # m. A scan from above misses risers, so a step this high is closed.
_WALL, _WALL_BREAK = 0.5, 0.2  # m of height, and of a hole in it that is only missing points
_UNDERSIDE = 0.1  # m below a sheet, within which a span is only its other side.
_ALIKE, _ALIKE_SHARE = 0.02, 0.15  # m, or of their height, by which one box's spans may differ
_LEAST = 0.02  # m of height


@cached(numba.njit)
def _skirted(stacks: Stacks, cells: Array) -> Array:
    """Each span's bottom, or the top of a lower one beside it, if nothing was seen beneath."""
    first, bottom, top, _, width = stacks
    lowered = bottom.copy()
    for span in range(len(top)):
        i, j = divmod(cells[span], width)
        if span > first[cells[span]] and top[span - 1] > bottom[span] - _SKIRT:
            continue
        for di, dj in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            for other in spans_at(stacks, i + di, j + dj):
                if top[other] > bottom[span] - _SKIRT:
                    lowered[span] = min(lowered[span], top[other])
    return lowered


@cached(numba.njit)
def _alike(stacks: Stacks, i: int, j: int, seed: int, owners: Array) -> int:
    _, bottom, top, _, _ = stacks
    most = max(_ALIKE, _ALIKE_SHARE * (top[seed] - bottom[seed]))
    for span in spans_at(stacks, i, j):
        near = abs(top[span] - top[seed]) <= most and abs(bottom[span] - bottom[seed]) <= 2 * most
        if near and owners[span] < 0:
            return span
    return -1


@cached(numba.njit)
def _grouped(stacks: Stacks, cells: Array) -> Array:
    """For each span, the number of a rectangle of spans that are alike."""
    owners, count, row = np.full(len(cells), -1), 0, np.empty(stacks[4], np.int64)
    for seed in range(len(cells)):
        if owners[seed] >= 0:
            continue
        (i, j), length, owners[seed] = divmod(cells[seed], stacks[4]), 1, count
        span = _alike(stacks, i, j + 1, seed, owners)
        while span >= 0:
            owners[span], length = count, length + 1
            span = _alike(stacks, i, j + length, seed, owners)
        whole = True
        while whole:
            i += 1
            for step in range(length):
                row[step] = _alike(stacks, i, j + step, seed, owners)
                whole = row[step] >= 0
                if not whole:
                    break
            owners[row[: length * whole]] = count
        count += 1
    return owners


@cached(numba.njit)
def _joined(cells: Array, bottom: Array, top: Array) -> Array:
    """For spans in order of cell and bottom, the number of the unbroken run that each is in."""
    runs, count, reached = np.empty(len(cells), np.int64), -1, -np.inf
    for span in range(len(cells)):
        if span == 0 or cells[span] != cells[span - 1] or bottom[span] > reached + _WALL_BREAK:
            count, reached = count + 1, -np.inf
        runs[span], reached = count, max(reached, top[span])
    return runs


def _around(boxes: Array, groups: Array) -> Array:
    """(g, 6) the bounds of each group of (k, 6) boxes."""
    low, high = np.full((2, groups.max(initial=-1) + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, groups, boxes[:, :3])
    np.maximum.at(high, groups, boxes[:, 3:])
    return np.hstack([low, high])


def _merged(grid: Columns, cells: Array, boxes: Array) -> Array:
    """(k, 6) one box for each cell's span, as fewer. Each has the mean of their tops."""
    groups = _grouped(stacks_of(stacked(grid, cells, boxes[:, 2], boxes[:, 5])), cells)
    merged = _around(boxes, groups)
    merged[:, 5] = np.bincount(groups, boxes[:, 5]) / np.bincount(groups)
    return merged


def blocks_of(columns: Columns, in_sheets: Array) -> Array:
    """(k, 10). Walls are merged on a grid twice as coarse, where noise does not break them."""
    cells, cell = columns.cells(), columns.cell
    bottom, top = (
        _skirted(stacks_of(columns), cells),
        columns.top - in_sheets * np.float32(THICK / 2),
    )
    under_a_sheet = np.r_[in_sheets[1:] & (np.diff(cells) == 0), False]
    hidden = under_a_sheet & (bottom > np.roll(top, -1) - _UNDERSIDE)
    spans = np.flatnonzero(~hidden & ~(in_sheets & (bottom > top - _UNDERSIDE)))
    cells, middles = cells[spans].astype(np.int64), columns.places(spans)[:, :2]
    bottom, top = np.minimum(bottom, top - _LEAST)[spans], top[spans]
    boxes = np.c_[middles - cell / 2, bottom, middles + cell / 2, top]

    shape = columns.shape[0] // 2 + 1, columns.shape[1] // 2 + 1
    coarse = cells // columns.shape[1] // 2 * shape[1] + cells % columns.shape[1] // 2
    order = np.lexsort((bottom, coarse))
    runs = _joined(coarse[order], bottom[order], top[order])
    whole, where = _around(boxes[order], runs), coarse[order][np.diff(runs, prepend=-1) > 0]
    tall = whole[:, 5] - whole[:, 2] > _WALL
    low = np.sort(order[~tall[runs]])
    wide_grid = Columns(columns.corner, 2 * cell, shape, *np.empty((3, 0)))
    walls, rest = (
        _merged(wide_grid, where[tall], whole[tall]),
        _merged(columns, cells[low], boxes[low]),
    )
    first, last = np.hsplit(np.vstack([walls, rest]), 2)
    return np.hstack([(first + last) / 2, (last - first) / 2, np.tile(UNTURNED, (len(first), 1))])
