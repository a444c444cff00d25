"""The cheapest way round what stands on the taught path: near that path, and clear of things."""

import math

import cv2
import numpy as np

from nvm_control.rounds.nearby import AMPLE_ROOM, LEAST_ROOM, Nearby
from nvm_perception.geometry import Array

WIDEST = 1.5  # m from the taught path
REACH = 2.6  # m each way from the trunk

_CELL = 0.07  # m
_SIDE = 2 * round(REACH / _CELL) + 1
_OFFSETS = _CELL * (np.arange(_SIDE) - _SIDE // 2)
_GRID = _OFFSETS[:, None] + 1j * _OFFSETS
_MOVES = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if np.gcd(x, y) == 1]
# What a metre costs besides its own 1: a metre off the path, with no room to spare, and unseen.
_OFF_PATH, _TIGHT, _UNSEEN = 1.2, 8.0, 0.3
_ESCAPE, _CRAMPED = 0.35, 40.0  # Within so many m it may leave a place with too little room.
_AS_BEFORE = 0.85  # Of the cost, near the last detour, so that it does not dither between sides.
_SMOOTHING = np.array([1, 2, 1]) / 4


def detour(
    nearby: Nearby, trunk: complex, path: Array, walls: Array, before: Array | None
) -> Array | None:
    """Places from the trunk to the end of `path`, or None if there is no way. All are in `odom`.

    The taught `walls` stand in where the robot has not looked. `before` is the last detour.
    """
    places, from_path = trunk + _GRID, _distances(path - trunk)
    walls = walls[nearby.is_unknown(walls) & (np.abs(walls[:, None] - path).min(1) > AMPLE_ROOM)]
    room = np.minimum(nearby.level_room(places), _distances(walls - trunk))
    tight = ((AMPLE_ROOM - room) / (AMPLE_ROOM - LEAST_ROOM)).clip(0) ** 2
    costs = 1 + _OFF_PATH * from_path + _TIGHT * tight + _UNSEEN * nearby.is_unknown(places)
    if before is not None:
        costs[_distances(before - trunk) < 2 * _CELL] *= _AS_BEFORE
    cramped = room < LEAST_ROOM
    escapes = (np.abs(_GRID) < _ESCAPE) & (room >= room[_SIDE // 2, _SIDE // 2] - _CELL / 2)
    costs[cramped] += _CRAMPED
    costs[(cramped & ~escapes) | (from_path > WIDEST)] = np.inf

    if not (cells := _cheapest(costs, np.abs(places - path[-1]) < 1.5 * _CELL)):
        return None
    found = np.r_[[places[cell] for cell in cells], path[-1]]
    found[1:-1] = np.convolve(found, _SMOOTHING, "valid") if len(found) > 2 else found[1:-1]
    along = np.r_[0, np.cumsum(np.abs(np.diff(found)))]
    return np.interp(np.linspace(0, along[-1], int(along[-1] / _CELL) + 2), along, found)


def _cheapest(costs: Array, goals: Array) -> list[tuple[int, int]]:
    """The cells from the middle to a goal, by value iteration; or none if there is no way."""
    costs = np.pad(costs.astype("f4"), 2, constant_values=np.inf)
    totals = np.pad(np.where(goals, 0, np.inf).astype("f4"), 2, constant_values=np.inf)
    own, moves = totals[2:-2, 2:-2], []
    for x, y in _MOVES:
        there = slice(2 + x, 2 + x + _SIDE), slice(2 + y, 2 + y + _SIDE)
        moves.append((totals[there], (costs[2:-2, 2:-2] + costs[there]) * math.hypot(x, y)))
    before = np.zeros(0)
    while not np.array_equal(own, before):
        before = own.copy()
        for beyond, price in moves:
            np.minimum(own, beyond + price, out=own)
    cells = [here := (_SIDE // 2, _SIDE // 2)]
    if np.isinf(own[here]):
        return []
    while own[here]:
        x, y = _MOVES[np.argmin([beyond[here] + price[here] for beyond, price in moves])]
        cells.append(here := (here[0] + x, here[1] + y))
    return cells


def _distances(offsets: Array) -> Array:
    """m from each cell to the nearest of some places, which are given from the trunk."""
    x, y = np.rint(np.array([offsets.real, offsets.imag]) / _CELL).astype(int) + _SIDE // 2
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < _SIDE)
    free = np.ones((_SIDE, _SIDE), np.uint8)
    free[x[inside], y[inside]] = 0
    return _CELL * np.minimum(cv2.distanceTransform(free, cv2.DIST_L2, 5), 1e3)
