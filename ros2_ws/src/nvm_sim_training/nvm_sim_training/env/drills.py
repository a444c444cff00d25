"""Practice of the moments before recent falls.

A policy that walks well falls once in thousands of steps, and so learns little of falls. Some of
the robots therefore walk no courses of their own. Each takes over the whole state that another had
shortly before it failed, and tries those few seconds again.

Only each robot's last failure is kept, so that ground where falls are rare keeps its share. The
moments that go either way are tried most: one that is hopeless or easy teaches nothing.
"""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor

_LOOK_BACK = 3  # Moments kept of a failure, a rollout apart. The last rollout is too late to mend.
_LENGTH = 6  # Rollouts that a drill lasts.
# At a walker's weight, the luck of the drills' many falls would drown what else there is to learn.
_EMPHASIS = 0.4


class Drills:
    def __init__(self, state: Sequence[Tensor], share: float) -> None:
        """`state` holds every live tensor, with a row for each robot, that a step depends on."""
        self._state, count, like = state, len(state[0]), state[0]
        self._most = int(share * count)
        self._outcomes = like.new_zeros(_LOOK_BACK * count, 2)  # Passes and failures, from 1 each.
        rows = _LOOK_BACK * count if self._most else 0
        self._moments = [part.new_zeros(rows, *part.shape[1:]) for part in state]
        self._snapshots = deque[list[Tensor]](maxlen=_LOOK_BACK + 1)
        self._unbroken = like.new_zeros(count, dtype=torch.long)  # Snapshots of this episode.
        # Of each drill: the rollouts that are left, and its moment.
        self._left, self._moment = like.new_zeros(2, count, dtype=torch.long)
        self.drilling, self._ended, self._failed = like.new_zeros(3, count, dtype=torch.bool)

    @property
    def emphasis(self) -> Tensor:
        return torch.where(self.drilling, _EMPHASIS, 1.0)

    def watch(self, over: Tensor, failed: Tensor) -> None:
        """Call each control step, with (n,) bools."""
        self._failed |= failed & ~self._ended
        self._ended |= over

    def advance(self) -> None:
        """Call between rollouts, where no return is counted across the change of state."""
        if self._most:
            self._keep_failures()
            self._start_drills()
            self._snapshots.append([part.clone() for part in self._state])
            self._unbroken.mul_(~self._ended).add_(1).clamp_(max=_LOOK_BACK + 1)
        self._ended.zero_()
        self._failed.zero_()

    def _keep_failures(self) -> None:
        """A drill's own failure is not kept: hopeless moments would crowd out the rest."""
        failed = self._failed & ~self.drilling
        for back, snapshot in enumerate(reversed(list(self._snapshots)[:-1])):
            robots = (failed & (self._unbroken > back + 1)).nonzero()[:, 0]
            rows = back * len(failed) + robots
            for moments, part in zip(self._moments, snapshot, strict=True):
                moments[rows] = part[robots]
            self._outcomes[rows] = 1

    def _start_drills(self) -> None:
        self._left -= 1
        due = self._ended | (self._left <= 0)
        outcome = torch.stack([~self._failed, self._failed], 1) & (self.drilling & due)[:, None]
        self._outcomes.index_add_(0, self._moment, outcome.to(self._outcomes.dtype))
        doubt = self._outcomes.prod(1) / self._outcomes.sum(1).clamp(min=1) ** 2
        self.drilling[: min(self._most, int(doubt.count_nonzero()) // _LOOK_BACK)] = True
        if len(robots := (self.drilling & due).nonzero()[:, 0]):
            rows = torch.multinomial(doubt**2, len(robots), replacement=True)
            for part, moments in zip(self._state, self._moments, strict=True):
                part[robots] = moments[rows]
            self._left[robots], self._moment[robots] = _LENGTH, rows
