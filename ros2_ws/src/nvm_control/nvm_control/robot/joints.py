"""The legs, joints and links that every robot has. SI units; x forward, y left, z up."""

from dataclasses import dataclass

import numpy as np

Vector = tuple[float, float, float]

LEGS = ("FR", "FL", "RR", "RL")  # The order on the robot's wire.
LEG_PARTS = ("hip", "thigh", "calf")
JOINT_NAMES = tuple(f"{leg}_{part}_joint" for leg in LEGS for part in LEG_PARTS)
LEG_FRONT = np.array([1.0, 1.0, -1.0, -1.0])
LEG_LEFT = np.array([-1.0, 1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Link:
    name: str
    parent: str | None
    origin: Vector  # In the parent's frame.
    axis: Vector | None  # None for a link that is fixed to its parent.
    mass: float
    centre_of_mass: Vector
    inertia: tuple[float, ...]  # xx, xy, xz, yy, yz, zz about the centre of mass.
    size: Vector  # Full extents of its shape.
    shape_centre: Vector = (0.0, 0.0, 0.0)
