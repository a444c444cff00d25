"""Practice of the moments before recent falls.

A policy that walks well falls once in thousands of steps, and so learns little of falls. Some of
the robots therefore walk no courses of their own. Each takes over the whole state that another had
shortly before it failed, and tries those few seconds again.

Only each robot's last failure is kept, so that ground where falls are rare keeps its share.
"""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor

_LOOK_BACK = 3  # Rollouts, at most, before the one with the failure.
_LENGTH = 6  # Rollouts that a drill lasts.


class Drills:
    def __init__(self, state: Sequence[Tensor], share: float) -> None:
        """`state` holds every live tensor, with a row for each robot, that a step depends on."""
        self._state, count, like = state, len(state[0]), state[0]
        self._most = int(share * count)
        self._kept = like.new_zeros(_LOOK_BACK, count, dtype=torch.bool)
        self._moments = [part.new_zeros(_LOOK_BACK, *part.shape) for part in state]
        self._snapshots = deque[list[Tensor]](maxlen=_LOOK_BACK)
        self._unbroken = like.new_zeros(count, dtype=torch.long)  # Snapshots of this episode.
        self._left = torch.zeros_like(self._unbroken)  # Rollouts of each drill.
        self.drilling, self._ended, self._failed = like.new_zeros(3, count, dtype=torch.bool)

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
            self._unbroken.mul_(~self._ended).add_(1).clamp_(max=_LOOK_BACK)
        self._ended.zero_()
        self._failed.zero_()

    def _keep_failures(self) -> None:
        """A drill's own failure is not kept: hopeless moments would crowd out the rest."""
        failed = self._failed & ~self.drilling
        for back, snapshot in enumerate(reversed(self._snapshots)):
            robots = (failed & (self._unbroken > back)).nonzero()[:, 0]
            for moments, part in zip(self._moments, snapshot, strict=True):
                moments[back, robots] = part[robots]
            self._kept[back, robots] = True

    def _start_drills(self) -> None:
        kept = self._kept.nonzero()
        self._left -= 1
        self.drilling[: min(self._most, len(kept) // _LOOK_BACK)] = True
        robots = (self.drilling & (self._ended | (self._left <= 0))).nonzero()[:, 0]
        back, source = kept[torch.randint_like(robots, max(len(kept), 1))].T
        for part, moments in zip(self._state, self._moments, strict=True):
            part[robots] = moments[back, source]
        self._left[robots] = _LENGTH
