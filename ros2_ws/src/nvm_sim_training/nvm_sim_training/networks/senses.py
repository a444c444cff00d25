"""What a teacher's network is shown. Points are in the trunk's level frame, in metres."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.networks.layers import perceptron
from nvm_sim_training.networks.symmetry import JOINTS, Mirror


class Privileged(NamedTuple):
    """What only a simulator knows of n robots."""

    velocity: Tensor  # (n, 3) m/s in the trunk's frame
    spin: Tensor  # (n, 3) rad/s in the trunk's frame
    contact: Tensor  # (n, 4) bool, of the feet


class Senses(nn.Module, ABC):
    size: int  # Of the network's input.
    carried_size: int  # Of the history that goes from one control step to the next.
    sharp: bool  # Whether it is shown the ground as it is, or as a memory would draw it.
    activation: type[nn.Module] = nn.ELU

    def __init__(self, robot: RobotSpec, drive: Drive) -> None:
        super().__init__()
        self.height, self.mirror_actions = drive.trunk_height(robot), Mirror(JOINTS)

    def network(self, hidden: Sequence[int]) -> nn.Sequential:
        """An untrained actor: from these inputs to twelve actions, both mirrored as `mirrored`."""
        return perceptron([self.size, *hidden, 12], self.activation)

    def keep(self, **constants: Any) -> None:
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    @abstractmethod
    def points(self, observation: Tensor) -> Tensor:
        """(n, p, 2) where it looks."""

    @abstractmethod
    def mirrored(self, observation: Tensor) -> Tensor:
        """(n, 1) whether left and right are swapped at this step."""

    @abstractmethod
    def observe(
        self, observation: Tensor, carried: Tensor, ground: Tensor, privileged: Privileged
    ) -> tuple[Tensor, Tensor]:
        """The (n, size) inputs, and what is carried on. `ground` is as `Bank.sample` gives it."""
