"""Lying down on the spot: among gaps a foot that is drawn to its usual place may find no ground."""

from dataclasses import dataclass

import numpy as np

from nvm_control.robot import a1
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array, quat_to_matrix

_SETTLING_TIME = 1.5  # s in which a robot that has gone limp may still shift.
_CARRIED_TILT = np.radians(10)


def legs_reaching(feet: Array, robot: RobotSpec) -> Array:
    """(12,) joint angles that put the feet at, or near, (4, 3) places in the trunk's frame."""
    x, y, z = (feet - robot.hip_positions).T
    outwards = a1.LEG_LEFT * robot.thigh_y
    depth = np.sqrt(np.maximum(y**2 + z**2 - outwards**2, 1e-6))  # In the leg's own plane.
    hip = np.arctan2(y, -z) - np.arctan2(outwards, depth)
    bend = np.arccos(np.minimum(np.hypot(x, depth) / (2 * robot.segment_length), 1))
    angles = np.column_stack([hip, bend - np.arctan2(x, depth), -2 * bend])
    return angles.ravel().clip(robot.joint_lower, robot.joint_upper)


def folded_in_place(stance: Array, robot: RobotSpec) -> Array:
    """(12,) angles that lower the trunk to its lying height over the feet of a (12,) stance."""
    feet, lying = foot_positions(np.array([stance, robot.lying_pose]), robot)
    feet[:, 2] += lying[:, 2].max() - feet[:, 2].max()
    return legs_reaching(feet, robot)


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
