"""How far the leg odometry may be off: the covariances of `odom`."""

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array

# Standard deviations. These errors last, so they grow with the way and not with its root.
_SCALE, _CRAB, _CLIMB = 0.06, 0.03, 0.04  # Shares of the way: along it, across it, and upwards.
_YAW_DRIFT = 0.005  # rad/s
_CREEP = 0.001  # m/s in any direction, also while standing.
_SLIP = 0.02  # m for the root of each metre walked.
_SWAY, _TILT, _HEADING = 0.01, 0.02, 0.005  # m, rad and rad, at any time.

# Of the velocity in m/s and the gyro in rad/s, in the trunk's frame.
TWIST_COVARIANCE = 0.06**2 * np.eye(6)


class OdometryNoise:
    """Of one robot, since its odometry started."""

    def __init__(self) -> None:
        self._position, self._timed_way = np.zeros(3), np.zeros(3)
        self._seconds = self._walked = 0.0

    def add(self, position: Array) -> None:
        """Call once a control step with the odometry's (3,) position."""
        step, self._position = position - self._position, position.copy()
        self._seconds += CONTROL_PERIOD
        self._walked += float(np.hypot(step[0], step[1]))
        self._timed_way += self._seconds * step

    def covariance(self) -> Array:
        """(6, 6) of x, y, z, roll, pitch and yaw in the odometry frame."""
        (x, y, z), (late_x, late_y, _) = self._position, self._timed_way
        causes = np.array(
            [
                [_SCALE * x, _SCALE * y, _SCALE * z, 0, 0, 0],
                [-_CRAB * y, _CRAB * x, 0, 0, 0, 0],
                [0, 0, _CLIMB * self._walked, 0, 0, 0],
                # A drifting heading turns each step by more, the later it is taken.
                [-_YAW_DRIFT * late_y, _YAW_DRIFT * late_x, 0, 0, 0, _YAW_DRIFT * self._seconds],
            ]
        )
        scatter = _SWAY**2 + _SLIP**2 * self._walked + (_CREEP * self._seconds) ** 2
        return causes.T @ causes + np.diag([*[scatter] * 3, _TILT**2, _TILT**2, _HEADING**2])
