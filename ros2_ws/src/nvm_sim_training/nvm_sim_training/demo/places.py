"""Where `attention-nav demo` puts the robot."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from attention_nav.agent.body import BODIES
from attention_nav.maze.layout import Maze
from nvm_perception.geometry import Array, rotate_z
from nvm_sim_training.terrain.builders import block, course_of
from nvm_sim_training.terrain.course import Course

CELL = BODIES["a1"].cell

_WALL_HEIGHT, _HALF_THICKNESS = 0.6, 0.02  # m. The camera sees nothing higher.
_FLOOR = (-14.0, 14.0)


@dataclass(frozen=True)
class Place:
    course: Course
    goal: tuple[float, float] | None = None  # m ahead of the course's start, and to its left

    def goal_on_course(self) -> Array | None:
        """(3,) in the course's frame, at the start's height."""
        if self.goal is None:
            return None
        return rotate_z(np.r_[self.goal, 0], np.array(self.course.start[3])) + self.course.start[:3]


def maze_boxes(maze: Maze) -> Array:
    """The floor, then one box for each straight wall. The middle cell is at the origin."""
    rows, columns = maze.marks.shape
    spans = [(0, 0, columns, rows)]
    for along_x, edges in ((True, maze.walls[::2, 1::2]), (False, maze.walls[1::2, ::2].T)):
        for line, solid in enumerate(edges):
            for first, last in np.flatnonzero(np.diff(solid, prepend=0, append=0)).reshape(-1, 2):
                spans.append((first, line, last, line) if along_x else (line, first, line, last))
    corners = CELL * (np.reshape(spans, (-1, 2, 2)) - (columns // 2 + 0.5, rows // 2 + 0.5))
    boxes = np.tile([0, 0, -1.0, 0, 0, _WALL_HEIGHT], (len(spans), 1))
    boxes[:, :2], boxes[:, 3:5] = corners[:, 0] - _HALF_THICKNESS, corners[:, 1] + _HALF_THICKNESS
    boxes[0, 5] = 0
    return boxes


def maze_place(maze: Maze) -> Place:
    return Place(Course("maze", maze_boxes(maze), finish_x=1.0, field_rules=True))


def _raised(x: tuple[float, float], y: tuple[float, float], rng: Generator) -> list[Array]:
    """A platform 0.6-1.5 m above a floor."""
    below = -rng.uniform(0.6, 1.5)
    return [block(x, y, (below, 0)), block(_FLOOR, _FLOOR, (below - 0.1, below))]


def _wall(x: float, y: tuple[float, float]) -> Array:
    return block((x - 0.05, x + 0.05), y, (0, 1))


def errand(rng: Generator) -> Place:
    """A goal behind two staggered walls, with a kerb between them and a ledge along one side."""
    side = rng.choice([-1, 1])  # Of the ledge.
    first, kerb, second = rng.uniform((1.6, 2.9, 4.2), (2.0, 3.1, 4.6))
    (ledge, closed), overlaps = side * rng.uniform(2.0, 2.4, 2) * (1, -1), rng.uniform(0.3, 0.6, 2)
    along, across = (-1.5, 7.5), (closed, ledge)
    parts = [
        *_raised(along, across, rng),
        block(along, (closed, closed - 0.1 * side), (0, 1)),
        *(_wall(end, across) for end in along),
        _wall(first, (closed, side * overlaps[0])),
        _wall(second, (ledge, -side * overlaps[1])),
        block((kerb - 0.15, kerb + 0.15), across, (0, rng.uniform(0.08, 0.12))),
    ]
    goal = (rng.uniform(5.8, 6.3), side * rng.uniform(0, 1))
    return Place(course_of("errand", parts), goal)


def platform(rng: Generator) -> Place:
    """4-7 m a side, open all round, with a crate on it."""
    back, front, right, left = rng.uniform(2.0, 3.5, 4)
    x, y = rng.choice([-1, 1], 2) * rng.uniform(1.1, 1.6, 2)
    crate = block((x - 0.3, x + 0.3), (y - 0.3, y + 0.3), (0, 0.6))
    parts = [*_raised((-back, front), (-right, left), rng), crate]
    return Place(course_of("platform", parts))
