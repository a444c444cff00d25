"""Leg kinematics. Joint angles are (n, 12) in rad; results are in the trunk's frame, in metres."""

import numpy as np

from nvm_control.robot.joints import LEG_LEFT
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array


def _along_leg(
    joint_pos: Array, thigh_length: float | Array, calf_length: float | Array, robot: RobotSpec
) -> Array:
    hip, thigh, calf = joint_pos[:, 0::3], joint_pos[:, 1::3], joint_pos[:, 2::3]
    x = -thigh_length * np.sin(thigh) - calf_length * np.sin(thigh + calf)
    z = -thigh_length * np.cos(thigh) - calf_length * np.cos(thigh + calf)
    y = LEG_LEFT * robot.thigh_y
    cos, sin = np.cos(hip), np.sin(hip)
    return robot.hip_positions + np.stack([x, y * cos - z * sin, y * sin + z * cos], -1)


def shoulder_positions(joint_pos: Array, robot: RobotSpec) -> Array:
    """(n, 4, 3) upper ends of the thighs."""
    return _along_leg(joint_pos, 0.0, 0.0, robot)


def knee_positions(joint_pos: Array, robot: RobotSpec) -> Array:
    """(n, 4, 3) knees."""
    return _along_leg(joint_pos, robot.thigh_length, 0.0, robot)


def foot_positions(joint_pos: Array, robot: RobotSpec) -> Array:
    """(n, 4, 3) centres of the feet."""
    return _along_leg(joint_pos, robot.thigh_length, robot.calf_length, robot)


def leg_ends(joint_pos: Array, robot: RobotSpec) -> Array:
    """(3, n, 4, 3): the shoulders, the knees and the feet, for the price of one of them."""
    thigh, calf = robot.thigh_length, robot.calf_length
    lengths = np.array([[0, thigh, thigh], [0, 0, calf]])[..., None, None]
    return _along_leg(joint_pos, lengths[0], lengths[1], robot)


def leg_length(knee: Array, robot: RobotSpec) -> Array:
    """From the shoulder to the foot, at these angles of the knee."""
    thigh, calf = robot.thigh_length, robot.calf_length
    return np.sqrt(thigh**2 + calf**2 + 2 * thigh * calf * np.cos(knee))


def bent_leg(ahead: Array, below: Array, robot: RobotSpec) -> tuple[Array, Array]:
    """The angles of thigh and knee that put a foot at, or near, this place in the leg's plane."""
    thigh, calf = robot.thigh_length, robot.calf_length
    cosine = (ahead**2 + below**2 - thigh**2 - calf**2) / (2 * thigh * calf)
    bend = np.arccos(np.clip(cosine, -1, 1))
    lean = np.arctan2(calf * np.sin(bend), thigh + calf * np.cos(bend))
    return lean - np.arctan2(ahead, below), -bend


def foot_jacobians(joint_pos: Array, robot: RobotSpec) -> Array:
    """(n, 4, 3, 3): a foot's velocity (rows) per unit speed of its leg's joints (columns)."""
    hip, thigh = joint_pos[:, 0::3], joint_pos[:, 1::3]
    calf = thigh + joint_pos[:, 2::3]
    # From the knee, and then from the hip, to the foot, in the leg's own plane.
    calf_x, calf_z = -robot.calf_length * np.sin(calf), -robot.calf_length * np.cos(calf)
    x, z = calf_x - robot.thigh_length * np.sin(thigh), calf_z - robot.thigh_length * np.cos(thigh)
    y, cos, sin = LEG_LEFT * robot.thigh_y, np.cos(hip), np.sin(hip)
    rows = [
        [np.zeros_like(x), z, calf_z],
        [-y * sin - z * cos, x * sin, calf_x * sin],
        [y * cos - z * sin, -x * cos, -calf_x * cos],
    ]
    return np.array(rows).transpose(2, 3, 0, 1)
