"""The joint sensors and IMU, with the benchmark's errors."""

import numpy as np
from numpy.random import Generator

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import (
    Array,
    quat_from_rpy,
    quat_multiply,
    wrap_angle,
    yaw_of,
    yaw_quat,
)
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco.attitude import AttitudeFilter
from nvm_sim_training.mujoco.physics import Physics

# Joint angle, joint speed, torque, gyro and accelerometer, side by side.
_SIZES = (12, 12, 12, 3, 3)
_COLUMNS = [slice(end - size, end) for size, end in zip(_SIZES, np.cumsum(_SIZES), strict=True)]
_ANGLES, _, _, _GYRO, _ACCEL = _COLUMNS
_NOISE = np.repeat([0.005, 0.5, 0.5, 0.05, 0.3], _SIZES)
_BIAS = np.repeat([0.01, 0.0, 0.0, 0.005, 0.1], _SIZES)
_GAIN_ERROR = np.repeat([0.0, 0.0, 0.1, 0.0, 0.0], _SIZES)
_TILT_BIAS = np.radians([0.5, 0.5, 0.0])
_YAW_DRIFT = np.radians(0.1)  # Per second.


class Sensors:
    def __init__(self, count: int, rng: Generator) -> None:
        self.yaw_error = np.zeros(count)  # What the IMU's heading has gained on the true one.
        self._rng = rng
        self._bias = np.zeros((count, len(_BIAS)))
        self._gain = np.ones((count, len(_BIAS)))
        self._tilt = quat_from_rpy(np.zeros((count, 3)))
        self._yaw_drift = np.zeros(count)
        self._conditions, self._filter = Conditions(), AttitudeFilter(count)

    def reset(self, robots: Array, conditions: Conditions | None = None) -> None:
        """Draw the errors that last an episode."""

        def within(bound: Array) -> Array:
            return bound * self._rng.uniform(-1, 1, (len(robots), *bound.shape))

        self._bias[robots], self._gain[robots] = within(_BIAS), 1 + within(_GAIN_ERROR)
        self._tilt[robots] = quat_from_rpy(within(_TILT_BIAS))
        self._yaw_drift[robots], self.yaw_error[robots] = within(_YAW_DRIFT), 0
        self._conditions = conditions or self._conditions
        if self._conditions.joint_zero_error:  # The motors' own zeros take the bias's place.
            self._bias[robots, _ANGLES] = 0
        self._filter.reset(robots, self._bias[robots, _GYRO], self._bias[robots, _ACCEL])

    def read(self, physics: Physics, period: float = CONTROL_PERIOD) -> RobotState:
        """Call every `period` seconds."""
        joints = (physics.joint_pos, physics.joint_vel, physics.joint_torque)
        true = np.hstack([*joints, physics.angular_velocity, physics.accel])
        noise = _NOISE * self._rng.standard_normal(true.shape, np.float32)
        values = true * self._gain + self._bias + noise
        read = [values[:, columns] for columns in _COLUMNS]
        if self._conditions.joint_zero_error:
            read[0] += physics.joint_zero
        orientation = self._orientation(physics, values - true, period)
        return RobotState(read[0], read[1], read[2], orientation, read[3], read[4])

    def _orientation(self, physics: Physics, errors: Array, period: float) -> Array:
        true = physics.pose[:, 3:]
        if not self._conditions.filtered_orientation:
            self.yaw_error += self._yaw_drift * period
            return quat_multiply(yaw_quat(self.yaw_error), quat_multiply(true, self._tilt))
        gyro, accel = errors[:, _GYRO], errors[:, _ACCEL]
        estimate = self._filter.update(true, physics.velocity, gyro, accel, period)
        self.yaw_error += wrap_angle(yaw_of(estimate) - yaw_of(true) - self.yaw_error)
        return estimate
