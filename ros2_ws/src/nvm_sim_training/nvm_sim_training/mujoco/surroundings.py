"""The part of each robot's course that it can touch or see, so that a large one costs no more."""

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import bounds, reaching
from nvm_sim_training.terrain.course import MAX_BOXES, Course

_TOUCH = 1.5  # m from the trunk's centre, for any part of any robot.
_SLACK = 0.5  # m that a robot may move before its boxes are chosen again.


class _Whole:
    def __init__(self, course: Course) -> None:
        count, parts = len(course.boxes), course.oriented()
        self.course, self.rotations = course, parts[:, 6:]
        self.bounds = course.boxes if course.rotations is None else bounds(parts)
        self.glass = np.isin(np.arange(count), course.glass)
        self.moving = sum(len(mover.parts) for mover in course.movers)


class Surroundings:
    """A robot's rows are what stands still and is seen, then what moves, then glass.

    `boxes` and `rotations` are as in a `Course`. The first `seen` rows give depth, and the first
    `counts` are solid.
    """

    def __init__(self, count: int) -> None:
        self.boxes, self.bounds = np.zeros((2, count, MAX_BOXES, 6))
        self.rotations = np.zeros((count, MAX_BOXES, 4))
        self.seen, self.counts = np.zeros((2, count), np.int64)
        self._wholes: dict[int, _Whole] = {}
        self._centres = np.zeros((count, 3))
        self._radii = np.full(count, np.inf)  # m, within which no box is left out.

    def course(self, robot: int) -> Course:
        return self._wholes[robot].course

    def set_course(self, robot: int, course: Course) -> None:
        shared = (whole for whole in self._wholes.values() if whole.course is course)
        self._wholes[robot] = next(shared, None) or _Whole(course)
        small = len(course.boxes) <= MAX_BOXES
        self._choose(robot, np.array(course.start[:3]), np.inf if small else _TOUCH)

    def cover(self, robots: Array, places: Array, reach: float = _TOUCH) -> None:
        """Hold every box within `reach` of these robots' (k, 3) places."""
        moved = np.linalg.norm(places - self._centres[robots], axis=1)
        for stale in np.flatnonzero(moved + reach > self._radii[robots]):
            robot = int(robots[stale])
            moving = self._moving_rows(robot)
            kept = [rows[robot, moving].copy() for rows in self._rows()]
            self._choose(robot, places[stale], max(reach + _SLACK, self._radii[robot]))
            for rows, values in zip(self._rows(), kept, strict=True):
                rows[robot, self._moving_rows(robot)] = values

    def show_movers(self, robot: int, parts: Array) -> None:
        """(k, 10) all of that robot's, where they are now."""
        rows, centres, halves = self._moving_rows(robot), parts[:, :3], parts[:, 3:6]
        self.boxes[robot, rows] = np.hstack([centres - halves, centres + halves])
        self.rotations[robot, rows], self.bounds[robot, rows] = parts[:, 6:], bounds(parts)

    def _rows(self) -> tuple[Array, Array, Array]:
        return self.boxes, self.rotations, self.bounds

    def _moving_rows(self, robot: int) -> slice:
        return slice(self.seen[robot] - self._wholes[robot].moving, self.seen[robot])

    def _choose(self, robot: int, centre: Array, radius: float) -> None:
        whole = self._wholes[robot]
        near = reaching(whole.bounds, centre, radius)
        opaque, glass = near[~whole.glass[near]], near[whole.glass[near]]
        self._centres[robot], self._radii[robot] = centre, radius
        self.seen[robot] = seen = len(opaque) + whole.moving
        self.counts[robot] = count = seen + len(glass)
        if count > self.boxes.shape[1]:
            more = ((0, 0), (0, count + count // 4 - self.boxes.shape[1]), (0, 0))
            self.boxes, self.rotations, self.bounds = (np.pad(rows, more) for rows in self._rows())
        sources = whole.course.boxes, whole.rotations, whole.bounds
        for rows, source in zip(self._rows(), sources, strict=True):
            rows[robot, : len(opaque)], rows[robot, seen:count] = source[opaque], source[glass]
