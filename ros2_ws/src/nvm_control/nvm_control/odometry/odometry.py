"""Leg odometry from the robot's own sensors.

Each foot, if it stands still, tells how far the trunk moved. A small network decides which feet to
believe. Orientation is the IMU's.
"""

from collections.abc import Callable

import numpy as np

from nvm_control.odometry.footholds import Footholds
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.kinematics import foot_jacobians, foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import IDENTITY_POSE, Array, rotate_z, tilt_matrix, yaw_of

HISTORY = 6  # Control steps that the network sees, newest first.
FEATURES = 36  # A step. The first 12 are the trunk's displacement according to each foot.
DISPLACEMENT_UNIT = 0.01  # m

_GRAVITY = np.array([0.0, 0.0, 9.81])
_VELOCITY_SMOOTHING = 0.5
_FORCE_UNIT = 50.0  # N
_STEADY = 0.003  # m by which a planted foot's displacement changes from one step to the next.


def foot_forces(state: RobotState, robot: RobotSpec) -> Array:
    """(n, 4, 3) N from the ground, in the trunk's frame. Damped, as a folded leg is singular."""
    jacobians = foot_jacobians(state.joint_pos, robot)
    gram = jacobians @ jacobians.swapaxes(2, 3) + 1e-4 * np.eye(3)
    return -np.linalg.solve(gram, jacobians @ state.joint_torque.reshape(-1, 4, 3, 1))[..., 0]


def kinematic_displacement(history: Array) -> Array:
    """(n, 3) m moved in a step with nothing learned: feet weighted by their load.

    A swinging leg's inertia reads as a passing load. So this is the step before the last, by the
    feet that were loaded before it and after it too. A foot that scrapes up a riser is loaded as
    well, but from the side, and it moves in jerks.
    """
    moved, forces = np.moveaxis(history[:, :3, :24].reshape(-1, 3, 2, 4, 3), 2, 0)
    load = (forces[..., 2] - 0.5 * np.linalg.norm(forces[..., :2], axis=-1)).min(1).clip(1e-3)
    jerk = DISPLACEMENT_UNIT * np.linalg.norm(np.diff(moved, axis=1), axis=-1).max(1)
    trust = (load**4 / (1 + (jerk / _STEADY) ** 4))[..., None]
    return DISPLACEMENT_UNIT * (trust * moved[:, 1]).sum(1) / trust.sum(1)


class Odometry:
    """The trunk poses of n robots, in a gravity-aligned frame that starts at each trunk."""

    def __init__(
        self,
        count: int,
        network: Callable[[Array], Array],
        robot: RobotSpec,
        holds_height: bool = False,
    ) -> None:
        """`network` maps (n, HISTORY, FEATURES) to (n, 3) displacements in the level frame."""
        self.pose = np.tile(IDENTITY_POSE, (count, 1))
        self.moved = np.zeros((count, 3))  # m in the last step, in the level frame
        self.velocity = np.zeros((count, 3))  # m/s in the level frame
        self.history = np.zeros((count, HISTORY, FEATURES), np.float32)
        self.network, self._robot = network, robot
        self._feet = np.zeros((count, 4, 3))
        self._footholds = Footholds(count) if holds_height else None
        self._joint_pos = np.zeros((count, 12))
        self._fresh = np.ones(count, bool)

    def reset(self, robots: Array) -> None:
        self.pose[robots], self.velocity[robots], self._fresh[robots] = IDENTITY_POSE, 0, True
        if self._footholds:
            self._footholds.reset(robots)

    def update(self, state: RobotState) -> None:
        """Call once a control step."""
        yaw = yaw_of(state.orientation)
        features = self._features(state, yaw)
        self.history[:, 1:] = self.history[:, :-1]
        self.history[:, 0] = features
        self.history[self._fresh] = features[self._fresh, None]
        self._fresh[:] = False
        self.moved = moved = self.network(self.history).astype(float)
        self.pose = np.hstack([self.pose[:, :3] + rotate_z(moved, yaw), state.orientation])
        if self._footholds:
            loads = _FORCE_UNIT * self.history[:, :4, 14:24:3]
            self.pose[:, 2] += self._footholds.rise(self.pose[:, None, :3] + self._feet, loads)
        self.velocity += (1 - _VELOCITY_SMOOTHING) * (moved / CONTROL_PERIOD - self.velocity)

    def drift_over_feet(self) -> Array:
        """(n, 3) m by which the last step erred, if all four feet stood still."""
        over_feet = DISPLACEMENT_UNIT * self.history[:, 0, :12].reshape(-1, 4, 3).mean(1)
        return rotate_z(self.moved - over_feet, yaw_of(self.pose[:, 3:]))

    def _features(self, state: RobotState, yaw: Array) -> Array:
        tilt = tilt_matrix(state.orientation)
        to_level = tilt.transpose(0, 2, 1)
        feet = foot_positions(state.joint_pos, self._robot) @ to_level
        moved = rotate_z(self._feet, -yaw[:, None]) - feet
        # A planted foot is a ball that rolls as its calf turns.
        turned = (state.joint_pos - self._joint_pos).reshape(-1, 4, 3)
        body_turned = state.gyro[:, None] * CONTROL_PERIOD
        radius = self._robot.foot_radius
        moved[..., 0] += radius * (turned[..., 1] + turned[..., 2] + body_turned[..., 1])
        moved[..., 1] -= radius * (turned[..., 0] + body_turned[..., 0])
        moved[self._fresh] = 0
        self._feet, self._joint_pos = rotate_z(feet, yaw[:, None]), state.joint_pos.copy()
        parts = [
            moved.reshape(-1, 12) / DISPLACEMENT_UNIT,
            (foot_forces(state, self._robot) @ to_level).reshape(-1, 12) / _FORCE_UNIT,
            10 * feet[..., 2] + 2.7,
            state.gyro,
            ((state.accel[:, None] @ to_level)[:, 0] - _GRAVITY) / 5,
            3 * tilt[:, 2, :2],
        ]
        return np.hstack(parts)
