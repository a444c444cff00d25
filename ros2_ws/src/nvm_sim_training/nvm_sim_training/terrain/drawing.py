"""A picture of a course: its plan, and the ground along its path."""

from itertools import pairwise

import cv2
import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.builders import bounds, corners
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.profile import HEADROOM, SPACING

_WIDTH, _PLAN, _SECTION, _EDGE = 960, 560, 220, 36  # pixels
_MARGIN = 1.8  # m of the plan around the path
_INK, _WALL, _PATH = (50, 50, 50), (85, 75, 70), (200, 110, 20)  # BGR
_START, _FINISH, _STOP = (40, 130, 245), (40, 130, 20), (40, 40, 210)
_LOW, _HIGH = np.array([185, 175, 165]), np.array([225, 240, 245])


def _write(picture: Array, text: str, x: float, y: float, colour: tuple[int, ...] = _INK) -> None:
    font, left, base = (cv2.FONT_HERSHEY_SIMPLEX, 0.5), round(x), round(y)
    (width, height), _ = cv2.getTextSize(text, *font, 1)
    cv2.rectangle(
        picture, (left - 3, base - height - 2), (left + width + 3, base + 5), (255,) * 3, -1
    )
    cv2.putText(picture, text, (left, base), *font, colour, 1, cv2.LINE_AA)


def _plan(course: Course, heights: Array) -> Array:
    picture, path, parts = (
        np.full((_PLAN, _WIDTH, 3), 255, np.uint8),
        course.path(),
        course.oriented(),
    )
    scale = (np.array([_WIDTH, _PLAN]) / (np.ptp(path, axis=0) + 2 * _MARGIN)).min()
    middle = (path.min(0) + path.max(0)) / 2

    def pixels(points: Array) -> Array:
        return np.round((points - middle) * (scale, -scale) + (_WIDTH / 2, _PLAN / 2)).astype(
            np.int32
        )

    around, seen = bounds(parts), np.r_[course.start[2], heights[np.isfinite(heights)]]
    low, high = min(seen.min(), around[:, 5].min()), seen.max() + 0.3
    sloping = np.abs(quat_to_matrix(parts[:, 6:])[:, 2]).max(1) < 0.9999
    for box in np.argsort(around[:, 5] - 1e-3 * sloping):
        outline = cv2.convexHull(pixels(corners(parts[box : box + 1])[0, :, :2]))
        share = (around[box, 5] - low) / (high - low)
        colour = (_LOW + (_HIGH - _LOW) * max(share, 0)).tolist() if share <= 1 else _WALL
        if around[box, 2] < seen.max() + HEADROOM:  # What is overhead gets only its outline.
            cv2.fillConvexPoly(picture, outline, colour)
        cv2.polylines(picture, [outline], True, _INK, 1, cv2.LINE_AA)
    line = pixels(path).tolist()
    for leg, (tail, tip) in enumerate(pairwise(line)):
        head = 14 / max(float(np.hypot(*np.subtract(tip, tail))), 14)
        colour = _START if leg in course.backwards else _PATH
        cv2.arrowedLine(picture, tail, tip, colour, 2, cv2.LINE_AA, tipLength=head)
    cv2.circle(picture, line[0], 7, _START, -1, cv2.LINE_AA)
    _write(picture, "start", line[0][0] - 18, line[0][1] + 26)
    ending = ("must not get here", _STOP) if course.should_stop else ("finish", _FINISH)
    _write(picture, ending[0], line[-1][0] - 4 * len(ending[0]), line[-1][1] - 16, ending[1])
    cv2.line(picture, (_EDGE, _PLAN - 16), (_EDGE + round(scale), _PLAN - 16), _INK, 3)
    _write(picture, "1 m; +x is to the right", _EDGE, _PLAN - 26)
    return picture


def _section(course: Course, heights: Array) -> Array:
    picture = np.full((_SECTION, _WIDTH, 3), 255, np.uint8)
    seen = np.r_[course.start[2], heights[np.isfinite(heights)]]
    low, high, base = seen.min() - 0.2, seen.max() + 0.1, _SECTION - _EDGE
    columns = np.linspace(0, len(heights) - 1, _WIDTH - 2 * _EDGE).round().astype(int)
    tops = base - (heights[columns] - low) / (high - low) * (base - _EDGE)
    picture[:base, _EDGE:-_EDGE][np.arange(base)[:, None] >= tops] = _LOW
    _write(
        picture,
        f"The ground along the way: z from {seen.min():.2f} to {seen.max():.2f} m",
        _EDGE,
        24,
    )
    length = SPACING * len(heights)
    for metre in range(0, int(length) + 1, 1 + int(length // 20)):
        x = _EDGE + round(metre / length * (_WIDTH - 2 * _EDGE))
        cv2.line(picture, (x, base), (x, base + 5), _INK)
        _write(picture, f"{metre}" if metre else "0 m", x - 5, base + 22)
    return picture


def draw_course(course: Course, heights: Array) -> Array:
    """(h, w, 3) BGR. `heights` are `ground_along` it."""
    return np.vstack([_plan(course, heights), _section(course, heights)])
