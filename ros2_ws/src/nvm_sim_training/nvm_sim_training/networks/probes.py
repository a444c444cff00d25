"""Probes of the ground around each foot and the trunk.

A teacher reads the true ground at them and its student reads a memory, so both have one network.
"""

import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from nvm_control.policy.observation import GAIT_STEPS, SCALES, TERMS
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.networks import symmetry
from nvm_sim_training.networks.senses import Privileged, Senses
from nvm_sim_training.terrain.survey import CLEARANCE, MAX_CLEARANCE

Pattern = list[tuple[float, float]]

_REMEMBERED, _REMEMBERED_STEPS = ("gyro", "joint_pos", "last_action"), 3
_STEP_SIZE = sum(TERMS[name].stop - TERMS[name].start for name in _REMEMBERED)


def _grid(xs: tuple[float, ...], ys: tuple[float, ...]) -> Pattern:
    return [(x, y) for x in xs for y in ys]


class Probes(Senses):
    """A subclass gives the patterns, and what it makes of the ground there."""

    FOOT: Pattern  # Around each foot.
    TRUNK: Pattern
    LANDING: Pattern  # Around where each foot will land.
    OBSTACLE: Pattern

    stand_feet: Tensor
    foot: Tensor
    trunk: Tensor
    landing: Tensor
    obstacle: Tensor
    first_pair: Tensor  # +1 for the legs that swing first.

    def __init__(
        self,
        robot: RobotSpec,
        drive: Drive,
        history: list[symmetry.Reflection],
        landing: symmetry.Reflection,
    ) -> None:
        """The last two say how what is carried, and a landing's values, are mirrored."""
        super().__init__(robot, drive)
        self._foot_radius = robot.foot_radius
        self._sizes = [4 * len(self.FOOT), len(self.TRUNK), 4, 4 * len(self.LANDING)]
        self.ground_points = sum(self._sizes)  # The other points ask for clearance.
        reflection = symmetry.joined(
            *(symmetry.OBSERVATION[name] for name in TERMS),
            *history,
            symmetry.per_leg(symmetry.pattern(self.FOOT)),
            symmetry.pattern(self.TRUNK),
            symmetry.per_leg(symmetry.signs(1, -1)),
            symmetry.per_leg(symmetry.joined(*[landing] * len(self.LANDING))),
            symmetry.pattern(self.OBSTACLE),
        )
        self.mirror_inputs, self.size = symmetry.Mirror(reflection), len(reflection[0])
        self.carried_size = sum(len(sources) for sources, _ in history)
        self.keep(foot=self.FOOT, trunk=self.TRUNK, landing=self.LANDING, obstacle=self.OBSTACLE)
        self.keep(stand_feet=foot_positions(np.array([drive.stand_pose]), robot)[0])
        self.keep(first_pair=-LEG_FRONT * LEG_LEFT)

    def points(self, observation: Tensor) -> Tensor:
        n, feet = observation.shape[0], self._feet(observation)[..., :2]
        parts = [
            (feet[:, :, None] + self.foot).flatten(1, 2),
            self.trunk.expand(n, -1, -1),
            feet,
            (self._landings(observation)[:, :, None] + self.landing).flatten(1, 2),
            self.obstacle.expand(n, -1, -1),
        ]
        return torch.cat(parts, 1)

    def mirrored(self, observation: Tensor) -> Tensor:
        """In the second half of the trot. A standing robot is in neither."""
        return observation[:, TERMS["clock"]][:, :1] < 0

    def observe(
        self, observation: Tensor, carried: Tensor, ground: Tensor, privileged: Privileged
    ) -> tuple[Tensor, Tensor]:
        near, around = ground[:, : self.ground_points], ground[:, self.ground_points :]
        inputs = self.inputs(observation, carried, near[..., :CLEARANCE], around[..., CLEARANCE])
        return inputs, self.carry(observation, carried)

    def inputs(
        self, observation: Tensor, carried: Tensor, ground: Tensor, clearance: Tensor
    ) -> Tensor:
        """`ground` is (n, ground_points, 3): height over the trunk, and the way to a foothold."""
        around_feet, trunk, under_feet, landings = ground.split(self._sizes, 1)
        soles = self._feet(observation)[..., 2:] - self._foot_radius
        features = self._features(
            above_soles=around_feet[..., 0].reshape(-1, 4, len(self.FOOT)) - soles,
            above_floor=trunk[..., 0] + self.height,
            to_footholds=under_feet[..., 1:],
            landings=landings,
            nearness=1 - clearance / MAX_CLEARANCE,
        )
        inputs = torch.cat([observation, carried, *(part.flatten(1) for part in features)], 1)
        return self.mirror_inputs(inputs.clamp(-8, 8), self.mirrored(observation))

    @abstractmethod
    def carry(self, observation: Tensor, carried: Tensor) -> Tensor: ...

    @abstractmethod
    def _features(self, **read: Tensor) -> list[Tensor]: ...

    def _command(self, observation: Tensor) -> Tensor:
        return observation[:, TERMS["command"]] / SCALES["command"]

    def _feet(self, observation: Tensor) -> Tensor:
        return observation[:, TERMS["feet"]].reshape(-1, 4, 3) / SCALES["feet"] + self.stand_feet

    def _landings(self, observation: Tensor) -> Tensor:
        """(n, 4, 2) where each foot would next land in a steady trot."""
        clock = observation[:, TERMS["clock"]] / SCALES["clock"]
        sin, cos = clock[:, :1] * self.first_pair, clock[:, 1:] * self.first_pair
        swing = GAIT_STEPS * CONTROL_PERIOD / 2
        to_boundary = torch.acos(-cos.clamp(-1, 1)) / math.pi * swing
        seconds = torch.where(sin >= 0, to_boundary, 2 * swing - to_boundary) + swing / 2
        forward, spin, left = self._command(observation).split(1, 1)
        x, y = self.stand_feet[:, 0], self.stand_feet[:, 1]
        return torch.stack([x + seconds * (forward - spin * y), y + seconds * (left + spin * x)], 2)


class DenseProbes(Probes):
    """They look all round. The last steps and the mean error of velocity are carried on."""

    FOOT = (
        _grid((-0.26, -0.19, -0.13, -0.08, -0.04, 0, 0.04, 0.08, 0.12, 0.16, 0.21), (0.0,))
        + _grid((0.27, 0.34, 0.42), (0.0,))
        + _grid((-0.1, 0.0, 0.11, 0.22), (-0.07, 0.07))
        + _grid((0.0, 0.13), (-0.15, 0.15))
    )
    TRUNK = _grid((-0.5, -0.2, 0.1, 0.35, 0.65, 0.9), (-0.35, 0.0, 0.35))
    LANDING = _grid((0.0, -0.08, 0.08), (0.0,))
    OBSTACLE = _grid((-0.55, -0.2, 0.2, 0.5, 0.85, 1.25), (-0.6, -0.35, -0.15, 0, 0.15, 0.35, 0.6))
    sharp = False

    def __init__(self, robot: RobotSpec, drive: Drive) -> None:
        steps = [symmetry.OBSERVATION[name] for name in _REMEMBERED * _REMEMBERED_STEPS]
        super().__init__(robot, drive, [*steps, symmetry.VECTOR], symmetry.signs(1, 1, -1))

    def carry(self, observation: Tensor, carried: Tensor) -> Tensor:
        velocity, command = observation[:, TERMS["velocity"]], observation[:, TERMS["command"]]
        error = torch.cat([velocity[:, :2] - command[:, ::2], velocity[:, 2:]], 1)
        newest = [observation[:, TERMS[name]] for name in _REMEMBERED]
        mean_error = 0.94 * carried[:, -3:] + 0.06 * 3 * error
        return torch.cat([*newest, carried[:, : -3 - _STEP_SIZE], mean_error], 1)

    def _features(self, **read: Tensor) -> list[Tensor]:
        height, to_foothold = read["landings"].split([1, 2], 2)
        return [
            4 * read["above_soles"].clamp(-0.35, 0.4),
            2.5 * read["above_floor"].clamp(-0.6, 0.6),
            12 * read["to_footholds"],
            torch.cat([3 * (height + self.height).clamp(-0.5, 0.5), 12 * to_foothold], 2),
            read["nearness"],
        ]


class SparseProbes(Probes):
    """Fewer, for walking forwards alone. Checkpoints of format 1 have these."""

    FOOT = _grid((-0.1, -0.05, 0, 0.05, 0.1, 0.15, 0.2, 0.26, 0.33, 0.41), (0.0,))
    FOOT += _grid((0.0, 0.11, 0.22), (-0.07, 0.07))
    TRUNK = _grid((-0.2, 0.1, 0.4, 0.65, 0.9), (-0.33, 0.0, 0.33))
    LANDING = _grid((0.0,), (0.0,))
    OBSTACLE = _grid((-0.2, 0.2, 0.55, 0.9, 1.3), (-0.6, -0.25, 0, 0.25, 0.6))
    sharp = True

    def __init__(self, robot: RobotSpec, drive: Drive) -> None:
        super().__init__(robot, drive, [], symmetry.signs(1, -1))
        self.height = 0.29

    def carry(self, observation: Tensor, carried: Tensor) -> Tensor:
        return carried

    def _command(self, observation: Tensor) -> Tensor:
        return torch.nn.functional.pad(super()._command(observation)[:, :1], (0, 2))

    def _features(self, **read: Tensor) -> list[Tensor]:
        return [
            5 * read["above_soles"].clamp(-0.25, 0.25),
            3 * read["above_floor"].clamp(-0.4, 0.4),
            15 * read["to_footholds"],
            15 * read["landings"][..., 1:],
            1.5 * read["nearness"],
        ]
