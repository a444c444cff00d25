"""The parts that courses are made of.

A part is (k, 10), like `Course.oriented()`: centres, half sizes and quaternions, in metres.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nvm_perception.geometry import (
    Array,
    quat_from_rpy,
    quat_multiply,
    quat_to_matrix,
    rotate_z,
    yaw_quat,
)
from nvm_sim_training.terrain.course import UNTURNED, Course

Span = tuple[float, float]

OPEN_TREAD = 0.04  # m thick, like a nosing.
SIGNS = np.array([[x, y, z] for z in (-1, 1) for y in (-1, 1) for x in (-1, 1)])


def block(x: Span, y: Span, z: Span) -> Array:
    """An upright box. Each span may name either end first."""
    spans = np.array([x, y, z], float)
    return np.r_[spans.mean(1), np.ptp(spans, axis=1) / 2, UNTURNED][None]


def turned_box(centre: ArrayLike, size: ArrayLike, rpy: ArrayLike) -> Array:
    """One box or k, by full sizes, and by roll, pitch and yaw in rad as in a URDF."""
    return np.atleast_2d(np.hstack([centre, np.divide(size, 2), quat_from_rpy(rpy)]))


def moved(part: Array, x: float = 0.0, y: float = 0.0, z: float = 0.0, yaw: float = 0.0) -> Array:
    """A part turned by `yaw` about the origin, and then shifted."""
    angle = np.array(yaw)
    centres = rotate_z(part[:, :3], angle) + np.array([x, y, z])
    return np.hstack([centres, part[:, 3:6], quat_multiply(yaw_quat(angle), part[:, 6:])])


def stairs(
    steps: int,
    rise: float,
    tread: float,
    y: Span,
    nosing: float = 0.0,
    open_risers: bool = False,
    landing: float | None = None,
) -> Array:
    """A flight along +x from the ground's edge at x = 0, z = 0. A negative `rise` goes down.

    The last of its treads is `landing` deep. A `nosing` juts out over the step below.
    """
    edges = np.r_[tread * np.arange(steps), tread * (steps - 1) + (landing or tread)]
    bottom, parts = min(0.0, steps * rise) - 0.1, []
    for step in range(steps):
        near, far, top = edges[step], edges[step + 1], (step + 1) * rise
        if open_risers:
            span = (near - nosing, far) if rise > 0 else (near, far + nosing)
            parts.append(block(span, y, (top - OPEN_TREAD, top)))
            continue
        parts.append(block((near, far), y, (bottom, top)))
        if nosing:
            lip, upper = near - np.sign(rise) * nosing, max(top, top - rise)
            parts.append(block((lip, near), y, (upper - min(OPEN_TREAD, abs(rise)), upper)))
    return np.vstack(parts)


def ramp(length: float, rise: float, y: Span) -> Array:
    """A solid slope from x = 0, z = 0 to x = `length`, z = `rise`."""
    slope, thickness = np.arctan2(rise, length), max(abs(rise), 0.05)
    normal = np.array([-np.sin(slope), 0, np.cos(slope)])
    centre = np.array([length / 2, np.mean(y), rise / 2]) - normal * thickness / 2
    return turned_box(centre, (np.hypot(length, rise), np.ptp(y), thickness), (0, -slope, 0))


def corners(part: Array) -> Array:
    """(k, 8, 3). Bits 0, 1 and 2 of a corner's number choose the high side in x, y and z."""
    turns = quat_to_matrix(part[:, 6:]).swapaxes(1, 2)
    return part[:, None, :3] + (SIGNS * part[:, None, 3:6]) @ turns


def bounds(part: Array) -> Array:
    """(k, 6) the smallest upright boxes around these."""
    reach = (np.abs(quat_to_matrix(part[:, 6:])) @ part[:, 3:6, None])[..., 0]
    return np.hstack([part[:, :3] - reach, part[:, :3] + reach])


def reaching(outlines: Array, centre: Array, radius: float) -> Array:
    """The numbers of those (k, 6) `bounds` that come within `radius` of a (3,) place."""
    (low, high), x = outlines[:, ::3].T, centre[0]
    near = np.flatnonzero((low <= x + radius) & (high >= x - radius))
    apart = np.maximum(outlines[near, :3] - centre, centre - outlines[near, 3:]).clip(0)
    return near[np.linalg.norm(apart, axis=1) <= radius]


def distances(part: Array, points: Array) -> Array:
    """(k, p) from each box to each of (p, 3) points; 0 inside."""
    local = (points - part[:, None, :3]) @ quat_to_matrix(part[:, 6:])
    return np.linalg.norm((np.abs(local) - part[:, None, 3:6]).clip(0), axis=-1)


def may_be_within(part: Array, point: Array, reach: float) -> bool:
    """False only if no box is so near to a (3,) point. It is cheaper than `distances`."""
    apart, radii = (np.sqrt((v * v).sum(1)) for v in (part[:, :3] - point, part[:, 3:6]))
    return bool((apart - radii < reach).any())


def course_of(terrain: str, parts: Sequence[Array], **task: Any) -> Course:
    """A course under the field rules. `task` holds any other fields of the course."""
    centres, halves, turns = np.hsplit(np.vstack(parts), [3, 6])
    boxes = np.hstack([centres - halves, centres + halves])
    rotations = None if (turns == UNTURNED).all() else turns
    return Course(terrain, boxes, rotations=rotations, field_rules=True, **task)
