"""The floor in a depth image, and what it tells of the camera's mount."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import Array, quat_from_rpy, quat_to_matrix

MOUNT_TOLERANCE = 3.0  # Degrees of pitch or roll.

_REACH = 1.2  # m
_THICKNESS = 0.012  # ± m
_MIN_POINTS, _MIN_SHARE = 150, 0.6
_MAX_SLANT = np.radians(40)  # From the expected vertical. A steeper plane is a wall.
_TRIALS = 40
_HALF_LANE = 0.4  # m to each side of the camera
_FLAT_SHARE, _MAX_BEND = 0.95, np.radians(1.5)


@dataclass(frozen=True)
class Floor:
    up: Array  # (3,) its unit normal in the optical frame
    height: float  # m from it to the camera
    share: float = 1.0  # Of the near points, which lie on it.


def fit_floor(depth: Array, lens: Intrinsics, mount: Mount) -> Floor | None:
    """The plane that holds most of the near points of (h, w) metres, if there is one."""
    near = (depth > 0) & (depth < _REACH)
    if near.sum() < _MIN_POINTS:
        return None
    points, rng = lens.rays()[near] * depth[near, None], np.random.default_rng(0)
    points = points[:: max(len(points) // 1000, 1)]
    a, b, c = points[rng.integers(len(points), size=(3, _TRIALS))]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    on_plane = np.abs(points @ normals.T - (a * normals).sum(1)) < _THICKNESS * lengths
    inliers = on_plane[:, on_plane.sum(0).argmax()]
    for _ in range(3):
        if inliers.sum() < 3:
            return None
        centre = points[inliers].mean(0)
        normal = np.linalg.eigh(np.cov(points[inliers].T))[1][:, 0]
        inliers = np.abs((points - centre) @ normal) < _THICKNESS
    up = normal * -np.sign(normal @ centre)
    expected = quat_to_matrix(mount.optical_pose()[3:])[2]
    if inliers.mean() < _MIN_SHARE or up @ expected < np.cos(_MAX_SLANT):
        return None
    return Floor(up, float(-up @ centre), float(inliers.mean()))


def _normal(points: Array) -> Array:
    return np.linalg.eigh(np.cov(points.T))[1][:, 0]


def fit_nearest_floor(depth: Array, lens: Intrinsics, mount: Mount) -> Floor | None:
    """For calibration: the ground straight ahead, as far as it is surely one plane.

    Over a low step or a flight of them, the plane that holds the most points is a slanted one.
    """
    points = lens.rays() * depth[..., None]
    lane = (depth > 0) & (depth < _REACH) & (np.abs(points[..., 0]) < _HALF_LANE)
    if lane.sum() < 2 * _MIN_POINTS:
        return None
    # Rows, not depths, tell near from far: a riser is near, and a choice by depth is biased.
    rows = np.cumsum(lane.sum(1)) / lane.sum()
    rank = (rows if abs(mount.rpy_degrees[0]) > 90 else 1 - rows)[:, None]
    for share in (1.0, 0.8, 0.6):
        if not (floor := fit_floor(depth * (lane & (rank <= share)), lens, mount)):
            continue
        on_floor = lane & (np.abs(points @ floor.up + floor.height) < _THICKNESS)
        halves = [
            points[on_floor & (rank <= share) & (far == (rank > share / 2))] for far in (0, 1)
        ]
        if floor.share >= _FLAT_SHARE and all(
            len(half) > 3 and abs(_normal(half) @ floor.up) > np.cos(_MAX_BEND) for half in halves
        ):
            return Floor(floor.up, floor.height, float(on_floor.sum() / lane.sum()))
    return None


def mount_angles(floor: Floor, trunk_up: Array, yaw_degrees: float = 0.0) -> Array:
    """The camera's roll and pitch in degrees, given the (3,) vertical in a near-level trunk.

    A floor says nothing of yaw, so that is taken as given.
    """
    x, y, z = floor.up[2], -floor.up[0], -floor.up[1]  # Forward, left and up in the camera.
    u, v, w = trunk_up @ quat_to_matrix(quat_from_rpy([0, 0, np.radians(yaw_degrees)]))
    pitch = np.arctan2(u, w) - np.arcsin(np.clip(x / np.hypot(u, w), -1, 1))
    roll = np.arctan2(y, z) - np.arctan2(v, u * np.sin(pitch) + w * np.cos(pitch))
    return np.degrees([roll, pitch])
