"""SOAP (Vyas et al., 2024): Adam in the eigenbases of each layer's gradients.

Neighbouring probes and pixels read nearly the same. Adam moves all their weights together, and so
must take small steps. In these bases they are one direction among many.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, distributed

from nvm_sim_training.learning.ranks import rank, rank_count

_MOMENTUM, _MEMORY = 0.9, 0.98  # The shares kept each step: of the gradient, and of its squares.
_REFRESH = 18, 60  # Steps between new bases: at first, and once the statistics have settled.
_SETTLED, _SAMPLED = 180, 3  # Steps until then. After it, one gradient in so many shapes the bases.
_WARM_UP = 18  # Steps over which the rate rises, as the first bases rest on few gradients.
_MAX_SIDE = 1024  # A larger layer would cost more than it gains, and takes Adam's steps.
_UNTURNED_RATE = 0.3  # The share of the rate for such layers, and for biases.


def _eigenbasis(spread: Tensor) -> Tensor:
    scaled = (spread / (spread.trace() + 1e-30)).nan_to_num(0, 0, 0)
    ridge = 1e-8 * torch.eye(len(spread), device=spread.device)
    return torch.linalg.eigh(scaled.double() + ridge).eigenvectors.float().contiguous()


class Soap(torch.optim.Optimizer):
    """Its statistics are several times the weights' size and return within a few dozen steps, so
    no checkpoint holds them. Each layer is one rank's work, so all ranks must step together.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        layers = sorted((w for w in group["params"] if w.grad is not None), key=Tensor.numel)
        changes = layers[0].new_zeros(sum(sizes := [weights.numel() for weights in layers]))
        for number, (weights, change) in enumerate(zip(layers, changes.split(sizes), strict=True)):
            if number % rank_count() == rank():
                change.copy_(self._change(self.state[weights], weights.grad).flatten())
        if rank_count() > 1:
            distributed.all_reduce(changes)
        for weights, change in zip(layers, changes.split(sizes), strict=True):
            weights.sub_(change.view(weights.shape), alpha=group["lr"])

    def _change(self, state: dict[str, Any], gradient: Tensor) -> Tensor:
        gradient = gradient.flatten(1) if gradient.dim() > 1 else gradient
        turned = gradient.dim() == 2 and max(gradient.shape) <= _MAX_SIDE
        if not state:
            state.update(steps=0, mean=torch.zeros_like(gradient), square=0 * gradient)
        state["steps"] = steps = state["steps"] + 1
        if turned:  # Both running means are kept in the bases.
            left, right = self._bases(state, gradient)
            gradient = left.T @ gradient @ right
        mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        square = state["square"].lerp_(gradient.square(), 1 - _MEMORY) / (1 - _MEMORY**steps)
        change = mean / square.sqrt_().add_(1e-8)
        change *= min(steps / _WARM_UP, 1) / (1 - _MOMENTUM**steps)
        return left @ change @ right.T if turned else _UNTURNED_RATE * change

    @staticmethod
    def _bases(state: dict[str, Any], gradient: Tensor) -> list[Tensor]:
        """Of the rows and of the columns."""
        steps, settled = state["steps"], state["steps"] > _SETTLED
        if not (settled and steps % _SAMPLED):
            spreads = gradient @ gradient.T, gradient.T @ gradient
            for kept, spread in zip(state.setdefault("spreads", spreads), spreads, strict=True):
                kept.lerp_(spread, 1 - _MEMORY)
        if steps in (1, 3, 8) or steps % _REFRESH[settled] == 0:
            new = [_eigenbasis(spread) for spread in state["spreads"]]
            left, right = (a.T @ b for a, b in zip(new, state.get("bases", new), strict=True))
            state["square"] = left.square() @ state["square"] @ right.square().T
            state["mean"] = left @ state["mean"] @ right.T
            state["bases"] = new
        return list(state["bases"])
