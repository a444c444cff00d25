"""A scripted trot, in which FR and RL swing first."""

import numpy as np

from nvm_control.policy.observation import GAIT_STEPS
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT
from nvm_control.robot.kinematics import bent_leg
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array


def own_phases(phases: Array) -> Array:
    """(k, 4) each leg's share of its cycle, from the gait's (k,). It swings in the first half."""
    return (phases[:, None] + 0.5 * (LEG_FRONT * LEG_LEFT > 0)) % 1


def trot(
    robot: RobotSpec,
    phases: Array,
    velocity: Array,
    height: float,
    lift: float | Array,
    behind: float = 0.015,
) -> Array:
    """(k, 12) joint angles at (k,) shares of a cycle, with the trunk `height` m above the ground.

    `velocity` is the hips' in m/s, and broadcasts to (k, 4, 2). A swing lifts the foot by `lift` m,
    and the middle of a stance is so many metres `behind` the hip.
    """
    own = own_phases(phases)
    swinging, stride = own < 0.5, velocity * GAIT_STEPS * CONTROL_PERIOD / 2
    along = np.where(swinging, -np.cos(2 * np.pi * own) / 2, 1.5 - 2 * own)
    x, y = stride[..., 0] * along - behind, stride[..., 1] * along
    drop = height - robot.foot_radius - lift * np.sin(2 * np.pi * own) * swinging
    legs = [np.arctan2(y, drop), *bent_leg(x, drop, robot)]
    return np.stack(legs, -1).reshape(-1, 12)
