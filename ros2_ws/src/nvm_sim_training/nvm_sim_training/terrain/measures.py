"""The things that a course file gives by their measures, each checked and built."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number
from nvm_perception.geometry import Array
from nvm_sim_training.terrain import builders
from nvm_sim_training.terrain.course import MAX_FILE_BOXES, UNTURNED

MAX_COORDINATE = 2000.0  # m

_SIDES = ("x_min", "y_min", "z_min", "x_max", "y_max", "z_max")
_XYZ = ("x", "y", "z")
_TURNED_KEYS = ("centre", "size", "rpy_degrees")

Thing = TypeVar("Thing")


def each(listed: Any, noun: str, read: Callable[[Any], Thing]) -> list[Thing]:
    """A list of things, or one object without its brackets. An error names the one at fault."""
    listed = [listed] if isinstance(listed, dict) else listed
    if not isinstance(listed, list) or len(listed) > MAX_FILE_BOXES:
        raise InputError(f"every {noun} must be in one list, of at most {MAX_FILE_BOXES:,}")
    things = []
    for number, thing in enumerate(listed, 1):
        try:
            things.append(read(thing))
        except InputError as error:
            raise InputError(f"{noun} {number}: {error}") from None
    return things


def plain(values: Any) -> Any:
    """Numbers as a file holds them."""
    return (np.round(np.clip(values, -MAX_COORDINATE, MAX_COORDINATE), 6) + 0.0).tolist()


def label(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError("terrain must be a label in quotes")
    return value.strip()


def flag(content: dict[str, Any], key: str) -> bool:
    if not isinstance(value := content.get(key, False), bool):
        raise InputError(f"{key} must be true or false, without quotes")
    return value


def within(value: Any, name: str, low: float, high: float, unit: str = "metres") -> float:
    if not low <= (number := check_number(value, name, 1e6, unit)) <= high:
        raise InputError(f"{name} is {number:g}, and must be from {low:g} to {high:g} {unit}")
    return number


def numbers(value: Any, name: str, parts: Sequence[str] = _XYZ, unit: str = "metres") -> Array:
    if not isinstance(value, list) or len(value) != len(parts):
        raise InputError(f"{name} must be {len(parts)} numbers, [{', '.join(parts)}]")
    return np.array([check_number(number, name, MAX_COORDINATE, unit) for number in value])


def box(value: Any) -> Array:
    """(6,) its lowest and highest corners."""
    if not isinstance(value, list) or len(value) != 6:
        raise InputError(f"must be six numbers, [{', '.join(_SIDES)}]")
    for side, number in zip(_SIDES, value, strict=True):
        check_number(number, side, MAX_COORDINATE, "metres")
    for low in range(3):
        if value[low] >= value[low + 3]:
            raise InputError(
                f"{_SIDES[low]} ({value[low]}) must be less than "
                f"{_SIDES[low + 3]} ({value[low + 3]})"
            )
    return np.array(value, float)


def upright_box(value: Any) -> Array:
    return builders.block(*box(value).reshape(2, 3).T)


def turned_box(value: Any) -> Array:
    check_keys(value, ("centre", "size"), ("rpy_degrees",), "it")
    if (size := numbers(value["size"], "size")).min() <= 0:
        raise InputError("every size must be more than 0")
    rpy = numbers(value.get("rpy_degrees", [0, 0, 0]), "rpy_degrees", ("roll", "pitch", "yaw"), "°")
    return builders.turned_box(numbers(value["centre"], "centre"), size, np.radians(rpy))


def _table(rows: list[Any], columns: int) -> Array | None:
    """(k, columns), if these are lists of so many numbers within bounds."""
    if not all(type(row) is list and len(row) == columns for row in rows):
        return None
    if not {type(number) for row in rows for number in row} <= {int, float}:
        return None
    with suppress(OverflowError):
        table = np.array(rows, float).reshape(-1, columns)
        return table if (np.abs(table) <= MAX_COORDINATE).all() else None
    return None


def _all_upright(listed: list[Any]) -> Array | None:
    if (table := _table(listed, 6)) is None or (table[:, :3] >= table[:, 3:]).any():
        return None
    low, high = np.hsplit(table, 2)
    return np.hstack([(low + high) / 2, (high - low) / 2, np.tile(UNTURNED, (len(low), 1))])


def _all_turned(listed: list[Any]) -> Array | None:
    if not all(type(value) is dict and value.keys() == {*_TURNED_KEYS} for value in listed):
        return None
    if (table := _table([value[key] for value in listed for key in _TURNED_KEYS], 3)) is None:
        return None
    centres, sizes, rpy = table.reshape(-1, 3, 3).swapaxes(0, 1)
    return builders.turned_box(centres, sizes, np.radians(rpy)) if (sizes > 0).all() else None


def any_box(value: Any) -> Array:
    return turned_box(value) if isinstance(value, dict) else upright_box(value)


def parts(listed: Any, noun: str, read: Callable[[Any], Array]) -> tuple[Array, Array]:
    """As `each`: (k, 10) all their boxes, and (k,) the number of the thing that each is of.

    A building's boxes are read at once. Only a list with a fault is gone through, to name it.
    """
    if read is any_box and isinstance(listed, list) and 0 < len(listed) <= MAX_FILE_BOXES:
        for at_once in (_all_upright, _all_turned):
            if (boxes := at_once(listed)) is not None:
                return boxes, np.arange(len(boxes)) + 1
    things, count = [], 0

    def counted(value: Any) -> None:
        nonlocal count
        things.append(read(value))
        if (count := count + len(things[-1])) > MAX_FILE_BOXES:
            raise InputError(f"with it, the course is over {MAX_FILE_BOXES:,} boxes")

    each(listed, noun, counted)
    owners = np.repeat(np.arange(len(things)) + 1, [len(thing) for thing in things])
    return np.vstack([np.empty((0, 10)), *things]), owners


def place(value: dict[str, Any]) -> tuple[float, float, float, float]:
    """x, y, z and yaw in rad, from `at` and `heading_degrees`."""
    x, y, z = numbers(value.get("at", [0, 0, 0]), "at").tolist()
    heading = within(value.get("heading_degrees", 0), "heading_degrees", -360, 360, "degrees")
    return x, y, z, float(np.radians(heading))


def _sides(value: dict[str, Any]) -> builders.Span:
    half = within(value["width"], "width", 0.05, 100) / 2
    return -half, half


def stairs(value: Any) -> Array:
    optional = ("heading_degrees", "nosing", "open_risers", "landing")
    check_keys(value, ("at", "steps", "rise", "tread", "width"), optional, "it")
    steps = within(value["steps"], "steps", 1, 100, "steps")
    if not steps.is_integer():
        raise InputError(f"steps is {steps:g}, and must be a whole number")
    rise, tread = within(value["rise"], "rise", -1, 1), within(value["tread"], "tread", 0.05, 10)
    if abs(rise) < 0.005:
        raise InputError("rise must be at least 0.005 metres up, or as much down")
    nosing = within(value.get("nosing", 0), "nosing", 0, tread / 2)
    landing = within(value.get("landing", tread), "landing", 0.05, 100)
    open_risers = flag(value, "open_risers")
    flight = builders.stairs(int(steps), rise, tread, _sides(value), nosing, open_risers, landing)
    return builders.moved(flight, *place(value))


def ramp(value: Any) -> Array:
    check_keys(value, ("at", "length", "width"), ("rise", "slope_degrees", "heading_degrees"), "it")
    length = within(value["length"], "length", 0.05, 100)
    if ("rise" in value) == ("slope_degrees" in value):
        raise InputError("give either rise or slope_degrees")
    if "rise" in value:
        rise = within(value["rise"], "rise", -2 * length, 2 * length)
    else:
        slope = within(value["slope_degrees"], "slope_degrees", -60, 60, "degrees")
        rise = length * np.tan(np.radians(slope))
    return builders.moved(builders.ramp(length, rise, _sides(value)), *place(value))
