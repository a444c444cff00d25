"""The policies that join a visual latent with the robot's own state."""

from abc import abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn

from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_sim_training.networks.paper.encoder import rectified

TOKENS = 16  # Of a transformer's latent.


def _layers(*sizes: int) -> nn.Sequential:
    return nn.Sequential(*(rectified(nn.Linear(a, b)) for a, b in pairwise(sizes)))


class ActionHead(nn.Module):
    carried_size = 0  # Of the state that goes from one control step to the next.

    def __init__(self, joined_size: int, width: int) -> None:
        super().__init__()
        self.body = _layers(OBSERVATION_SIZE, 128 * width, 128 * width)
        self.final = nn.Sequential(
            _layers(joined_size, 256 * width, 128 * width), nn.Linear(128 * width, 12)
        )

    def forward(self, observation: Tensor, latent: Tensor, context: Tensor) -> Tensor:
        """As `Controller` calls a policy. The motion in `context` is ignored."""
        joined, carried = self.join(self.body(observation), latent, context[:, MOTION_SIZE:])
        actions = self.final(joined)
        return torch.cat([actions, carried], 1) if self.carried_size else actions

    def unroll(self, observations: Tensor, latent: Tensor, carried: Tensor) -> Tensor:
        """(n, steps, 12) actions over the (n, steps, size) observations that one latent serves."""
        steps = observations.shape[1]
        body = self.body(observations.flatten(0, 1))
        joined, _ = self.join(body, latent.repeat_interleave(steps, 0), carried)
        return self.final(joined).unflatten(0, (-1, steps))

    @abstractmethod
    def join(self, body: Tensor, latent: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """The joined feature, and what is carried on."""


class ConcatHead(ActionHead):
    """The paper's own, which NaiveCNN and NaiveCNN-MS share."""

    def __init__(self, latent_size: int, width: int) -> None:
        super().__init__(128 * width + latent_size, width)

    def join(self, body: Tensor, latent: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        return torch.cat([body, latent], 1), carried


class GruHead(ActionHead):
    """Two GRU layers run over the concatenated features, from one control step to the next."""

    def __init__(self, latent_size: int, width: int) -> None:
        size = 128 * width
        super().__init__(size, width)
        self.carried_size = 2 * size
        self.lower, self.upper = nn.GRUCell(size + latent_size, size), nn.GRUCell(size, size)

    def join(self, body: Tensor, latent: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        lower, upper = carried.chunk(2, 1)
        lower = self.lower(torch.cat([body, latent], 1), lower)
        upper = self.upper(lower, upper)
        return upper, torch.cat([lower, upper], 1)

    def unroll(self, observations: Tensor, latent: Tensor, carried: Tensor) -> Tensor:
        features = []
        for body in self.body(observations).unbind(1):
            joined, carried = self.join(body, latent, carried)
            features.append(joined)
        return self.final(torch.stack(features, 1))


class TransformerHead(ActionHead):
    """Two transformer layers over the visual tokens and one token of the robot's own state."""

    def __init__(self, latent_size: int, width: int) -> None:
        size = latent_size // TOKENS
        super().__init__(2 * size, width)
        self.own_token = nn.Linear(128 * width, size)
        self.places = nn.Parameter(0.1 * torch.randn(TOKENS + 1, size))
        self.transformer = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    size, 1, 2 * size, 0.0, batch_first=True, norm_first=True
                )
                for _ in range(2)
            )
        )

    def join(self, body: Tensor, latent: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        tokens = torch.cat([self.own_token(body)[:, None], latent.unflatten(1, (TOKENS, -1))], 1)
        tokens = self.transformer(tokens + self.places)
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1), carried
