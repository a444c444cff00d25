"""From a start and places to a route that a robot can walk, or to where there is none."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.course import SAME_STOREY
from nvm_sim_training.terrain.search import corners_of, graph_of, search, way_to
from nvm_sim_training.terrain.walkable import Walkable

_NUDGE = 0.75  # m by which a place may be moved, to where the robot fits.
_STOPPING = 0.3  # m that a robot keeps from what is ahead of it.
_OWN_ROUTE = 25.0  # m, at most, where no places are given.
_LARGE = 0.25  # Of the largest region, or of all the floor.
_CEILINGS = 1.8, 100.0  # m
_FLIGHT, _RUN_UP = 0.1, 0.2  # m of height in a leg, and m between a turning robot and its steps
_NEAREST_WAYPOINTS = 0.1  # m


class Router:
    """Places are (3,) in metres, with a z of NaN for any storey. Messages add `shift` to them."""

    def __init__(self, ground: Walkable, shift: Array) -> None:
        self._ground, self._shift = ground, shift
        self._graph, self._roomy = graph_of(ground, ground.fits), ground.roomy()

    def route(self, start: Array | None, places: Sequence[Array]) -> Array:
        """(m + 1, 3) the start and the waypoints, on the ground. It chooses what is not given."""
        if not self._ground.fits.any():
            raise InputError("it has no floor that the robot fits on: check --units and --up")
        stops = [self._own_start() if start is None else self._span_at(start, "the start", None)]
        for number, place in enumerate(places, 1):
            stops.append(self._span_at(place, f"place {number}", stops[-1]))
        if not len(places):
            stops.append(self._far_from(stops[0]))
        columns, given = self._ground.columns, [start, *places, None]
        route = [self._exactly(stops[0], start)]
        for (here, there), asked in zip(pairwise(stops), given[1:], strict=False):
            parents, lengths = search(self._graph, here, there, np.inf)
            if lengths[there] < 0:
                names = self._named(route[-1]), self._named(self._exactly(there, asked))
                raise InputError(
                    f"no way leads from {names[0]} to {names[1]}: {self._why(here, there)}"
                )
            corners = self._with_run_ups(corners_of(self._graph, way_to(parents, there)))
            for point in (*columns.places(corners[1:-1]), self._exactly(there, asked)):
                if np.hypot(*(point - route[-1])[:2]) >= _NEAREST_WAYPOINTS:
                    route.append(point)
        if len(route) < 2:
            raise InputError(f"the route goes nowhere from the start, at {self._named(stops[0])}")
        return np.array(route)

    def _with_run_ups(self, corners: Array) -> Array:
        """A robot should turn with all its feet off a flight, so such legs are made longer."""
        ground, found = self._ground, [corners[0]]
        flights = np.abs(np.diff(ground.columns.top[corners])) > _FLIGHT
        for leg in np.flatnonzero(flights):
            first, last = corners[leg : leg + 2]
            if leg > 0 and not flights[leg - 1]:
                found += self._corners_between(found[-1], self._run_on(last, first))
            ends = leg + 1 == len(flights) or flights[leg + 1]
            found.append(last if ends else self._run_on(first, last))
        if not flights.any():
            return corners
        return np.array(found + self._corners_between(found[-1], corners[-1]))

    def _corners_between(self, start: int, end: int) -> list[int]:
        parents = search(self._graph, int(start), int(end), np.inf)[0]
        return corners_of(self._graph, way_to(parents, end))[1:].tolist()

    def _run_on(self, tail: int, tip: int) -> int:
        """Past `tip` in that line, for as long as it leads away from steps and there is room."""
        ground, gone = self._ground, np.zeros(2)
        run = np.diff(ground.columns.places(np.array([tail, tip]))[:, :2], axis=0)[0]
        least = min(ground.clearance[tip], ground.gait.half_length)
        while ground.evenness[tip] < ground.gait.half_length + _RUN_UP:
            axis = int((gone[0] + 0.5) * abs(run[1]) > (gone[1] + 0.5) * abs(run[0]))
            ahead, gone[axis] = ground.links[tip, axis + 2 * (run[axis] < 0)], gone[axis] + 1
            nearer = ground.evenness[ahead] < ground.evenness[tip] - ground.columns.cell / 2
            far = np.hypot(*gone) * ground.columns.cell > 1
            if ahead < 0 or nearer or far or ground.clearance[ahead] < least:
                break
            tip = ahead
        return tip

    def _named(self, where: int | Array) -> str:
        place = self._ground.columns.places(np.array([where]))[0] if np.ndim(where) == 0 else where
        return f"[{', '.join(f'{round(v, 2) + 0:.10g}' for v in place + self._shift if v == v)}]"

    def _exactly(self, span: int, place: Array | None) -> Array:
        """The place as it was given, if it did not have to be moved."""
        columns = self._ground.columns
        point = columns.places(np.array([span]))[0]
        if place is not None and np.abs(point - place)[:2].max() <= columns.cell:
            point[:2] = place[:2]
        return point

    def _span_at(self, place: Array, name: str, last: int | None) -> int:
        columns, ground = self._ground.columns, self._ground
        ends = (place[:2] + np.array([[-_NUDGE], [_NUDGE]]) - columns.corner) / columns.cell
        (i, j), (past_i, past_j) = (ends + np.array([[0], [1]])).astype(int).clip(0, columns.shape)
        rows = np.arange(i, past_i) * columns.shape[1]
        runs = map(np.arange, columns.first[rows + j], columns.first[rows + past_j])
        spans = np.concatenate([np.empty(0, int), *runs])
        spans = spans[ground.fits[spans]]
        points, height = columns.places(spans), place[2]
        if np.isnan(height) and len(spans):  # The storey that it is on, or else the lowest.
            level = points[:, 2].min() if last is None else columns.top[last]
            height = points[np.abs(points[:, 2] - level).argmin(), 2]
        apart = np.hypot(*(points - place)[:, :2].T) + np.abs(points[:, 2] - height)
        if last is None:
            apart += _NUDGE * ~self._roomy[spans]
        else:  # It arrives head first, and its guard stops it short of a wall.
            apart += 2 * (ground.gait.half_length + _STOPPING - ground.clearance[spans]).clip(0)
        if not (on_storey := np.abs(points[:, 2] - height) <= SAME_STOREY).any():
            levels = np.unique((points[:, 2] + self._shift[2]).round(1) + 0.0)[:8]
            there = f"; it fits at z = {', '.join(f'{z:g}' for z in levels)}" * bool(len(levels))
            raise InputError(
                f"{name}, {self._named(place)}, has no floor that the robot fits on{there}"
            )
        return int(spans[on_storey][apart[on_storey].argmin()])

    def _own_start(self) -> int:
        """Amid the lowest floor of a large region."""
        ground = self._ground
        regions = ground.regions(ground.fits)
        spans = np.flatnonzero(self._roomy if self._roomy.any() else ground.fits)
        indoors = (ground.room[spans] > _CEILINGS[0]) & (ground.room[spans] < _CEILINGS[1])
        spans = spans[indoors] if indoors.mean() > _LARGE else spans  # Not on the roof.
        sizes = np.bincount(regions[spans])
        spans = spans[sizes[regions[spans]] >= _LARGE * sizes.max()]
        heights = ground.columns.top[spans]
        spans = spans[heights <= np.quantile(heights, 0.03) + 0.05]
        spans = spans[regions[spans] == np.bincount(regions[spans]).argmax()]
        points = ground.columns.places(spans)
        apart = np.linalg.norm(points - points.mean(0), axis=1)
        return int(spans[(apart - 3 * ground.clearance[spans].clip(max=1)).argmin()])

    def _far_from(self, start: int) -> int:
        cell = self._ground.columns.cell
        lengths = cell * search(self._graph, start, -1, _OWN_ROUTE / cell)[1]
        ease = 3 * self._ground.clearance.clip(max=1) + 100 * self._roomy
        return int(np.where(lengths > 0.5, lengths + ease, lengths).argmax())

    def _why(self, start: int, goal: int) -> str:
        ground, gait = self._ground, self._ground.gait
        standable = np.asarray((ground.links >= 0).any(1))
        _, costs, *_ = graph = graph_of(ground, standable)
        costs[~ground.fits] *= 100
        parents, lengths = search(graph, start, goal, np.inf)
        if lengths[goal] >= 0:
            way = way_to(parents, goal)
            pinch = way[ground.clearance[way].argmin()]
            return (
                f"at {self._named(pinch)} it is about {2 * ground.clearance[pinch]:.1f} m wide, "
                f"and the robot needs {2 * gait.half_width:.2f}"
            )
        regions = ground.regions(standable)
        rims = standable & (ground.links < 0).any(1)
        ours, theirs = (
            ground.columns.places(np.flatnonzero(rims & (regions == regions[end])))
            for end in (start, goal)
        )
        # Two storeys are nearest through the floor, which is of no help.
        apart, nearest = KDTree(theirs * (1, 1, 2)).query(ours * (1, 1, 2))
        best = np.flatnonzero(apart <= apart.min() + 1e-3)
        best = best[len(best) // 2]
        return (
            f"the two sides come nearest at {self._named(ours[best])} and "
            f"{self._named(theirs[nearest[best]])}. Between them is a wall or a shut door, a step "
            f"over {gait.step:.2f} m, a gap over {gait.gap:.2f} m, or under "
            f"{gait.headroom:.2f} m of headroom"
        )
