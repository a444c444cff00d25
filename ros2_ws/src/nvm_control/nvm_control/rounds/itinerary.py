"""Which of a round's places comes next, on which lap, and which is the last."""

import numpy as np

from nvm_control.rounds.round import Round
from nvm_control.rounds.way import Way
from nvm_perception.errors import InputError

MAX_LAPS = 1000


class Itinerary:
    """Its stations are the way's marks, and then its end."""

    def __init__(self, taught: Round, home: bool) -> None:
        """The way `home` leads from the round's end to its start, and has no places."""
        self.way, self.is_home, self._round = Way.of(taught, reverse=home), home, taught
        self.start, end = ("the end", "the start") if home else ("the start", "the end")
        self._stations = [*self.way.marks, (end, len(self.way.places) - 1)]
        self.lap, self.next, self._last = 1, 0, (1, 0)

    @property
    def name(self) -> str:
        """Of the next station."""
        return self._stations[min(self.next, len(self._stations) - 1)][0]

    @property
    def point(self) -> int:
        return self._stations[self.next][1]

    @property
    def is_place(self) -> bool:
        return self.next < len(self.way.marks)

    @property
    def is_last(self) -> bool:
        return (self.lap, self.next) == self._last

    @property
    def is_lap_over(self) -> bool:
        return self.next == len(self._stations)

    def end_at(self, to: str | None, laps: int, afresh: bool) -> None:
        """The last of so many laps ends at that place, or at the end. One behind is a lap away."""
        if not (isinstance(laps, int | np.integer) and 1 <= laps <= MAX_LAPS):
            raise InputError(f"laps must be a whole number from 1 to {MAX_LAPS}")
        if self.is_home and (to is not None or laps > 1):
            raise InputError("the way home leads to the start: it has no places, and no laps")
        first, named = 0 if afresh else self.next, [len(self.way.marks)]
        if to is not None:
            named = self._round.marks_named(to)
            # A name that was given at the start and again later means the later one.
            named = [number for number in named if self._stations[number][1] > 1] or named
        last = next((number for number in named if number >= first), named[0])
        if (laps > 1 or last < first) and not self._round.is_closed:
            cause = "it has no laps" if laps > 1 else f"{to} cannot be come to again"
            raise InputError(f"the round does not end where it began, so {cause}")
        self.next, self._last = first, (self.lap + laps - 1 + (last < first), last)

    def metres_left(self, point: int) -> float:
        """Of this lap, from a point of the way."""
        last = self._stations[self._last[1] if self.lap == self._last[0] else -1][1]
        return abs(float(self.way.metres[last] - self.way.metres[point]))
