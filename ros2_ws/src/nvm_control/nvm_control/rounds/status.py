"""How a repeat is going, and the account that is kept of it."""

from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from nvm_perception.geometry import Array

_BRIEF, _SAME = 1.0, 3.0  # s: under which a wait or a detour is left out, and between two of one


class State(Enum):
    GOING = "going"
    WAITING = "waiting"
    ARRIVED = "arrived"
    BLOCKED = "blocked"
    LOST = "lost"

    @property
    def is_final(self) -> bool:
        return self not in (State.GOING, State.WAITING)


class Status(NamedTuple):
    state: State
    words: str = ""
    is_detour: bool = False


@dataclass(frozen=True)
class Visit:
    name: str
    seconds: float  # From the start.
    lap: int  # From 1.
    doubt: float  # m of standard deviation
    sure: bool  # If not, it passed by its best estimate, and claims nothing.
    picture: Array | None = field(default=None, repr=False, compare=False)  # (h, w) m of depth


@dataclass
class Spell:
    """A wait or a detour."""

    seconds: float
    lasted: float
    where: str
    why: str


class Account:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.visits: list[Visit] = []
        self.waits: list[Spell] = []
        self.detours: list[Spell] = []

    def add(self, elapsed: float, status: Status, where: str) -> None:
        self.seconds += elapsed
        if status.state != State.WAITING and not status.is_detour:
            return
        spells, why = (self.detours, "") if status.is_detour else (self.waits, status.words)
        last = spells[-1] if spells else None
        if last and last.why == why and self.seconds - last.seconds - last.lasted < _SAME:
            last.lasted = self.seconds - last.seconds
        else:
            spells.append(Spell(self.seconds, 0.0, where, why))

    def values(self, status: str) -> dict[str, Any]:
        """For JSON, with the follower's status."""

        def rounded(values: dict[str, Any]) -> dict[str, Any]:
            return {k: round(v, 2) if isinstance(v, float) else v for k, v in values.items()}

        visits = [{k: v for k, v in vars(one).items() if k != "picture"} for one in self.visits]
        return {
            "status": status,
            "seconds": round(self.seconds, 2),
            "places": [rounded(visit) for visit in visits],
            "waits": [rounded(asdict(one)) for one in self.waits if one.lasted >= _BRIEF],
            "detours": [rounded(asdict(one)) for one in self.detours if one.lasted >= _BRIEF],
        }


def told(account: dict[str, Any]) -> list[str]:
    """An account's values as lines, in the order of time."""
    lines = []
    for place in account["places"]:
        lap = f" on lap {place['lap']}" * (place["lap"] > 1)
        doubt = "" if place["sure"] else ", but could not be sure of it"
        lines.append((place["seconds"], f"came to {place['name']}{lap}{doubt}"))
    for wait in account["waits"]:
        lines.append(
            (wait["seconds"], f"waited {wait['lasted']:.0f} s {wait['why']}, {wait['where']}")
        )
    for detour in account["detours"]:
        lines.append(
            (detour["seconds"], f"left the path for {detour['lasted']:.0f} s, {detour['where']}")
        )
    lines.append((account["seconds"], account["status"]))
    return [f"{seconds:7.1f} s  {text}" for seconds, text in sorted(lines, key=lambda one: one[0])]
