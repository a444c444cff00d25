"""A picture of a course: a plan of each storey, and the ground along its path."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import bounds, corners
from nvm_sim_training.terrain.columns import Columns, columns_of
from nvm_sim_training.terrain.course import MAX_BOXES, Course
from nvm_sim_training.terrain.problems import Problem
from nvm_sim_training.terrain.profile import HEADROOM, SPACING, Profile

_WIDTH, _SECTION, _EDGE = 1200, 220, 44  # pixels
_TALLEST_PLAN = 900
_MARGIN = 1.8  # m of the plan around the path
_CUT = 1.3  # m above a storey, at which its plan is cut.
_STOREY = 1.8  # m, at least, between two
_LEAST_FLOOR = 0.1  # Of the largest, for a storey that the path is not on.
_MOST_STOREYS = 24
_INK, _WALL, _PATH = (50, 50, 50), (85, 75, 70), (200, 110, 20)  # BGR
_START, _FINISH, _STOP = (40, 130, 245), (40, 130, 20), (40, 40, 210)
_GLASS, _MOVER = (230, 200, 0), (170, 60, 170)
_HEIGHTS = (-1.5, -0.3, 0.0, 0.3, _CUT)  # m above a storey, for these colours.
_SHADES = np.array(
    [(150, 120, 95), (205, 195, 185), (228, 236, 240), (175, 215, 235), (70, 130, 180)]
)


def _write(picture: Array, text: str, x: float, y: float, colour: tuple[int, ...] = _INK) -> None:
    font, left, base = (cv2.FONT_HERSHEY_SIMPLEX, 0.5), round(x), round(y)
    (width, height), _ = cv2.getTextSize(text, *font, 1)
    cv2.rectangle(
        picture, (left - 3, base - height - 2), (left + width + 3, base + 5), (255,) * 3, -1
    )
    cv2.putText(picture, text, (left, base), *font, colour, 1, cv2.LINE_AA)


def _ticks(low: float, high: float, pixels: float) -> Array:
    step = next(s for s in (0.5, 1, 2, 5, 10, 20, 50, 100, 500) if s * pixels > 45 * (high - low))
    return step * np.arange(np.ceil(low / step), high / step) + 0.0


def storeys_of(columns: Columns, levels: Array) -> list[float]:
    """The heights of the floors: those that the path's `levels` are on, and others with walls."""
    heights, counts = np.unique(columns.top[columns.room() > _CUT].round(1), return_counts=True)
    found: list[float] = []
    for height, count in sorted(zip(heights, counts, strict=True), key=lambda pair: -pair[1]):
        if all(abs(height - other) > _STOREY for other in found):
            walled = ((columns.bottom < height + _CUT) & (columns.top > height + _CUT)).any()
            wide = count > _LEAST_FLOOR * counts.max()
            if (wide and walled) or (np.abs(levels - height) < 0.1).any():
                near = columns.top[np.abs(columns.top - height) <= 0.051]
                found.append(round(float(np.median(near)), 2) + 0.0)
    return sorted(found[:_MOST_STOREYS]) or [float(levels[0])]


def _floor(columns: Columns, storey: float) -> Array:
    """(h, w, 3) what lies below the cut. What the robot can pass beneath is paler."""
    cells, spans = columns.cells(), columns.top > storey - _STOREY
    tops = np.full((2, np.prod(columns.shape)), -np.inf, np.float32)
    for top, cut in zip(tops, (_CUT, HEADROOM), strict=True):
        below = spans & (columns.bottom < storey + cut)
        top[cells[below]] = columns.top[below] - storey  # The highest is written last.
    top, low = tops.reshape(2, *columns.shape).transpose(0, 2, 1)[:, ::-1]
    picture = np.stack([np.interp(top, _HEIGHTS, shades) for shades in _SHADES.T], -1)
    picture[top > _CUT] = _WALL
    passable = (low < top - HEADROOM) & np.isfinite(low)
    picture[passable] = (picture[passable] + _SHADES[2]) / 2
    picture[np.isinf(top)] = 255
    jumps = cv2.morphologyEx(top.clip(-9, _CUT), cv2.MORPH_GRADIENT, np.ones((2, 2)))
    picture[jumps > 0.04 + columns.cell] *= 0.6
    return np.ascontiguousarray(picture, np.uint8)


class _Plan:
    def __init__(self, columns: Columns, storey: float) -> None:
        self._columns, self._storey = columns, storey
        edges = (_EDGE, _EDGE, _EDGE, _EDGE // 2, cv2.BORDER_CONSTANT)
        self.picture = cv2.copyMakeBorder(_floor(columns, storey), *edges, value=(255,) * 3)
        _write(self.picture, f"z = {storey:g} m, with x across and y up", _EDGE, 26)
        low, high = columns.corner, columns.corner + columns.cell * np.array(columns.shape)
        for x in _ticks(low[0], high[0], columns.shape[0]):
            column, row = self._pixels(np.array([x, low[1]]))
            cv2.line(self.picture, (column, row), (column, row + 6), _INK)
            _write(self.picture, f"{x:g}", column - 4 * len(f"{x:g}"), row + 24)
        for y in _ticks(low[1], high[1], columns.shape[1]):
            column, row = self._pixels(np.array([low[0], y]))
            cv2.line(self.picture, (column - 5, row), (column, row), _INK)
            _write(self.picture, f"{y:g}", 4, row + 5)

    def outline(self, parts: Array, colour: tuple[int, ...]) -> None:
        around = bounds(parts) - self._storey
        for box in corners(parts[(around[:, 2] < _CUT) & (around[:, 5] > 0.1)]):
            hull = cv2.convexHull(np.array(self._pixels(box[:, :2]), np.int32))
            cv2.polylines(self.picture, [hull], True, colour, 2, cv2.LINE_AA)

    def path(self, course: Course, profile: Profile, here: Array) -> None:
        """`here` marks the points that are on this storey."""
        for leg in np.unique(profile.legs[here]):
            tail, tip = self._pixels(profile.points[here & (profile.legs == leg)][[0, -1]])
            head = 10 / max(float(np.hypot(*np.subtract(tip, tail))), 30)
            colour = _START if leg in course.backwards else _PATH
            cv2.arrowedLine(self.picture, tail, tip, colour, 2, cv2.LINE_AA, tipLength=head)

    def mark(self, point: Array, text: str, colour: tuple[int, ...], below: bool = False) -> None:
        x, y = self._pixels(point)
        cv2.circle(self.picture, (x, y), 6, colour, -1, cv2.LINE_AA)
        _write(self.picture, text, x - 4 * len(text), y + (24 if below else -14), colour)

    def _pixels(self, points: Array) -> list:
        cells = (points - self._columns.corner) / self._columns.cell * (1, -1)
        return (
            np.round(cells + np.array([_EDGE, _EDGE + self._columns.shape[1]])).astype(int).tolist()
        )


def _section(course: Course, profile: Profile, problems: Sequence[Problem]) -> Array:
    picture, heights = np.full((_SECTION, _WIDTH, 3), 255, np.uint8), profile.heights
    seen = np.r_[course.start[2], heights[np.isfinite(heights)]].round(2) + 0.0
    low, high, base = seen.min() - 0.2, seen.max() + 0.1, _SECTION - _EDGE
    across, length = _WIDTH - 2 * _EDGE, SPACING * len(heights)
    columns = np.linspace(0, len(heights) - 1, across).round().astype(int)
    tops = base - (heights[columns] - low) / (high - low) * (base - _EDGE - 16)
    picture[:base, _EDGE:-_EDGE][np.arange(base)[:, None] >= tops] = _SHADES[1]
    title = f"The ground along the way: z from {seen.min():.2f} to {seen.max():.2f} m"
    _write(picture, title, _EDGE, 24)
    for metre in _ticks(0, length, across):
        x = _EDGE + round(metre / length * across)
        cv2.line(picture, (x, base), (x, base + 5), _INK)
        _write(picture, f"{metre:g}" if metre else "0 m", x - 5, base + 22)
    for number, problem in enumerate(problems, 1):
        x = _EDGE + round(problem.along / length * across)
        cv2.line(picture, (x, _EDGE + 8), (x, base), _STOP, 2)
        _write(picture, str(number), x - 4, _EDGE + 4, _STOP)
    return picture


def _view(course: Course) -> tuple[Array, Array]:
    """The corners of the plans. A small course's floors are often far wider than its path."""
    around, path = bounds(course.oriented()), course.path()
    whole = np.vstack([path, around[:, :2], around[:, 3:5]])
    compact = (np.ptp(whole, axis=0) < 2 * (np.ptp(path, axis=0) + 2 * _MARGIN)).all()
    if compact or course.heights is not None or len(around) > MAX_BOXES:
        return whole.min(0) - 0.2, whole.max(0) + 0.2
    return path.min(0) - _MARGIN, path.max(0) + _MARGIN


def _tiled(plans: list[Array]) -> Array:
    (height, width, _), across = plans[0].shape, max(_WIDTH // plans[0].shape[1], 1)
    sheet = np.full((height * -(-len(plans) // across), _WIDTH, 3), 255, np.uint8)
    for number, plan in enumerate(plans):
        top, left = np.multiply(divmod(number, across), (height, width))
        sheet[top : top + height, left : left + width] = plan
    return sheet


def draw_course(
    course: Course, profile: Profile, problems: Sequence[Problem]
) -> tuple[Array, list[float]]:
    """(h, w, 3) BGR with the problems numbered, and the storeys' heights."""
    (low, high), parts = _view(course), course.oriented()
    cell = float(((high - low) / (_WIDTH - 2 * _EDGE, _TALLEST_PLAN)).max())
    columns = columns_of(parts, low, high, cell)
    storeys, plans = storeys_of(columns, profile.levels), []
    on = np.abs(profile.levels[:, None] - storeys).argmin(1)
    ending = ("must not get here", _STOP) if course.should_stop else ("finish", _FINISH)
    for number, storey in enumerate(storeys):
        plan = _Plan(columns, storey)
        plan.outline(parts[list(course.glass)], _GLASS)
        for mover in course.movers:
            plan.outline(np.vstack([mover.at(time) for time in mover.times]), _MOVER)
        plan.path(course, profile, on == number)
        if on[0] == number:
            plan.mark(profile.points[0], "start", _START, below=True)
        if on[-1] == number:
            plan.mark(profile.points[-1], *ending)
        for count, problem in enumerate(problems, 1):
            if np.abs(np.subtract(storeys, problem.at[2])).argmin() == number:
                plan.mark(np.array(problem.at[:2]), str(count), _STOP, below=True)
        plans.append(plan.picture)
    return np.vstack([_tiled(plans), _section(course, profile, problems)]), storeys
