"""The legs as the frame keeper takes them."""

from nvm_control.robot.kinematics import leg_ends
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array


def leg_points(joint_pos: Array, robot: RobotSpec) -> Array:
    """(n, 4, 3, 3): each leg's shoulder, knee and foot, in metres in the trunk's frame."""
    return leg_ends(joint_pos, robot).transpose(1, 2, 0, 3).copy()
