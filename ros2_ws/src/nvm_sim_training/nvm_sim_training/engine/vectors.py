"""Vectors as tuples, which live in registers on either device. A frame is its three axes."""

import math

from nvm_perception.geometry import Array
from nvm_sim_training.engine.kernel import scalar

Vec = tuple[float, float, float]
Frame = tuple[Vec, Vec, Vec]


@scalar
def load(values: Array, at: int) -> Vec:
    return values[at] + 0.0, values[at + 1] + 0.0, values[at + 2] + 0.0


@scalar
def load_frame(values: Array, at: int) -> Frame:
    return load(values, at), load(values, at + 3), load(values, at + 6)


@scalar
def store(values: Array, at: int, vector: Vec) -> None:
    values[at], values[at + 1], values[at + 2] = vector


@scalar
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@scalar
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@scalar
def times(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@scalar
def along(origin: Vec, direction: Vec, distance: float) -> Vec:
    return add(origin, times(direction, distance))


@scalar
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@scalar
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@scalar
def unit(a: Vec) -> Vec:
    return times(a, 1 / math.sqrt(dot(a, a) + 1e-20))


@scalar
def out_of(frame: Frame, a: Vec) -> Vec:
    """A vector given in the frame, in its parent's."""
    return along(along(times(frame[0], a[0]), frame[1], a[1]), frame[2], a[2])


@scalar
def into(frame: Frame, a: Vec) -> Vec:
    return dot(frame[0], a), dot(frame[1], a), dot(frame[2], a)


@scalar
def turned(a: Vec, b: Vec, angle: float) -> tuple[Vec, Vec]:
    """Two axes of a frame, turned from the first towards the second."""
    cos, sin = math.cos(angle), math.sin(angle)
    return along(times(a, cos), b, sin), along(times(b, cos), a, -sin)
