"""Thinning a stream of any rate to the rate used in training, by its stamps alone."""

import math


class Pacer:
    def __init__(self, period: float) -> None:
        self._period = period
        self._previous = self._due = -math.inf

    def admits(self, stamp: float) -> bool:
        """Whether this is the sample nearest to the next due time. Time may start again."""
        interval, self._previous = stamp - self._previous, stamp
        if interval < 0:
            self._due = -math.inf
        if interval == 0 or stamp < self._due - min(interval, self._period) / 2:
            return False
        on_time = stamp - self._due <= self._period / 2
        self._due = (self._due if on_time else stamp) + self._period
        return True
