"""The IMU's orientation, without the steps in its yaw that the gyro never showed.

A magnetometer near steel makes them, and so does an IMU that starts its filter again.
"""

import numpy as np

from nvm_perception.geometry import (
    Array,
    quat_multiply,
    quat_to_matrix,
    wrap_angle,
    yaw_of,
    yaw_quat,
)

_PERIOD = 0.02  # s
_UNSEEN_RATE = 1.5  # rad/s that two readings of the gyro may miss between them, in a stumble.
_UPRIGHT = 0.5  # The least cosine of the tilt at which yaw means something.


class SteadyHeading:
    def __init__(self, count: int) -> None:
        self._offset = np.zeros(count)  # rad added to the IMU's yaw
        self._yaw, self._rate = np.full((2, count), np.nan)

    def reset(self, robots: Array) -> None:
        self._offset[robots], self._yaw[robots] = 0, np.nan

    def update(self, orientation: Array, gyro: Array, elapsed: float) -> Array:
        """(n, 4) orientations, from the IMU's and (n, 3) rad/s, `elapsed` s after the last ones."""
        up, yaw = quat_to_matrix(orientation)[:, 2], yaw_of(orientation)
        rate = (up[:, 1:] * gyro[:, 1:]).sum(1) / (1 - up[:, 0] ** 2).clip(1e-3)
        unshown = wrap_angle(yaw - self._yaw - _PERIOD * (rate + self._rate) / 2)
        # While states were lost, the robot may have turned at any rate.
        fastest = _UNSEEN_RATE + np.maximum(np.abs(rate), np.abs(self._rate))
        possible = _UNSEEN_RATE * _PERIOD + fastest * max(elapsed - _PERIOD, 0)
        stepped = (np.abs(unshown) > possible) & (up[:, 2] > _UPRIGHT)
        self._offset[stepped] -= unshown[stepped]
        self._yaw, self._rate = yaw, rate
        return quat_multiply(yaw_quat(self._offset), orientation)
