"""`Bank`'s two look-ups, compiled for a CPU. Their tensor forms are the reference."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.survey import BLUR, BRIDGED, CELL, CLEARANCE, HEIGHT, MAX_STEP

Rasters = tuple[Array, ...]  # Cells; each course's first row, corner and shape.
Trunks = tuple[Array, ...]  # Each one's course, place and yaw.

_compiled = cached(numba.njit, nogil=True, fastmath=True, error_model="numpy")
_intrinsic: Any = intrinsic


@_intrinsic
def _prefetch(_context: Any, address: Any) -> Any:
    """Start to load an address. Nearly every cell misses the cache, and so they wait together."""

    def emit(_target: Any, builder: Any, _signature: Any, values: Any) -> None:
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(values[0], pointer), word(0), word(3), word(1)])

    return numba.void(address), emit


@_compiled
def _rows(rasters: Rasters, trunks: Trunks, robot: int, points: Array, rows: Array) -> None:
    """Fill (p,) `rows` with the cells under one trunk's (p, 2) points."""
    (cells, firsts, corners, shapes), (courses, origins, yaws) = rasters, trunks
    course, cos, sin = courses[robot], math.cos(yaws[robot]), math.sin(yaws[robot])
    x0, y0 = origins[robot, 0] - corners[course, 0], origins[robot, 1] - corners[course, 1]
    last_x, last_y = int(shapes[course, 0]) - 1, int(shapes[course, 1]) - 1
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        i = min(max(int((x0 + cos * x - sin * y) / CELL), 0), last_x)
        j = min(max(int((y0 + sin * x + cos * y) / CELL), 0), last_y)
        rows[point] = firsts[course] + i * (last_y + 1) + j
        _prefetch(np.int64(cells.ctypes.data) + rows[point] * cells.strides[0])


@_compiled
def sample(rasters: Rasters, trunks: Trunks, points: Array, blur: Array, out: Array) -> None:
    cells, (_, origins, yaws), rows = rasters[0], trunks, np.empty(points.shape[1], np.int64)
    for robot in range(len(points)):
        _rows(rasters, trunks, robot, points[robot], rows)
        cos, sin, share = math.cos(yaws[robot]), math.sin(yaws[robot]), blur[robot, 0]
        for point, row in enumerate(rows):
            height = (cells[row, HEIGHT] + share * cells[row, BLUR]) / 1000
            x = (cells[row, HEIGHT + 1] + share * cells[row, BLUR + 1]) / 1000
            y = (cells[row, HEIGHT + 2] + share * cells[row, BLUR + 2]) / 1000
            out[robot, point, 0] = height - origins[robot, 2]
            out[robot, point, 1], out[robot, point, 2] = cos * x + sin * y, cos * y - sin * x
            out[robot, point, 3] = cells[row, CLEARANCE] / 1000


@_compiled
def hazards(rasters: Rasters, trunks: Trunks, ends: Array, samples: int, out: Array) -> None:
    """`out` begins as false."""
    cells, way, rows = rasters[0], np.empty((samples, 2), np.float32), np.empty(samples, np.int64)
    for robot in range(len(ends)):
        for end in range(ends.shape[1]):
            for step in range(samples):
                way[step, 0] = ends[robot, end, 0] * step / (samples - 1)
                way[step, 1] = ends[robot, end, 1] * step / (samples - 1)
            _rows(rasters, trunks, robot, way, rows)
            for step in range(1, samples):
                rise = int(cells[rows[step], BRIDGED]) - int(cells[rows[step - 1], BRIDGED])
                if abs(rise) > round(1000 * MAX_STEP):
                    out[robot, end, int(rise > 0)] = True
                    break
