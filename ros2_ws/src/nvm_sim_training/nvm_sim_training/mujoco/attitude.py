"""An IMU's own orientation filter: the gyro, integrated, and drawn towards the accelerometer."""

import numpy as np

from nvm_perception.geometry import IDENTITY_POSE, Array, quat_multiply, quat_to_matrix

_GAIN = 1.0  # rad/s of correction for each rad between the accelerometer and the filter's up.
_GRAVITY = np.array([0.0, 0.0, 9.81])
_CONJUGATE = np.array([1, -1, -1, -1])


def _turned(quat: Array, turn: Array) -> Array:
    """After a small (n, 3) turn in the body's own frame."""
    quat = quat_multiply(quat, np.column_stack([np.ones(len(turn)), turn / 2]))
    return quat / np.linalg.norm(quat, axis=1, keepdims=True)


class AttitudeFilter:
    """Mahony's filter for n robots. A real one runs far faster than it is read, so this one takes
    the mean turn rate and acceleration since the last reading, with the sensors' errors added.
    """

    def __init__(self, count: int) -> None:
        self._estimate, self._true = np.tile(IDENTITY_POSE[3:], (2, count, 1))
        self._velocity, self._settled_error = np.zeros((2, count, 3))
        self._fresh = np.ones(count, bool)

    def reset(self, robots: Array, gyro_bias: Array, accel_bias: Array) -> None:
        """The filter starts as these (k, 3) biases leave it after a long rest."""
        lean = np.cross(accel_bias / _GRAVITY[2], [0, 0, 1])
        self._settled_error[robots] = (lean + gyro_bias / _GAIN) * (1, 1, 0)
        self._fresh[robots] = True

    def update(
        self, true: Array, velocity: Array, gyro_error: Array, accel_error: Array, period: float
    ) -> Array:
        """(n, 4) estimates, from true orientations and (n, 3) velocities in the world."""
        fresh = self._fresh
        if fresh.any():
            self._true[fresh], self._velocity[fresh] = true[fresh], velocity[fresh]
            self._estimate[fresh] = _turned(true[fresh], self._settled_error[fresh])
            fresh[:] = False
        force = (velocity - self._velocity) / period + _GRAVITY
        accel = (force[:, None] @ quat_to_matrix(true))[:, 0] + accel_error
        turned = quat_multiply(self._estimate, quat_multiply(self._true * _CONJUGATE, true))
        pull = np.cross(accel / _GRAVITY[2], quat_to_matrix(turned)[:, 2])
        self._estimate = _turned(turned, (gyro_error + _GAIN * pull) * period)
        self._true[:], self._velocity[:] = true, velocity
        return self._estimate.copy()
