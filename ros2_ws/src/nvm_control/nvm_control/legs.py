"""The legs as the frame keeper takes them."""

import numpy as np

from nvm_control.robot.kinematics import foot_positions, knee_positions, shoulder_positions
from nvm_control.robot.spec import A1, RobotSpec
from nvm_perception.geometry import Array


def leg_points(joint_pos: Array, robot: RobotSpec = A1) -> Array:
    """(n, 4, 3, 3): each leg's shoulder, knee and foot, in metres in the trunk's frame."""
    shoulders, knees = shoulder_positions(joint_pos, robot), knee_positions(joint_pos, robot)
    return np.stack([shoulders, knees, foot_positions(joint_pos, robot)], 2)
