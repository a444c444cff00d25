"""All of a run's courses on its device, surveyed once, and which of them each robot gets."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.field.courses import ROAMED, training_course
from nvm_sim_training.field.engine.boxes import packed
from nvm_sim_training.field.survey import BLUR, BRIDGED, CELL, FIELDS, MAX_STEP, Survey, survey
from nvm_sim_training.field.tensors import put, turn
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.curriculum import OWN_COURSES

DIFFICULTIES = (0.15, 0.35, 0.55, 0.7, 0.85, 1.0, 1.12, 1.25)

_DESCENDED = ("stairs_down", "stairwell", "building")  # Kinds that may have stairs going down.
_REVISITED = 4  # The levels to which a robot that passes the last one may return.
_MARGIN, _ROAMING_MARGIN = 1.8, 2.8  # m surveyed around the path.
_STOPPING_PATH = 3.0  # m. A robot that should stop gets no farther.
_LEAVING = 0.4  # m inside the surveyed ground, where an episode ends.


def _path(course: Course) -> Array:
    path = course.path()
    if course.should_stop and course.route is None:
        path[1] = path[0] + (path[1] - path[0]) * min(_STOPPING_PATH / course.length(), 1)
    return path


def _surveyed(course: Course) -> Survey:
    roamed = course.terrain in ROAMED
    path, margin = _path(course)[: 1 if roamed else None], _ROAMING_MARGIN if roamed else _MARGIN
    return survey(course, path.min(0) - margin, path.max(0) + margin)


class Bank:
    """Tensors have a row for each course, unless they belong to the robots."""

    def __init__(self, courses: Sequence[Course], device: str) -> None:
        def rows(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.as_tensor(np.array(values)).to(device, dtype)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            surveys = list(pool.map(_surveyed, courses))
        ends = np.cumsum([len(course.boxes) for course in courses])
        self.boxes = rows(np.vstack([packed(course.oriented()) for course in courses]))
        self.spans = rows(np.c_[np.r_[0, ends[:-1]], ends], torch.int32)
        self.starts = rows([course.start for course in courses])
        paths = [_path(course) for course in courses]
        most = max(map(len, paths))
        self.waypoints = rows([np.pad(p, ((0, most - len(p)), (0, 0)), "edge") for p in paths])
        self.legs = rows([len(path) - 1 for path in paths], torch.long)
        self.backwards = rows([np.isin(range(most), c.backwards) for c in courses], torch.bool)
        self.routed = rows([course.route is not None for course in courses], torch.bool)
        self.should_stop = rows([course.should_stop for course in courses], torch.bool)
        self.roamed = rows([course.terrain in ROAMED for course in courses], torch.bool)
        self.descended = rows([course.terrain in _DESCENDED for course in courses], torch.bool)
        self.boundless = rows([course.terrain == "flat" for course in courses], torch.bool)
        self.cracked = rows([one.cracked for one in surveys], torch.bool)
        self.lengths = self.waypoints.diff(dim=1).norm(dim=2).sum(1)

        shapes = np.array([one.fields.shape[:2] for one in surveys])
        firsts = np.r_[0, shapes.prod(1).cumsum()]
        self._corners, self._shapes = rows([one.corner for one in surveys]), rows(shapes)
        self._firsts = rows(firsts[:-1], torch.long)
        self._cells = torch.empty(int(firsts[-1]), FIELDS, dtype=torch.int16, device=device)
        for first, end in pairwise(firsts):
            self._cells[first:end] = torch.from_numpy(surveys.pop(0).fields).flatten(0, 1)

    def sample(
        self,
        courses: Tensor,
        origin: Tensor,
        yaw: Tensor,
        points: Tensor,
        blur: Tensor | None = None,
    ) -> Tensor:
        """(n, p, 4) m: height, the way to a foothold, and clearance, at (n, p, 2) points.

        All are in the level frames of trunks at (n, 3) and (n,). Past the survey, its border's.
        `blur` is (n, 1), from 0 for sharp edges to 1 for a memory's.
        """
        index = self._index(courses, origin, yaw, points)
        cells = self._cells.index_select(0, index.flatten()).unflatten(0, index.shape) / 1000
        if blur is not None:
            cells[..., :3].addcmul_(cells[..., BLUR:], blur[..., None])
        to_safe = turn(cells[..., 1:3], -yaw[:, None])
        return torch.cat([cells[..., :1] - origin[:, None, 2:], to_safe, cells[..., 3:4]], 2)

    def hazards(
        self, courses: Tensor, origin: Tensor, yaw: Tensor, ends: Tensor, samples: int
    ) -> Tensor:
        """(n, p, 2) whether the straight way to (n, p, 2) `ends` first meets a drop, or a wall."""
        shares = torch.linspace(0, 1, samples, device=ends.device)
        points = (ends[:, :, None] * shares[:, None]).flatten(1, 2)
        heights = self._cells[:, BRIDGED][self._index(courses, origin, yaw, points)]
        rises = heights.unflatten(1, (-1, samples)).diff(dim=2) / 1000
        met = rises.abs() > MAX_STEP
        first = (rises * (met & (met.cumsum(2) == 1))).sum(2)
        return torch.stack([first < 0, first > 0], 2)

    def has_left(self, courses: Tensor, position: Tensor) -> Tensor:
        place = position[:, :2] - self._corners[courses]
        outside = (place < _LEAVING) | (place > self._shapes[courses] * CELL - _LEAVING)
        return outside.any(1) & ~self.boundless[courses]

    def _index(self, courses: Tensor, origin: Tensor, yaw: Tensor, points: Tensor) -> Tensor:
        shape = self._shapes[courses][:, None]
        places = turn(points, yaw[:, None]) + (origin[:, :2] - self._corners[courses])[:, None]
        cells = torch.minimum((places / CELL).clamp(min=0), shape - 1).long()
        return self._firsts[courses][:, None] + cells[..., 0] * shape[..., 1].long() + cells[..., 1]


class Curriculum:
    """Each robot keeps to one kind of course: harder after a good episode, easier after a bad."""

    def __init__(
        self,
        count: int,
        shares: Mapping[str, float],
        variants: int,
        own_courses: Sequence[Course],
        rng: Generator,
        device: str,
        easiest: float = 0.0,
    ) -> None:
        """Each kind has `variants` courses at each difficulty from `easiest` on. The user's have
        one difficulty.
        """
        self._difficulties = difficulties = [d for d in DIFFICULTIES if d >= easiest]
        self.kinds = [
            k for k, share in shares.items() if share and (own_courses or k != OWN_COURSES)
        ]
        if not self.kinds:
            raise InputError("terrains: no kind has a share (`own` counts only with --courses)")
        courses, layouts = list[Course](), []
        for kind in self.kinds:
            if kind == OWN_COURSES:
                layouts.append((len(courses), 0, len(own_courses)))
                courses += own_courses
            else:
                layouts.append((len(courses), variants, variants))
                courses += [
                    training_course(kind, rng, d) for d in np.repeat(difficulties, variants)
                ]
        self.bank = Bank(courses, device)
        bounds = np.cumsum([shares[kind] for kind in self.kinds])
        places = rng.permutation(count) + rng.random()
        self.kind = torch.tensor(
            np.searchsorted(bounds, places / count * bounds[-1]), device=device
        )
        self._first, self._stride, self._choices = torch.tensor(layouts, device=device)[self.kind].T
        self.level, self.course = torch.zeros(2, count, dtype=torch.long, device=device)
        # For each kind and level: episodes, passes and falls, fading at each reading.
        self._tally = torch.zeros(len(self.kinds) * len(difficulties), 3, device=device)

    def grade(self, over: Tensor, passed: Tensor, fell: Tensor) -> None:
        """Each is (n,) bool."""
        outcome, top = torch.stack([over, over & passed, fell], 1).float(), len(self._difficulties)
        self._tally.index_add_(0, self.kind * top + self.level, outcome)
        level = (self.level + 2 * passed - 1).clamp(min=0)
        again = top - 1 - torch.randint_like(level, min(_REVISITED, top))
        put(over, self.level, torch.where(level == top, again, level))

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
        self._tally *= 0.98
        return values
