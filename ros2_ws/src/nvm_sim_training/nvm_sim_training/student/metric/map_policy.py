"""The policy that reads the metric memory: the teacher's network, on remembered ground."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nvm_control.robot.drive import Drive
from nvm_sim_training.student.metric.memory import FINE, FINE_UNITS, WIDE, split_latent
from nvm_sim_training.teacher.actor import Actor
from nvm_sim_training.teacher.probes import GROUND_POINTS, TRUNK_HEIGHT, Probes
from nvm_sim_training.terrain.fields import MAX_CLEARANCE


class MapPolicy(nn.Module):
    def __init__(self, drive: Drive, hidden: Sequence[int]) -> None:
        super().__init__()
        self.probes, self.actor = Probes(drive), Actor(hidden)

    def forward(self, observation: Tensor, latent: Tensor, motion: Tensor) -> Tensor:
        """(n, 12) actions. `motion` is the trunk's x, y, z and yaw in the latent's level frame."""
        return self.actor(observation, self.features(observation, latent, motion))

    def features(self, observation: Tensor, latent: Tensor, motion: Tensor) -> Tensor:
        """The teacher's terrain features, read from the memory."""
        points, (fine, wide) = self.probes.points(observation), split_latent(latent)
        cos, sin = motion[:, 3:].cos(), motion[:, 3:].sin()
        x = motion[:, 0:1] + cos * points[..., 0] - sin * points[..., 1]
        y = motion[:, 1:2] + sin * points[..., 0] + cos * points[..., 1]
        height, safe_x, safe_y = FINE.read(fine, x[:, :GROUND_POINTS], y[:, :GROUND_POINTS]).unbind(
            1
        )
        ground = [
            height * FINE_UNITS[0] - TRUNK_HEIGHT - motion[:, 2:3],
            (cos * safe_x + sin * safe_y) * FINE_UNITS[1],
            (cos * safe_y - sin * safe_x) * FINE_UNITS[2],
        ]
        nearness = WIDE.read(wide, x[:, GROUND_POINTS:], y[:, GROUND_POINTS:])[:, 0].clamp(0, 1)
        clearance = (1 - nearness) * MAX_CLEARANCE
        return self.probes.features(observation, torch.stack(ground, -1), clearance)
