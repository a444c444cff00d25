"""Checks a robot's description, as a user's file or a policy holds it. See `docs/go2.md`."""

import re
from typing import Any

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys

FORMAT = 2
PARTS = ("trunk", "hip", "thigh", "calf", "foot")

# The lowest value, the highest and the unit. They catch millimetres, grams and degrees.
_Bounds = tuple[float, float, str]
_PLACE, _SIZE, _ANGLE = (-1.0, 1.0, "m"), (0.001, 1.5, "m"), (-6.3, 6.3, "rad")
_TORQUE, _KP, _KD = (1.0, 500.0, "N·m"), (1.0, 200.0, "N·m/rad"), (0.0, 10.0, "N·m·s/rad")
_SCALARS = {
    "hip_x": (0.05, 0.6, "m"),
    "hip_y": (0.0, 0.3, "m"),
    "thigh_y": (0.0, 0.3, "m"),
    "thigh_length": (0.05, 0.6, "m"),
    "calf_length": (0.05, 0.6, "m"),
    "foot_radius": (0.005, 0.1, "m"),
    "kp": _KP,
    "kd": _KD,
    "stand_kp": _KP,
    "stand_kd": _KD,
    "max_temperature": (30.0, 127.0, "°C"),
}
PER_JOINT = {
    "joint_lower": _ANGLE,
    "joint_upper": _ANGLE,
    "max_torque": _TORQUE,
    "max_joint_speed": (1.0, 100.0, "rad/s"),
    "driving_torque": _TORQUE,
    "full_torque_speed": (0.0, 100.0, "rad/s"),
    "safe_torque": _TORQUE,
    "armature": (0.0, 1.0, "kg·m²"),
}
_POSES = {"stand_pose": _ANGLE, "lying_pose": _ANGLE}
_PART = {
    "mass": (1, (0.001, 100.0, "kg")),
    "centre_of_mass": (3, _PLACE),
    "inertia": (6, (-10.0, 10.0, "kg·m²")),
    "size": (3, _SIZE),
}
_SECTIONS = {
    **dict.fromkeys(PARTS, _PART),
    "head": {"centre": (3, _PLACE), "half_sizes": (3, _SIZE)},
    "mount": {"position": (3, _PLACE), "rpy_degrees": (3, (-180.0, 180.0, "degrees"))},
}


def _number(value: Any, name: str, bounds: _Bounds) -> float:
    lowest, highest, unit = bounds
    if type(value) not in (int, float) or not lowest <= value <= highest:
        shown = "a list" if isinstance(value, list | dict) else f"{value!r:.40}"
        raise InputError(f"{name} has {shown}, not a number from {lowest:g} to {highest:g} {unit}")
    return float(value)


def _numbers(values: Any, name: str, count: int, bounds: _Bounds) -> Any:
    if count == 1:
        return _number(values, name, bounds)
    if not isinstance(values, list | tuple) or len(values) != count:
        raise InputError(f"{name} must be a list of {count} numbers")
    return tuple(_number(value, name, bounds) for value in values)


def _per_joint(values: Any, name: str, bounds: _Bounds) -> tuple[float, ...]:
    values = values if isinstance(values, list | tuple) else [values]
    if len(values) not in (1, 3, 12):
        raise InputError(f"{name} must be one number, three for every leg, or twelve")
    return tuple(_number(value, name, bounds) for value in values) * (12 // len(values))


def _check_inertia(inertia: tuple[float, ...], part: str) -> None:
    xx, xy, xz, yy, yz, zz = inertia
    least, middle, most = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    if least <= 0 or least + middle < most:
        raise InputError(f"no body has {part}.inertia: is its order xx, xy, xz, yy, yz, zz?")


def _check_joints(values: dict[str, Any]) -> None:
    ordered = [
        *(("joint_lower", pose) for pose in _POSES),
        *((pose, "joint_upper") for pose in _POSES),
        ("driving_torque", "max_torque"),
        ("safe_torque", "max_torque"),
    ]
    for joint, name in enumerate(JOINT_NAMES):
        for low, high in ordered:
            if values[low][joint] > values[high][joint]:
                raise InputError(f"{low} is above {high} for {name}")
        for low, high in (("full_torque_speed", "max_joint_speed"), ("joint_lower", "joint_upper")):
            if values[low][joint] >= values[high][joint]:
                raise InputError(f"{low} must be below {high} for {name}")


def migrated(content: Any) -> Any:
    """Format 1 gave thigh and calf one `segment_length`."""
    if not isinstance(content, dict) or content.get("format") != 1:
        return content
    content = {**content, "format": FORMAT}
    if "segment_length" in content:
        if content.keys() & {"thigh_length", "calf_length"}:
            raise InputError("give thigh_length and calf_length, and drop segment_length")
        length = _number(content.pop("segment_length"), "segment_length", _SCALARS["calf_length"])
        content.update(thigh_length=length, calf_length=length)
    return content


def checked_description(content: Any) -> dict[str, Any]:
    """The description without its format, in floats and tuples, with twelve values for joints."""
    content, joints = migrated(content), {**PER_JOINT, **_POSES}
    keys = ("format", "name", *_SCALARS, *_SECTIONS, "imu_position", *joints)
    check_keys(content, keys, within="the robot's description", version=FORMAT)
    name = content["name"]
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name):
        raise InputError("name must be up to 32 small letters, digits, - and _, a letter first")
    values: dict[str, Any] = {"name": name}
    values["imu_position"] = _numbers(content["imu_position"], "imu_position", 3, _PLACE)
    values.update({key: _number(content[key], key, bounds) for key, bounds in _SCALARS.items()})
    values.update({key: _per_joint(content[key], key, bounds) for key, bounds in joints.items()})
    for section, fields in _SECTIONS.items():
        check_keys(content[section], list(fields), within=section)
        values[section] = {
            key: _numbers(content[section][key], f"{section}.{key}", count, bounds)
            for key, (count, bounds) in fields.items()
        }
    for part in PARTS:
        _check_inertia(values[part]["inertia"], part)
    _check_joints(values)
    return values
