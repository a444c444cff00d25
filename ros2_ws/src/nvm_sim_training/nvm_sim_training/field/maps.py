"""A field student's latent: maps in the level frame of its newest depth frame. Zero is a floor.

The fine maps hold the ground's height and the way to the nearest foothold. The wide ones hold the
nearness of obstacles, and the guard's two hazards (`nvm_control.guard.hazards`).
"""

import torch
from torch import Tensor
from torch.nn import functional

from nvm_control.guard.gaps import HeightMap
from nvm_control.guard.hazards import HazardMaps
from nvm_sim_training.field.actor import GROUND_POINTS
from nvm_sim_training.field.bank import Bank
from nvm_sim_training.field.survey import CLEARANCE, HEIGHT, MAX_CLEARANCE
from nvm_sim_training.field.tensors import turn
from nvm_sim_training.student.metric.voxels import Grid
from nvm_sim_training.training.learner import Result

FINE = Grid(x_min=-0.6, cell=0.025, shape=(72, 48))
WIDE = Grid(x_min=-0.8, cell=0.1, shape=(24, 24))
LATENT_SIZE = 3 * FINE.size + 3 * WIDE.size
HAZARDS = HazardMaps(3 * FINE.size + WIDE.size, WIDE.x_min, WIDE.y_min, WIDE.cell, WIDE.shape)
HEIGHT_UNIT, TO_SAFE_UNIT = 0.125, 0.05  # m
HEIGHT_RANGE = 0.7  # ± m about level ground
HEIGHTS = HeightMap(0, FINE.x_min, FINE.cell, FINE.shape, HEIGHT_UNIT)

_HAZARD_SAMPLES = 26  # Along each way. Two never span more than one stair.


def split_latent(latent: Tensor) -> tuple[Tensor, Tensor]:
    fine, wide = latent.split([3 * FINE.size, 3 * WIDE.size], 1)
    return fine.reshape(-1, 3, *FINE.shape), wide.reshape(-1, 3, *WIDE.shape)


def join_latent(fine: Tensor, wide: Tensor) -> Tensor:
    """From a network's (n, 3, ...) outputs, in which the hazards are logits."""
    wide = torch.cat([wide[:, :1].float(), wide[:, 1:].float().sigmoid()], 1)
    return torch.cat([fine.float().flatten(1), wide.flatten(1)], 1)


def read_maps(
    latent: Tensor, motion: Tensor, points: Tensor, height: float
) -> tuple[Tensor, Tensor]:
    """The ground and the clearance that `Probes.inputs` takes, at its (n, p, 2) points.

    `motion` is the trunk's x, y, z and yaw in the latent's frame. It walks `height` high.
    """
    fine, wide = split_latent(latent)
    x, y = (turn(points, motion[:, 3:]) + motion[:, None, :2]).unbind(2)
    read = FINE.read(fine, x[:, :GROUND_POINTS], y[:, :GROUND_POINTS]).transpose(1, 2)
    above = HEIGHT_UNIT * read[..., :1] - height - motion[:, None, 2:3]
    ground = torch.cat([above, TO_SAFE_UNIT * turn(read[..., 1:], -motion[:, 3:])], 2)
    nearness = WIDE.read(wide[:, :1], x[:, GROUND_POINTS:], y[:, GROUND_POINTS:])[:, 0]
    return ground, MAX_CLEARANCE * (1 - nearness.clamp(0, 1))


class TrueMaps:
    def __init__(self, bank: Bank, height: float) -> None:
        self._bank, self._height = bank, height
        self._fine, self._wide = (
            bank.boxes.new_tensor(grid.centres()).flatten(0, 1) for grid in (FINE, WIDE)
        )
        # What lies under the feet, or is about to, matters most.
        fine, wide = (
            0.3 + 2 * (-(((cells - cells.new_tensor([0.15, 0])).norm(dim=1) / reach) ** 4)).exp()
            for cells, reach in ((self._fine, 0.6), (self._wide, 0.9))
        )
        self._weights = (fine / fine.mean()).view(FINE.shape), (wide / wide.mean()).view(WIDE.shape)

    def latent(self, courses: Tensor, position: Tensor, yaw: Tensor) -> Tensor:
        """(k, LATENT_SIZE): what a perfect memory would hold for trunks at these true poses."""
        place, count = (courses, position, yaw), len(courses)
        cells = self._wide.expand(count, -1, -1)
        fine = self._bank.sample(*place, self._fine.expand(count, -1, -1))
        parts = [
            (fine[..., HEIGHT] + self._height).clamp(-HEIGHT_RANGE, HEIGHT_RANGE) / HEIGHT_UNIT,
            fine[..., 1:CLEARANCE].transpose(1, 2).flatten(1) / TO_SAFE_UNIT,
            1 - self._bank.sample(*place, cells)[..., CLEARANCE] / MAX_CLEARANCE,
            self._bank.hazards(*place, cells, _HAZARD_SAMPLES).transpose(1, 2).flatten(1),
        ]
        return torch.cat(parts, 1)

    def loss(self, latent: Tensor, true_latent: Tensor) -> Result:
        (fine, wide), (true_fine, true_wide) = split_latent(latent), split_latent(true_latent)
        errors = functional.smooth_l1_loss(fine, true_fine, reduction="none", beta=0.05)
        # Where the way to a foothold is in doubt, its mean says more than its median, which is nil.
        hedged = functional.smooth_l1_loss(fine[:, 1:], true_fine[:, 1:], reduction="none")
        height, to_safe, hedged = (
            (self._weights[0] * part).mean() for part in (errors[:, 0], errors[:, 1:], hedged)
        )
        nearness = functional.smooth_l1_loss(wide[:, 0], true_wide[:, 0], beta=0.1)
        chances, met = wide[:, 1:], true_wide[:, 1:]
        surprise = -(met * chances + (1 - met) * (1 - chances) + 1e-6).log()
        hazards = (self._weights[1] * surprise).mean()
        return 0.7 * height + to_safe + 2.5 * hedged + 1.5 * nearness + 2 * hazards, {
            "height_m": height * HEIGHT_UNIT,
            "to_safe_m": to_safe * TO_SAFE_UNIT,
            "obstacles": nearness,
            "hazards": hazards,
        }
