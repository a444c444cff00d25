"""A taught round: its path, its places, and the submaps along it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.rounds import file
from nvm_control.rounds.file import Mark
from nvm_control.rounds.links import Link
from nvm_control.rounds.plan import Plan
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.mapping.submap import CELL, Submap

_BEHIND, _AHEAD = 4.0, 2.5  # m along the path from which the submap at hand was seen
_STOREY = 1.3  # m above or below
_CLOSED, _DRIFT = 1.0, 0.015  # m, and a share of its length, within which it ends where it began.
_WALKING = 0.15  # m/s


class Round:
    """Its frame is its links laid end to end, from the ground at its start.

    That frame is true only over a few metres of path. Two parts of a round are never compared by
    it, which is why storeys cannot be confused.
    """

    def __init__(
        self, links: Sequence[Link], marks: Sequence[Mark], charge: float | None = None
    ) -> None:
        """`charge` is the percentage of the battery that teaching it took, where that is known."""
        self.links, self.marks, self.charge = list(links), list(marks), charge
        self._firsts = np.cumsum([link.shift for link in links], axis=0)
        origins = np.column_stack([CELL * self._firsts, np.cumsum([link.rise for link in links])])
        counts = [len(link.path) for link in links]
        rows = np.vstack([link.path for link in links])
        rows[:, :3] += origins.repeat(counts, 0)
        file.check_path(rows[:, :3])
        self.path = rows[:, :4]  # (n, 4) x, y, the ground's z, and yaw
        strides = np.linalg.norm(np.diff(rows[:, :2], axis=0), axis=1)
        self.metres = np.r_[0, np.cumsum(strides)]  # (n,) along it, on the level
        self.length, self.seconds = float(self.metres[-1]), float(rows[:, 4].sum())
        speeds = strides / np.maximum(rows[1:, 4], 1e-3)
        self.speed = float(np.median(speeds[speeds > _WALKING])) if (speeds > _WALKING).any() else 0
        middles = np.cumsum(counts) - 1 - np.array(counts) // 2
        self._link_metres, self._link_heights = self.metres[middles], rows[middles, 2]
        self._at_hand: tuple[list[int], Submap] = [], Submap.merged([])

    @classmethod
    def load(cls, path: str | Path) -> "Round":
        return cls(*file.read(Path(path)))

    def save(self, path: str | Path) -> None:
        """The file is replaced whole, or not at all."""
        file.write(Path(path), self.links, self.marks, self.charge)

    @property
    def places(self) -> list[str]:
        """In the order in which they were marked."""
        return [name for name, _ in self.marks]

    @property
    def is_closed(self) -> bool:
        """Whether it ends where it began, as far as odometry can tell."""
        x, y, z = self.path[-1, :3] - self.path[0, :3]
        near = min(_CLOSED + _DRIFT * self.length, self.length / 4)
        return bool(np.hypot(x, y) < near and abs(z) < _STOREY)

    def marks_named(self, name: str) -> list[int]:
        """Their numbers. A place that is passed twice may have been marked twice."""
        name = file.place_name(name)
        if name not in self.places:
            valid = ", ".join(dict.fromkeys(self.places)) or "it has none"
            raise InputError(f"the round has no place {name!r} (valid: {valid})")
        return [number for number, place in enumerate(self.places) if place == name]

    def place_at(self, name: str) -> Array:
        """(4,) its point of the path."""
        return self.path[self.marks[self.marks_named(name)[0]][1]]

    def plan(self, **options: int) -> Plan:
        return Plan(
            self.walls(), self.path[:, :3], self.path[[p for _, p in self.marks], :3], **options
        )

    def summary(self) -> dict[str, Any]:
        """For JSON."""
        places = [
            {
                "name": name,
                "at": self.path[p, :3].round(2).tolist(),
                "metres": round(float(self.metres[p]), 1),
            }
            for name, p in self.marks
        ]
        figures = {"metres": round(self.length, 1), "seconds": round(self.seconds, 1)}
        return figures | {"closed": self.is_closed, "places": places}

    def submap_at(self, metres: float, margin: float = 0.0, backwards: bool = False) -> Submap:
        """All that was seen from the path near this far along it, give or take `margin` metres."""
        along = (self._link_metres - metres) * (-1 if backwards else 1)
        above = self._link_heights - np.interp(metres, self.metres, self.path[:, 2])
        near = (along > -_BEHIND - margin) & (along < _AHEAD + margin) & (np.abs(above) < _STOREY)
        if (numbers := np.flatnonzero(near).tolist()) != self._at_hand[0]:
            self._at_hand = numbers, self._merged(numbers)
        return self._at_hand[1]

    def walls(self) -> Array:
        """(m, 3) the outline of all that was seen, at the height of the path it was seen from."""
        parts = []
        for first in range(0, len(self.links), 2):
            numbers = list(range(first, min(first + 3, len(self.links))))
            places, trust = self._merged(numbers).outline
            places = places[trust == 1]
            heights = np.full(len(places), self._link_heights[numbers].mean())
            parts.append(np.column_stack([places.real, places.imag, heights]))
        return np.vstack(parts)

    def _merged(self, numbers: list[int]) -> Submap:
        return Submap.merged([self.links[n].submap(tuple(self._firsts[n])) for n in numbers])
