"""Which course each robot gets: it keeps to one kind, harder after a pass and easier otherwise."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from nvm_perception.errors import InputError
from nvm_sim_training.config.training import OWN_COURSES, TrainingConfig
from nvm_sim_training.engine.tensors import put
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import kinds
from nvm_sim_training.terrain.training_courses import TRAINING_KINDS, training_course

DIFFICULTIES = (0.15, 0.35, 0.55, 0.7, 0.85, 1.0, 1.12, 1.25)

_REVISITED = 4  # The levels to which a robot that passes the last one may return.
_HAZARDS = {"ledge": 0.4, "barrier": 0.4, "room": 0.16, "wall": 0.04}


def terrain_shares(config: TrainingConfig) -> dict[str, float]:
    """The kinds that a config trains on, checked, with their relative numbers of robots."""
    valid = (*kinds(), *TRAINING_KINDS, OWN_COURSES)
    if unknown := config.terrains.keys() - set(valid):
        raise InputError(f"there is no terrain {min(unknown)!r} (valid: {', '.join(valid)})")
    shares = {k: v for k, v in config.terrains.items() if config.courses or k != OWN_COURSES}
    if not any(shares.values()):
        raise InputError("terrains: no kind has a share (`own` counts only with --courses)")
    at_hazards = sum(shares.values()) * config.hazard_share / (1 - config.hazard_share)
    for kind, part in _HAZARDS.items():
        shares[kind] = shares.get(kind, 0) + part * at_hazards
    return {kind: share for kind, share in shares.items() if share}


class Curriculum:
    def __init__(
        self,
        config: TrainingConfig,
        count: int,
        own_courses: Sequence[Course],
        rng: Generator,
        device: str,
        steps_taken: int,
    ) -> None:
        """Each kind has `variants` courses at each difficulty. The user's have one difficulty."""
        self._config, shares = config, terrain_shares(config)
        self._difficulties = [d for d in DIFFICULTIES if d >= self._easiest(steps_taken)]
        self.kinds, self.courses, layouts = list(shares), list[Course](), []
        for kind in self.kinds:
            if kind == OWN_COURSES:
                layouts.append((len(self.courses), 0, len(own_courses)))
                self.courses += own_courses
            else:
                layouts.append((len(self.courses), config.variants, config.variants))
                for difficulty in np.repeat(self._difficulties, config.variants):
                    self.courses.append(training_course(kind, rng, difficulty))
        bounds = np.cumsum(list(shares.values()))
        places = (rng.permutation(count) + rng.random()) / count * bounds[-1]
        self.kind = torch.tensor(np.searchsorted(bounds, places), device=device)
        self._first, self._stride, self._choices = torch.tensor(layouts, device=device)[self.kind].T
        self.level, self.course = torch.zeros(2, count, dtype=torch.long, device=device)
        self._lowest = self.level.new_zeros(1)
        # For each kind and level: episodes, passes and falls, fading at each reading.
        self._tally = torch.zeros(len(self.kinds) * len(self._difficulties), 3, device=device)

    def advance(self, steps_taken: int) -> None:
        """Call between rollouts."""
        self._lowest.fill_(sum(d < self._easiest(steps_taken) for d in self._difficulties))

    def grade(self, over: Tensor, passed: Tensor, fell: Tensor) -> None:
        """Each is (n,) bool."""
        outcome, top = torch.stack([over, over & passed, fell], 1).float(), len(self._difficulties)
        self._tally.index_add_(0, self.kind * top + self.level, outcome)
        level = self.level + 2 * passed - 1
        again = top - 1 - torch.randint_like(level, min(_REVISITED, top))
        put(over, self.level, torch.where(level == top, again, level).maximum(self._lowest))

    def draw(self, chosen: Tensor) -> None:
        variant = torch.randint_like(self.level, 2**30) % self._choices
        put(chosen, self.course, self._first + self._stride * self.level + variant)

    def levels(self) -> dict[str, float]:
        """The mean difficulty of each kind."""
        kind = self.kind.cpu().numpy()
        difficulty = np.take(self._difficulties, self.level.cpu().numpy())
        return {self.kinds[k]: float(difficulty[kind == k].mean()) for k in np.unique(kind)}

    def restore(self, levels: Mapping[str, float]) -> None:
        wanted = np.array([levels.get(kind, 0.0) for kind in self.kinds])[self.kind.cpu().numpy()]
        nearest = torch.from_numpy(np.abs(wanted[:, None] - self._difficulties).argmin(1))
        spread = nearest + torch.randint_like(nearest, -1, 2)
        self.level.copy_(spread.clamp(0, len(self._difficulties) - 1))

    def statistics(self) -> dict[str, float]:
        tally = self._tally.cpu().numpy().reshape(len(self.kinds), -1, 3)
        values, levels = {}, self.levels()
        for kind, counts in zip(self.kinds, tally, strict=True):
            episodes, passes, falls = counts.sum(0)
            if episodes:
                values[f"difficulty/{kind}"] = levels[kind]
                values[f"traversing/{kind}"] = float(100 * passes / episodes)
                values[f"falls/{kind}"] = float(100 * falls / episodes)
            episodes, passes, _ = counts[self._difficulties.index(1.0)]
            if episodes:
                values[f"passes_at_full_size/{kind}"] = float(100 * passes / episodes)
        values["episodes/difficulty"] = float(np.mean(list(levels.values())))
        self._tally *= 0.9
        return values

    def _easiest(self, steps_taken: int) -> float:
        return self._config.easiest * (steps_taken >= self._config.easiest_from)
