"""The learned part of the odometry: which feet to believe."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_control.odometry.odometry import DISPLACEMENT_UNIT, FEATURES, HISTORY
from nvm_sim_training.networks.memory import Loss

_MAX_RESIDUAL = 0.4  # Displacement units a step.
_STILL = 0.8  # Displacement units by which planted feet may disagree over the history.


class OdometryNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(64, 15)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.mlp = nn.Sequential(
            nn.Linear(HISTORY * FEATURES, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), last
        )

    def forward(self, history: Tensor) -> Tensor:
        """(n, 3) metres moved in the last step, in the level frame, from (n, HISTORY, FEATURES)."""
        per_foot = history[..., :12].reshape(-1, HISTORY, 4, 3)
        load = history[:, 0, 14:24:3, None]  # Before any training, believe the loaded feet.
        out = self.mlp(history.flatten(1).clamp(-8, 8))
        weights = (out[:, :12].reshape(-1, 4, 3) + 3 * load.clamp(-1, 2)).softmax(1)
        moving = (weights * per_foot[:, 0]).sum(1) + _MAX_RESIDUAL * out[:, 12:].tanh()
        # With four feet planted, plain averaging lets the sensor noise cancel from step to step,
        # so the pose does not drift and the memory holds for as long as the robot stands.
        totals = per_foot.sum(1)
        disagreement = (totals - totals.mean(1, keepdim=True)).abs().amax((1, 2))
        still = disagreement[:, None] < _STILL
        return DISPLACEMENT_UNIT * torch.where(still, per_foot[:, 0].mean(1), moving)


def odometry_loss(network: nn.Module, histories: Tensor, moved: Tensor, valid: Tensor) -> Loss:
    """Over (k, steps, ...) runs, so that a small steady error costs more than noise."""
    estimated = network(histories.flatten(0, 1)).reshape(moved.shape)
    error = (estimated - moved) * valid[..., None] / DISPLACEMENT_UNIT
    drift = error.sum(1)
    each_step = functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.1)
    loss = each_step + 0.15 * functional.smooth_l1_loss(drift, torch.zeros_like(drift), beta=0.5)
    metres = DISPLACEMENT_UNIT * drift.detach().abs().mean(0)
    return loss, {f"drift_{axis}_m": value for axis, value in zip("xyz", metres, strict=True)}
