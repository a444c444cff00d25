"""How a policy's actions reach the motors: scale, gains and limits."""

from dataclasses import dataclass

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

CONTROL_PERIOD = 0.02  # s
MAX_TARGET_STEP = 0.35  # rad per control step
MAX_POWER = 600.0  # W, summed over the joints


def _clip(values: Array, lower: Array, upper: Array) -> Array:
    """A third of `np.clip`'s time on one robot's joints."""
    return np.minimum(np.maximum(values, lower), upper)


def limit_effort(
    targets: Array, kp: float, kd: float, state: RobotState, robot: RobotSpec
) -> Array:
    """Bound (n, 12) targets under these gains by torque, power and joint range; later ones win."""
    damping, most = kd * state.joint_vel, robot.safe_torque
    torque = _clip(kp * (targets - state.joint_pos) - damping, -most, most)
    power = np.abs(torque * state.joint_vel).sum(-1, keepdims=True)
    torque *= MAX_POWER / np.maximum(power, MAX_POWER)
    targets = state.joint_pos + (torque + damping) / kp
    return _clip(targets, robot.joint_lower, robot.joint_upper)


@dataclass(frozen=True)
class Drive:
    """A target is `stand_pose + action_scale * action`, held by a PD loop in each motor."""

    stand_pose: tuple[float, ...] = (0.0, 0.8, -1.5) * 4  # rad
    action_scale: float = 0.3  # rad
    kp: float = 30.0  # N·m/rad
    kd: float = 0.75  # N·m·s/rad; the wire carries multiples of 1/16

    def __post_init__(self) -> None:
        if len(self.stand_pose) != 12:
            raise InputError("stand_pose must be twelve angles")
        if not (0 < self.action_scale <= 2 and 0 < self.kp <= 200 and 0 <= self.kd <= 10):
            raise InputError("action_scale must be in 0..2, kp in 0..200 and kd in 0..10")

    def trunk_height(self, robot: RobotSpec) -> float:
        """m from the ground to the trunk's centre as it walks, and the legs give."""
        feet = foot_positions(np.array([self.stand_pose]), robot)
        return float(0.93 * (robot.foot_radius - feet[..., 2].mean()))

    def check_fits(self, robot: RobotSpec) -> None:
        for joint, name in enumerate(JOINT_NAMES):
            angle = self.stand_pose[joint]
            lower, upper = robot.joint_lower[joint], robot.joint_upper[joint]
            if not lower <= angle <= upper:
                raise InputError(
                    f"stand_pose has {angle:g} rad for {name}, "
                    f"and the {robot.name}'s range is {lower:g} to {upper:g}"
                )

    def targets(self, actions: Array) -> Array:
        return np.asarray(self.stand_pose) + self.action_scale * actions

    def actions(self, targets: Array) -> Array:
        return (targets - np.asarray(self.stand_pose)) / self.action_scale

    def limit(self, targets: Array, previous: Array, state: RobotState, robot: RobotSpec) -> Array:
        """Bound (n, 12) targets by step, torque, power and joint range; later bounds win."""
        targets = _clip(targets, previous - MAX_TARGET_STEP, previous + MAX_TARGET_STEP)
        return limit_effort(targets, self.kp, self.kd, state, robot)
