"""A building as the trainer takes it: short stretches of its route, each on its own storey.

The survey keeps one height a cell, and the trainer's kernels go through all of a course's boxes.
"""

from dataclasses import replace

import numpy as np

from nvm_perception.geometry import Array, rotate_z
from nvm_sim_training.terrain.builders import bounds, distances, reaching
from nvm_sim_training.terrain.course import MAX_BOXES, Course
from nvm_sim_training.terrain.profile import SPACING, Profile, profile_of

_LONGEST_WHOLE = 20.0  # m. A plain course up to this long is left as it is.
_HIGHEST_WHOLE = 20.0  # m from z = 0. The survey's heights end at 30.
_LENGTH, _SHORTEST = 7.0, 1.5  # m, of a stretch
_APART, _MOST = 2.5, 100  # m between their starts, and their number
_SEEN = 3.0  # m around a stretch, within which boxes are kept.
_ABOVE = 1.5  # m above its ground, from which they are not.
_BEYOND = 1.8  # m of the route past either end, which tell the storey there.
_SHORT_OF = 0.6  # m from a barrier
_CROSSING = 0.8, 1.5  # m. A route that comes this near to itself, and this far above, is cut.
_FLAT = 0.45, 0.02  # m each way, and m of height, for a start
_BODY = np.mgrid[-0.4:0.41:0.05, -0.3:0.31:0.05, 0.15:0.41:0.1].reshape(3, -1).T


def _marks(metres: float) -> int:
    return round(metres / SPACING)


def _heading(course: Course, leg: int) -> float:
    x, y = np.diff(course.path()[leg : leg + 2], axis=0)[0]
    return float(np.arctan2(y, x) + np.pi * (leg in course.backwards))


class _Cutter:
    def __init__(self, course: Course, profile: Profile) -> None:
        self._course, self._profile, self._parts = course, profile, course.oriented()
        self._outlines = bounds(self._parts)
        self._ground = np.c_[profile.points, profile.levels]

    def starts(self) -> list[int]:
        """The marks at which a robot can be stood: the course's own, and level places after it."""
        count, starts = len(self._ground), [0]
        apart = _marks(max(_APART, self._course.length() / _MOST))
        for mark in range(apart, count - _marks(_SHORTEST), _marks(0.1)):
            if self._course.route is not None and mark >= starts[-1] + apart and self._fits(mark):
                starts.append(mark)
        return starts

    def end(self, first: int, following: int) -> int:
        """Past the start of the `following` stretch, unless something is in the way."""
        if self._course.route is None:
            return len(self._ground)
        end = min(max(first + _marks(_LENGTH), following + _marks(0.5)), len(self._ground))
        points = self._ground[first:end:10]
        apart = np.abs(points[:, None] - points)
        over = (np.linalg.norm(apart[..., :2], axis=2) < _CROSSING[0]) & (
            apart[..., 2] > _CROSSING[1]
        )
        if (crossed := np.tril(over).any(1)).any():
            end = first + 10 * int(crossed.argmax())
        blocked = self._profile.barriers[first:end, 0] >= 0
        if blocked.any() and not self._course.should_stop:
            end = first + int(blocked.argmax()) - _marks(_SHORT_OF)
        return end

    def stretch(self, first: int, end: int) -> Course:
        course, legs, ground = self._course, self._profile.legs, self._ground
        x, y, z, yaw = (*ground[first], _heading(course, legs[first])) if first else course.start
        kept = self._boxes_near(ground[first:end])
        ends = end == len(ground)
        stretch = Course(
            course.terrain,
            course.boxes[kept],
            course.finish_x,
            None if course.rotations is None else course.rotations[kept],
            (x, y, z, yaw),
            should_stop=course.should_stop and ends,
            field_rules=course.field_rules,
            storey=ground[max(first - _marks(_BEYOND), 0) : end + _marks(_BEYOND) : 5],
        )
        if course.route is None:
            return stretch
        walked = range(legs[first], legs[end - 1] + 1)
        last = course.route[-1] if ends else ground[end - 1, :2]
        backwards = tuple(number for number, leg in enumerate(walked) if leg in course.backwards)
        route = np.vstack([course.route[walked[0] : walked[-1]], last])
        return replace(stretch, route=route, backwards=backwards)

    def _fits(self, mark: int) -> bool:
        place, reach = self._ground[mark], _marks(_FLAT[0])
        heights = self._profile.heights[mark - reach : mark + reach]
        if not np.ptp(heights) < _FLAT[1] or np.ptp(self._profile.legs[mark : mark + 20]):
            return False
        near = self._parts[reaching(self._outlines, place, 1.0)]
        body = place + rotate_z(_BODY, np.array(_heading(self._course, self._profile.legs[mark])))
        soles = body[:: len(np.unique(_BODY[:, 2]))] * (1, 1, 0) + (0, 0, place[2])
        firm = (distances(near, soles).min(0) < _FLAT[1]).mean() > 0.9
        return bool(firm and distances(near, body).min() > 0.02)

    def _boxes_near(self, ground: Array) -> Array:
        """If there are too many, those that look smallest from the path are left out."""
        middle, outlines = ground.mean(0), self._outlines
        near = reaching(outlines, middle, np.linalg.norm(ground - middle, axis=1).max() + _SEEN)
        points = ground[::20]
        apart = distances(self._parts[near], points)
        low = outlines[near, 2] < points[apart.argmin(1), 2] + _ABOVE
        wanted = low & (apart.min(1) < _SEEN)
        near, apart = near[wanted], apart[wanted].min(1)
        sizes = np.sort(self._parts[near, 3:6])[:, 1:].prod(1).clip(max=1)
        return np.sort(near[np.argsort((apart - 0.4).clip(0) ** 2 / sizes)[:MAX_BOXES]])


def stretches_of(course: Course) -> list[Course]:
    """In the course's frame and the route's order. A small, plain course is its only stretch."""
    small = len(course.boxes) <= MAX_BOXES and course.length() <= _LONGEST_WHOLE
    profile = profile_of(course)
    if small and not profile.covered and np.abs(profile.levels).max() < _HIGHEST_WHOLE:
        return [course]
    cutter = _Cutter(course, profile)
    starts = cutter.starts()
    following = [*starts[1:], len(profile.points)]
    spans = [
        (first, cutter.end(first, then)) for first, then in zip(starts, following, strict=True)
    ]
    long_enough = [(first, end) for first, end in spans if end - first >= _marks(_SHORTEST)]
    return [cutter.stretch(*span) for span in long_enough or [(0, max(spans[0][1], 1))]]


def at_the_origin(stretch: Course) -> Course:
    """Moved to begin there, where the trainer's single floats are finest."""
    if stretch.storey is None:
        return stretch
    origin = np.array(stretch.start[:3])
    return replace(
        stretch,
        boxes=stretch.boxes - np.tile(origin, 2),
        finish_x=stretch.finish_x - origin[0],
        start=(0.0, 0.0, 0.0, stretch.start[3]),
        route=None if stretch.route is None else stretch.route - origin[:2],
        storey=stretch.storey - origin,
    )
