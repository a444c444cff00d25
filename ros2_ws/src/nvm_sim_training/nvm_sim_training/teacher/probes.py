"""Where a policy looks at the ground, and what it makes of it.

The teacher reads the true fields at these points and the student reads its memory at the same
ones, so the student can start from the teacher's network. Points are in the trunk's level frame.
"""

import numpy as np
import torch
from torch import Tensor, nn

from nvm_control.policy.observation import GAIT_STEPS, SCALES, SLICES
from nvm_control.robot import a1
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_sim_training.terrain.fields import MAX_CLEARANCE

TRUNK_HEIGHT = 0.29  # m above the ground, when walking.
HEIGHT_RANGE = 0.45  # ± m about the ground at that distance below the trunk.

# Every pattern is symmetric in y.
FOOT_PATTERN = [(x, 0.0) for x in (-0.1, -0.05, 0, 0.05, 0.1, 0.15, 0.2, 0.26, 0.33, 0.41)]
FOOT_PATTERN += [(x, y) for x in (0.0, 0.11, 0.22) for y in (-0.07, 0.07)]
TRUNK_PATTERN = [(x, y) for x in (-0.2, 0.1, 0.4, 0.65, 0.9) for y in (-0.33, 0.0, 0.33)]
OBSTACLE_PATTERN = [
    (x, y) for x in (-0.2, 0.2, 0.55, 0.9, 1.3) for y in (-0.6, -0.25, 0, 0.25, 0.6)
]

# The points, in order: around each foot, around the trunk, each foot and each landing, obstacles.
_SIZES = [4 * len(FOOT_PATTERN), len(TRUNK_PATTERN), 8, len(OBSTACLE_PATTERN)]
GROUND_POINTS = sum(_SIZES[:3])
FEATURE_SIZE = sum(_SIZES) + 8


class Probes(nn.Module):
    stand_feet: Tensor
    foot_pattern: Tensor
    trunk_pattern: Tensor
    obstacle_pattern: Tensor
    first_pair: Tensor

    def __init__(self, drive: Drive) -> None:
        super().__init__()
        constants = {
            "stand_feet": foot_positions(np.array([drive.stand_pose]))[0],
            "foot_pattern": FOOT_PATTERN,
            "trunk_pattern": TRUNK_PATTERN,
            "obstacle_pattern": OBSTACLE_PATTERN,
            "first_pair": -a1.LEG_FRONT * a1.LEG_LEFT,  # +1 for the legs that swing first.
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    def points(self, observation: Tensor) -> Tensor:
        """(n, p, 2) in metres. The first `GROUND_POINTS` ask for ground, the rest for clearance."""
        n, feet = observation.shape[0], self._feet(observation)[..., :2]
        around_feet = (feet[:, :, None] + self.foot_pattern).flatten(1, 2)
        trunk, obstacles = (
            p.expand(n, -1, -1) for p in (self.trunk_pattern, self.obstacle_pattern)
        )
        return torch.cat([around_feet, trunk, feet, self._landings(observation), obstacles], 1)

    def features(self, observation: Tensor, ground: Tensor, clearance: Tensor) -> Tensor:
        """(n, FEATURE_SIZE) from (n, GROUND_POINTS, 3) height and way to safety, and clearance."""
        around_feet, trunk, footholds = ground.split(_SIZES[:3], 1)
        soles = self._feet(observation)[..., 2:] - a1.FOOT_RADIUS
        above_soles = around_feet[..., 0].reshape(-1, 4, len(FOOT_PATTERN)) - soles
        return torch.cat(
            [
                5 * above_soles.clamp(-0.25, 0.25).flatten(1),
                3 * (trunk[..., 0] + TRUNK_HEIGHT).clamp(-0.4, 0.4),
                15 * footholds[..., 1:].flatten(1),
                1.5 * (1 - clearance / MAX_CLEARANCE),
            ],
            1,
        )

    def _feet(self, observation: Tensor) -> Tensor:
        return observation[:, SLICES["feet"]].reshape(-1, 4, 3) / SCALES["feet"] + self.stand_feet

    def _landings(self, observation: Tensor) -> Tensor:
        """(n, 4, 2) where each foot would next land in a steady trot."""
        clock = observation[:, SLICES["clock"]] / SCALES["clock"]
        sin, cos = clock[:, :1] * self.first_pair, clock[:, 1:] * self.first_pair
        swing = GAIT_STEPS * CONTROL_PERIOD / 2
        to_boundary = torch.acos(-cos.clamp(-1, 1)) / np.pi * swing
        to_landing = torch.where(sin >= 0, to_boundary, 2 * swing - to_boundary)
        speed = observation[:, SLICES["command"]][:, :1] / SCALES["command"]
        x = self.stand_feet[:, 0] + speed * (to_landing + swing / 2)
        return torch.stack([x, self.stand_feet[:, 1].expand_as(x)], -1)
