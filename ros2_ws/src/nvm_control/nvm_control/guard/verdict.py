"""What the guard did to a command, and why."""

from enum import Enum, IntEnum
from typing import NamedTuple


class Hazard(IntEnum):
    """Also what a cell of the `Surroundings` is."""

    NONE = 0
    GAP = 1  # One that a stride crosses, and a turn on the spot does not.
    UNKNOWN = 2
    DROP = 3
    WALL = 4
    MOVER = 5
    UNEVEN = 6


class Action(Enum):
    SLOW = "slows the robot"
    STOP = "stops the robot"
    HOLD = "refuses the turn"


class Side(Enum):
    AHEAD = "ahead"
    BEHIND = "behind it"
    LEFT = "on its left"
    RIGHT = "on its right"


_THINGS = {
    Hazard.GAP: "a gap to step into",
    Hazard.UNKNOWN: "ground that it has not seen",
    Hazard.DROP: "a drop, or ground that it cannot see,",
    Hazard.WALL: "an obstacle or a high step",
    Hazard.MOVER: "somebody or something moving",
    Hazard.UNEVEN: "a step or a gap, which it is now too hot or too weak for,",
}


class Verdict(NamedTuple):
    action: Action
    hazard: Hazard
    side: Side

    def __str__(self) -> str:
        """As on the wire, such as "stop:drop:ahead"."""
        return ":".join(part.name.lower() for part in self)

    @classmethod
    def parse(cls, text: str) -> "Verdict | None":
        try:
            action, hazard, side = text.upper().split(":")
            verdict = cls(Action[action], Hazard[hazard], Side[side])
        except (ValueError, KeyError):
            return None
        return verdict if verdict.hazard in _THINGS else None

    def explain(self) -> str:
        advice = ". Turn it to look there" * (self.hazard == Hazard.UNKNOWN)
        found = f"there is {_THINGS[self.hazard]} {self.side.value}"
        return f"the guard {self.action.value}: {found}{advice}"


def explain(text: str) -> str:
    """A verdict from the wire as a sentence. Any other text is returned as it is."""
    verdict = Verdict.parse(text)
    return verdict.explain() if verdict else text
