"""Telling the states that queued up during a stall from the newest one."""

import math

_BEHIND = 0.03  # s
_STEADY = 0.005  # s by which a delay may change and still count as the link's own.


class Backlog:
    """It compares stamps with a steady clock, so the two need not agree."""

    def __init__(self) -> None:
        self._usual = self._delay = self._stamp = math.inf

    def holds(self, stamp: float, now: float) -> bool:
        """Whether newer states must be waiting behind this one. Call it for each, on receipt."""
        delay = now - stamp
        if stamp < self._stamp or delay < self._usual or abs(delay - self._delay) < _STEADY:
            self._usual = delay
        self._delay, self._stamp = delay, stamp
        return delay - self._usual > _BEHIND
