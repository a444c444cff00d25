"""What a robot meets along a course's path, and where."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import distances
from nvm_sim_training.terrain.course import SAME_STOREY, Course
from nvm_sim_training.terrain.profile import HALF_WIDTH, HEADROOM, SPACING, STRIDE, Profile
from nvm_sim_training.terrain.survey import MAX_GAP, MAX_STEP

IMPOSSIBLE = "storey"  # The kind of problem with which no robot can pass.

_HOLLOW = 0.12  # m deep
_NOTHING = -1e4
_ONE_THING = 0.3  # m. Marks that are nearer to each other are of one problem.
_TRUNK = 0.15, 0.45  # m above the ground, between which a trunk may be.
_GLIMPSES = 40  # Of a mover, over its whole time.


@dataclass(frozen=True)
class Problem:
    kind: str  # step, drop, gap, wall, glass, headroom, side, mover or storey
    along: float  # m of the path
    at: tuple[float, float, float]
    text: str


def _walked(heights: Array) -> tuple[Array, Array]:
    """The heights with every gap bridged, and where those gaps are."""
    ground = np.nan_to_num(heights, nan=_NOTHING).astype(np.float32)[None]
    window = np.ones((1, round(STRIDE / SPACING)), np.uint8)
    padded = np.pad(ground, ((0, 0), (window.size,) * 2), "edge")
    bridged = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, window)[0, window.size : -window.size]
    hollow = bridged - ground[0] > _HOLLOW
    return np.where(hollow, bridged, ground[0]), hollow


def _runs(marked: Array, joined: float = 0.0) -> Array:
    """(k, 2) the first mark of each run, and the one past its last."""
    ends = np.flatnonzero(np.diff(np.r_[False, marked, False])).reshape(-1, 2)
    apart = (ends[1:, 0] - ends[:-1, 1]) * SPACING > joined
    return np.c_[ends[np.r_[True, apart], 0], ends[np.r_[apart, True], 1]] if len(ends) else ends


def worst_along(heights: Array) -> dict[str, float | None]:
    """The highest `step`, deepest `drop` and widest `gap`, in m. A drop into nothing is None."""
    walked, hollow = _walked(heights)
    changes = np.r_[0, np.diff(walked[walked > _NOTHING])]
    return {
        "step": round(float(changes.max()), 2),
        "drop": None if (walked == _NOTHING).any() else round(abs(float(changes.min())), 2),
        "gap": round(float(SPACING * np.diff(_runs(hollow)).max(initial=0)), 2),
    }


_Found = Iterator[tuple[int, str, str]]  # A mark, a kind and a text.


def _in_the_ground(profile: Profile) -> _Found:
    walked, hollow = _walked(profile.heights)
    for first, end in _runs(hollow):
        if (end - first) * SPACING > MAX_GAP:
            yield first, "gap", f"a gap of {(end - first) * SPACING:.2f} m"
    for first, _ in _runs(walked == _NOTHING):
        yield first, "drop", "a drop into nothing"
    firm = np.flatnonzero(walked > _NOTHING)
    for mark, change in zip(firm[1:], np.diff(walked[firm]).tolist(), strict=True):
        if abs(change) > MAX_STEP:
            kind = "step" if change > 0 else "drop"
            yield mark, kind, f"a {kind} of {abs(change):.2f} m"


def _barriers(course: Course, profile: Profile) -> _Found:
    ahead, beside = (profile.barriers >= 0).T
    for first, end in _runs(ahead, _ONE_THING):
        underside, top = profile.spans[first:end][ahead[first:end]].T
        if np.isin(profile.barriers[first:end, 0], course.glass).any():
            yield first, "glass", "glass is in the way, and the camera does not see it"
        elif underside.min() > 0.1:
            yield first, "headroom", f"only {underside.min():.2f} m of headroom"
        else:
            yield first, "wall", f"a wall or a shut door, {top.max():.2f} m high, is in the way"
    for first, end in _runs(beside, _ONE_THING):
        if not ahead[first:end].any():
            yield first, "side", f"something stands within {HALF_WIDTH:g} m of the path"


def _movers(course: Course, profile: Profile) -> _Found:
    marks = np.arange(0, len(profile.points), 5)
    body = np.c_[profile.points, profile.levels + HEADROOM / 2][marks]
    for mover in course.movers:
        times = np.linspace(0, mover.times[-1], _GLIMPSES)
        met = np.array([distances(mover.at(time), body).min(0) < HALF_WIDTH for time in times])
        who = "a person" if mover.person else "a door or something that moves"
        when = "stays in the way" if met.any(1).all() else "is at times in the way"
        if met.any():
            yield marks[met.any(0).argmax()], "mover", f"{who} {when}"


def _storeys(course: Course, profile: Profile) -> _Found:
    for waypoint, height in enumerate(() if course.heights is None else course.heights):
        mark = int(np.searchsorted(profile.legs, waypoint, "right")) - 1
        if abs(height - (level := profile.levels[mark])) > SAME_STOREY:
            text = f"waypoint {waypoint + 1} is at z = {height:g}, and the route at z = {level:.2f}"
            yield mark, IMPOSSIBLE, f"{text}: it is on another storey"
    if course.goal is not None and not course.should_stop:
        (low, high), level = course.goal[2::3], profile.levels[-1]
        slack = 0 if course.route is not None else SAME_STOREY  # It may walk on into the goal.
        if level + _TRUNK[1] + slack < low or level + _TRUNK[0] - slack > high:
            text = f"the goal is at z = {low:g} to {high:g}, and the way ends at z = {level:.2f}"
            yield len(profile.levels) - 1, IMPOSSIBLE, f"{text}: it is on another storey"


def problems_along(course: Course, profile: Profile) -> list[Problem]:
    """In the order in which the robot meets them."""
    found = [*_in_the_ground(profile)]
    found += [one for check in (_barriers, _movers, _storeys) for one in check(course, profile)]
    places = np.c_[profile.points, np.r_[course.start[2], profile.levels[:-1]]].round(2) + 0.0
    return [
        Problem(kind, round(float(mark * SPACING), 2), tuple(places[mark].tolist()), text)
        for mark, kind, text in sorted(found)
    ]
