"""Motion, pick-ups and the tally of an episode."""

import math
from typing import NamedTuple

import numpy as np

from attention_nav.agent.body import LAB_SPEED, MAX_LOOK, STOP_DISTANCE, TOP_SPEED, TOP_TURN
from attention_nav.agent.compiled import kernel
from attention_nav.maze.level import APPLE, GOAL, Level
from nvm_perception.geometry import Array

X, Y, YAW, VX, VY, SPEED, TURN, CLEAR = range(8)  # Of `Player.state`.
GOALS, APPLES, CELLS_SEEN, COLLISIONS, PROGRESS = range(5)  # Of a tally.
POINTS = np.array([10.0, 1.0, 0.0, 0.0, 0.0])  # For each entry of a tally, in the benchmark.

# Lab's figures, with its 100 units to a cell.
_FRAMES, _FRAME_TIME = 4, 0.016
_TURN_PER_LOOK = math.radians(0.1056)
_STOP_SPEED, _FRICTION, _ACCELERATION = 1.0, 6.0, 10.0
_PICKUP_EAST, _PICKUP_ACROSS = 0.44, 0.36  # To the west, the reach is the whole half cell.


class Player(NamedTuple):
    state: Array
    tally: Array
    items: Array  # Those that are left.
    seen: Array  # (rows, columns) cells entered since the last start


def new_player(level: Level) -> Player:
    player = Player(np.zeros(8), np.zeros(5), level.items.copy(), np.zeros_like(level.items))
    _restart(level, player)
    return player


@kernel
def _restart(level: Level, player: Player) -> None:
    state = player.state
    state[:] = 0
    state[:3] = level.starts[int(player.tally[GOALS]) % len(level.starts)]
    player.items[:], player.seen[:] = level.items, 0
    player.seen[int(state[Y]), int(state[X])] = 1


@kernel
def _blocked(walls: Array, x: float, y: float, radius: float) -> bool:
    line_x, line_y = int(x + 0.5), int(y + 0.5)
    near_x, near_y = abs(x - line_x) < radius, abs(y - line_y) < radius
    return (
        walls[2 * line_y if near_y else 2 * int(y) + 1, 2 * line_x if near_x else 2 * int(x) + 1]
        > 0
    )


@kernel
def _slide(walls: Array, radius: float, state: Array, seconds: float) -> bool:
    """Move along each axis in turn. Returns whether a wall was met."""
    met = False
    for axis in (X, Y):
        state[axis] += state[VX + axis] * seconds
        if _blocked(walls, state[X], state[Y], radius):
            state[axis] = round(state[axis]) - math.copysign(radius + 1e-6, state[VX + axis])
            state[VX + axis], met = 0, True
    return met


@kernel
def _run(state: Array, actions: Array, speed_gain: float, turn_gain: float) -> None:
    """One frame of Lab's player, whose actions are whole numbers."""
    state[YAW] -= np.rint(MAX_LOOK * actions[0]) * _TURN_PER_LOOK * turn_gain
    speed = math.sqrt(state[VX] ** 2 + state[VY] ** 2)
    if speed > 0:
        kept = max(speed - _FRICTION * _FRAME_TIME * max(speed, _STOP_SPEED), 0) / speed
        state[VX], state[VY] = kept * state[VX], kept * state[VY]
    right, ahead, top = np.rint(actions[1]), np.rint(actions[2]), LAB_SPEED * speed_gain
    if right or ahead:
        cos, sin, length = (
            math.cos(state[YAW]),
            math.sin(state[YAW]),
            math.sqrt(right**2 + ahead**2),
        )
        x, y = (ahead * cos + right * sin) / length, (ahead * sin - right * cos) / length
        gain = min(max(top - state[VX] * x - state[VY] * y, 0), _ACCELERATION * top * _FRAME_TIME)
        state[VX], state[VY] = state[VX] + gain * x, state[VY] + gain * y


@kernel
def _walk(level: Level, state: Array, actions: Array) -> None:
    """A quarter step of a robot that lags its command, behind the node's wall guard."""
    speed = max(actions[2], 0) * TOP_SPEED * level.speed_gain / level.cell
    speed *= state[CLEAR] * level.cell > STOP_DISTANCE
    state[SPEED] += level.response * (speed - state[SPEED])
    state[TURN] += level.response * (-actions[0] * TOP_TURN * level.turn_gain - state[TURN])
    state[YAW] += state[TURN] * level.period / _FRAMES
    state[VX], state[VY] = state[SPEED] * math.cos(state[YAW]), state[SPEED] * math.sin(state[YAW])


@kernel
def advance(level: Level, player: Player, actions: Array) -> None:
    """One step under (3,) actions. A goal starts the maze again, apples and all."""
    state, tally, met = player.state, player.tally, False
    for _ in range(_FRAMES):
        before = level.to_goal[int(state[Y]), int(state[X])]
        if level.walks:
            _walk(level, state, actions)
        else:
            _run(state, actions, level.speed_gain, level.turn_gain)
        seconds = level.period / _FRAMES if level.walks else _FRAME_TIME
        met |= _slide(level.walls, level.radius, state, seconds)
        y, x = int(state[Y]), int(state[X])
        tally[CELLS_SEEN] += 1 - player.seen[y, x]
        tally[PROGRESS] += before - level.to_goal[y, x]
        player.seen[y, x] = 1
        if state[X] - x - 0.5 <= _PICKUP_EAST and abs(state[Y] - y - 0.5) <= _PICKUP_ACROSS:
            if player.items[y, x] == APPLE:
                player.items[y, x] = 0
                tally[APPLES] += 1
            elif player.items[y, x] == GOAL:
                tally[GOALS] += 1
                _restart(level, player)
                break
    tally[COLLISIONS] += met
