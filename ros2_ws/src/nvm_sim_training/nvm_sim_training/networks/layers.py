"""The plain networks of the actor, the critic and the motion prior."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn


def perceptron(sizes: Sequence[int], activation: type[nn.Module]) -> nn.Sequential:
    """From the input's size to the output's. The last layer is linear."""
    layers = [layer for ends in pairwise(sizes) for layer in (nn.Linear(*ends), activation())]
    return nn.Sequential(*layers[:-1])
