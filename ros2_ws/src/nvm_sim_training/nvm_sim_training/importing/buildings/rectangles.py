"""Covering the marked cells of a grid with few rectangles."""

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array


@cached(numba.njit)
def _largest(free: Array, i: int, j: int) -> tuple[int, int]:
    """The rows and columns of the largest free rectangle that begins at a cell."""
    best, width = (1, 1), free.shape[1] - j
    for row in range(i, free.shape[0]):
        run = 0
        while run < width and free[row, j + run]:
            run += 1
        width = run
        if width == 0:
            break
        if (row - i + 1) * width > best[0] * best[1]:
            best = row - i + 1, width
    return best


@cached(numba.njit)
def rectangles(marked: Array, allowed: Array) -> Array:
    """(k, 4) first row and column, and those past the last. None overlap.

    They hold every `marked` cell, and may hold others that are `allowed`.
    """
    free, found = allowed | marked, [(0, 0, 0, 0)]
    for i in range(marked.shape[0]):
        for j in range(marked.shape[1]):
            if not (marked[i, j] and free[i, j]):
                continue
            first, (rows, columns) = j, _largest(free, i, j)
            while first > 0 and free[i : i + rows, first - 1].all():
                first -= 1
            last = j + columns
            while not marked[i : i + rows, first].any():
                first += 1
            while not marked[i : i + rows, last - 1].any():
                last -= 1
            while not marked[i + rows - 1, first:last].any():
                rows -= 1
            free[i : i + rows, first:last] = False
            found.append((i, first, i + rows, last))
    return np.array(found)[1:]
