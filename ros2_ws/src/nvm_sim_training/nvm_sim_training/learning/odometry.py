"""The odometry learns from the true motion in every run that uses it, and so follows the gait."""

from functools import partial

import torch
from torch import Tensor

from nvm_sim_training.config.sections import Updates
from nvm_sim_training.env.reckoning import Reckoning
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.networks.odometry import OdometryNetwork, odometry_loss

_MOST_KEPT = 2048  # Robots of a rollout


class OdometryLearner:
    def __init__(self, network: OdometryNetwork, updates: Updates, device: str) -> None:
        self._learner = Learner(network, partial(odometry_loss, network), updates, device)
        self._most = min(updates.count * updates.batch, _MOST_KEPT)
        self._steps = list[tuple[Tensor, ...]]()

    def watch(self, legs: Reckoning) -> None:
        """Call after each control step."""
        # From all along the robots, as the first ones only drill.
        stride = max(len(legs.moved) // self._most, 1)
        kept = slice(0, stride * self._most, stride)
        if not self._steps:
            self._carried = legs.carried_in[kept].clone()
        history, moved, fresh = legs.inputs.history[kept], legs.moved[kept], legs.fresh[kept]
        self._steps.append((history.half(), moved.clone(), fresh.clone()))

    def learn(self, rate_share: float) -> dict[str, float]:
        """Call after each rollout. Returns values to plot."""
        columns = (torch.stack(column, 1) for column in zip(*self._steps, strict=True))
        self._learner.add(self._carried, *columns)
        self._steps.clear()
        return self._learner.learn("odometry", rate_share)
