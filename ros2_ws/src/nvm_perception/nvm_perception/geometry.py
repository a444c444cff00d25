"""Rotations and poses over any leading batch axes.

Quaternions are (w, x, y, z). A pose is (x, y, z, qw, qx, qy, qz) and maps its own frame into its
parent. A body's *level* frame shares its origin and heading, with z straight up.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

IDENTITY_POSE = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])


def _hamilton(a: Array, b: Array) -> Array:
    scalar = a[0] * b[0] - a[1:] @ b[1:]
    return np.array([scalar, *a[0] * b[1:] + b[0] * a[1:] + np.cross(a[1:], b[1:])], np.float32)


def _pairs(a: Array, b: Array) -> Array:
    """(..., 16) products of two quaternions' components."""
    products = a[..., :, None] * b[..., None, :]
    return products.reshape(*products.shape[:-2], 16)


def _turn(a: Array, b: Array) -> Array:
    """(3, 3): what the product of two components adds to the identity in a rotation matrix."""
    columns = [_hamilton(_hamilton(a, axis), b * (1, -1, -1, -1))[1:] for axis in _UNITS[1:]]
    return np.transpose(columns) - (a @ b) * _IDENTITY


# A product and a rotation are linear in those pairs. By a table, each costs a few NumPy calls.
_UNITS, _IDENTITY = np.eye(4, dtype=np.float32), np.eye(3, dtype=np.float32)
_PRODUCT = np.array([_hamilton(a, b) for a in _UNITS for b in _UNITS])
_ROTATION = np.array([_turn(a, b).ravel() for a in _UNITS for b in _UNITS])


def quat_to_matrix(quat: Array) -> Array:
    """(..., 4) unit quaternions to (..., 3, 3) rotation matrices."""
    return _IDENTITY + (_pairs(quat, quat) @ _ROTATION).reshape(*quat.shape[:-1], 3, 3)


def quat_multiply(a: Array, b: Array) -> Array:
    """The rotation b followed by a."""
    return _pairs(a, b) @ _PRODUCT


def quat_from_rpy(rpy: ArrayLike) -> Array:
    """(..., 3) roll, pitch and yaw in rad, as in a URDF: positive pitch looks down."""
    half = np.moveaxis(np.asarray(rpy, float), -1, 0) / 2
    (cr, cp, cy), (sr, sp, sy) = np.cos(half), np.sin(half)
    return np.stack(
        [
            cr * cp * cy + sr * sp * sy,
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
        ],
        -1,
    )


def yaw_of(quat: Array) -> Array:
    """Heading of the x axis, in rad."""
    w, x, y, z = (quat[..., axis] for axis in range(4))
    return np.arctan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))


def yaw_quat(yaw: Array) -> Array:
    zero = np.zeros_like(yaw)
    return np.stack([np.cos(yaw / 2), zero, zero, np.sin(yaw / 2)], -1)


def tilt_matrix(quat: Array) -> Array:
    """(..., 3, 3) rotation from a body's frame into its level frame."""
    columns = quat_to_matrix(quat).swapaxes(-1, -2)
    yaw = np.arctan2(columns[..., :1, 1], columns[..., :1, 0])
    return rotate_z(columns, -yaw).swapaxes(-1, -2)


def rotate_z(vectors: Array, angle: Array) -> Array:
    """Turn (..., 2) or (..., 3) vectors about z by angles that broadcast to (...)."""
    cos, sin = np.cos(angle), np.sin(angle)
    turned = vectors.copy()
    turned[..., 0] = cos * vectors[..., 0] - sin * vectors[..., 1]
    turned[..., 1] = sin * vectors[..., 0] + cos * vectors[..., 1]
    return turned


def wrap_angle(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def compose(parent: Array, child: Array) -> Array:
    """The pose of `child`, given in the frame `parent`, in the parent's own parent."""
    offset = (quat_to_matrix(parent[..., 3:]) @ child[..., :3, None])[..., 0]
    quat = quat_multiply(parent[..., 3:], child[..., 3:])
    return np.concatenate([parent[..., :3] + offset, quat], -1)


def in_level_frame(pose: Array, anchor: Array) -> Array:
    """`pose` as seen from the level frame of `anchor`. Both are in one gravity-aligned frame."""
    yaw = yaw_of(anchor[..., 3:])
    position = rotate_z(pose[..., :3] - anchor[..., :3], -yaw)
    return np.concatenate([position, quat_multiply(yaw_quat(-yaw), pose[..., 3:])], -1)


def level_change(start: Array, end: Array) -> Array:
    """The shift and turn about z that, composed onto `start`, give `end`'s position and heading."""
    turn = yaw_of(end[..., 3:]) - yaw_of(start[..., 3:])
    return np.concatenate([end[..., :3] - rotate_z(start[..., :3], turn), yaw_quat(turn)], -1)


def pose_matrix(pose: Array) -> Array:
    """(..., 7) poses to (..., 3, 4) matrices [R | t]."""
    return np.concatenate([quat_to_matrix(pose[..., 3:]), pose[..., :3, None]], -1)


def interpolate(start: Array, end: Array, share: Array) -> Array:
    """Poses a `share` (...) of the way between two close poses."""
    opposed = np.sum(start[..., 3:] * end[..., 3:], -1, keepdims=True) < 0
    end = np.concatenate([end[..., :3], np.where(opposed, -end[..., 3:], end[..., 3:])], -1)
    pose = start + share[..., None] * (end - start)
    pose[..., 3:] /= np.linalg.norm(pose[..., 3:], axis=-1, keepdims=True)
    return pose
