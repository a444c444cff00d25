"""The training robots' leg odometry, beside the truth that it estimates."""

from torch import Tensor, nn

from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import heading_of, turn
from nvm_sim_training.env.onboard import OdometryInputs
from nvm_sim_training.env.sensors import TensorState


class Reckoning:
    def __init__(
        self, robots: Robots, robot: RobotSpec, reading: TensorState, network: nn.Module
    ) -> None:
        self._robots, self._network, self.inputs = robots, network, OdometryInputs(robot, reading)
        # m: the true step in the level frame, and where it ended.
        self.moved, self._position = robots.state.new_zeros(2, robots.count, 3)
        self.lasting = [self._position, *self.inputs.lasting]

    def step(self, fresh: Tensor) -> Tensor:
        """The (n, 3) estimate of `moved`. `fresh` marks the robots that start an episode."""
        robots = self._robots
        moved = turn(robots.position - self._position, -heading_of(robots.rotation))
        self.moved.copy_(moved * ~fresh[:, None])
        self._position.copy_(robots.position)
        self.inputs.update(fresh)
        return self._network(self.inputs.history)
