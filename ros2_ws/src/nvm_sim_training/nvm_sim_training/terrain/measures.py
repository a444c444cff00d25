"""The things that a course file gives by their measures, each checked and built."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number
from nvm_perception.geometry import Array
from nvm_sim_training.terrain import builders
from nvm_sim_training.terrain.course import MAX_BOXES

MAX_COORDINATE = 1000.0  # m

_SIDES = ("x_min", "y_min", "z_min", "x_max", "y_max", "z_max")
_XYZ = ("x", "y", "z")

Thing = TypeVar("Thing")


def each(listed: Any, noun: str, read: Callable[[Any], Thing]) -> list[Thing]:
    """A list of things, or one object without its brackets. An error names the one at fault."""
    listed = [listed] if isinstance(listed, dict) else listed
    if not isinstance(listed, list) or len(listed) > MAX_BOXES:
        raise InputError(f"every {noun} must be in one list, of at most {MAX_BOXES}")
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
