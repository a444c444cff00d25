"""A robot's state from what its driver recorded, with stand-ins for what it left out."""

from dataclasses import dataclass

import numpy as np

from nvm_control.robot.joint_names import joint_order
from nvm_control.robot.kinematics import foot_jacobians, foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.bags.low_state import low_state_readings
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, quat_from_rpy, quat_multiply, quat_to_matrix
from nvm_perception.ros.messages import Message, quat_of, vector_of

Readings = dict[str, Array]  # By the fields of `RobotState`. What a message lacks is empty.

STAND_INS = {
    "joint_vel": "The joints' speeds (velocity) are missing, so they are derived from the angles.",
    "joint_torque": "The joints' torques (effort) are missing, so the lowest feet are taken to "
    "carry the weight. The odometry is rough, and strain and slips cannot be seen.",
    "orientation": "The IMU's orientation is missing or a placeholder, so it is estimated from "
    "the gyro and the accelerometer, as far as they are there.",
    "gyro": "The IMU's angular_velocity is missing, so it is derived from the orientation.",
    "accel": "The IMU's linear_acceleration is missing, so gravity stands in for it.",
}

_SIZES = dict(joint_pos=12, joint_vel=12, joint_torque=12, orientation=4, gyro=3, accel=3)
_RATES = {"joint_vel": "joint_pos", "gyro": "orientation"}
_MAX_READING = 1e6
_MOTION = 0.05  # rad, or rad/s. With less, a constant reading may be true.
_GRAVITY = 9.81
_LEVELLING = 0.5  # 1/s at which the accelerometer corrects an estimated tilt.
_CONTACT_BAND = 0.02  # m above the lowest foot.
_MAX_INTERVAL = 0.2  # s over which a rate is still derived.


def joint_readings(message: Message, names: tuple[str, ...] = ()) -> Readings:
    """Of a `LowState`, or of a `JointState` whose twelve joints may be given as `names`."""
    if not hasattr(message, "name"):
        return dict(zip(_SIZES, low_state_readings(message), strict=True))
    if lacking := [name for name in names if name not in message.name]:
        raise InputError(f"the joint states lack {lacking[0]} (and have {message.name!s:.400})")
    order = [*map(message.name.index, names)] or list(joint_order(tuple(message.name)))
    fields = zip(_SIZES, (message.position, message.velocity, message.effort), strict=False)
    return {key: values[order if len(values) > max(order) else []] for key, values in fields}


def imu_readings(imu: Message) -> Readings:
    """A covariance that begins with -1 marks a field as not measured."""
    fields = {
        "orientation": (quat_of(imu.orientation), imu.orientation_covariance),
        "gyro": (vector_of(imu.angular_velocity), imu.angular_velocity_covariance),
        "accel": (vector_of(imu.linear_acceleration), imu.linear_acceleration_covariance),
    }
    return {key: values[: 0 if cov[0] == -1 else None] for key, (values, cov) in fields.items()}


def _is_sound(key: str, values: Array) -> bool:
    if len(values) != _SIZES[key] or not np.abs(values).max() < _MAX_READING:
        return False
    return key != "orientation" or bool(abs(np.linalg.norm(values) - 1) <= 0.05)


def missing_fields(samples: list[Readings]) -> frozenset[str]:
    """Those that are absent or hold a placeholder, in samples from all along a bag."""
    sound = {
        key: np.array([s[key] for s in samples if _is_sound(key, s.get(key, np.zeros(0)))])
        for key in _SIZES
    }
    missing = {key for key, rows in sound.items() if not len(rows)}
    missing |= {key for key in ("joint_torque", "accel") if not sound[key].any()}
    for rate, level in _RATES.items():
        if level not in missing and not sound[rate].any():
            missing |= {rate} if np.ptp(sound[level], axis=0).max() > _MOTION else set()
    if not missing & {"orientation", "gyro"} and not np.ptp(sound["orientation"], axis=0).any():
        missing |= {"orientation"} if np.abs(sound["gyro"]).max() > _MOTION else set()
    return frozenset(missing)


@dataclass
class StateMaker:
    missing: frozenset[str]
    robot: RobotSpec
    _last: tuple[float, Readings] | None = None

    def make(self, time: float, readings: Readings) -> RobotState:
        now = {key: readings[key] for key in _SIZES if key not in self.missing}
        for key, values in now.items():
            if not _is_sound(key, values):
                fault = "is no unit quaternion" if key == "orientation" else "is NaN, or absent"
                raise InputError(f"a robot state whose {key} {fault}")
        before, was = self._last or (-np.inf, now)
        interval = time - before if time - before < _MAX_INTERVAL else 0.0
        per_second = 1 / interval if interval else 0.0
        if "joint_vel" not in now:
            now["joint_vel"] = (now["joint_pos"] - was["joint_pos"]) * per_second
        if "orientation" not in now:
            now["orientation"] = self._orientation(now, was.get("orientation"), interval)
        if "gyro" not in now:
            turn = quat_multiply(was["orientation"] * [1, -1, -1, -1], now["orientation"])
            now["gyro"] = 2 * np.sign(turn[0]) * turn[1:] * per_second
        if "accel" not in now:
            now["accel"] = _GRAVITY * quat_to_matrix(now["orientation"])[2]
        if "joint_torque" not in now:
            now["joint_torque"] = self._carrying_torques(now)
        self._last = time, now
        return RobotState(**{key: now[key][None].astype(float) for key in _SIZES})

    def _orientation(self, now: Readings, previous: Array | None, interval: float) -> Array:
        x, y, z = accel = now.get("accel", np.array([0, 0, _GRAVITY]))
        if previous is None:
            return quat_from_rpy([np.arctan2(y, z), np.arctan2(-x, np.hypot(y, z)), 0])
        drift = np.cross(accel / _GRAVITY, quat_to_matrix(previous)[2])
        turn = (now.get("gyro", 0) + _LEVELLING * drift) * interval
        turned = quat_multiply(previous, np.append(1, turn / 2))
        return turned / np.linalg.norm(turned)

    def _carrying_torques(self, now: Readings) -> Array:
        angles, up = now["joint_pos"][None], quat_to_matrix(now["orientation"])[2]
        heights = foot_positions(angles, self.robot)[0] @ up
        shares = (1 - (heights - heights.min()) / _CONTACT_BAND).clip(0)
        forces = (shares / shares.sum() * self.robot.mass * _GRAVITY)[:, None, None] * up
        return -(forces @ foot_jacobians(angles, self.robot)[0]).ravel()
