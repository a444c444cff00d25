"""Lying down on the spot: among gaps a foot that is drawn to its usual place may find no ground."""

from dataclasses import dataclass, replace

import numpy as np

from nvm_control.robot.joints import LEG_LEFT
from nvm_control.robot.kinematics import bent_leg, foot_positions, leg_length
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.modes import MotorCommand
from nvm_perception.geometry import Array, quat_to_matrix

_SETTLING_TIME = 1.5  # s in which a robot that has gone limp may still shift.
_BELOW_THE_HIPS = 0.02  # m. For a foot that is higher, `legs_reaching` may find other angles.
_SPARE_LENGTH = 0.005  # m
_FARTHEST_LEAN, _FRONT_FEET_AHEAD = 0.1, 0.04  # m. The second is from the trunk's centre.
_CARRIED_TILT = np.radians(10)


def legs_reaching(feet: Array, robot: RobotSpec) -> Array:
    """(12,) joint angles that put the feet at, or near, (4, 3) places in the trunk's frame."""
    x, y, z = (feet - robot.hip_positions).T
    outwards = LEG_LEFT * robot.thigh_y
    depth = np.sqrt(np.maximum(y**2 + z**2 - outwards**2, 1e-6))  # In the leg's own plane.
    hip = np.arctan2(y, -z) - np.arctan2(outwards, depth)
    angles = np.column_stack([hip, *bent_leg(x, depth, robot)])
    return angles.ravel().clip(robot.joint_lower, robot.joint_upper)


def folded_in_place(stance: Array, robot: RobotSpec) -> Array:
    """(12,) angles that lay the belly on the ground, over the feet of a (12,) stance.

    From any higher, the last drop would splay the limp legs off their footholds. A folded leg is
    too long to stand under its hip there, so the trunk also moves forward.
    """
    feet = foot_positions(stance[None], robot)[0]
    feet[:, 2] += robot.foot_radius - robot.trunk.size[2] / 2 - feet[:, 2].max()
    x, y, z = (feet - robot.hip_positions).T
    shortest = leg_length(robot.joint_lower[2::3], robot) + _SPARE_LENGTH
    depth_squared = np.maximum(y**2 + z**2 - robot.thigh_y**2, 0)
    needed = (x + np.sqrt(np.maximum(shortest**2 - depth_squared, 0))).max()
    lean = max(min(needed, _FARTHEST_LEAN, feet[:2, 0].min() - _FRONT_FEET_AHEAD), 0)
    # Where that is not enough, it stays higher.
    lowest = np.sqrt(np.maximum(shortest**2 - (x - lean) ** 2 + robot.thigh_y**2 - y**2, 0))
    feet -= lean, 0, max((z + lowest).max(), 0)
    return legs_reaching(feet, robot)


def over_the_feet(
    start: MotorCommand, goal: MotorCommand, share: float, robot: RobotSpec
) -> MotorCommand:
    """As `start.towards`, with each foot on a straight line.

    Blended angles swing a foot that stands behind its hip farther back, which tips the robot.
    """
    blended, ends = start.towards(goal, share), np.array([start.targets, goal.targets])
    feet = foot_positions(ends, robot)
    if not 0 < share < 1 or (feet[..., 2] > -_BELOW_THE_HIPS).any():
        return blended
    eased = share * share * (3 - 2 * share)
    return replace(blended, targets=legs_reaching(feet[0] + eased * (feet[1] - feet[0]), robot))


@dataclass
class Rest:
    """Where a robot lay down after a walk, so that it can rise on the same footholds."""

    stance: Array  # (12,) rad
    folded: Array
    _up: Array | None = None

    def is_left(self, orientation: Array, seconds_limp: float) -> bool:
        """Whether someone has since picked the robot up, by its (4,) orientation."""
        up = quat_to_matrix(orientation)[2]
        if self._up is None or seconds_limp < _SETTLING_TIME:
            self._up = up
        return bool(up @ self._up < np.cos(_CARRIED_TILT))
