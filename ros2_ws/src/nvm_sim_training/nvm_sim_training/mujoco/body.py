"""How each robot's body differs from its description: its head, its legs' length and its feet."""

from typing import Any

import numpy as np
from numpy.random import Generator

from nvm_control.robot.joints import LEGS
from nvm_control.robot.kinematics import foot_positions, knee_positions, shoulder_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array, quat_from_rpy, quat_multiply, quat_to_matrix
from nvm_sim_training.config.conditions import Conditions

# s in which a foot gives a third of the way, or recovers. Under 0.03, a standing robot shivers.
_SETTLING = 0.04


class Bodies:
    def __init__(self, count: int, robot: RobotSpec) -> None:
        self.has_head = np.zeros(count, bool)
        self.leg_scale = np.ones(count)
        self.foot_give = np.zeros(count)  # m, under a quarter of the robot's weight or more.
        self.squash = np.zeros((count, 4))  # m by which each foot has given now.
        self._robot = robot

    @property
    def differ(self) -> bool:
        return bool(self.has_head.any() or self.foot_give.any() or (self.leg_scale != 1).any())

    def randomise(self, robots: Array, conditions: Conditions, rng: Generator) -> None:
        error, give, n = conditions.leg_length_error, conditions.foot_give, len(robots)
        self.leg_scale[robots] = rng.uniform(1 - error, 1 + error, n) if error else 1
        self.foot_give[robots], self.squash[robots] = rng.uniform(*give, n) if give[1] else 0, 0

    def shape(self, batch: Any) -> None:
        """Write heads and legs into a batch of the `field` model."""
        nominal, scale = batch.model, self.leg_scale[:, None]
        pos, size, radius = (batch.expand(f"geom_{name}") for name in ("pos", "size", "rbound"))
        head, shown = nominal.geom("head").id, self.has_head[:, None]
        pos[:, head] = shown * nominal.geom_pos[head]  # Without one, it hides in the trunk.
        size[:, head] = np.where(shown, nominal.geom_size[head], 1e-3)
        calves = [nominal.body(f"{leg}_calf").id for leg in LEGS]
        batch.expand("body_pos")[:, calves] = scale[..., None] * nominal.body_pos[calves]
        self._feet = _geoms(nominal, "foot")
        limbs = _geoms(nominal, "thigh") + _geoms(nominal, "calf")
        pos[:, limbs + self._feet] = scale[..., None] * nominal.geom_pos[limbs + self._feet]
        size[:, limbs, 1] = scale * nominal.geom_size[limbs, 1]
        radius[:, limbs] = size[:, limbs, :2].sum(-1)
        size[:, self._feet, 0] = self._robot.foot_radius - self.squash

    def press_feet(self, batch: Any, rows: Array | slice, loads: Array, seconds: float) -> None:
        """Shrink the feet of `rows` under their (k, 4) loads in N.

        A softer contact would do as much, but MuJoCo's also lets a standing foot creep.
        """
        pressed = self.foot_give[rows, None] * (loads / (9.81 * self._robot.mass / 4)).clip(max=1)
        self.squash[rows] += (1 - (2 / 3) ** (seconds / _SETTLING)) * (pressed - self.squash[rows])
        batch.expand("geom_size")[:, self._feet, 0] = self._robot.foot_radius - self.squash

    def leg_points(self, robots: Array, pose: Array, joint_pos: Array) -> Array:
        """(k, 3, 4, 3) shoulders, knees and feet in the course's frame, from k poses and angles."""
        parts = (shoulder_positions, knee_positions, foot_positions)
        points = np.stack([part(joint_pos, self._robot) for part in parts], 1)
        points = points[:, :1] + self.leg_scale[robots, None, None, None] * (points - points[:, :1])
        return points @ quat_to_matrix(pose[:, None, 3:]).swapaxes(2, 3) + pose[:, None, None, :3]

    def leg_boxes(self, robots: Array, pose: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Thighs, calves and feet as a camera sees them: (k, 12, 6) boxes, (k, 12, 4) rotations."""
        robot, points = self._robot, self.leg_points(robots, pose, joint_pos)
        centres = np.hstack([(points[:, :2] + points[:, 1:]) / 2, points[:, 2:]])
        halves = np.array([robot.thigh.size, robot.calf.size, [1.6 * robot.foot_radius] * 3]) / 2
        hip, thigh, calf = (joint_pos[:, None, part::3, None] for part in range(3))
        pitches = quat_from_rpy(np.hstack([thigh, thigh + calf, thigh + calf]) * (0, 1, 0))
        turns = quat_multiply(quat_from_rpy(hip * (1, 0, 0)), pitches)
        boxes = np.concatenate([centres - halves[:, None], centres + halves[:, None]], -1)
        turns = quat_multiply(pose[:, None, None, 3:], turns)
        return boxes.reshape(-1, 12, 6), turns.reshape(-1, 12, 4)


def _geoms(model: Any, part: str) -> list[int]:
    return [model.geom(f"{leg}_{part}").id for leg in LEGS]
