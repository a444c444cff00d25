"""What format 3 adds to a course file: people, doors, other movers, and what the robot is told."""

from typing import Any

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys
from nvm_perception.geometry import Array
from nvm_sim_training.terrain import measures
from nvm_sim_training.terrain.course import Course, Order
from nvm_sim_training.terrain.movers import SWINGING_TIME, Mover, door, person

KEYS = ("people", "doors", "movers", "orders", "halt")
MAX_MOVERS = 20

_LONGEST = 3600.0  # s
_POSE = ("seconds", "x", "y", "z", "heading_degrees")


def _cue(value: dict[str, Any]) -> tuple[float, float, float] | None:
    if "cue" not in value:
        return None
    check_keys(value["cue"], ("near", "within"), (), "cue")
    x, y = measures.numbers(value["cue"]["near"], "near", ("x", "y")).tolist()
    return x, y, measures.within(value["cue"]["within"], "within", 0.05, 100)


def _stop(value: Any) -> tuple[Array, float]:
    value = value if isinstance(value, dict) else {"to": value}
    check_keys(value, ("to",), ("wait",), "it")
    to = (
        [*value["to"], 0]
        if isinstance(value["to"], list) and len(value["to"]) == 2
        else value["to"]
    )
    wait = measures.within(value.get("wait", 0), "wait", 0, _LONGEST, "seconds")
    return measures.numbers(to, "it"), wait


def _person(value: Any) -> Mover:
    check_keys(value, ("path",), ("speed", "repeat", "cue"), "it")
    if not (stops := measures.each(value["path"], "place", _stop)):
        raise InputError("path must list at least one place, [x, y] or [x, y, z]")
    places, waits = zip(*stops, strict=True)
    if np.linalg.norm(np.diff(places, axis=0), axis=1).min(initial=1) < 0.05:
        raise InputError("each place must be 0.05 metres or more from the one before")
    speed = measures.within(value.get("speed", 1), "speed", 0.05, 3, "m/s")
    return person(places, speed, waits, measures.flag(value, "repeat"), _cue(value))


def _door(value: Any) -> Mover:
    optional = ("heading_degrees", "height", "swing_degrees", "open", "moves_at", "every", "cue")
    check_keys(value, ("at", "width"), optional, "it")
    width = measures.within(value["width"], "width", 0.2, 10)
    size = width, measures.within(value.get("height", 2), "height", 0.2, 10)
    swing = measures.within(value.get("swing_degrees", 90), "swing_degrees", -180, 180, "degrees")
    listed = value.get("moves_at", [])
    moves = [
        measures.within(seconds, "moves_at", 0, measures.MAX_COORDINATE / 2, "seconds")
        for seconds in (listed if isinstance(listed, list) else [listed])
    ]
    if (np.diff(moves) < SWINGING_TIME).any():
        raise InputError(f"a swing takes {SWINGING_TIME:g} s: moves_at must rise by that or more")
    period = None
    if "every" in value:
        if not moves or len(moves) % 2:
            raise InputError("to repeat, it must end as it began: give moves_at in pairs")
        least, most = moves[-1] + SWINGING_TIME, measures.MAX_COORDINATE
        period = measures.within(value["every"], "every", least, most, "seconds")
    is_open, hinge = measures.flag(value, "open"), measures.place(value)
    return door(hinge, size, np.radians(swing), is_open, moves, period, _cue(value))


def _mover(value: Any) -> Mover:
    check_keys(value, ("boxes", "poses"), ("repeat", "cue", "person"), "it")
    parts = measures.each(value["boxes"], "box", measures.upright_box)
    rows = measures.each(value["poses"], "pose", lambda row: measures.numbers(row, "it", _POSE, ""))
    if not parts or not rows:
        raise InputError("it needs at least one box and one pose")
    times, poses = np.array(rows)[:, 0], np.array(rows)[:, 1:] * (1, 1, 1, np.pi / 180)
    if times[0] < 0 or (np.diff(times) <= 0).any():
        raise InputError("each pose's seconds must be more than the last one's, from 0")
    flags = measures.flag(value, "repeat"), _cue(value), measures.flag(value, "person")
    return Mover(np.vstack(parts), times, poses, *flags)


def _order(value: Any) -> Order:
    check_keys(value, ("seconds",), ("forward", "turn", "leftward", "metres", "degrees"), "it")
    forward, turn, leftward = (
        measures.within(value.get(key, 0), key, -5, 5, unit)
        for key, unit in (("forward", "m/s"), ("turn", "rad/s"), ("leftward", "m/s"))
    )
    return Order(
        (forward, turn, leftward),
        measures.within(value["seconds"], "seconds", 0, _LONGEST, "seconds"),
        measures.within(value.get("metres", 0), "metres", 0, 1000),
        float(np.radians(measures.within(value.get("degrees", 0), "degrees", 0, 3600, "degrees"))),
    )


def parse(content: dict[str, Any]) -> dict[str, Any]:
    """The fields of a course that these keys give."""
    movers = measures.each(content.get("people", []), "person", _person)
    movers += measures.each(content.get("doors", []), "door", _door)
    movers += measures.each(content.get("movers", []), "mover", _mover)
    if len(movers) > MAX_MOVERS:
        raise InputError(
            f"a course has at most {MAX_MOVERS} people, doors and movers, not {len(movers)}"
        )
    orders = measures.each(content.get("orders", []), "order", _order)
    if orders and ("route" in content or not content.get("should_stop")):
        raise InputError("orders lead to no finish: say should_stop, and give no route")
    halt = None
    if "halt" in content:
        check_keys(content["halt"], ("after_metres", "seconds"), (), "halt")
        after = measures.within(content["halt"]["after_metres"], "after_metres", 0, 1000)
        halt = after, measures.within(content["halt"]["seconds"], "seconds", 0, 600, "seconds")
    return {"movers": tuple(movers), "orders": tuple(orders), "halt": halt}


def _mover_values(mover: Mover) -> dict[str, Any]:
    centres, halves, plain = mover.parts[:, :3], mover.parts[:, 3:6], measures.plain
    poses = np.column_stack([mover.times, mover.poses * (1, 1, 1, 180 / np.pi)])
    cue = mover.cue and {"cue": {"near": plain(mover.cue[:2]), "within": plain(mover.cue[2])}}
    return {
        "boxes": plain(np.hstack([centres - halves, centres + halves])),
        "poses": plain(poses),
        "repeat": mover.repeat,
        "person": mover.person,
        **(cue or {}),
    }


def _order_values(order: Order) -> dict[str, Any]:
    keys = "forward", "turn", "leftward", "metres", "degrees"
    values = measures.plain([*order.command, order.metres, np.degrees(order.angle)])
    given = {key: value for key, value in zip(keys, values, strict=True) if value}
    return {"seconds": round(order.seconds, 6), **given}


def values_of(course: Course) -> dict[str, Any]:
    """What `parse` turns back into these fields. A mover's own boxes must be upright."""
    halt = course.halt and dict(zip(("after_metres", "seconds"), course.halt, strict=True))
    values = {
        "movers": [_mover_values(mover) for mover in course.movers],
        "orders": [_order_values(order) for order in course.orders],
        "halt": halt,
    }
    return {key: value for key, value in values.items() if value}
