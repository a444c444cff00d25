"""What a run needs of a teacher's or a student's trainer."""

from typing import Protocol

from torch import nn

from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.learning.ranks import share_first_weights
from nvm_sim_training.networks.student import Weights, part_of


class Trainer(Protocol):
    env: WalkingEnv
    networks: nn.ModuleDict  # All that a checkpoint holds.

    def iterate(self, steps_taken: int) -> dict[str, float]:
        """One rollout, and the updates that follow it. Returns values to plot."""


def restored(networks: dict[str, nn.Module], weights: Weights) -> nn.ModuleDict:
    """A network that `weights` lack keeps the first rank's untrained ones."""
    for name, network in networks.items():
        if state := part_of(weights, name):
            network.load_state_dict(state)
        else:
            share_first_weights(network)
    return nn.ModuleDict(networks)
