"""Keeping a standing robot's feet where they landed.

A policy's feet push against each other by some newtons. Where they can creep, it follows them
outwards until it sinks, or one leaves its tread. So a spring pulls each back to its place among the
others. Where feet stick, it has nothing to pull back.
"""

import numpy as np

from nvm_control.robot.kinematics import foot_jacobians
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

# Weights of the robot for each metre, and at most. That is about five times a leg's own stiffness:
# a stiffer spring would answer the legs' flex and play.
_STIFFNESS, _MOST_PULL = 18.0, 0.2
_SETTLING = 12  # Control steps after a stride, in which the feet find their places.
# For each control step. Pulling is slow, or a foot that bears no load would shake.
_PULLING, _RELEASING = 0.04, 0.4


class Stance:
    def __init__(self, count: int, robot: RobotSpec) -> None:
        self._robot, self._stood = robot, np.zeros(count, int)
        self._shape, self._pulls = np.zeros((2, count, 4), complex)  # x + iy, in m and in weights

    def reset(self, robots: Array) -> None:
        self._stood[robots] = self._pulls[robots] = 0

    def torques(self, joint_pos: Array, tilt: Array, feet: Array, stepping: Array) -> Array:
        """(n, 12) N·m to add. Call once a control step.

        `tilt` is (n, 3, 3) from the trunk's frame to its level frame, where (n, 4, 3) `feet` are.
        """
        self._stood = (self._stood + 1) * ~stepping
        self._pulls[stepping] *= 1 - _RELEASING
        if stepping.all() and np.abs(self._pulls).max() < 1e-4:
            return np.zeros_like(joint_pos)
        shape = feet[..., 0] + 1j * feet[..., 1]
        shape -= shape.mean(1, keepdims=True)
        settling = self._stood <= _SETTLING
        self._shape[settling] = shape[settling]
        turn = np.angle((shape * self._shape.conj()).sum(1, keepdims=True))
        wanted = _STIFFNESS * (self._shape * np.exp(1j * turn) - shape)
        # All four are bounded alike, so that together they neither push nor turn the trunk.
        wanted *= _MOST_PULL / np.abs(wanted).max(1, keepdims=True).clip(_MOST_PULL)
        self._pulls += _PULLING * (wanted - self._pulls)
        level = 9.81 * self._robot.mass * np.stack([self._pulls.real, self._pulls.imag], -1)
        forces = level @ tilt[:, :2]
        return (forces[:, :, None] @ foot_jacobians(joint_pos, self._robot)).reshape(-1, 12)
