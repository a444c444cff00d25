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
_VIEWS = 20.0, 150.0  # Degrees across an image. A D435's is 87.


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
    """Refuse the usual slips: centimetres, radians, an optical frame, a pitch of the wrong sign."""
    _triple(list(mount.position), f"{name}.position", _MAX_OFFSET, "metres")
    roll, pitch, yaw = _triple(list(mount.rpy_degrees), f"{name}.rpy_degrees", 180, "degrees")
    right_angles = (math.pi / 2, math.pi)
    turned = [
        a for a in (roll, yaw) for b in right_angles if _is_radians(a, abs(abs(a) - b) < 0.005)
    ]
    if turned or _is_radians(pitch, _RADIANS[0] < abs(pitch) < _RADIANS[1]):
        angle = (*turned, pitch)[0]
        raise InputError(
            f"{name}.rpy_degrees has {angle:g}, which looks like radians: write "
            f"{math.degrees(angle):.0f}, or round it to {angle:.1f} if degrees are meant"
        )
    if abs(roll) > 45 and 45 < abs(yaw) < 135:
        down = -math.degrees(
            math.asin(math.cos(math.radians(roll)) * math.cos(math.radians(pitch)))
        )
        raise InputError(
            f"{name}.rpy_degrees has the angles of an optical frame, whose z looks ahead: give "
            f"the camera body's, whose x does, such as [{180 * (yaw > 0)}, {round(down)}, 0]"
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


def check_lens(lens: Intrinsics, name: str = "intrinsics") -> None:
    """Refuse millimetres, shares of the image, and the figures of another resolution."""
    for axis, side, focal, centre in (
        ("x", lens.width, lens.fx, lens.cx),
        ("y", lens.height, lens.fy, lens.cy),
    ):
        view = math.degrees(2 * math.atan(side / 2 / focal))
        if not (_VIEWS[0] <= view <= _VIEWS[1] and abs(centre - side / 2) <= side / 5):
            raise InputError(
                f"{name} has f{axis} {focal:g} and c{axis} {centre:g}, a view of {view:.0f}° about "
                f"that pixel of {side}: give pixels at this resolution, as camera_info's `k` does"
            )


def _mount(values: Any) -> Mount:
    check_keys(values, ("position", "rpy_degrees"), within="mount")
    mount = Mount(
        _triple(values["position"], "mount.position", _MAX_OFFSET, "metres"),
        _triple(values["rpy_degrees"], "mount.rpy_degrees", 180, "degrees"),
    )
    check_mount(mount)
    return mount


def _lens(values: Any, name: str) -> Intrinsics:
    keys = [field.name for field in fields(Intrinsics)]
    check_keys(values, keys, within=name)
    width, height, *rest = (check_number(values[k], f"{name}.{k}", 1e5, "pixels") for k in keys)
    if not (width.is_integer() and height.is_integer()):
        raise InputError(f"{name}: the width and the height must be whole numbers")
    check_lens(lens := Intrinsics(int(width), int(height), *rest), name)
    return lens


def _from_camera_info(content: dict[str, Any], mount: Mount | None) -> Calibration:
    """The file of ROS's camera_calibration, to which a `mount` may have been added."""
    try:
        fx, _, cx, _, fy, cy, _, _, _ = content["camera_matrix"]["data"]
        size = {"width": content["image_width"], "height": content["image_height"]}
    except (KeyError, TypeError, ValueError):
        needs = "image_width, image_height, and nine numbers as camera_matrix.data"
        raise InputError(f"a camera_info file needs {needs}") from None
    lens = _lens(size | {"fx": fx, "fy": fy, "cx": cx, "cy": cy}, "camera_matrix")
    if not (mount := _mount(content["mount"]) if "mount" in content else mount):
        line = "mount: {position: [X, Y, Z], rpy_degrees: [0, PITCH, 0]}"
        raise InputError(f"it does not say where the camera is: add `{line}`, or run `nvm doctor`")
    return Calibration(mount, lens)


def read_calibration(path: Path, mount: Mount | None = None) -> Calibration:
    """`mount` serves for a `camera_info.yaml`, which holds only the lens."""
    content = read_yaml(path)
    try:
        if isinstance(content, dict) and "camera_matrix" in content:
            return _from_camera_info(content, mount)
        check_keys(content, ("format", "mount"), optional=("intrinsics",), version=FORMAT)
        lens = content.get("intrinsics")
        return Calibration(
            _mount(content["mount"]), None if lens is None else _lens(lens, "intrinsics")
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_calibration(path: Path, calibration: Calibration) -> None:
    lines = [f"format: {FORMAT}"]
    for section, values in asdict(calibration).items():
        if values is not None:
            lines += [f"{section}:", *(f"  {key}: {json.dumps(v)}" for key, v in values.items())]
    with replacing(path) as file:
        file.write("\n".join([*lines, ""]).encode())
