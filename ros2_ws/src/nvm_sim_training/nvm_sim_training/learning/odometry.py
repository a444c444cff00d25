"""A student's odometry learns from the true motion, whatever its memory is."""

from functools import partial

import torch
from torch import Tensor, nn

from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.env.reckoning import Reckoning
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.networks.odometry import odometry_loss

_KEPT = slice(2048)  # The robots whose rollouts are kept.


class OdometryLearner:
    def __init__(self, env: WalkingEnv, legs: Reckoning, network: nn.Module, device: str) -> None:
        self._env, self._legs, self._steps = env, legs, list[tuple[Tensor, ...]]()
        loss = partial(odometry_loss, network)
        self._learner = Learner(network, loss, env.config.odometry_updates, device)

    def watch(self) -> None:
        """Call after each control step."""
        history, moved = self._legs.inputs.history[_KEPT], self._legs.moved[_KEPT]
        self._steps.append((history.half(), moved.clone(), self._env.seconds[_KEPT] > 0))

    def learn(self, rate_share: float) -> dict[str, float]:
        """Call after each rollout. Returns values to plot."""
        self._learner.add(*(torch.stack(column, 1) for column in zip(*self._steps, strict=True)))
        self._steps.clear()
        return self._learner.learn("odometry", rate_share)
