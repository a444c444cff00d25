"""Telling that a robot has been carried: depth or the gyro shows more than its legs explain."""

import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.pose.alignment import Alignment
from nvm_perception.pose.stance import motion_over_feet

_SHIFT, _TURN, _TIME = 0.15, 0.3, 2.0  # m and rad, within some seconds
_SHARE = 0.3  # Of the distance walked meanwhile, on top.
_LIFT = 0.08  # m, with the feet in one pattern, however slowly.
_CONTRADICTIONS = 3  # Frames on end.
_SAME_SPOT = 0.03  # m between where the feet and the reckoning put a trunk that has not walked.


class CarryWatch:
    """For each frame, `is_planted` and then `update`."""

    def __init__(self, count: int) -> None:
        self._feet = np.full((count, 4, 3), np.nan)
        self._fitted, self._contradictions = np.zeros((2, count), int)  # Frames on end.
        self._twist, self._lift = np.zeros((2, count))  # rad of the gyro's over the feet's, and m
        self._unexplained = np.zeros((count, 5))  # Lately: x, y, z, yaw; and the distance walked.

    def reset(self, robots: Array) -> None:
        self._feet[robots] = np.nan
        self._unexplained[robots] = self._contradictions[robots] = self._lift[robots] = 0

    def is_planted(self, robots: Array, feet: Array, step: Array) -> Array:
        """(k,) from `stance`'s feet, and the (k, 3) reckoned step since the last frame."""
        motion, fits = motion_over_feet(self._feet[robots] - step[:, None], feet)
        fits &= np.linalg.norm(motion[:, :3], axis=1) < _SAME_SPOT
        self._feet[robots], self._fitted[robots] = feet, (self._fitted[robots] + 1) * fits
        planted = self._fitted[robots] > 1  # A trot passes through the same pattern twice.
        self._twist[robots] = np.where(planted, motion[:, 3], 0)
        return planted

    def update(
        self,
        robots: Array,
        found: Alignment,
        walked: Array,
        elapsed: Array,
        upright: Array,
        is_break: Array,
    ) -> Array:
        """(k,) whether each was carried, having `walked` m in the s `elapsed` since a frame."""
        planted = self._fitted[robots] > 1
        is_walking = upright & ~planted
        self._lift[robots] = (self._lift[robots] + found.motion[:, 2]) * planted
        shift = found.motion[:, :3] * is_walking[:, None]
        news = np.column_stack([shift, found.motion[:, 5] + self._twist[robots], walked])
        lately = np.exp(-elapsed / _TIME)[:, None] * self._unexplained[robots] + news
        self._unexplained[robots] = lately
        # In an unbroken walk, an old frame that disagrees has only drifted: a robot that faces a
        # wall sees no ground by which to keep its height.
        possible = ~is_walking | is_break | (self._contradictions[robots] > 0)
        counted = found.contradicted & possible
        self._contradictions[robots] = (self._contradictions[robots] + 1) * counted
        moved = np.linalg.norm(lately[:, :3], axis=1) > _SHIFT + _SHARE * lately[:, 4]
        turned = np.abs(lately[:, 3]) > _TURN + 0.01 * elapsed
        lifted = np.abs(self._lift[robots]) > _LIFT
        return moved | turned | lifted | (self._contradictions[robots] >= _CONTRADICTIONS)
