"""Course formats 2 and 3: between a file's values and a course."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys
from nvm_perception.geometry import Array, quat_to_matrix, rotate_z
from nvm_sim_training.terrain import action, measures
from nvm_sim_training.terrain.builders import bounds, course_of, distances
from nvm_sim_training.terrain.course import MAX_BOXES, MAX_FILE_BOXES, UNTURNED, Course
from nvm_sim_training.terrain.measures import plain

MAX_LENGTH = 50.0  # m, from the start to a finish_x
MAX_ROUTE = 2000.0  # m

_PARTS = {
    "walls": ("wall", measures.any_box),
    "glass": ("glass", measures.any_box),
    "boxes": ("box", measures.any_box),
    "turned_boxes": ("turned box", measures.any_box),
    "stairs": ("stairs", measures.stairs),
    "ramp": ("ramp", measures.ramp),
}
_OPTIONAL = (*_PARTS, "start", "finish_x", "route", "goal", "speed", "should_stop")
THIRD_KEYS = ("glass", *action.KEYS)  # Those that need format 3.
KEYS = ("format", "terrain", *_OPTIONAL)

_FEET = np.array([[x, y, 0] for x in (-0.2, 0.17) for y in (-0.13, 0.13)])
_GRID = 0.025  # m between the points that stand for the robot's body at the start.
_BODY = np.mgrid[-0.3:0.31:_GRID, -0.2:0.21:_GRID, 0.075:0.41:_GRID].reshape(3, -1).T


def _waypoint(value: Any) -> tuple[Array, bool]:
    """(3,) with a z of NaN if none is given, and whether it is reached backwards."""
    name, value = ("to", value) if isinstance(value, dict) else ("it", {"to": value})
    check_keys(value, ("to",), ("backwards",), "it")
    if not isinstance(value["to"], list) or len(value["to"]) not in (2, 3):
        raise InputError(f"{name} must be 2 or 3 numbers, [x, y] or [x, y, z]")
    point = measures.numbers(value["to"], name, "xyz"[: len(value["to"])])
    return np.r_[point, np.nan][:3], measures.flag(value, "backwards")


def _finish(content: dict[str, Any], start: tuple[float, ...]) -> dict[str, Any]:
    x, y, _, yaw = start
    if "route" in content:
        if "finish_x" in content:
            raise InputError("a route ends at its last waypoint: drop finish_x")
        if not (waypoints := measures.each(content["route"], "waypoint", _waypoint)):
            raise InputError("route must list at least one waypoint, [x, y]")
        if np.hypot(*waypoints[0][0][:2] - (x, y)) < 0.05 and len(waypoints) > 1:
            del waypoints[0]  # People begin a route at the start.
        points = np.array([point for point, _ in waypoints])
        route, heights = points[:, :2], None if np.isnan(points[:, 2]).all() else points[:, 2]
        if np.linalg.norm(np.diff(np.vstack([(x, y), route]), axis=0), axis=1).min() < 0.05:
            raise InputError("each waypoint must be 0.05 metres or more from the one before")
        backwards = tuple(number for number, (_, back) in enumerate(waypoints) if back)
        finish_x = max(route[:, 0].max(), x + 1)
        return {"route": route, "heights": heights, "backwards": backwards, "finish_x": finish_x}
    if "finish_x" not in content:
        if not content.get("should_stop"):
            raise InputError("give a finish_x or a route, or say should_stop")
        return {"finish_x": x + MAX_LENGTH / 2}  # Out of reach.
    if np.cos(yaw) < 0.499:
        raise InputError("the start faces over 60° away from finish_x: give a route in its place")
    return {"finish_x": measures.within(content["finish_x"], "finish_x", x + 0.05, x + MAX_LENGTH)}


def _check_start(parts: Array, name: Callable[[int], str], start: tuple[float, ...]) -> None:
    body, feet = (rotate_z(points, np.array(start[3])) + start[:3] for points in (_BODY, _FEET))
    around = bounds(parts)
    for near in np.flatnonzero(
        ((around[:, :3] < body.max(0)) & (around[:, 3:] > body.min(0))).all(1)
    ):
        if distances(parts[near : near + 1], body).min() < _GRID / 2:
            raise InputError(f"{name(int(near))}: it is where the robot starts")
    if distances(parts, feet).min(0).max() > 0.05:
        x, y, z = start[:3]
        raise InputError(f"the robot starts at [{x:g}, {y:g}, {z:g}], with no ground at its feet")


def parse(content: dict[str, Any]) -> Course:
    check_keys(content, ("format", "terrain"), (*_OPTIONAL, *THIRD_KEYS))
    read = [measures.parts(content.get(key, []), *reader) for key, reader in _PARTS.items()]
    parts, numbers = (np.concatenate(each) for each in zip(*read, strict=True))
    nouns = np.repeat([noun for noun, _ in _PARTS.values()], [len(part) for part, _ in read])
    happenings = action.parse(content)
    count = len(parts) + sum(len(mover.parts) for mover in happenings["movers"])
    if not len(parts) or count > MAX_FILE_BOXES:
        raise InputError(f"a course is 1 to {MAX_FILE_BOXES:,} boxes, and this comes to {count:,}")
    if not isinstance(content.get("start", {}), dict):
        raise InputError('start must be like {"at": [x, y, z], "heading_degrees": 0}')
    check_keys(content.get("start", {}), (), ("at", "heading_degrees"), "start")
    start = measures.place(content.get("start", {}))
    _check_start(parts, lambda box: f"{nouns[box]} {numbers[box]}", start)
    course = course_of(
        measures.label(content["terrain"]),
        [parts],
        start=start,
        speed=measures.within(content.get("speed", 0.4), "speed", 0.05, 1, "m/s"),
        should_stop=measures.flag(content, "should_stop"),
        goal=measures.each([content["goal"]], "goal", measures.box)[0]
        if "goal" in content
        else None,
        untouchable=tuple(np.flatnonzero(nouns == "wall").tolist()),
        glass=tuple(np.flatnonzero(nouns == "glass").tolist()),
        **_finish(content, start),
        **happenings,
    )
    if course.route is not None and course.length() > MAX_ROUTE:
        raise InputError(f"the route is {course.length():.0f} metres, over {MAX_ROUTE:g}")
    end, goal = course.path()[-1], course.goal
    if goal is not None and not ((goal[:2] <= end) & (end <= goal[3:5])).all():
        raise InputError("the finish is outside the goal, so no robot could pass")
    return course


def _turned(parts: Array) -> list[dict[str, Any]]:
    forward, left, _ = quat_to_matrix(parts[:, 6:]).transpose(2, 0, 1)
    yaw = np.arctan2(forward[:, 1], forward[:, 0])
    pitch = np.arctan2(-forward[:, 2], np.hypot(*forward[:, :2].T))
    x, y, z = rotate_z(left, -yaw).T  # Unlike the bottom row, this holds at a pitch of 90°.
    rpy = np.degrees([np.arctan2(np.sin(pitch) * x + np.cos(pitch) * z, y), pitch, yaw]).T
    columns = zip(plain(parts[:, :3]), plain(2 * parts[:, 3:6]), plain(rpy), strict=True)
    return [{"centre": centre, "size": size, "rpy_degrees": turn} for centre, size, turn in columns]


def lowest_format(course: Course, values: dict[str, Any]) -> int:
    """That holds a course with these `values_of`."""
    large = len(course.boxes) > MAX_BOXES or course.length() > 2 * MAX_LENGTH
    turned_walls = any(isinstance(wall, dict) for wall in values.get("walls", ()))
    newer = values.keys() & THIRD_KEYS or course.heights is not None or turned_walls
    return 3 if large or newer else 2


def values_of(course: Course) -> dict[str, Any]:
    """What `parse` turns back into this course, to a micrometre, but for `format`."""
    parts = course.oriented()
    turned = (parts[:, 6:] != UNTURNED).any(1)
    glass = np.isin(np.arange(len(parts)), course.glass)
    walls = np.isin(np.arange(len(parts)), course.untouchable) & ~glass
    heading = plain(np.degrees(course.start[3]))
    values = {
        "terrain": course.terrain,
        "start": {"at": plain(course.start[:3]), "heading_degrees": heading},
        "speed": course.speed,
        "should_stop": course.should_stop,
        "goal": [] if course.goal is None else plain(course.goal),
        "walls": plain(course.boxes[walls & ~turned]) + _turned(parts[walls & turned]),
        "glass": plain(course.boxes[glass & ~turned]) + _turned(parts[glass & turned]),
        "boxes": plain(course.boxes[~walls & ~glass & ~turned]),
        "turned_boxes": _turned(parts[~walls & ~glass & turned]),
    }
    if course.route is None and not course.orders:
        values["finish_x"] = plain(course.finish_x)
    elif course.route is not None:
        heights = np.full(len(course.route), np.nan) if course.heights is None else course.heights
        points = [plain(point[~np.isnan(point)]) for point in np.c_[course.route, heights]]
        values["route"] = [
            {"to": point, "backwards": True} if number in course.backwards else point
            for number, point in enumerate(points)
        ]
    return {key: value for key, value in values.items() if value != []} | action.values_of(course)
