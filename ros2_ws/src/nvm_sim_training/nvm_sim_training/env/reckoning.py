"""The training robots' leg odometry, beside the truth that it estimates."""

import torch
from torch import Tensor, nn

from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import heading_of, turn
from nvm_sim_training.env.onboard import OdometryInputs
from nvm_sim_training.env.sensors import TensorState
from nvm_sim_training.networks.odometry import CARRIED_SIZE


class Reckoning:
    def __init__(
        self, robots: Robots, robot: RobotSpec, reading: TensorState, network: nn.Module
    ) -> None:
        self._robots, self._network, self.inputs = robots, network, OdometryInputs(robot, reading)
        # m: the true step in the level frame, and where it ended.
        self.moved, self._position = robots.state.new_zeros(2, robots.count, 3)
        # What the network was given in the last step, and what it gave.
        self.carried_in, self._carried = robots.state.new_zeros(2, robots.count, CARRIED_SIZE)
        self.fresh = robots.state.new_zeros(robots.count, dtype=torch.bool)
        self.lasting = [self._position, self._carried, *self.inputs.lasting]

    def step(self, fresh: Tensor) -> Tensor:
        """The (n, 3) estimate of `moved`. `fresh` marks the robots that start an episode."""
        robots = self._robots
        moved = turn(robots.position - self._position, -heading_of(robots.rotation))
        self.moved.copy_(moved * ~fresh[:, None])
        self._position.copy_(robots.position)
        self.inputs.update(fresh)
        self.fresh.copy_(fresh)
        self.carried_in.copy_(self._carried * ~fresh[:, None])
        outputs = self._network(self.inputs.history, self.carried_in)
        self._carried.copy_(outputs[:, 3:])
        return outputs[:, :3]
