"""The true state of n robots among boxes, as tensors."""

import numpy as np
import torch
from torch import Tensor

from nvm_control.robot.joints import Link
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.kernel import Kernel
from nvm_sim_training.engine.step import step_each, step_robot

_HULL_MARGIN = 0.008  # m. Another simulator's trunk may be a little larger.


def _rigid_body(*links: Link) -> Array:
    """A link, with those that are fixed to it, as the layout holds it."""
    masses = np.array([link.mass for link in links])
    centres = np.array([link.centre_of_mass for link in links], float)
    centres[1:] += np.reshape([link.origin for link in links[1:]], (-1, 3))
    centre, inertia = masses @ centres / masses.sum(), np.zeros((3, 3))
    for link, arm in zip(links, centres - centre, strict=True):
        inertia += np.array(link.inertia)[[[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
        inertia += link.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return np.r_[masses.sum(), centre, inertia.ravel()]


def _model(robot: RobotSpec) -> Array:
    trunk, *legs = robot.links
    bodies = [_rigid_body(trunk)]
    for hip, thigh, calf, foot in zip(*[iter(legs)] * 4, strict=True):
        bodies += [_rigid_body(hip), _rigid_body(thigh), _rigid_body(calf, foot)]
    return np.hstack(
        [
            robot.hip_positions.ravel(),
            [robot.thigh_y, robot.thigh_length, robot.calf_length],
            [robot.thigh.size[0] / 2, robot.calf.size[0] / 2, robot.foot_radius],
            robot.imu_position,
            *[np.zeros(3), np.divide(trunk.size, 2) + _HULL_MARGIN],
            *[robot.head.centre, np.add(robot.head.half_sizes, _HULL_MARGIN)],
            *bodies,
            *[robot.joint_lower, robot.joint_upper, robot.max_torque, robot.driving_torque],
            *[robot.full_torque_speed, robot.max_joint_speed, robot.armature],
        ]
    )


class Robots:
    """Every attribute is a live view, in the course's frame unless `layout` says otherwise."""

    def __init__(self, count: int, robot: RobotSpec, boxes: Tensor) -> None:
        """`boxes` holds the packed boxes of all courses, on the device to run on."""
        self.count, self.boxes, zeros = count, boxes, boxes.new_zeros
        self.spans = zeros(count, 2, dtype=torch.int32)  # Each robot's rows of `boxes`.
        self.traits = zeros(count, at.TRAITS_SIZE)
        self.state, self.report = zeros(count, at.STATE_SIZE), zeros(count, at.REPORT_SIZE)
        self.targets = zeros(count, at.TARGET_HISTORY, 12)
        self.position, axes, self.velocity, self.spin, self.joint_pos, self.joint_vel = (
            self.state.split([3, 9, 3, 3, 12, 12], 1)
        )
        self.rotation = axes.unflatten(1, (3, 3)).transpose(1, 2)  # From the trunk's frame.
        self.torque, self.accel, feet, forces, _ = self.report.split([12, 3, 12, 12, 2], 1)
        self.feet, self.foot_forces = feet.unflatten(1, (4, 3)), forces.unflatten(1, (4, 3))
        self.leg_contacts = self.report[:, at.LEG_CONTACTS]
        self.hull_gap = self.report[:, at.HULL_GAP]  # Zero or less is a touch.
        self.lasting = [self.spans, self.traits, self.state, self.report, self.targets]
        self._model = boxes.new_tensor(_model(robot))
        self._kernel = Kernel(step_robot, step_each, at.SCRATCH_SIZE)

    def step(self, targets: Tensor) -> None:
        """One control step. New (n, 12) targets act after each robot's delay."""
        self.targets.copy_(torch.cat([targets[:, None], self.targets[:, :-1]], 1))
        arrays = self._model, self.traits, self.state, self.targets, self.report
        self._kernel(self.count, *arrays, self.boxes, self.spans)
