"""The ground under a course's path, on the storey that the path is on."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds, reaching
from nvm_sim_training.terrain.course import Course

HEADROOM = 0.42  # m. A box whose underside is this far above the ground is overhead.
SPACING = 0.01  # m
STRIDE = 0.85  # m. A hollow that is shorter than this is a gap.
HALF_WIDTH = 0.18  # m, of a walking robot

# m to the left. A seam that runs along the path is no gap in it, so three lines find the ground.
_ACROSS, _UNDERFOOT = np.linspace(-HALF_WIDTH, HALF_WIDTH, 7), slice(2, 5)
_TALLEST_STEP = 0.65  # m. What is higher stands in the way, and the path goes on behind it.
_BEAM = 0.3, 0.1  # m. So high a top, with so much room beneath, is no step.
_CHUNK = 100  # Marks that share their near boxes.


@dataclass(frozen=True)
class Profile:
    """Each array has a row for every `SPACING` of the path."""

    points: Array  # (p, 2)
    legs: Array  # The waypoint that lies ahead.
    heights: Array  # Of the ground; NaN where there is none.
    levels: Array  # As `heights`, but carried across gaps and through barriers.
    barriers: Array  # (p, 2) the box that stands in the way, and one that the side meets; or -1.
    spans: Array  # (p, 2) the underside and top of the first, above the level.
    covered: bool  # Whether anything is overhead.


def vertical_spans(part: Array, points: Array) -> tuple[Array, Array]:
    """(k, p) each box's underside and top over (p, 2) points; NaN where it is not over them."""
    turns = quat_to_matrix(part[:, 6:])
    origins = (np.column_stack([points, np.zeros(len(points))]) - part[:, None, :3]) @ turns
    up = np.where(np.abs(turns[:, None, 2]) < 1e-9, 1e-9, turns[:, None, 2])
    middle, reach = -origins / up, np.abs(part[:, None, 3:6] / up)
    bottom, top = (middle - reach).max(2), (middle + reach).min(2)
    return np.where(bottom < top, bottom, np.nan), np.where(bottom < top, top, np.nan)


def _marks(course: Course) -> tuple[Array, Array, Array]:
    """(p, 2) points, (p,) their legs, and (p, 2) the way to their left."""
    path = course.path()
    along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    marks = np.arange(SPACING / 2, along[-1], SPACING)
    points = np.column_stack([np.interp(marks, along, path[:, axis]) for axis in range(2)])
    legs = np.searchsorted(along, marks) - 1
    runs = np.diff(path, axis=0)[legs]
    return points, legs, runs[:, ::-1] * (-1, 1) / np.linalg.norm(runs, axis=1, keepdims=True)


def _in_the_way(bottom: Array, top: Array, level: float) -> tuple[Array, Array]:
    """(k, lines) which boxes are ground, and which are barriers."""
    low = bottom < level + HEADROOM
    beams = (top > level + _BEAM[0]) & (bottom > level + _BEAM[1])
    if (low & beams).any():  # Unless it rests on a step.
        rested = np.where(low & ~beams, top, -np.inf).max(0)
        beams &= bottom > rested + _BEAM[1]
    barriers = low & (beams | (top > level + _TALLEST_STEP))
    return low & ~barriers, barriers


def profile_of(course: Course) -> Profile:
    (points, legs, lefts), parts = _marks(course), course.oriented()
    outlines, count, level = bounds(parts), len(points), course.start[2]
    outlines[:, 2], outlines[:, 5], covered = 0, 0, False
    heights, levels, spans = np.full(count, np.nan), np.zeros(count), np.zeros((count, 2))
    barriers, footing, stride = np.full((count, 2), -1), level, round(STRIDE / SPACING)
    for first in range(0, count, _CHUNK):
        lines = (points[:, None], lefts[:, None])
        centres, sides = (each[first : first + _CHUNK] for each in lines)
        probes, middle = centres + _ACROSS[:, None] * sides, centres[len(centres) // 2, 0]
        near = reaching(outlines, np.r_[middle, 0], _CHUNK * SPACING / 2 + HALF_WIDTH + SPACING)
        found = vertical_spans(parts[near], probes.reshape(-1, 2))
        bottoms, tops = (
            each.reshape(len(near), *probes.shape[:2]).swapaxes(0, 1) for each in found
        )
        for mark, (bottom, top) in enumerate(zip(bottoms, tops, strict=True), first):
            ground, walls = _in_the_way(bottom, top, level)
            covered = covered or bool((bottom >= level + HEADROOM).any())
            if walls.any():
                ahead = np.where(walls, top, -np.inf)[:, _UNDERFOOT]
                barriers[mark, 1] = near[walls.any(1).argmax()]
                if walls[:, _UNDERFOOT].any():
                    box, line = np.unravel_index(ahead.argmax(), ahead.shape)
                    barriers[mark, 0], line = near[box], line + _UNDERFOOT.start
                    spans[mark] = bottom[box, line] - footing, top[box, line] - footing
            if barriers[mark, 0] >= 0:
                heights[mark] = footing
            elif ground[:, _UNDERFOOT].any():
                heights[mark] = top[:, _UNDERFOOT][ground[:, _UNDERFOOT]].max()
                level = np.fmax.reduce(heights[max(mark - stride, 0) : mark + 1])
                footing = heights[mark] if heights[mark] > level - _TALLEST_STEP else footing
            levels[mark] = footing
    return Profile(points, legs, heights, levels, barriers, spans, covered)


def ground_along(course: Course) -> Array:
    """The ground's height every `SPACING` of the path, or NaN where there is none."""
    return profile_of(course).heights
