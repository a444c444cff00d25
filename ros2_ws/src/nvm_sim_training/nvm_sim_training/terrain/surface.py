"""A course's surface as rasters: what is underfoot, and whether a robot can get there."""

import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds, moved
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.profile import HEADROOM, vertical_spans

CELL = 0.02  # m
X_MIN, Y_MIN = -1.2, -1.8  # m from the start. Past a raster, its border goes on for ever.

_MAX_SLOPE = 0.6  # Rise over run.
_MAX_STEP_UP, _MAX_STEP_ACROSS = 0.32, 0.6  # m. A box beyond these is an obstacle or a pit.
_LOWEST_GROUND = -0.2  # m. Any lower, the trunk drops below zero: a fall by the paper's rules.


def _tops(course: Course) -> tuple[Array, Array, Array]:
    """(k, 6) upright bounds, and (k,) the lowest point and the slope of each box's upper face."""
    if course.rotations is None:
        return course.boxes, course.boxes[:, 5], np.zeros(len(course.boxes))
    parts = course.oriented()
    around, ups = bounds(parts), np.abs(quat_to_matrix(parts[:, 6:])[:, 2])
    rows, axis = np.arange(len(parts)), ups.argmax(1)
    cosine = ups[rows, axis].clip(max=1)
    lowest = around[:, 2] + 2 * cosine * parts[rows, 3 + axis]
    return around, lowest, np.sqrt(1 - cosine**2) / cosine


def _reachable(course: Course, around: Array, lowest: Array, slopes: Array) -> Array:
    """(k,) whether a chain of steps leads from the ground at the start to each box's top."""
    top, ground = around[:, 5], course.start[2]
    reached = (lowest < ground + 0.02) & (top > ground - 0.02) & (slopes < _MAX_SLOPE)
    if reached.all():
        return reached
    apart = (around[:, None, :2] - around[None, :, 3:5]).max(-1)
    steps = np.maximum(apart, apart.T) < _MAX_STEP_ACROSS
    above = lowest[:, None] - top
    steps &= (np.maximum(above, above.T) < _MAX_STEP_UP) & (slopes < _MAX_SLOPE)
    steps &= course.field_rules | (top > _LOWEST_GROUND)
    while (more := steps[reached].any(0) & ~reached).any():
        reached |= more
    return reached


def lay(course: Course, shape: tuple[int, ...], void: float) -> tuple[Array, Array, Array]:
    """Rasters in the start's frame: the height, whether it is walkable, and its slope.

    The height is `void` where there is no box. Where nothing slopes, the slope is one 0.
    """
    height, slope = np.full(shape, void, np.float32), np.zeros(shape, np.float32)
    walkable, (around, lowest, slopes) = np.zeros(shape, np.uint8), _tops(course)
    reachable, parts = _reachable(course, around, lowest, slopes), None
    if course.rotations is not None or any(course.start):
        x, y, z, yaw = course.start
        parts = moved(moved(course.oriented(), -x, -y, -z), yaw=-yaw)
        around = bounds(parts)
    corners = (around[:, [0, 1, 3, 4]] - [X_MIN, Y_MIN] * 2) / CELL
    cells = np.round(corners).clip(0, [*shape, *shape]).astype(int).tolist()
    for box in np.argsort(around[:, 5]):
        x0, y0, x1, y1 = cells[box]
        patch, bottom, top = np.s_[x0:x1, y0:y1], around[box, 2], around[box, 5]
        if parts is None and reachable[box]:
            height[patch], walkable[patch] = top, 1
            continue
        if parts is not None:
            points = (np.mgrid[patch].reshape(2, -1).T + 0.5) * CELL + (X_MIN, Y_MIN)
            bottom, top = np.reshape(vertical_spans(parts[[box]], points), (2, x1 - x0, y1 - y0))
        shown = top >= np.where(height[patch] == void, -np.inf, height[patch])
        if not reachable[box]:  # A table's top or a lintel is not the ground beneath it.
            shown &= ~((walkable[patch] > 0) & (bottom >= height[patch] + HEADROOM))
        np.copyto(height[patch], top, where=shown)
        walkable[patch][shown], slope[patch][shown] = reachable[box], slopes[box]
    return height, walkable, slope if slopes.any() else np.zeros((), np.float32)
