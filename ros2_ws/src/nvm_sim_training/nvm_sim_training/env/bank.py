"""All of a run's courses on its device, surveyed once."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.engine.boxes import packed
from nvm_sim_training.engine.tensors import turn
from nvm_sim_training.env import lookups
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.survey import BLUR, BRIDGED, CELL, FIELDS, MAX_STEP, Survey, survey
from nvm_sim_training.terrain.training_courses import ROAMED

_DESCENDED = ("stairs_down", "stairwell", "tight_stairs", "building")  # May have stairs down.
_REVISITED = 4  # The levels to which a robot that passes the last one may return.
_MARGIN, _ROAMING_MARGIN = 1.8, 2.8  # m surveyed around the path.
_STOPPING_PATH = 3.0  # m. A robot that should stop gets no farther.
_LEAST_RAMP, _GRIP_MARGIN = 0.25, 0.05  # m of half its length and width; and of friction.
_LEAVING = 0.4  # m inside the surveyed ground, where an episode ends.


def _path(course: Course) -> Array:
    path = course.path()
    if course.should_stop and course.route is None:
        path[1] = path[0] + (path[1] - path[0]) * min(_STOPPING_PATH / course.length(), 1)
    return path


def _surveyed(course: Course, sharp: bool) -> Survey:
    roamed = course.terrain in ROAMED
    path, margin = _path(course)[: 1 if roamed else None], _ROAMING_MARGIN if roamed else _MARGIN
    return survey(course, path.min(0) - margin, path.max(0) + margin, sharp)


def _least_friction(course: Course) -> float:
    """That on which a robot can stand on its steepest ramp."""
    part = course.oriented()
    upright = np.abs(quat_to_matrix(part[:, 6:])[:, 2]).max(1)
    ramps = upright[np.sort(part[:, 3:6])[:, 1] > _LEAST_RAMP]
    return float(np.tan(np.arccos(ramps.min(initial=1))) + _GRIP_MARGIN)


def _numpy(*tensors: Tensor) -> tuple[Array, ...]:
    return tuple(tensor.contiguous().numpy() for tensor in tensors)


class Bank:
    """Tensors have a row for each course, unless they belong to the robots."""

    def __init__(self, courses: Sequence[Course], device: str, sharp: bool = False) -> None:
        """A `sharp` survey has no blur, and pits of their true depth."""

        def rows(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.as_tensor(np.array(values)).to(device, dtype)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            surveys = list(pool.map(_surveyed, courses, [sharp] * len(courses)))
        self.courses, self.compiled = courses, device == "cpu"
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
        self.least_friction = rows([_least_friction(course) for course in courses])
        self.lengths = self.waypoints.diff(dim=1).norm(dim=2).sum(1)

        shapes = np.array([one.fields.shape[:2] for one in surveys])
        firsts = np.r_[0, shapes.prod(1).cumsum()]
        self._corners, self._shapes = rows([one.corner for one in surveys]), rows(shapes)
        self._firsts = rows(firsts[:-1], torch.long)
        cells = np.empty((firsts[-1], FIELDS), np.int16)  # NumPy asks for huge pages.
        for first, end in pairwise(firsts):
            cells[first:end] = surveys.pop(0).fields.reshape(-1, FIELDS)
        self._cells = torch.from_numpy(cells).to(device)

    def release(self) -> None:
        """Free the surveys, before another bank takes as much memory."""
        del self._cells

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
        if self.compiled:
            blur = origin.new_zeros(len(origin), 1) if blur is None else blur
            out = points.new_empty(*points.shape[:2], 4)
            lookups.sample(*self._arrays(courses, origin, yaw), *_numpy(points, blur, out))
            return out
        index = self._index(courses, origin, yaw, points)
        # A cell's 16 bytes as one number: a GPU would spend a whole block of threads on each row.
        whole = self._cells.view(torch.complex128)[:, 0].take(index)
        cells = whole[..., None].view(torch.int16) / 1000
        if blur is not None:
            cells[..., :3].addcmul_(cells[..., BLUR:], blur[..., None])
        to_safe = turn(cells[..., 1:3], -yaw[:, None])
        return torch.cat([cells[..., :1] - origin[:, None, 2:], to_safe, cells[..., 3:4]], 2)

    def hazards(
        self, courses: Tensor, origin: Tensor, yaw: Tensor, ends: Tensor, samples: int
    ) -> Tensor:
        """(n, p, 2) whether the straight way to (n, p, 2) `ends` first meets a drop, or a wall."""
        if self.compiled:
            out = torch.zeros(*ends.shape[:2], 2, dtype=torch.bool)
            ways = ends.contiguous().numpy()
            lookups.hazards(*self._arrays(courses, origin, yaw), ways, samples, out.numpy())
            return out
        shares = torch.linspace(0, 1, samples, device=ends.device)
        points = (ends[:, :, None] * shares[:, None]).flatten(1, 2)
        heights = self._cells[:, BRIDGED][self._index(courses, origin, yaw, points)]
        rises = heights.unflatten(1, (-1, samples)).diff(dim=2)
        met = rises.abs() > round(1000 * MAX_STEP)
        first = (rises * (met & (met.cumsum(2) == 1))).sum(2)
        return torch.stack([first < 0, first > 0], 2)

    def has_left(self, courses: Tensor, position: Tensor) -> Tensor:
        place = position[:, :2] - self._corners[courses]
        outside = (place < _LEAVING) | (place > self._shapes[courses] * CELL - _LEAVING)
        return outside.any(1) & ~self.boundless[courses]

    def _arrays(self, *trunks: Tensor) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        return _numpy(self._cells, self._firsts, self._corners, self._shapes), _numpy(*trunks)

    def _index(self, courses: Tensor, origin: Tensor, yaw: Tensor, points: Tensor) -> Tensor:
        shape = self._shapes[courses][:, None]
        places = turn(points, yaw[:, None]) + (origin[:, :2] - self._corners[courses])[:, None]
        cells = torch.minimum((places / CELL).clamp(min=0), shape - 1).long()
        return self._firsts[courses][:, None] + cells[..., 0] * shape[..., 1].long() + cells[..., 1]
