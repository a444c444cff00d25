"""The calibration file: where a lab's camera really is. `docs/formats.md` describes it."""

import json
import logging
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.files.runs import replacing
from nvm_perception.files.user_files import check_keys, check_number, read_yaml

FORMAT = 1
_MAX_OFFSET = 1.0  # m
_RADIANS = 0.15, 1.1  # What a pitch of 9° to 63° is in radians.
_HIGHEST_PITCH = -10.0  # Degrees


@dataclass(frozen=True)
class Calibration:
    mount: Mount
    intrinsics: Intrinsics | None = None  # For simulation, and for a bag without `camera_info`.


def _triple(values: Any, name: str, bound: float, unit: str) -> tuple[float, float, float]:
    if not isinstance(values, list) or len(values) != 3:
        raise InputError(f"{name} must be a list of three numbers")
    x, y, z = (check_number(value, name, bound, unit) for value in values)
    return x, y, z


def _is_radians(angle: float, typical: bool) -> bool:
    """No mount is known to a hundredth of a degree, and radians are seldom typed with less."""
    return typical and round(angle, 1) != angle


def check_mount(mount: Mount, name: str = "mount") -> None:
    """Refuse the usual slips: centimetres, radians, and a pitch of the wrong sign."""
    _triple(list(mount.position), f"{name}.position", _MAX_OFFSET, "metres")
    roll, pitch, yaw = _triple(list(mount.rpy_degrees), f"{name}.rpy_degrees", 180, "degrees")
    turned_over = [a for a in (roll, yaw) if _is_radians(a, abs(abs(a) - math.pi) < 0.005)]
    if turned_over or _is_radians(pitch, _RADIANS[0] < abs(pitch) < _RADIANS[1]):
        angle = (*turned_over, pitch)[0]
        raise InputError(
            f"{name}.rpy_degrees has {angle:g}, which looks like radians: write "
            f"{math.degrees(angle):.0f}, or round it to {angle:.1f} if degrees are meant"
        )
    if pitch < _HIGHEST_PITCH:
        raise InputError(
            f"{name}.rpy_degrees has a pitch of {pitch:g}, which looks up and sees no ground: "
            f"a camera that looks down has a positive pitch, {-pitch:g}"
        )
    if pitch > 90:
        raise InputError(f"{name}.rpy_degrees has a pitch of {pitch:g}, which looks backwards")
    if _RADIANS[0] < pitch < _RADIANS[1] and roll == yaw == 0:
        doubt = "%s: a pitch of %g° is a level camera. If that is radians, write %.0f"
        logging.getLogger(__name__).warning(doubt, name, pitch, math.degrees(pitch))


def _parse(content: Any) -> Calibration:
    check_keys(content, ("format", "mount"), optional=("intrinsics",), version=FORMAT)
    check_keys(content["mount"], ("position", "rpy_degrees"), within="mount")
    mount = Mount(
        _triple(content["mount"]["position"], "mount.position", _MAX_OFFSET, "metres"),
        _triple(content["mount"]["rpy_degrees"], "mount.rpy_degrees", 180, "degrees"),
    )
    check_mount(mount)
    if content.get("intrinsics") is None:
        return Calibration(mount)
    names = [field.name for field in fields(Intrinsics)]
    check_keys(content["intrinsics"], names, within="intrinsics")
    width, height, *lens = (
        check_number(content["intrinsics"][name], f"intrinsics.{name}", 1e5, "pixels")
        for name in names
    )
    if not (width.is_integer() and height.is_integer()):
        raise InputError("intrinsics.width and intrinsics.height must be whole numbers")
    return Calibration(mount, Intrinsics(int(width), int(height), *lens))


def read_calibration(path: Path) -> Calibration:
    content = read_yaml(path)
    try:
        return _parse(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_calibration(path: Path, calibration: Calibration) -> None:
    lines = [f"format: {FORMAT}"]
    for section, values in asdict(calibration).items():
        if values is not None:
            lines += [f"{section}:", *(f"  {key}: {json.dumps(v)}" for key, v in values.items())]
    with replacing(path) as file:
        file.write("\n".join([*lines, ""]).encode())
