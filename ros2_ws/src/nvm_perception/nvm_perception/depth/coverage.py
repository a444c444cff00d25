"""Which old frames still show the ground around the feet, whichever way the robot has moved."""

from typing import Any

import numpy as np

from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import Array, yaw_of

_CAMERA_HEIGHT = 0.32  # m above the ground
_USEFUL_DEPTH = 0.2  # m past the nearest ground in view: the middle of what a frame shows best.
AHEAD = 0.15  # m. The ground that matters most lies a little ahead of the trunk's centre.
AGE_COST = 0.01  # m a place in the stack. Of two equal frames, the older has drifted more.


def reach(vision: Vision, turned: Array | float = 0.0) -> Any:
    """m from the trunk's centre to the ground that a frame shows best, if `turned` rad lower."""
    pitch = np.radians(vision.mount.rpy_degrees[1]) + turned
    lowest_ray = pitch + np.arctan(vision.intrinsics.slopes()[1][-1])
    blind = _CAMERA_HEIGHT / np.tan(np.clip(lowest_ray, 0.3, 1.5))
    return vision.mount.position[0] + blind + _USEFUL_DEPTH


def frames_to_keep(poses: Array, vision: Vision, turned: Array | float = 0.0) -> Array:
    """(k, frames - 1) indices, in order, of the frames that stay when a new one arrives.

    `poses` is (k, frames, 7): the trunk at each frame of a stack, newest first. The cameras
    look (k,) rad lower than their mount.
    """
    count, frames = poses.shape[:2]
    facing = np.exp(1j * yaw_of(poses[..., 3:]))
    places = poses[..., 0] + 1j * poses[..., 1]
    shown = places + np.reshape(reach(vision, turned), (-1, 1)) * facing
    order = np.arange(frames)
    cost = np.abs(shown - (places + AHEAD * facing)[:, :1]) + AGE_COST * order
    cost[:, :2] = -1
    # A frame gives way to a newer one of the same ground.
    apart = np.abs(shown[:, :, None] - shown[:, None]) + np.triu(np.full((frames, frames), np.inf))
    cost += 100 * (apart.min(2) < vision.spacing / 2)
    is_new_ground = np.abs(shown[:, 0] - shown[:, min(1, frames - 1)]) >= vision.spacing
    dropped = np.where(is_new_ground, cost.argmax(1), 0)
    return np.broadcast_to(order[:-1], (count, frames - 1)) + (order[:-1] >= dropped[:, None])
