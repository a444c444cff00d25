"""Course formats 2 and 3: between a file's values and a course."""

from typing import Any

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys
from nvm_perception.geometry import Array, quat_to_matrix, rotate_z
from nvm_sim_training.terrain import action, measures
from nvm_sim_training.terrain.builders import bounds, course_of, distances
from nvm_sim_training.terrain.course import MAX_BOXES, UNTURNED, Course
from nvm_sim_training.terrain.measures import plain

MAX_LENGTH = 50.0  # m, from the start to the finish

_PARTS = {
    "walls": ("wall", measures.upright_box),  # First, so that their numbers are known.
    "boxes": ("box", measures.upright_box),
    "turned_boxes": ("turned box", measures.turned_box),
    "stairs": ("stairs", measures.stairs),
    "ramp": ("ramp", measures.ramp),
}
_OPTIONAL = (*_PARTS, "start", "finish_x", "route", "goal", "speed", "should_stop")
THIRD_KEYS = action.KEYS  # Those that need format 3.
KEYS = ("format", "terrain", *_OPTIONAL)

_FEET = np.array([[x, y, 0] for x in (-0.2, 0.17) for y in (-0.13, 0.13)])
_GRID = 0.025  # m between the points that stand for the robot's body at the start.
_BODY = np.mgrid[-0.3:0.31:_GRID, -0.2:0.21:_GRID, 0.075:0.41:_GRID].reshape(3, -1).T


def _waypoint(value: Any) -> tuple[Array, bool]:
    if not isinstance(value, dict):
        return measures.numbers(value, "it", ("x", "y")), False
    check_keys(value, ("to",), ("backwards",), "it")
    return measures.numbers(value["to"], "to", ("x", "y")), measures.flag(value, "backwards")


def _finish(content: dict[str, Any], start: tuple[float, ...]) -> dict[str, Any]:
    x, y, _, yaw = start
    if "route" in content:
        if "finish_x" in content:
            raise InputError("a route ends at its last waypoint: drop finish_x")
        if not (waypoints := measures.each(content["route"], "waypoint", _waypoint)):
            raise InputError("route must list at least one waypoint, [x, y]")
        if np.hypot(*waypoints[0][0] - (x, y)) < 0.05 and len(waypoints) > 1:
            del waypoints[0]  # People begin a route at the start.
        route = np.array([point for point, _ in waypoints])
        if np.linalg.norm(np.diff(np.vstack([(x, y), route]), axis=0), axis=1).min() < 0.05:
            raise InputError("each waypoint must be 0.05 metres or more from the one before")
        backwards = tuple(number for number, (_, back) in enumerate(waypoints) if back)
        return {"route": route, "backwards": backwards, "finish_x": max(route[:, 0].max(), x + 1)}
    if "finish_x" not in content:
        if not content.get("should_stop"):
            raise InputError("give a finish_x or a route, or say should_stop")
        return {"finish_x": x + MAX_LENGTH / 2}  # Out of reach.
    if np.cos(yaw) < 0.499:
        raise InputError("the start faces over 60° away from finish_x: give a route in its place")
    return {"finish_x": measures.within(content["finish_x"], "finish_x", x + 0.05, x + MAX_LENGTH)}


def _check_start(parts: Array, names: list[str], start: tuple[float, ...]) -> None:
    body, feet = (rotate_z(points, np.array(start[3])) + start[:3] for points in (_BODY, _FEET))
    around = bounds(parts)
    for near in np.flatnonzero(
        ((around[:, :3] < body.max(0)) & (around[:, 3:] > body.min(0))).all(1)
    ):
        if distances(parts[near : near + 1], body).min() < _GRID / 2:
            raise InputError(f"{names[near]}: it is where the robot starts")
    if distances(parts, feet).min(0).max() > 0.05:
        x, y, z = start[:3]
        raise InputError(f"the robot starts at [{x:g}, {y:g}, {z:g}], with no ground at its feet")


def parse(content: dict[str, Any]) -> Course:
    check_keys(content, ("format", "terrain"), (*_OPTIONAL, *THIRD_KEYS))
    parts, names = [], []
    for key, (noun, read) in _PARTS.items():
        for number, part in enumerate(measures.each(content.get(key, []), noun, read), 1):
            parts.append(part)
            names += [f"{noun} {number}"] * len(part)
    happenings = action.parse(content)
    count = len(names) + sum(len(mover.parts) for mover in happenings["movers"])
    if not names or count > MAX_BOXES:
        raise InputError(f"a course is 1 to {MAX_BOXES} boxes, and this comes to {count}")
    if not isinstance(content.get("start", {}), dict):
        raise InputError('start must be like {"at": [x, y, z], "heading_degrees": 0}')
    check_keys(content.get("start", {}), (), ("at", "heading_degrees"), "start")
    start = measures.place(content.get("start", {}))
    _check_start(np.vstack(parts), names, start)
    course = course_of(
        measures.label(content["terrain"]),
        parts,
        start=start,
        speed=measures.within(content.get("speed", 0.4), "speed", 0.05, 1, "m/s"),
        should_stop=measures.flag(content, "should_stop"),
        goal=measures.each([content["goal"]], "goal", measures.box)[0]
        if "goal" in content
        else None,
        untouchable=tuple(range(sum(name.startswith("wall") for name in names))),
        **_finish(content, start),
        **happenings,
    )
    if course.route is not None and course.length() > 2 * MAX_LENGTH:
        raise InputError(f"the route is {course.length():.0f} metres, over {2 * MAX_LENGTH:g}")
    end, goal = course.path()[-1], course.goal
    if goal is not None and not ((goal[:2] <= end) & (end <= goal[3:5])).all():
        raise InputError("the finish is outside the goal, so no robot could pass")
    return course


def _turned(part: Array) -> dict[str, Any]:
    turn = quat_to_matrix(part[6:])
    yaw, pitch = np.arctan2(turn[1, 0], turn[0, 0]), np.arctan2(-turn[2, 0], np.hypot(*turn[:2, 0]))
    rolled = rotate_z(turn[:, 1], -yaw)  # Unlike the bottom row, this holds at a pitch of 90°.
    roll = np.arctan2(np.sin(pitch) * rolled[0] + np.cos(pitch) * rolled[2], rolled[1])
    rpy = plain(np.degrees([roll, pitch, yaw]))
    return {"centre": plain(part[:3]), "size": plain(2 * part[3:6]), "rpy_degrees": rpy}


def values_of(course: Course) -> dict[str, Any]:
    """What `parse` turns back into this course, to a micrometre, but for `format`."""
    parts = course.oriented()
    turned = (parts[:, 6:] != UNTURNED).any(1)
    walls = np.isin(np.arange(len(parts)), course.untouchable) & ~turned
    heading = plain(np.degrees(course.start[3]))
    values = {
        "terrain": course.terrain,
        "start": {"at": plain(course.start[:3]), "heading_degrees": heading},
        "speed": course.speed,
        "should_stop": course.should_stop,
        "goal": [] if course.goal is None else plain(course.goal),
        "walls": plain(course.boxes[walls]),
        "boxes": plain(course.boxes[~walls & ~turned]),
        "turned_boxes": [_turned(part) for part in parts[turned]],
    }
    if course.route is None and not course.orders:
        values["finish_x"] = plain(course.finish_x)
    elif course.route is not None:
        values["route"] = [
            {"to": point, "backwards": True} if number in course.backwards else point
            for number, point in enumerate(plain(course.route))
        ]
    return {key: value for key, value in values.items() if value != []} | action.values_of(course)
