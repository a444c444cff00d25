"""What a robot measures of itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvm_perception.geometry import Array


@dataclass(frozen=True)
class RobotState:
    """One reading from each of n robots. Joints are in the order of `JOINT_NAMES`."""

    joint_pos: Array  # (n, 12) rad
    joint_vel: Array  # (n, 12) rad/s
    joint_torque: Array  # (n, 12) N·m
    orientation: Array  # (n, 4) w x y z, trunk to a gravity-aligned frame of any heading
    gyro: Array  # (n, 3) rad/s, trunk frame
    accel: Array  # (n, 3) m/s², trunk frame; +9.81 in z at rest


def stacked(states: Sequence[RobotState]) -> RobotState:
    """Several readings as one batch."""
    columns = zip(*(vars(state).values() for state in states), strict=True)
    return RobotState(*(np.concatenate(column) for column in columns))
