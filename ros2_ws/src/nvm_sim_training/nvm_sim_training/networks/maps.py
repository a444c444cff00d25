"""A `MapMemory`'s latent: maps in the level frame of its newest depth frame. Zero is a floor.

The fine maps hold the ground's height and the way to the nearest foothold. The wide ones hold the
nearness of obstacles, and of drops and walls.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nvm_control.guard.gaps import HeightMap
from nvm_perception.geometry import Array
from nvm_sim_training.engine.tensors import turn
from nvm_sim_training.networks.probes import Probes
from nvm_sim_training.terrain.survey import MAX_CLEARANCE


@dataclass(frozen=True)
class Grid:
    """Square cells in the trunk's level frame, centred in y. Maps are indexed [x, y]."""

    x_min: float
    cell: float
    shape: tuple[int, int]

    @property
    def y_min(self) -> float:
        return -self.shape[1] * self.cell / 2

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def centres(self) -> Array:
        """(x cells, y cells, 2) in metres."""
        cells = np.stack(np.meshgrid(*map(np.arange, self.shape), indexing="ij"), -1)
        return ((cells + 0.5) * self.cell + [self.x_min, self.y_min]).astype(np.float32)

    def read(self, maps: Tensor, x: Tensor, y: Tensor) -> Tensor:
        """(n, c, p) values of (n, c, *shape) maps at (n, p) points; beyond the edge, the edge's."""
        along = (x - self.x_min) * (2 / (self.cell * self.shape[0])) - 1
        where = torch.stack([y / -self.y_min, along], -1)[:, None]
        values = functional.grid_sample(maps, where, padding_mode="border", align_corners=False)
        return values[:, :, 0]


FINE = Grid(x_min=-0.6, cell=0.025, shape=(72, 48))
WIDE = Grid(x_min=-0.8, cell=0.1, shape=(24, 24))
LATENT_SIZE = 3 * FINE.size + 3 * WIDE.size
HEIGHT_UNIT, TO_SAFE_UNIT = 0.125, 0.05  # m


def height_map(floor: float) -> HeightMap:
    return HeightMap(0, FINE.x_min, FINE.cell, FINE.shape, HEIGHT_UNIT, floor)


def split_latent(latent: Tensor) -> tuple[Tensor, Tensor]:
    fine, wide = latent.split([3 * FINE.size, 3 * WIDE.size], 1)
    return fine.reshape(-1, 3, *FINE.shape), wide.reshape(-1, 3, *WIDE.shape)


def join_latent(fine: Tensor, wide: Tensor) -> Tensor:
    """From a network's (n, 3, ...) outputs, in which the hazards are logits."""
    wide = torch.cat([wide[:, :1].float(), wide[:, 1:].float().sigmoid()], 1)
    return torch.cat([fine.float().flatten(1), wide.flatten(1)], 1)


def read_maps(
    latent: Tensor, motion: Tensor, points: Tensor, probes: Probes
) -> tuple[Tensor, Tensor]:
    """The ground and the clearance that `Probes.inputs` takes, at its (n, p, 2) points.

    `motion` is the trunk's x, y, z and yaw in the latent's frame.
    """
    fine, wide = split_latent(latent)
    x, y = (turn(points, motion[:, 3:]) + motion[:, None, :2]).unbind(2)
    near, around = slice(probes.ground_points), slice(probes.ground_points, None)
    read = FINE.read(fine, x[:, near], y[:, near]).transpose(1, 2)
    above = HEIGHT_UNIT * read[..., :1] - probes.height - motion[:, None, 2:3]
    ground = torch.cat([above, TO_SAFE_UNIT * turn(read[..., 1:], -motion[:, 3:])], 2)
    nearness = WIDE.read(wide[:, :1], x[:, around], y[:, around])[:, 0]
    return ground, MAX_CLEARANCE * (1 - nearness.clamp(0, 1))
