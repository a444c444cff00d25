"""Boxes, cylinders and spheres that look like a robot. They are for the eye, and touch nothing."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT, LEGS, Vector
from nvm_control.robot.spec import RobotSpec, robot_named

_BLACK, _GLASS = (0.09, 0.09, 0.1), (0.1, 0.25, 0.45)


@dataclass(frozen=True)
class Shape:
    """As a URDF's visual."""

    kind: Literal["box", "cylinder", "sphere", "mesh"]
    size: Vector  # Full extents in m, with a cylinder along z; or a mesh's scale.
    colour: Vector  # Red, green and blue, from 0 to 1.
    xyz: Vector = (0.0, 0.0, 0.0)  # In its link's frame.
    rpy: Vector = (0.0, 0.0, 0.0)
    file: Path | None = None  # A mesh's.


Shapes = dict[str, list[Shape]]  # By link.


class _Paint(NamedTuple):
    shell: Vector
    motor: Vector
    calf: Vector


_GRAPHITE = _Paint((0.27, 0.28, 0.31), (0.62, 0.63, 0.66), (0.16, 0.16, 0.18))
_SILVER = _Paint((0.72, 0.75, 0.8), (0.62, 0.65, 0.7), (0.55, 0.58, 0.63))


def _ball(centre: Vector, radius: float, colour: Vector) -> Shape:
    return Shape("sphere", (2 * radius,) * 3, colour, centre)


def _rod(start: Vector, end: Vector, radius: float, colour: Vector) -> Shape:
    x, y, z = way = np.subtract(end, start)
    turn = 0.0, float(np.arctan2(np.hypot(x, y), z)), float(np.arctan2(y, x))
    size = 2 * radius, 2 * radius, float(np.linalg.norm(way))
    return Shape("cylinder", size, colour, tuple((start + way / 2).tolist()), turn)


def _camera(robot: RobotSpec) -> list[Shape]:
    """A D435's housing, with its front at the mount."""
    (x, y, z), turn = robot.mount.position, tuple(np.radians(robot.mount.rpy_degrees).tolist())
    behind = x - 0.011 * np.cos(turn[1]), y, z + 0.011 * np.sin(turn[1])
    return [
        Shape("box", (0.022, 0.09, 0.025), _GRAPHITE.motor, behind, turn),
        Shape("box", (0.002, 0.078, 0.017), _GLASS, (x, y, z), turn),
    ]


def _boxy_trunk(robot: RobotSpec) -> list[Shape]:
    """An A1's: a wide middle between narrow ends, with a lid and a dark face."""
    (length, width, height), head = robot.trunk.size, robot.head
    nose, narrow = head.centre[0] + head.half_sizes[0] - 0.02, 2 * head.half_sizes[1]
    return [
        Shape("box", (length, width, 0.8 * height), _GRAPHITE.shell),
        Shape("box", (1.9 * nose, narrow, 0.9 * height), _GRAPHITE.shell, (0.05 * nose, 0, 0)),
        Shape("box", (1.1 * length, 0.72 * width, height), _GRAPHITE.shell),
        Shape("box", (0.8 * length, 0.5 * width, 0.006), _GRAPHITE.motor, (0, 0, height / 2)),
        Shape("box", (0.6 * length, width + 0.004, 0.3 * height), _BLACK),
        Shape("box", (0.006, 0.85 * narrow, 0.6 * height), _BLACK, (nose, 0, -0.01)),
    ]


def _rounded_trunk(robot: RobotSpec) -> list[Shape]:
    """A Go2's: a barrel that narrows to a round head, with the lidar under its chin."""
    (length, _, height), shell = robot.trunk.size, _SILVER.shell
    radius, chest, brow = height / 2, length / 2 - 0.095, robot.head.centre[0] - 0.015
    shapes = [
        Shape("box", (2 * chest, 0.08, height), shell),
        Shape("box", (1.5 * chest, 0.07, 0.012), _GRAPHITE.shell, (0, 0, radius + 0.006)),
        _rod((-length / 2 - 0.01, 0, 0.01), (brow, 0, 0.02), 0.05, shell),
        _ball((-length / 2 - 0.01, 0, 0.01), 0.05, shell),
        _ball((brow, 0, 0.02), 0.055, shell),
        _rod((brow, 0, 0.02), (brow + 0.056, 0, 0.02), 0.022, _BLACK),
        _rod((brow + 0.01, 0, 0), (brow + 0.018, 0, -0.06), 0.038, shell),
        _ball((brow + 0.018, 0, -0.065), 0.036, _BLACK),
    ]
    for y in (-0.04, 0.04):
        shapes.append(_rod((-chest, y, 0), (chest, y, 0), radius, shell))
        shapes += [_ball((x, y, 0), radius, shell) for x in (-chest, chest)]
    return shapes


def _leg(robot: RobotSpec, front: float, left: float, paint: _Paint) -> Shapes:
    radius, knee, toe = robot.hip.size[0] / 2, -robot.thigh_length, -robot.calf_length
    thick, inner = robot.thigh.size[1] / 2, left * (robot.thigh_y - robot.thigh.size[1] / 2)
    blade = Shape("box", (robot.thigh.size[0], 2 * thick, -knee), paint.shell, (0, 0, knee / 2))
    taper = (1.2 * radius + knee / 20) / -knee / 2  # rad, from the motor's rim to the knee's.
    bend = 0.018, 0, 0.62 * toe  # The calf bows forwards.
    return {
        "hip": [
            _rod((-front * 0.06, 0, 0), (0, 0, 0), 0.8 * radius, paint.motor),
            _rod((0, -left * 0.01, 0), (0, inner, 0), radius, paint.motor),
        ],
        "thigh": [
            _rod((0, -thick, 0), (0, thick, 0), 1.02 * radius, paint.shell),
            _rod((0, 0, 0), (0, left * (thick + 0.003), 0), 0.55 * radius, paint.motor),
            *(
                replace(
                    blade, xyz=(side * taper * -knee / 2, 0, knee / 2), rpy=(0, side * taper, 0)
                )
                for side in (-1, 1)
            ),
            _rod((0, -1.1 * thick, knee), (0, 1.1 * thick, knee), 0.02, paint.shell),
        ],
        "calf": [
            _rod((0, 0, 0), bend, 0.0115, paint.calf),
            _ball(bend, 0.0115, paint.calf),
            _rod(bend, (0, 0, toe), 0.009, paint.calf),
        ],
        "foot": [_ball((0, 0, 0), robot.foot_radius, _BLACK)],
    }


def own_shapes(robot: RobotSpec) -> Shapes:
    """A robot with a Go2's head is drawn as one, and any other as an A1 of its own sizes."""
    is_go2 = robot.head == robot_named("go2").head
    trunk, paint = (_rounded_trunk, _SILVER) if is_go2 else (_boxy_trunk, _GRAPHITE)
    shapes = {"trunk": trunk(robot) + _camera(robot)}
    for leg, front, left in zip(LEGS, LEG_FRONT.tolist(), LEG_LEFT.tolist(), strict=True):
        shapes |= {f"{leg}_{part}": own for part, own in _leg(robot, front, left, paint).items()}
    return shapes
