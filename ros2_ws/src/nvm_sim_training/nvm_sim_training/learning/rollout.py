"""The steps between two updates of PPO, and how much better than expected each turned out."""

import torch
from torch import Tensor

LAMBDA = 0.9


class Rollout:
    """Each attribute is (steps, robots, ...)."""

    def __init__(self, steps: int, actor_inputs: Tensor, critic_inputs: Tensor) -> None:
        """The inputs are one step's, for their shapes."""
        count, zeros = len(actor_inputs), actor_inputs.new_zeros
        self.actor_inputs = zeros(steps, *actor_inputs.shape)
        self.critic_inputs = zeros(steps, *critic_inputs.shape)
        self.means, self.actions = zeros(2, steps, count, 12)
        self.rewards, self.values = zeros(2, steps, count)
        self.done, self.timed_out = zeros(2, steps, count, dtype=torch.bool)

    def advantages(self, last_values: Tensor, discount: float) -> Tensor:
        """Generalised advantage estimation. A step that timed out is followed by its own value."""
        following = torch.cat([self.values[1:], last_values[None]]) * ~self.done
        errors = self.rewards + discount * (following + self.values * self.timed_out) - self.values
        for step in reversed(range(len(errors) - 1)):
            errors[step] += discount * LAMBDA * ~self.done[step] * errors[step + 1]
        return errors
