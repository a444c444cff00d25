"""A course seen from above: its ground, its safe footholds and its obstacles, as rasters."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np
from scipy.spatial import KDTree

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds, corners
from nvm_sim_training.terrain.columns import span_over
from nvm_sim_training.terrain.course import Course

HEIGHT, TO_SAFE_X, TO_SAFE_Y, CLEARANCE, BRIDGED, BLUR = range(6)
FIELDS = BLUR + 3
CELL = 0.02  # m
MAX_TO_SAFE, MAX_CLEARANCE = 0.25, 0.5  # m
MAX_STEP, MAX_GAP = 0.28, 0.36  # m. Anything more is a hazard, at which the guard stops.

_HEADROOM = 0.42  # m under a box, for the robot to pass below it.
_UPSTAIRS = 1.5  # m above a storey, from which a box is no part of it.
_STRIDE_UP, _STRIDE_ACROSS = 0.36, 0.48  # m. Training goes past the guard's limits, for a margin.
_PIT = 0.15  # m below both rims, from which a hollow is no place for a foot.
# m. No pit is drawn deeper: a camera seldom sees its bottom, and the feet must miss it either way.
_DRAWN_PIT = 0.2
_EDGE = 0.035  # m between neighbouring cells. A slope of 40° would reach it too.
_SAFE_CELLS = 2  # From an edge.
_BLUR = 0.022  # m, the standard deviation with which a memory places an edge.
_MAX_BLUR = 0.1  # m of height. A wall does not bleed into the floor beside it.
_CRACK, _RAISED = 0.08, 0.1  # m. The camera looks along a raised top, and misses cracks in it.
_CRACKED_AREA = 0.1  # m² of them. Less is a corner's rounding.
_VOID = 2.0  # m below the lowest box's top.


@dataclass(frozen=True)
class Survey:
    corner: Array  # (2,) m: the outer corner of the first cell
    # (x cells, y cells, FIELDS) int16 mm. `BRIDGED` is the height with every crossable gap filled.
    # From `BLUR` on: what to add to the first three fields, to see them as a memory draws them.
    fields: Array
    cracked: bool = False  # Whether a raised top has cracks, which a memory leaves out.


def _may_be_overhead(part: Array, start_z: float) -> Array:
    """(k,) whether no chain of steps leads onto each box: a table's top, but no open stair."""
    outline, tops = bounds(part), np.sort(corners(part)[..., 2], 1)[:, 4:]
    low, high = np.c_[outline[:, :2], tops[:, 0]], np.c_[outline[:, 3:5], tops[:, 3]]
    reached = (low[:, 2] < start_z + 0.05) & (high[:, 2] > start_z - 0.05)
    newest, stride = reached.copy(), np.array([_STRIDE_ACROSS, _STRIDE_ACROSS, _STRIDE_UP])
    while newest.any() and len(others := np.flatnonzero(~reached)):
        apart = np.maximum(low[others, None] - high[newest], low[newest] - high[others, None])
        newest[:] = False
        newest[others] = (apart < stride).all(2).any(1)
        reached |= newest
    return ~reached


@cached(numba.njit, nogil=True, error_model="numpy")
def _stack_boxes(
    part: Array,
    turns: Array,
    cells: Array,
    overhead: Array,
    levels: Array,
    void: float,
    height: Array,
) -> None:
    """Boxes come lowest first, in the raster's frame. A vertical line meets each at every cell.

    `levels` is the storey's height at each cell, or NaN.
    """
    for box in range(len(part)):
        own, turn = part[box], turns[box]
        for i in range(cells[box, 0], cells[box, 2]):
            for j in range(cells[box, 1], cells[box, 3]):
                bottom, top = span_over(own, turn, (i + 0.5) * CELL, (j + 0.5) * CELL)
                below = height[i, j]
                high = overhead[box] or bottom > levels[i, j] + _HEADROOM
                passable = high and below > void and bottom > below + _HEADROOM
                upstairs = bottom > levels[i, j] + _UPSTAIRS
                if bottom <= top and top > below and not passable and not upstairs:
                    height[i, j] = top


def _levels(storey: Array, corner: Array, shape: Array) -> Array:
    """(x cells, y cells) the height of the nearest of (p, 3) points."""
    cells = np.indices(tuple(shape)).reshape(2, -1).T
    nearest = KDTree(storey[:, :2]).query(corner + (cells + 0.5) * CELL)[1]
    return storey[nearest, 2].reshape(shape).astype(np.float32)


def _ground(course: Course, corner: Array, shape: Array) -> tuple[Array, Array]:
    """(x cells, y cells) heights in m, and where there is any box."""
    part = course.oriented()
    part[:, :2] -= corner
    part = part[np.argsort(bounds(part)[:, 2], kind="stable")]
    outline = bounds(part)
    cells = np.c_[np.floor(outline[:, :2] / CELL), np.ceil(outline[:, 3:5] / CELL)]
    cells = cells.clip(0, np.tile(shape, 2)).astype(int)
    void = float(np.floor(outline[:, 5].min() - _VOID))
    height = np.full(shape, void, np.float32)
    if course.storey is None:
        overhead, levels = _may_be_overhead(part, course.start[2]), np.full_like(height, np.nan)
    else:
        overhead, levels = np.zeros(len(part), bool), _levels(course.storey, corner, shape)
    _stack_boxes(part, quat_to_matrix(part[:, 6:]), cells, overhead, levels, void, height)
    return height, height > void


def _bridged(height: Array, gap: float) -> Array:
    """With every hollow up to `gap` across filled to its lower rim."""
    side = round(gap / CELL) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return cv2.morphologyEx(height, cv2.MORPH_CLOSE, disc)


def _jumps(height: Array) -> Array:
    return cv2.morphologyEx(height, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _cells_to(marked: Array) -> Array:
    return cv2.distanceTransform((~marked).view(np.uint8), cv2.DIST_L2, 5)


def _clearance(stepped: Array, start: Array) -> Array:
    """m to whatever rises, too high to climb, from the ground that the start leads to."""
    _, regions = cv2.connectedComponents(
        (_jumps(stepped) < 1000 * _STRIDE_UP).view(np.uint8), None, 4
    )
    reached = regions == regions[tuple(start)]
    beside = cv2.dilate(np.where(reached, stepped, -32000), np.ones((5, 5), np.uint8))
    faces = ~reached & (beside > -32000) & (stepped > beside + 1000 * _PIT)
    if not faces.any():
        return np.full(stepped.shape, MAX_CLEARANCE)
    to_face = _cells_to(faces)
    behind_a_face = ~reached & (to_face <= _cells_to(reached))
    return np.minimum(CELL * to_face * ~behind_a_face, MAX_CLEARANCE)


def _to_safe(height: Array, firm: Array) -> Array:
    """(x cells, y cells, 2) m to the nearest foothold; zero if there is none in reach."""
    room = _cells_to((_jumps(height) > 1000 * _EDGE) | ~firm)
    # A slat is too narrow for the margin, so its middle line will do.
    widest = (room > 0) & (room >= cv2.dilate(room, np.ones((5, 5), np.uint8)))
    safe = (room >= _SAFE_CELLS) | widest
    offsets = np.zeros((*height.shape, 2), np.float32)
    if safe.any():
        apart, labels = cv2.distanceTransformWithLabels(
            (~safe).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        near = np.nonzero(~safe & (apart * CELL <= MAX_TO_SAFE))
        nearest = np.unravel_index(np.flatnonzero(safe)[labels[near].astype(int) - 1], safe.shape)
        offsets[near] = CELL * np.subtract(nearest, near).T
    return offsets


def _as_remembered(fields: Array, firm: Array, start_z: float) -> tuple[Array, bool]:
    """(x cells, y cells, 3) mm: the height and the way to a foothold, as a memory draws them.
    Also whether it leaves out cracks.
    """
    seen, height = fields[..., :CLEARANCE].astype(np.float32), fields[..., HEIGHT].copy()
    closed = _bridged(height, _CRACK)
    cracks = (closed - height > 1000 * _EDGE) & (closed > 1000 * (start_z + _RAISED))
    if cracks.any():
        seen[..., HEIGHT] = height = np.where(cracks, closed, height)
        seen[..., TO_SAFE_X:] = 1000 * _to_safe(height, firm | cracks)
    blur = cv2.GaussianBlur(seen, (5, 5), _BLUR / CELL) - seen
    cracked = bool(cracks.sum() * CELL**2 > _CRACKED_AREA)
    return seen + blur.clip(-1000 * _MAX_BLUR, 1000 * _MAX_BLUR), cracked


def survey(course: Course, low: Array, high: Array, sharp: bool = False) -> Survey:
    """Between two (2,) corners, which hold the start. A `sharp` one shows how deep pits are."""
    shape = np.ceil((high - low) / CELL).astype(int)
    metres, solid = _ground(course, low, shape)
    height = np.rint(1000 * metres.clip(-30, 30)).astype(np.int16)
    stepped = _bridged(height, _STRIDE_ACROSS)
    clearance = _clearance(stepped, ((course.start[:2] - low) / CELL).astype(int))
    firm = solid & (stepped - height < 1000 * _PIT) & (clearance > 0)
    fields = np.zeros((*shape, FIELDS), np.int16)
    fields[..., HEIGHT] = np.maximum(
        height, stepped - round(1000 * (_VOID if sharp else _DRAWN_PIT))
    )
    fields[..., BRIDGED] = _bridged(height, MAX_GAP)
    fields[..., TO_SAFE_X : TO_SAFE_Y + 1] = np.rint(1000 * _to_safe(height, firm))
    fields[..., CLEARANCE] = 1000 * clearance
    if sharp:
        return Survey(low, fields)
    remembered, cracked = _as_remembered(fields, firm, course.start[2])
    fields[..., BLUR:] = np.rint(remembered - fields[..., :3])
    return Survey(low, fields, cracked)
