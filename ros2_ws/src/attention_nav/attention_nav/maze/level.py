"""One episode's maze, items, starts and motion, with everything random drawn beforehand."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from attention_nav.agent.body import Body
from attention_nav.maze.layout import Maze
from attention_nav.maze.variety import Variety
from nvm_perception.geometry import Array

APPLE, GOAL = 1, 2
POSTER_WALL = 2  # In `Level.walls`, where a bare wall is 1.
WALL_THICKNESS = 0.01  # On each side of an edge.

_APPLE_SHARE, _POSTER_SHARE = 0.1, 0.15
_NEAREST_SPAWN = 5  # Cells from a goal that was drawn.
_STARTS = 256


class Level(NamedTuple):
    walls: Array  # As `Maze.walls`, uint8.
    items: Array  # (rows, columns) uint8
    item_cells: Array  # (k, 2) y and x
    to_goal: Array  # (rows, columns) cells to walk
    starts: Array  # (_STARTS, 3) x, y and yaw
    radius: float  # Of the body's box, with the wall's thickness.
    walks: bool
    cell: float  # m
    period: float  # s
    speed_gain: float
    turn_gain: float
    response: float  # Share of the way to its command that a walking body goes in a quarter step.


def _marks(maze: Maze, rng: Generator) -> tuple[Array, Array, Array]:
    """The items, the distances to the goal, and (rows, columns) whether a cell is a spawn."""
    marks, shape = maze.marks, maze.marks.shape
    items, spawns = APPLE * (marks == "A").astype(np.uint8), np.isin(marks, ("P", "A"))
    fixed = "G" in marks
    y, x = np.argwhere(marks == "G")[0] if fixed else rng.integers(shape)
    to_goal = maze.distances((y, x))
    if not fixed and not items.any():
        items.flat[rng.choice(items.size, round(_APPLE_SHARE * items.size), replace=False)] = APPLE
    items[y, x] = GOAL
    if not (spawns := spawns & (to_goal > 0)).any():
        spawns = to_goal > 0
    if not fixed:
        spawns &= to_goal >= min(_NEAREST_SPAWN, to_goal[spawns].max())
    return items, to_goal, spawns


def draw_level(maze: Maze, body: Body, variety: Variety, rng: Generator) -> Level:
    items, to_goal, spawns = _marks(maze, rng)
    places = rng.choice(np.argwhere(spawns), _STARTS)[:, ::-1] + 0.5
    gains = (1 + variety.motion * rng.uniform(-1, 1, 3)).tolist()
    return Level(
        walls=np.ascontiguousarray(
            maze.walls * (1 + (rng.random(maze.walls.shape) < _POSTER_SHARE)), "u1"
        ),
        items=np.ascontiguousarray(items),
        item_cells=np.ascontiguousarray(np.argwhere(items)),
        to_goal=to_goal,
        starts=np.ascontiguousarray(np.column_stack([places, rng.uniform(-np.pi, np.pi, _STARTS)])),
        radius=body.half_width / body.cell + WALL_THICKNESS,
        walks=body.walks,
        cell=body.cell,
        period=body.period,
        speed_gain=gains[0],
        turn_gain=gains[1],
        response=0.16 * gains[2] ** 2,
    )
