"""The learned part of the odometry: which feet to believe, and when to coast on the accelerometer.

On stairs both feet of a stance can slip at once, or a calf bears the load. No foot then tells the
truth, and only the speed that the trunk had before can.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_control.odometry.odometry import (
    ACCEL,
    ACCEL_UNIT,
    DISPLACEMENT_UNIT,
    FEATURES,
    HISTORY,
)
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_sim_training.networks.memory import Loss

_SENSED, _RECALLED, _JUDGED = 128, 96, 64  # Widths
CARRIED_SIZE = 3 + _RECALLED  # The last step, and the recurrent state.
COASTING = slice(15, 18)  # Of the last layer: logits of the share of the last step that is kept.

# Displacement units that may be added to the feet's step, and to the coasted one.
_MAX_RESIDUAL, _MAX_NUDGE = 0.4, 0.3
_STILL = 0.8  # Displacement units by which planted feet may disagree over the history.
_GAINED = ACCEL_UNIT * CONTROL_PERIOD**2 / DISPLACEMENT_UNIT  # By a step, over the one before.
_SPAN = 8  # Steps: about one stance.


class OdometryNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.sense = nn.Linear(HISTORY * FEATURES, _SENSED)
        self.recall = nn.GRUCell(_SENSED, _RECALLED)
        self.judge = nn.Linear(_SENSED + _RECALLED, _JUDGED)
        self.last = nn.Linear(_JUDGED, 21)
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.bias)

    def forward(self, history: Tensor, carried: Tensor) -> Tensor:
        """(n, 3 + CARRIED_SIZE) from (n, HISTORY, FEATURES), as `Odometry` calls it."""
        moved, carried = self.run(history[:, None], carried)
        return torch.cat([moved[:, 0], carried], 1)

    def run(self, histories: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """(n, steps, 3) metres in the level frame, from (n, steps, HISTORY, FEATURES); and what
        is carried after them.
        """
        bounded, (step, state) = histories.clamp(-8, 8), carried.split([3, _RECALLED], 1)
        sensed = self.sense(bounded.flatten(2)).relu()
        states = [state := self.recall(each, state) for each in sensed.unbind(1)]
        out = self.last(self.judge(torch.cat([sensed, torch.stack(states, 1)], 2)).relu())
        trust, residual, coasting, nudge = out.tensor_split([12, COASTING.start, COASTING.stop], 2)

        per_foot = histories[..., :12].unflatten(3, (4, 3))
        load = histories[:, :, 0, 14:24:3, None]  # Before any training, believe the loaded feet.
        weights = (trust.unflatten(2, (4, 3)) + 3 * load.clamp(-1, 2)).softmax(2)
        by_feet = (weights * per_foot[:, :, 0]).sum(2) + _MAX_RESIDUAL * residual.tanh()
        gained = _GAINED * bounded[:, :, :2, ACCEL].mean(2) + _MAX_NUDGE * nudge.tanh()
        # With four feet planted, plain averaging lets the sensor noise cancel from step to step,
        # so the pose does not drift and the memory holds for as long as the robot stands.
        totals = per_foot.sum(2)
        disagreement = (totals - totals.mean(2, keepdim=True)).abs().amax((2, 3))
        still = disagreement[..., None] < _STILL
        kept = coasting.sigmoid() * ~still
        added = torch.where(still, per_foot[:, :, 0].mean(2), by_feet.lerp(gained, kept))
        steps = [step := a + k * step for a, k in zip(added.unbind(1), kept.unbind(1), strict=True)]
        return DISPLACEMENT_UNIT * torch.stack(steps, 1), torch.cat([step, state], 1)


def odometry_loss(
    network: OdometryNetwork, carried: Tensor, histories: Tensor, moved: Tensor, fresh: Tensor
) -> Loss:
    """Over (k, steps, ...) runs, so that a small steady error costs more than noise.

    A run counts until a `fresh` step, at which another episode begins.
    """
    valid = fresh.cumsum(1)[..., None] == 0
    error = (network.run(histories, carried)[0] - moved) * valid / DISPLACEMENT_UNIT
    stances, drift = torch.stack([part.sum(1) for part in error.split(_SPAN, 1)]), error.sum(1)
    loss = sum(
        weight * functional.smooth_l1_loss(part, torch.zeros_like(part), beta=beta)
        for part, weight, beta in ((error, 1.0, 0.2), (stances, 0.4, 0.7), (drift, 0.2, 1.5))
    )
    assert isinstance(loss, Tensor)
    metres = DISPLACEMENT_UNIT * drift.detach().abs().mean(0)
    return loss, {f"drift_{axis}_m": value for axis, value in zip("xyz", metres, strict=True)}
