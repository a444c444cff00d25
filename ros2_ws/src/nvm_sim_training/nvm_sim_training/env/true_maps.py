"""The maps that a perfect memory would draw, and the loss against them."""

import torch
from torch import Tensor
from torch.nn import functional

from nvm_sim_training.env.bank import Bank
from nvm_sim_training.networks.maps import FINE, HEIGHT_UNIT, TO_SAFE_UNIT, WIDE, split_latent
from nvm_sim_training.networks.memory import Loss
from nvm_sim_training.terrain.survey import CLEARANCE, HEIGHT, MAX_CLEARANCE

_HEIGHT_RANGE = 0.7  # ± m about level ground
_HAZARD_SAMPLES = 26  # Along each way. Two never span more than one stair.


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
            (fine[..., HEIGHT] + self._height).clamp(-_HEIGHT_RANGE, _HEIGHT_RANGE) / HEIGHT_UNIT,
            fine[..., 1:CLEARANCE].transpose(1, 2).flatten(1) / TO_SAFE_UNIT,
            1 - self._bank.sample(*place, cells)[..., CLEARANCE] / MAX_CLEARANCE,
            self._bank.hazards(*place, cells, _HAZARD_SAMPLES).transpose(1, 2).flatten(1),
        ]
        return torch.cat(parts, 1)

    def loss(self, latent: Tensor, true_latent: Tensor) -> Loss:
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
