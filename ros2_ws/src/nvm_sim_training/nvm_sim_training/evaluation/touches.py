"""Whether a robot touches what it must not, or walks up too close to a person."""

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.builders import distances, may_be_within

CLEARANCE = 0.15  # m from a person, while the robot moves towards them.

_GRAZE = 0.004  # m. A leg that touched something, and is this near to a box, touched that box.
_AGAINST = 0.04  # m from the points of an outline, which lie some centimetres apart.
_APPROACHING = 0.05  # m/s
_NEAR = 0.9  # m from the trunk's centre, beyond which nothing is in reach.


def leg_touches(physics: Physics, robot: int, boxes: Array, feet_too: bool) -> bool:
    """Whether a thigh or a calf, or with `feet_too` a foot, lies against any of (k, 10) boxes."""
    if not (feet_too or physics.legs_touched[robot]):
        return False
    if not may_be_within(boxes, physics.pose[robot, :3], _NEAR):
        return False
    spec, (shoulders, knees, feet) = physics.robot, physics.leg_points(np.array([robot]))[0]
    if feet_too and distances(boxes, feet).min() < spec.foot_radius:
        return True
    ankles = (
        feet + (knees - feet) * spec.foot_radius / np.linalg.norm(knees - feet, axis=1)[:, None]
    )
    for top, bottom, part in ((shoulders, knees, spec.thigh), (knees, ankles, spec.calf)):
        gap = distances(boxes, np.linspace(top, bottom, 20).reshape(-1, 3)).min()
        if physics.legs_touched[robot] and gap < part.size[0] / 2 + _GRAZE:
            return True
    return False


def is_at_person(physics: Physics, robot: int) -> bool:
    """Whether any part of a robot is up against somebody."""
    if not (moving := physics.moving.get(robot)):
        return False
    outline = physics.outline(np.array([robot]))[0]
    people = (
        parts for mover, parts in zip(moving.movers, moving.parts, strict=True) if mover.person
    )
    return any(distances(parts, outline).min() < _AGAINST for parts in people)


def crowds(physics: Physics, robot: int, person: Array, velocity: Array) -> bool:
    """Whether a robot with this (2,) velocity moves towards (k, 10) boxes that are too near."""
    trunk = physics.pose[robot, :3]
    if not may_be_within(person, trunk, _NEAR):
        return False
    apart = distances(person, trunk[None])[:, 0]
    way = person[apart.argmin(), :2] - trunk[:2]
    if apart.min() > _NEAR or velocity @ way <= _APPROACHING * np.linalg.norm(way):
        return False
    return bool(distances(person, physics.outline(np.array([robot]))[0]).min() < CLEARANCE)
