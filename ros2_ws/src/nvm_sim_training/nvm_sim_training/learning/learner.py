"""One network learning from its own replay buffer."""

import os
from collections.abc import Callable

import torch
from torch import Tensor, nn

from nvm_perception.errors import InputError
from nvm_sim_training.config.sections import Updates
from nvm_sim_training.learning.ranks import (
    average_gradients,
    own_batch,
    own_share,
    rank_count,
    summed,
)
from nvm_sim_training.learning.soap import Soap
from nvm_sim_training.networks.memory import Loss


class Learner:
    def __init__(
        self, network: nn.Module, loss: Callable[..., Loss], updates: Updates, device: str
    ) -> None:
        """`loss` takes a batch of each column given to `add`."""
        self._optimiser = Soap(network.parameters(), updates.rate)
        self._network, self._loss, self._updates, self._device = network, loss, updates, device
        self._capacity = own_share(updates.replay)
        self._columns: list[Tensor] = []
        self._added = 0

    def add(self, *columns: Tensor) -> None:
        """Keep k samples, in place of the oldest. Each column is (k, ...)."""
        if not self._columns:
            self._check_room(sum(c.shape[1:].numel() * c.element_size() for c in columns))
            self._columns = [
                c.new_empty(self._capacity, *c.shape[1:], device=self._device) for c in columns
            ]
        count = min(len(columns[0]), self._capacity)
        rows = (self._added + torch.arange(count, device=self._device)) % self._capacity
        for kept, column in zip(self._columns, columns, strict=True):
            kept[rows] = column[:count].detach().to(self._device)
        self._added += count

    def learn(self, name: str, rate_share: float) -> dict[str, float]:
        """Returns the means of the loss and of its figures, to plot under `name`."""
        if summed(self._added > 0)[0] < rank_count():
            return {}
        self._optimiser.param_groups[0]["lr"] = self._updates.rate * rate_share
        kept, size = min(self._added, self._capacity), own_batch(self._updates.batch)
        totals: dict[str, Tensor] = {}  # Read once, at the end: each reading waits for the GPU.
        for _ in range(self._updates.count):
            rows = torch.randint(kept, (size,), device=self._device)
            loss, figures = self._loss(*(c.index_select(0, rows).float() for c in self._columns))
            self._optimiser.zero_grad()
            loss.backward()
            average_gradients(self._network)
            nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
            self._optimiser.step()
            named = {f"{name}/{key}": figure for key, figure in figures.items()}
            for key, figure in (named | {f"loss/{name}": loss}).items():
                totals[key] = totals.get(key, 0) + figure.detach().float()
        return {key: total.item() / self._updates.count for key, total in totals.items()}

    def _check_room(self, sample_bytes: int) -> None:
        if self._device == "cpu":
            room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        else:
            room = torch.cuda.mem_get_info()[1]
        if (needed := self._capacity * sample_bytes) > room:
            raise InputError(
                f"a replay of {self._updates.replay} samples needs {needed / 1e9:.0f} GB, "
                f"and there are {room / 1e9:.0f}: lower it"
            )
