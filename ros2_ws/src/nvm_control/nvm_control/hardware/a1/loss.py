"""Counting the states that never arrived, by the gaps in the robot's own clock."""

from collections import Counter

import numpy as np

_BATCH = 100  # States
_OUTAGE = 1000  # States on end. A longer gap is a restart or a pulled cable, and not loss.


class LossCounter:
    """The robot sends at its own pace, in ticks of no documented unit, so the pace is measured."""

    def __init__(self, counts: Counter[str]) -> None:
        """`counts` gains the key "lost", unless the robot's clock stands still."""
        self._counts, self._ticks = counts, list[int]()

    def add(self, tick: int) -> None:
        self._ticks.append(tick)
        if len(self._ticks) <= _BATCH:
            return
        gaps, self._ticks = np.diff(self._ticks) % 2**32, [tick]
        if not len(forward := np.sort(gaps[gaps > 0])):
            return
        periods = np.round(gaps / forward[len(forward) // 5])
        self._counts["lost"] += max(int((periods[periods < _OUTAGE] - 1).sum()), 0)
