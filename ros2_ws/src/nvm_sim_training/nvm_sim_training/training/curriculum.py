"""Which course each training robot gets: harder after a good episode, easier after a bad one."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.random import Generator

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import TERRAINS, Variation, generate

EASIEST, HARDEST = 0.2, 1.1
OWN_COURSES = "own"
_STEP = 0.15
_EASIEST_REVISITED = 0.7


@dataclass(frozen=True)
class TerrainMix:
    """Relative numbers of robots. `own` counts only when the run has course files."""

    stages: float = 0.18
    stairs: float = 0.22
    stones: float = 0.44
    obstacles: float = 0.1
    flat: float = 0.06
    own: float = 1.0

    def __post_init__(self) -> None:
        if min(astuple(self)) < 0 or not 0 < max(astuple(self)) <= 1e6:
            raise InputError("no share may be negative or over 1e6, and one must be above zero")


class Curriculum:
    def __init__(
        self,
        count: int,
        mix: TerrainMix,
        own_courses: Sequence[Course],
        rng: Generator,
        phase: float = 0.5,
    ) -> None:
        """Ranks differ in `phase`, from 0 to 1, so that together they give each share its due."""
        names = (*TERRAINS, OWN_COURSES) if own_courses else TERRAINS
        shares = np.cumsum([getattr(mix, name) for name in names])
        if shares[-1] == 0:
            raise InputError("terrains: only `own` has a share, and there are no --courses")
        places = (np.arange(count) + phase) / count * shares[-1]
        self.terrain = np.array(names)[np.searchsorted(shares, places)]
        self.difficulty = np.full(count, EASIEST)
        self._own_courses, self._rng = own_courses, rng

    def levels(self) -> dict[str, float]:
        return {
            str(name): float(self.difficulty[self.terrain == name].mean())
            for name in np.unique(self.terrain)
        }

    def restore(self, levels: dict[str, float]) -> None:
        for name, level in levels.items():
            chosen = self.terrain == name
            spread = self._rng.uniform(-_STEP, _STEP, chosen.sum())
            self.difficulty[chosen] = np.clip(level + spread, EASIEST, HARDEST)

    def grade(self, robots: Array, progress: Array) -> None:
        """`progress` is the share of its course that each robot covered."""
        change = _STEP * (progress > 0.65) - _STEP * (progress < 0.3)
        difficulty = self.difficulty[robots] + change
        graduated = self.difficulty[robots] >= HARDEST
        again = self._rng.uniform(_EASIEST_REVISITED, HARDEST, len(robots))
        self.difficulty[robots] = np.where(
            graduated & (change > 0), again, difficulty.clip(EASIEST, HARDEST)
        )

    def draw(self, robot: int) -> Course:
        rng, terrain = self._rng, str(self.terrain[robot])
        if terrain == OWN_COURSES:
            return self._own_courses[int(rng.integers(len(self._own_courses)))]
        variation = Variation(
            difficulty=self.difficulty[robot],
            head_start=rng.uniform(0, 4),
            last_drop=rng.uniform(0, 0.3) * self.difficulty[robot] * (rng.random() < 0.5),
            floor_depth=rng.uniform(0.25, 0.9) if rng.random() < 0.25 else None,
        )
        return generate(terrain, rng, variation)
