"""The cheapest way over a `Walkable`, as few straight legs.

A metre costs 1, and more near walls, drops and steps, and under low things. So a way keeps to the
middle of a door, and meets a flight of stairs squarely, as that is the shortest way across it.
"""

import heapq
from itertools import pairwise

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.walkable import Walkable

_COMFORT, _TIGHT_COST = 0.9, 12.0  # m of clearance that costs nothing, and the cost of none
_RUN_UP, _STEP_COST = 1.0, 6.0  # m from a step
_LOW, _LOW_COST = 0.9, 3.0  # m of headroom
_GAP_COST = 20.0
# A straight leg may cost so much more than the way that it replaces: in all, and at its worst.
_DEARER, _TIGHTER = 1.04, 1.2
_CORNER_COST = 6.0  # In cells of easy ground.

Graph = tuple[Array, Array, Array, int]  # Links, costs, each span's cell, and the cells in a row.


def graph_of(ground: Walkable, passable: Array) -> Graph:
    costs = 1 + _TIGHT_COST * (1 - ground.clearance / _COMFORT).clip(0) ** 2
    costs += _STEP_COST * (2 - 2 * ground.evenness / _RUN_UP).clip(0, 1)
    costs[ground.room < _LOW] += _LOW_COST
    costs[~passable] = np.inf
    return ground.links, costs, ground.cells, ground.columns.shape[1]


@cached(numba.njit, inline="always")
def _apart(graph: Graph, one: int, other: int) -> float:
    """In cells."""
    cells, width = graph[2], graph[3]
    return np.hypot(
        cells[one] // width - cells[other] // width, cells[one] % width - cells[other] % width
    )


@cached(numba.njit)
def search(graph: Graph, start: int, goal: int, farthest: float) -> tuple[Array, Array]:
    """Each span's parent on its way from `start`, and that way's length in cells; else -1.

    It ends at the `goal`, or if that is -1, goes to `farthest` cells.
    """
    links, costs = graph[0], graph[1]
    parents, lengths = np.full(len(costs), -1, np.int32), np.full(len(costs), -1, np.float32)
    spent, done = np.full(len(costs), np.inf, np.float32), np.zeros(len(costs), np.bool_)
    spent[start], lengths[start], queue = 0, 0, [(0.0, np.int64(start))]
    while queue:
        span = int(heapq.heappop(queue)[1])
        if span == goal:
            break
        if done[span] or lengths[span] > farthest:
            continue
        done[span] = True
        for move in range(8):
            other = links[span, move % 4]
            if move >= 4 and other >= 0:
                other = links[other, (move + 1) % 4]
            if other < 0 or done[other]:
                continue
            length = _apart(graph, span, other)
            cost = spent[span] + length * (costs[other] + _GAP_COST * (length > 1.5))
            if cost < spent[other]:
                spent[other], parents[other], lengths[other] = cost, span, lengths[span] + length
                ahead = _apart(graph, other, goal) if goal >= 0 else 0.0
                heapq.heappush(queue, (cost + ahead, np.int64(other)))
    return parents, lengths


@cached(numba.njit)
def _straight(graph: Graph, start: int, end: int) -> tuple[float, float]:
    """The cost of the straight line, and of its dearest metre; infinite if it cannot be walked."""
    links, costs, cells, width = graph
    i, j = cells[start] // width, cells[start] % width
    across, along = cells[end] // width - i, cells[end] % width - j
    span, total, dearest, count, gaps = start, 0.0, 0.0, 0, 0.0
    while span != end:
        gone_across, gone_along = abs(cells[span] // width - i), abs(cells[span] % width - j)
        if gone_across + gone_along >= abs(across) + abs(along):
            return np.inf, np.inf
        if (gone_across + 0.5) * abs(along) < (gone_along + 0.5) * abs(across):
            ahead = links[span, 0 if across > 0 else 2]
        else:
            ahead = links[span, 1 if along > 0 else 3]
        if ahead < 0:
            return np.inf, np.inf
        length = _apart(graph, span, ahead)
        gaps += _GAP_COST * length * (length > 1.5)
        span, total, count = ahead, total + costs[ahead], count + 1
        dearest = max(dearest, costs[ahead])
    return np.hypot(across, along) * total / max(count, 1) + gaps, dearest


def way_to(parents: Array, goal: int) -> Array:
    """The spans from the search's start to `goal`."""
    way = [goal]
    while parents[way[-1]] >= 0:
        way.append(parents[way[-1]])
    return np.array(way[::-1])


def corners_of(graph: Graph, way: Array) -> Array:
    """The few spans of a `way` between which straight legs are nearly as cheap, with its ends."""
    points, costs = np.transpose(np.divmod(graph[2][way], graph[3])), graph[1][way]
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    spent = np.r_[0, (lengths * (costs[1:] + _GAP_COST * (lengths > 1.5))).cumsum()]

    def will_do(first: int, last: int) -> bool:
        cost, dearest = _straight(graph, way[first], way[last])
        cheap = cost <= _DEARER * (spent[last] - spent[first]) + _CORNER_COST
        return last - first < 4 or (cheap and dearest <= _TIGHTER * costs[first : last + 1].max())

    kept, legs = {0, len(way) - 1}, [(0, len(way) - 1)]
    while legs:
        first, last = legs.pop()
        if not will_do(first, last):
            (x, y), offsets = points[last] - points[first], points[first + 1 : last] - points[first]
            aside = np.abs(offsets @ (y, -x))
            kept.add(corner := first + 1 + int(aside.argmax() if aside.any() else len(aside) // 2))
            legs += pairwise((first, corner, last))
    corners = sorted(kept)
    for corner in corners[1:-1]:
        place = corners.index(corner)
        if will_do(corners[place - 1], corners[place + 1]):
            del corners[place]
    return way[corners]
