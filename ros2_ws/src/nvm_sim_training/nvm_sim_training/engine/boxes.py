"""Oriented boxes against spheres, capsules and other boxes."""

import math

import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.engine.kernel import scalar
from nvm_sim_training.engine.vectors import (
    Frame,
    Vec,
    along,
    cross,
    dot,
    into,
    load,
    load_frame,
    sub,
    times,
    unit,
)

CENTRE, HALF, AXES = 0, 3, 6  # Columns of a packed box.


def packed(oriented: Array) -> Array:
    """(k, 15) float32 from `Course.oriented`."""
    axes = quat_to_matrix(oriented[:, 6:]).swapaxes(1, 2).reshape(-1, 9)
    return np.hstack([oriented[:, :6], axes]).astype(np.float32)


@scalar
def within(box: Array, point: Vec) -> Vec:
    """A point of the course, in the box's frame."""
    return into(load_frame(box, AXES), sub(point, load(box, CENTRE)))


@scalar
def distance(half: Vec, point: Vec) -> tuple[float, Vec]:
    """From a box about the origin: negative inside it. Also the direction in which it grows."""
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    apart = max(x, max(y, z))
    if apart > 0:
        x, y, z = max(x, 0.0), max(y, 0.0), max(z, 0.0)
        apart = math.sqrt(x * x + y * y + z * z)
        x, y, z = times((x, y, z), 1 / apart)
    elif z == apart:
        x, y, z = 0.0, 0.0, 1.0
    elif x == apart:
        x, y, z = 1.0, 0.0, 0.0
    else:
        x, y, z = 0.0, 1.0, 0.0
    x, y, z = math.copysign(x, point[0]), math.copysign(y, point[1]), math.copysign(z, point[2])
    return apart, (x, y, z)


@scalar
def segment_distance(half: Vec, start: Vec, end: Vec, enough: float) -> tuple[float, Vec, float]:
    """As `distance`, for the nearest point of a segment, and the share of the way to it.

    The search ends at any point once the whole is known to be farther than `enough`.
    """
    run = sub(end, start)
    apart, normal = distance(half, start)
    if dot(normal, run) >= 0 or apart + dot(normal, run) > enough:
        return apart, normal, 0.0
    apart, normal = distance(half, end)
    if dot(normal, run) <= 0:
        return apart, normal, 1.0
    share, stride = 0.5, 0.25
    for _ in range(8):  # The distance is convex along the segment.
        apart, normal = distance(half, along(start, run, share))
        if apart - 2 * stride * abs(dot(normal, run)) > enough:
            return apart, normal, share
        share -= math.copysign(stride, dot(normal, run))
        stride /= 2
    # Between its ends a segment lies on an edge, which pushes square to it.
    return apart, unit(sub(normal, times(run, dot(normal, run) / dot(run, run)))), share


@scalar
def _extent(half: Vec, frame: Frame, axis: Vec) -> float:
    x, y, z = into(frame, axis)
    return half[0] * abs(x) + half[1] * abs(y) + half[2] * abs(z)


@scalar
def separation(box: Array, centre: Vec, half: Vec, frame: Frame, enough: float) -> float:
    """The widest gap to another box along the fifteen separating axes, up to `enough`."""
    offset, own_half, own = sub(centre, load(box, CENTRE)), load(box, HALF), load_frame(box, AXES)
    widest = -1.0
    for index in range(15):
        if index < 3:
            axis = own[index]
        elif index < 6:
            axis = frame[index - 3]
        else:
            axis = cross(own[index % 3], frame[index // 3 - 2])
        squared = dot(axis, axis)
        if squared > 1e-6:
            reach = _extent(own_half, own, axis) + _extent(half, frame, axis)
            widest = max(widest, (abs(dot(offset, axis)) - reach) / math.sqrt(squared))
        if widest >= enough:
            return enough
    return widest
