"""What the policy looks at, and its network. The teacher and the student share both.

Points are in the trunk's level frame. As in `teacher.mirror`, the network is shown only the first
half of the trot: in the second, its inputs and its actions are mirrored.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from rsl_rl.modules import MLP
from torch import Tensor, nn

from nvm_control.policy.observation import GAIT_STEPS
from nvm_control.robot import a1
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.field import symmetry
from nvm_sim_training.field.onboard import SCALES, TERMS
from nvm_sim_training.field.survey import MAX_CLEARANCE
from nvm_sim_training.teacher.mirror import Mirror

_ALONG_FOOT = (-0.26, -0.19, -0.13, -0.08, -0.04, 0, 0.04, 0.08, 0.12, 0.16, 0.21, 0.27, 0.34, 0.42)
_FOOT = [(x, 0.0) for x in _ALONG_FOOT]
_FOOT += [(x, y) for x in (-0.1, 0.0, 0.11, 0.22) for y in (-0.07, 0.07)]
_FOOT += [(x, y) for x in (0.0, 0.13) for y in (-0.15, 0.15)]
_TRUNK = [(x, y) for x in (-0.5, -0.2, 0.1, 0.35, 0.65, 0.9) for y in (-0.35, 0.0, 0.35)]
_LANDING = [(0.0, 0.0), (-0.08, 0.0), (0.08, 0.0)]
_OBSTACLE = [
    (x, y)
    for x in (-0.55, -0.2, 0.2, 0.5, 0.85, 1.25)
    for y in (-0.6, -0.35, -0.15, 0, 0.15, 0.35, 0.6)
]
_SIZES = [4 * len(_FOOT), len(_TRUNK), 4, 4 * len(_LANDING)]
GROUND_POINTS = sum(_SIZES)

# The policy's own history: these terms of the last steps, and its mean error of velocity.
_REMEMBERED, _REMEMBERED_STEPS = ("gyro", "joint_pos", "last_action"), 3
_STEP_SIZE = sum(TERMS[name].stop - TERMS[name].start for name in _REMEMBERED)
CARRIED_SIZE = _REMEMBERED_STEPS * _STEP_SIZE + 3

_INPUTS = symmetry.joined(
    *(symmetry.TERMS[name] for name in TERMS),
    *(symmetry.TERMS[name] for name in _REMEMBERED * _REMEMBERED_STEPS),
    symmetry.VECTOR,
    symmetry.per_leg(symmetry.pattern(_FOOT)),
    symmetry.pattern(_TRUNK),
    symmetry.per_leg(symmetry.signs(1, -1)),
    symmetry.per_leg(symmetry.joined(*[symmetry.signs(1, 1, -1)] * len(_LANDING))),
    symmetry.pattern(_OBSTACLE),
)
INPUT_SIZE = len(_INPUTS[0])


def walking_height(robot: RobotSpec, drive: Drive) -> float:
    """m from the ground to the trunk's centre."""
    feet = foot_positions(np.array([drive.stand_pose]), robot)
    return float(0.93 * (robot.foot_radius - feet[..., 2].mean()))


def carry(observation: Tensor, carried: Tensor) -> Tensor:
    """(n, CARRIED_SIZE) for the next step."""
    velocity, command = observation[:, TERMS["velocity"]], observation[:, TERMS["command"]]
    error = torch.cat([velocity[:, :2] - command[:, ::2], velocity[:, 2:]], 1)
    newest = [observation[:, TERMS[name]] for name in _REMEMBERED]
    mean_error = 0.94 * carried[:, -3:] + 0.06 * 3 * error
    return torch.cat([*newest, carried[:, : -3 - _STEP_SIZE], mean_error], 1)


def in_second_half(observation: Tensor) -> Tensor:
    """(n, 1) bool. A standing robot is in neither half and is never mirrored."""
    return observation[:, TERMS["clock"]][:, :1] < 0


class Probes(nn.Module):
    stand_feet: Tensor
    foot: Tensor
    trunk: Tensor
    landing: Tensor
    obstacle: Tensor
    first_pair: Tensor

    def __init__(self, robot: RobotSpec, drive: Drive) -> None:
        super().__init__()
        self.height, self._foot_radius = walking_height(robot, drive), robot.foot_radius
        self.mirror_inputs, self.mirror_actions = Mirror(_INPUTS), Mirror(symmetry.JOINTS)
        constants = {
            "stand_feet": foot_positions(np.array([drive.stand_pose]), robot)[0],
            **{"foot": _FOOT, "trunk": _TRUNK, "landing": _LANDING, "obstacle": _OBSTACLE},
            "first_pair": -a1.LEG_FRONT * a1.LEG_LEFT,  # +1 for the legs that swing first.
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    def points(self, observation: Tensor) -> Tensor:
        """(n, p, 2) m. The first `GROUND_POINTS` ask for ground, the rest for clearance."""
        n, feet = observation.shape[0], self._feet(observation)[..., :2]
        parts = [
            (feet[:, :, None] + self.foot).flatten(1, 2),
            self.trunk.expand(n, -1, -1),
            feet,
            (self._landings(observation)[:, :, None] + self.landing).flatten(1, 2),
            self.obstacle.expand(n, -1, -1),
        ]
        return torch.cat(parts, 1)

    def inputs(
        self, observation: Tensor, carried: Tensor, ground: Tensor, clearance: Tensor
    ) -> Tensor:
        """(n, INPUT_SIZE), mirrored as the gait asks.

        `ground` is (n, GROUND_POINTS, 3): the height over the trunk, and the way to a foothold.
        """
        around_feet, trunk, under_feet, landings = ground.split(_SIZES, 1)
        soles = self._feet(observation)[..., 2:] - self._foot_radius
        above_soles = around_feet[..., 0].reshape(-1, 4, len(_FOOT)) - soles
        landing_heights = 3 * (landings[..., :1] + self.height).clamp(-0.5, 0.5)
        parts = [
            observation,
            carried,
            4 * above_soles.clamp(-0.35, 0.4).flatten(1),
            2.5 * (trunk[..., 0] + self.height).clamp(-0.6, 0.6),
            12 * under_feet[..., 1:].flatten(1),
            torch.cat([landing_heights, 12 * landings[..., 1:]], 2).flatten(1),
            1 - clearance / MAX_CLEARANCE,
        ]
        return self.mirror_inputs(torch.cat(parts, 1).clamp(-8, 8), in_second_half(observation))

    def _feet(self, observation: Tensor) -> Tensor:
        return observation[:, TERMS["feet"]].reshape(-1, 4, 3) / SCALES["feet"] + self.stand_feet

    def _landings(self, observation: Tensor) -> Tensor:
        """(n, 4, 2) where each foot would next land in a steady trot."""
        clock = observation[:, TERMS["clock"]] / SCALES["clock"]
        sin, cos = clock[:, :1] * self.first_pair, clock[:, 1:] * self.first_pair
        swing = GAIT_STEPS * CONTROL_PERIOD / 2
        to_boundary = torch.acos(-cos.clamp(-1, 1)) / math.pi * swing
        seconds = torch.where(sin >= 0, to_boundary, 2 * swing - to_boundary) + swing / 2
        forward, spin, left = (observation[:, TERMS["command"]] / SCALES["command"]).split(1, 1)
        x, y = self.stand_feet[:, 0], self.stand_feet[:, 1]
        return torch.stack([x + seconds * (forward - spin * y), y + seconds * (left + spin * x)], 2)


def actor_network(hidden: Sequence[int]) -> nn.Module:
    return MLP(INPUT_SIZE, 12, list(hidden), "elu")
