"""What in a robot's state forbids moving. Each check returns the cause, or an empty string."""

import math
from dataclasses import dataclass, field

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import Array, quat_to_matrix

MAX_TILT, MAX_STARTING_TILT = 60, 30  # Degrees
RANGE_MARGIN = 0.2  # rad. A resting robot's calves lie a little past their nominal range.
MAX_GRAVITY_ERROR = 20  # Degrees

_FOLDED_MARGIN = 0.03  # m that a robot may still be above its lying height, and count as down.


@dataclass(frozen=True)
class Reading:
    """One robot's state, with the health of its twelve motors, its battery and its remote."""

    state: RobotState
    temperatures: Array = field(default_factory=lambda: np.zeros(12))  # °C
    in_servo: Array = field(default_factory=lambda: np.ones(12, bool))
    battery: int | None = None  # %, if the robot reports it.
    remote_on: bool = True


def _up(state: RobotState) -> Array:
    return quat_to_matrix(state.orientation[0])[2]


def tilt_degrees(state: RobotState) -> Array:
    """(n,) from the vertical."""
    sine = np.hypot(state.orientation[:, 1], state.orientation[:, 2])
    return np.degrees(2 * np.arcsin(np.minimum(sine, 1)))


def gravity_error_degrees(state: RobotState) -> float:
    """The angle between the orientation's vertical and the accelerometer's. For a robot at rest."""
    accel, up = state.accel[0], _up(state)
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(up, accel)), up @ accel)))


def joints_out_of_range(joint_pos: Array, robot: RobotSpec) -> list[str]:
    beyond = np.maximum(robot.joint_lower - joint_pos, joint_pos - robot.joint_upper) > RANGE_MARGIN
    return [f"{JOINT_NAMES[i]} reads {joint_pos[i]:.2f} rad" for i in np.flatnonzero(beyond)]


def is_folded(state: RobotState, robot: RobotSpec) -> bool:
    """Whether the legs are so short that the robot has nowhere to drop."""
    poses = np.array([state.joint_pos[0], robot.lying_pose])
    now, lying = -foot_positions(poses, robot)[..., 2].mean(1)
    return bool(now <= lying + _FOLDED_MARGIN)


def fault(reading: Reading) -> str:
    """At any time."""
    if not np.isfinite(np.concatenate(list(vars(reading.state).values()), 1)).all():
        return "the robot's state holds a NaN"
    _, x, y, _ = reading.state.orientation[0].tolist()
    if math.hypot(x, y) > math.sin(math.radians(MAX_TILT / 2)):
        return f"the robot has fallen: it is tilted {tilt_degrees(reading.state)[0]:.0f}°"
    return ""


def dropped_motor(reading: Reading) -> str:
    """Once the motors are stiff. A motor may switch itself off well below the temperature limit."""
    if reading.in_servo.all():
        return ""
    return f"{JOINT_NAMES[reading.in_servo.argmin()]} has dropped out of servo mode"


def unfit_to_stand(reading: Reading, robot: RobotSpec) -> str:
    """Before the motors are stiffened."""
    state = reading.state
    if cause := fault(reading) or dropped_motor(reading):
        return cause
    if abs(np.linalg.norm(state.orientation) - 1) > 0.05 or np.linalg.norm(state.accel) < 5:
        return "the IMU reports no orientation or no gravity"
    if (error := gravity_error_degrees(state)) > MAX_GRAVITY_ERROR:
        return f"the IMU's quaternion is {error:.0f}° from gravity: is its order w x y z?"
    if (tilt := tilt_degrees(state)[0]) > MAX_STARTING_TILT:
        return f"the robot is tilted {tilt:.0f}°: lay it on its belly"
    if outside := joints_out_of_range(state.joint_pos[0], robot):
        return f"{outside[0]}, outside its range: power the robot on in its folded pose"
    return ""
