"""Leg odometry from the robot's own sensors.

Each foot, if it stands still, tells how far the trunk moved. A small network decides which feet to
believe, and when none. The pose's estimator sums those steps.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.kinematics import foot_jacobians
from nvm_control.robot.legs import leg_points
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import Array, rotate_z, tilt_matrix, yaw_of
from nvm_perception.pose.estimator import PoseEstimator

HISTORY = 6  # Control steps that the network sees, newest first.
FEATURES = 36  # A step. The first 12 are the trunk's displacement according to each foot.
DISPLACEMENT_UNIT = 0.01  # m
ACCEL, ACCEL_UNIT = slice(31, 34), 5.0  # The features of the trunk's acceleration, and m/s².
# Of the velocity in m/s and the gyro in rad/s, in the trunk's frame.
TWIST_COVARIANCE = 0.06**2 * np.eye(6)
# From (n, HISTORY, FEATURES) and its state, to (n, 3) m in the level frame and then its new state.
Network = Callable[[Array, Array], Array]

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
    """Feeds the `estimator` of n robots with their states."""

    def __init__(self, count: int, network: Network, robot: RobotSpec, carried_size: int) -> None:
        self.estimator = PoseEstimator(count)
        self.moved = np.zeros((count, 3))  # m in the last step, in the level frame
        self.velocity = np.zeros((count, 3))  # m/s in the level frame
        self.history = np.zeros((count, HISTORY, FEATURES), np.float32)
        self.scale = np.ones((count, 1))  # Of each step, to try a robot with a wrong one.
        self.network, self._robot = network, robot
        self._feet = np.zeros((count, 4, 3))
        self._joint_pos = np.zeros((count, 12))
        self._fresh = np.ones(count, bool)
        self._carried = np.zeros((count, carried_size), np.float32)

    @property
    def pose(self) -> Array:
        """(n, 7) each trunk in `odom`."""
        return self.estimator.pose

    @property
    def loads(self) -> Array:
        """(n, steps, 4) N upwards on each foot in the last few steps: a swing is a passing load."""
        return _FORCE_UNIT * self.history[:, :4, 14:24:3]

    def reset(self, robots: Array) -> None:
        self.velocity[robots], self._fresh[robots] = 0, True
        self.estimator.reset(robots)

    def update(self, stamp: float, state: RobotState) -> RobotState:
        """Call once a control step. Returns the state, with the orientation that is believed."""
        state = replace(
            state, orientation=self.estimator.orient(stamp, state.orientation, state.gyro)
        )
        self.legs = leg_points(state.joint_pos, self._robot)
        features = self._features(state, yaw_of(state.orientation))
        self.history[:, 1:] = self.history[:, :-1]
        self.history[:, 0] = features
        self.history[self._fresh] = features[self._fresh, None]
        self._carried[self._fresh] = 0
        self._fresh[:] = False
        outputs = self.network(self.history, self._carried)
        self.moved = moved = self.scale * outputs[:, :3]
        self._carried[:] = outputs[:, 3:]
        self.estimator.advance(stamp, state.orientation, moved, self.legs, self.loads)
        self.velocity += (1 - _VELOCITY_SMOOTHING) * (moved / CONTROL_PERIOD - self.velocity)
        return state

    def _features(self, state: RobotState, yaw: Array) -> Array:
        tilt = tilt_matrix(state.orientation)
        to_level = tilt.transpose(0, 2, 1)
        feet = self.legs[:, :, 2] @ to_level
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
            ((state.accel[:, None] @ to_level)[:, 0] - _GRAVITY) / ACCEL_UNIT,
            3 * tilt[:, 2, :2],
        ]
        return np.hstack(parts)
