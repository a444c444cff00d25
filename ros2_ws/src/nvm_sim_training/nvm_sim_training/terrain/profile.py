"""The ground under a course's path, and the worst that a robot meets on it."""

import cv2
import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.course import Course

HEADROOM = 0.42  # m. A box whose underside is this far above the ground is overhead.
SPACING = 0.01  # m

_ACROSS = (-0.06, 0.0, 0.06)  # m. A seam that runs along the path is no gap in it.
_STRIDE = 0.85  # m. A hollow that is shorter than this is a gap.
_HOLLOW = 0.12  # m deep
_NOTHING = -1e4


def vertical_spans(part: Array, points: Array) -> tuple[Array, Array]:
    """(k, p) each box's underside and top over (p, 2) points; NaN where it is not over them."""
    turns = quat_to_matrix(part[:, 6:])
    origins = (np.column_stack([points, np.zeros(len(points))]) - part[:, None, :3]) @ turns
    up = np.where(np.abs(turns[:, None, 2]) < 1e-9, 1e-9, turns[:, None, 2])
    middle, reach = -origins / up, np.abs(part[:, None, 3:6] / up)
    bottom, top = (middle - reach).max(2), (middle + reach).min(2)
    return np.where(bottom < top, bottom, np.nan), np.where(bottom < top, top, np.nan)


def ground_along(course: Course) -> Array:
    """The ground's height every `SPACING` of the path, or NaN where there is none."""
    path = course.path()
    along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    marks = np.arange(SPACING / 2, along[-1], SPACING)
    points = np.column_stack([np.interp(marks, along, path[:, axis]) for axis in range(2)])
    heights, level = np.full(len(marks), np.nan), course.start[2]
    legs, parts = np.diff(path, axis=0)[np.searchsorted(along, marks) - 1], course.oriented()
    lefts = legs[:, ::-1] * (-1, 1) / np.linalg.norm(legs, axis=1, keepdims=True)
    for mark, (point, left) in enumerate(zip(points, lefts, strict=True)):
        bottom, top = vertical_spans(parts, point + np.outer(_ACROSS, left))
        if (underfoot := bottom < level + HEADROOM).any():
            heights[mark] = top[underfoot].max()
            level = np.nanmax(heights[max(mark - round(_STRIDE / SPACING), 0) : mark + 1])
    return heights


def worst_along(heights: Array) -> dict[str, float | None]:
    """The highest `step`, deepest `drop` and widest `gap`, in m. A drop into nothing is None."""
    ground = np.nan_to_num(heights, nan=_NOTHING).astype(np.float32)[None]
    window = np.ones((1, round(_STRIDE / SPACING)), np.uint8)
    padded = np.pad(ground, ((0, 0), (window.size,) * 2), "edge")
    bridged = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, window)[0, window.size : -window.size]
    hollow = bridged - ground[0] > _HOLLOW
    ends = np.flatnonzero(np.diff(np.r_[False, hollow, False])).reshape(-1, 2)
    walked = np.where(hollow, bridged, ground[0])
    changes = np.r_[0, np.diff(walked[walked > _NOTHING])]
    return {
        "step": round(float(changes.max()), 2),
        "drop": None if (walked == _NOTHING).any() else round(abs(float(changes.min())), 2),
        "gap": round(float(SPACING * np.diff(ends).max(initial=0)), 2),
    }
