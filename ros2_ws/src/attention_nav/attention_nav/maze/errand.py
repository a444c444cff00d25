"""The goal trial: from a start to a goal that the agent knows only by drifting odometry."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from attention_nav.agent.body import LAB_SPEED, TOP_SPEED, Body
from attention_nav.agent.compiled import Brain, Layout, act, kernel
from attention_nav.agent.senses import goal_inputs
from attention_nav.maze.camera import Camera
from attention_nav.maze.layout import Maze, with_posts
from attention_nav.maze.level import Level
from attention_nav.maze.render import render
from attention_nav.maze.rules import APPLES, GOALS, PROGRESS, YAW, Player, X, Y, advance
from nvm_perception.geometry import Array

ARRIVED, TIME_LEFT = GOALS, APPLES  # Of an errand's tally. The time is a share of that allowed.
SEEING, BLIND, STRAIGHT = range(3)  # Who steers: the agent, it with a blank image, or the bearing.

# The benchmark's rules.
NEAREST_GOAL = 3  # Cells to walk.
ALLOWANCE = 3.0  # Times the shortest path, from centre to centre at top speed.
DRIFT = 0.02  # Of the way walked.
ARRIVAL = 0.5  # Cells

_STRAIGHT_GAIN = 2.0  # Of full turn, for each radian of bearing.
_goal_inputs = kernel(goal_inputs)


@dataclass(frozen=True)
class Errand:
    driver: int = SEEING
    opened: float = 0.0  # Share of the inner walls to take away, which training uses for rooms.


class Goal(NamedTuple):
    place: Array  # (2,) x and y, in cells
    drift: Array  # (2,) the odometry's error for each cell walked
    driver: int


def opened(maze: Maze, share: float, rng: Generator) -> Maze:
    walls = maze.walls.copy()
    walls[1:-1, 1:-1] &= rng.random(np.subtract(walls.shape, 2)) >= share
    return Maze(with_posts(walls), maze.marks)


def draw_errand(
    errand: Errand, level: Level, body: Body, rng: Generator
) -> tuple[Level, Goal, int]:
    """The level's own goal and a start far enough from it, and the steps allowed."""
    starts = np.argwhere(level.to_goal >= min(NEAREST_GOAL, level.to_goal.max()))
    start, (heading, error) = rng.choice(starts), rng.uniform(-np.pi, np.pi, 2)
    speed = TOP_SPEED / body.cell if body.walks else LAB_SPEED
    steps = int(ALLOWANCE * level.to_goal[tuple(start)] / speed / body.period + 1e-6)
    place = np.argwhere(level.to_goal == 0)[0, ::-1] + 0.5
    bare = level._replace(
        items=np.zeros_like(level.items), starts=np.array([[*start[::-1] + 0.5, heading]])
    )
    return bare, Goal(place, DRIFT * np.array([np.cos(error), np.sin(error)]), errand.driver), steps


@kernel
def run_errand(
    level: Level,
    player: Player,
    camera: Camera,
    layout: Layout,
    brain: Brain,
    goal: Goal,
    steps: int,
) -> int:
    """Returns the steps taken. The tally's progress is the best share of the way made good."""
    state, tally, walked, best, taken = player.state, player.tally, 0.0, 0.0, 0
    whole_way = level.to_goal[int(state[Y]), int(state[X])]
    while taken < steps and not tally[ARRIVED]:
        x, y = state[X], state[Y]
        east = goal.place[0] - x - walked * goal.drift[0]
        north = goal.place[1] - y - walked * goal.drift[1]
        cos, sin = math.cos(state[YAW]), math.sin(state[YAW])
        ahead, left = cos * east + sin * north, cos * north - sin * east
        render(level, player, camera, taken)
        if goal.driver == STRAIGHT:
            brain.actions[0] = min(max(-_STRAIGHT_GAIN * math.atan2(left, ahead), -1), 1)
            brain.actions[2] = ahead > 0
        else:
            if goal.driver == BLIND:
                camera.image[:] = 0
            inputs = _goal_inputs(ahead * level.cell, left * level.cell)
            for index in range(len(brain.goal)):
                brain.goal[index] = inputs[index]
            act(layout, brain, camera.image)
        advance(level, player, brain.actions)
        walked += math.hypot(state[X] - x, state[Y] - y)
        best, taken = max(best, tally[PROGRESS] / whole_way), taken + 1
        tally[ARRIVED] = math.hypot(goal.place[0] - state[X], goal.place[1] - state[Y]) <= ARRIVAL
    tally[TIME_LEFT], tally[PROGRESS] = 1 - taken / steps, best
    return taken
