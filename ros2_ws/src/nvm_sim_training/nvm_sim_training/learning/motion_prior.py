"""The adversarial motion prior (Peng et al., 2021), on joint angles at two consecutive steps."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nvm_perception.geometry import Array
from nvm_sim_training.config.sections import Updates
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.networks.layers import perceptron
from nvm_sim_training.networks.memory import Loss

_UPDATES = Updates(count=8, batch=512, rate=3e-4, replay=100_000)
_GRADIENT_PENALTY = 10.0
_ANGLE_UNIT = 0.25  # rad


class MotionPrior(nn.Module):
    """A discriminator that says 1 for the clips and -1 for the policy."""

    centre: Tensor
    examples: Tensor

    def __init__(self, clips: Sequence[Array], device: str) -> None:
        super().__init__()
        self.discriminator = perceptron([24, 128, 64, 1], nn.ReLU)
        pairs = torch.tensor(np.vstack([np.hstack([clip[:-1], clip[1:]]) for clip in clips]))
        self.register_buffer("centre", pairs.mean(0).float(), persistent=False)
        self.register_buffer("examples", self._scaled(pairs.float()), persistent=False)
        self.learner = Learner(self.to(device), self._loss, _UPDATES, device)

    def forward(self, motion: Tensor) -> Tensor:
        """(n,) rewards from 0 to 1, for (n, 24) joint angles before and after a step."""
        return (1 - (self.discriminator(self._scaled(motion))[:, 0] - 1) ** 2 / 4).clamp(min=0)

    def _scaled(self, motion: Tensor) -> Tensor:
        return (motion - self.centre) / _ANGLE_UNIT

    def _loss(self, own: Tensor) -> Loss:
        examples = self.examples[torch.randint(len(self.examples), (len(own),))].requires_grad_()
        on_examples, on_own = self.discriminator(examples), self.discriminator(self._scaled(own))
        (slope,) = torch.autograd.grad(on_examples.sum(), examples, create_graph=True)
        error = ((on_examples - 1) ** 2).mean() + ((on_own + 1) ** 2).mean()
        penalty = _GRADIENT_PENALTY * (slope**2).sum(1).mean()
        verdicts = {"clips": on_examples.mean(), "policy": on_own.mean()}
        return (error + penalty) / 2, verdicts
