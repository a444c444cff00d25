"""A robot as one value. SI units; x forward, y left, z up; joints as in `JOINT_NAMES`."""

import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.robot.description import FORMAT, PARTS, PER_JOINT, checked_description, migrated
from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT, LEGS, Link, Vector
from nvm_perception.camera import Mount
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import check_mount
from nvm_perception.files.user_files import read_yaml
from nvm_perception.geometry import Array

ROBOTS = ("a1", "go2")

_MODEL_SUFFIXES = (".urdf", ".xacro", ".xml", ".mjcf")
_SAME_SIZE = 0.0005  # m


@dataclass(frozen=True)
class Part:
    """The trunk, or a link of the front left leg."""

    mass: float
    centre_of_mass: Vector
    inertia: tuple[float, ...]  # xx, xy, xz, yy, yz, zz about the centre of mass.
    size: Vector  # Full extents of its shape.

    def mirrored(self, x: float, y: float) -> tuple[float, Vector, tuple[float, ...], Vector]:
        forward, left, up = self.centre_of_mass
        signs = (1, x * y, x, 1, y, 1)
        inertia = tuple(sign * value for sign, value in zip(signs, self.inertia, strict=True))
        return self.mass, (x * forward, y * left, up), inertia, self.size


@dataclass(frozen=True)
class Head:
    """A massless box in the trunk's frame, which reaches as far forward as the camera."""

    centre: Vector
    half_sizes: Vector


@dataclass(frozen=True, eq=False, repr=False)
class RobotSpec:
    """Four legs of three joints. Arrays are (12,)."""

    name: str
    hip_x: float
    hip_y: float
    thigh_y: float
    thigh_length: float
    calf_length: float
    foot_radius: float
    trunk: Part
    hip: Part
    thigh: Part
    calf: Part
    foot: Part
    head: Head
    imu_position: Vector  # In the trunk's frame, whose axes it shares.
    mount: Mount  # Of the depth camera, unless a calibration says otherwise.
    joint_lower: Array
    joint_upper: Array
    max_torque: Array
    max_joint_speed: Array
    driving_torque: Array  # The most that a motor gives in the direction of its motion,
    full_torque_speed: Array  # up to this speed. It falls to nothing at `max_joint_speed`.
    safe_torque: Array  # The most that is ever asked of a motor.
    armature: Array  # kg·m² at the joint
    stand_pose: tuple[float, ...]
    lying_pose: tuple[float, ...]
    kp: float  # The gains that a new policy is trained with,
    kd: float
    stand_kp: float  # and those for standing up, standing and lying down.
    stand_kd: float
    max_temperature: float  # °C

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """The trunk, then each leg's hip, thigh, calf and foot. Parents come before children."""
        links = [Link("trunk", None, (0, 0, 0), None, *self.trunk.mirrored(1, 1))]
        knee, toe = (0.0, 0.0, -self.thigh_length), (0.0, 0.0, -self.calf_length)
        mid_thigh, mid_calf = (0.0, 0.0, knee[2] / 2), (0.0, 0.0, toe[2] / 2)
        for leg, x, y in zip(LEGS, LEG_FRONT.tolist(), LEG_LEFT.tolist(), strict=True):
            hip, thigh, calf, foot = (f"{leg}_{part}" for part in PARTS[1:])
            corner, outwards = (x * self.hip_x, y * self.hip_y, 0), (0, y * self.thigh_y, 0)
            links += [
                Link(hip, "trunk", corner, (1, 0, 0), *self.hip.mirrored(x, y)),
                Link(thigh, hip, outwards, (0, 1, 0), *self.thigh.mirrored(1, y), mid_thigh),
                Link(calf, thigh, knee, (0, 1, 0), *self.calf.mirrored(1, y), mid_calf),
                Link(foot, calf, toe, None, *self.foot.mirrored(1, y)),
            ]
        return tuple(links)

    @cached_property
    def hip_positions(self) -> Array:
        """(4, 3) in the trunk's frame."""
        return np.stack([LEG_FRONT * self.hip_x, LEG_LEFT * self.hip_y, np.zeros(4)], -1)

    @property
    def mass(self) -> float:
        return sum(link.mass for link in self.links)

    def has_legs_of(self, other: "RobotSpec") -> bool:
        """Whether the same joint angles put the feet in the same places."""
        sizes = ("hip_x", "hip_y", "thigh_y", "thigh_length", "calf_length")
        return all(abs(getattr(self, size) - getattr(other, size)) < _SAME_SIZE for size in sizes)

    def torque_range(self, joint_vel: Array) -> tuple[Array, Array]:
        """The lowest and highest torques that the motors can give at (..., 12) speeds."""
        spare = self.max_joint_speed - np.abs(joint_vel)
        share = np.clip(spare / (self.max_joint_speed - self.full_torque_speed), 0, 1)
        driving = self.driving_torque * share
        return (
            -np.where(joint_vel < 0, driving, self.max_torque),
            np.where(joint_vel > 0, driving, self.max_torque),
        )

    def to_values(self) -> dict[str, Any]:
        """Plain JSON values, which are also a valid description file."""
        return json.loads(self._text)

    @classmethod
    def from_values(cls, values: Any) -> "RobotSpec":
        checked = checked_description(values)
        checked.update({key: Part(**checked[key]) for key in PARTS})
        checked.update({key: np.array(checked[key]) for key in PER_JOINT})
        checked.update(head=Head(**checked["head"]), mount=Mount(**checked["mount"]))
        return cls(**checked)

    @cached_property
    def _text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, default=np.ndarray.tolist)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RobotSpec) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return f"RobotSpec({self.name!r})"


@cache
def _shipped(name: str) -> RobotSpec:
    return RobotSpec.from_values(read_yaml(Path(__file__).with_name(f"{name}.yaml")))


A1 = _shipped("a1")


def _is_xml(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def _read_robot(path: Path) -> RobotSpec:
    if path.suffix.lower() in _MODEL_SUFFIXES or _is_xml(path):
        raise InputError(
            f"{path} is a URDF or an MJCF: run `nvm robot {path} --out robot.yaml`, "
            "and give that description"
        )
    content = read_yaml(path)
    try:
        content = migrated(content)
        if isinstance(content, dict) and "based_on" in content:
            if (base := content.pop("based_on")) not in ROBOTS:
                raise InputError(f"based_on must be {' or '.join(ROBOTS)}")
            values = _shipped(base).to_values()
            del values["format"], values["name"]
            for key, value in content.items():
                both_nested = isinstance(value, dict) and isinstance(values.get(key), dict)
                values[key] = {**values[key], **value} if both_nested else value
            content = values
        robot = RobotSpec.from_values(content)
        check_mount(robot.mount)
        # Policies are matched to robots by name.
        if robot.name in ROBOTS and robot != _shipped(robot.name):
            raise InputError(f"{robot.name!r} is a shipped robot, and this one differs: rename it")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return robot


def robot_named(robot: "str | Path | RobotSpec") -> RobotSpec:
    """What `--robot` means: one of `ROBOTS`, or the path of a description in YAML or JSON."""
    if isinstance(robot, RobotSpec):
        return robot
    if str(robot).lower() in ROBOTS:
        return _shipped(str(robot).lower())
    if not (path := Path(robot).expanduser()).is_file():
        raise InputError(
            f"there is no robot {str(robot)!r}: give {', '.join(ROBOTS)} or a description file"
        )
    return _read_robot(path)
