"""The rounds suite's buildings: storeys that look alike, a round through them, and what changes.

Each storey has a stairwell at x < 0, a corridor along +x with rooms on both sides, and then a blank
corridor along +y to one more room. Places on a plan are complex numbers, x + iy in metres.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import Span, block, course_of, distances, moved
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.movers import Mover, person
from nvm_sim_training.terrain.staircases import Flight

SHORTEST, LONGEST = 60.0, 150.0  # m of a round

_BLANK, _HALL, _SLAB = 10.0, 2.0, 0.2  # m: the blank corridor, the floor before the stairs
_FROM_ROUTE, _PASSAGE = 0.65, 0.8  # m between furniture and the route; and beside what is on it
_KNEES = np.array([0, 0, 0.2])
_NAMES = ("kitchen", "office", "workshop")


@dataclass(frozen=True)
class Errand:
    """A round to teach on one course, and to repeat on another."""

    taught: Course
    changed: Course
    places: dict[int, str]  # By the number of their waypoint.

    @classmethod
    def on(cls, course: Course) -> "Errand":
        """Along a course's route. What moves there does so only in the repeat.

        Its places are the waypoints on level ground that are nearest to each quarter of the way.
        """
        path = course.path()
        along = np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))
        heights = np.zeros(len(along)) if course.heights is None else course.heights
        steps = np.abs(np.diff(heights, prepend=course.start[2], append=heights[-1])) > 0.05
        level = np.flatnonzero(~(steps[:-1] | steps[1:]))
        wanted = along[-1] * np.array([[0.25], [0.5], [0.75]])
        chosen = level[np.abs(along[level] - wanted).argmin(1)] if len(level) else level
        places = {int(number): f"waypoint {number + 1}" for number in chosen}
        course = replace(course, field_rules=True)
        return cls(replace(course, movers=()), course, places)


@dataclass(frozen=True)
class _Room:
    x: Span
    y: Span
    way_in: tuple[complex, ...]  # From the middle of the main corridor to a spot in the room.


class _Plan:
    def __init__(self, rng: Generator) -> None:
        self.storeys, self.wall = int(rng.integers(2, 4)), rng.uniform(0.1, 0.2)
        steps, nosing = int(rng.integers(8, 11)), 0.025 * int(rng.integers(2))
        self.flight = Flight(steps, rng.uniform(0.15, 0.2), rng.uniform(0.26, 0.32), nosing)
        self.height, self.half = 2 * self.flight.height, rng.uniform(1.2, 2.5) / 2
        self._width, self._landing = rng.uniform(1.0, 1.4), rng.uniform(1.2, 1.6)
        self.rooms: list[_Room] = []
        self._walls: list[tuple[Span, Span]] = []
        end = _HALL + rng.uniform(7, 11)
        for side in (1, -1):
            self._add_rooms(rng, side, end)
        self._add_blank_corridor(rng, end)

    def _across(self, y: Span, x: Span, door: float, rng: Generator) -> None:
        """A wall along x, with a door."""
        half = rng.uniform(0.8, 1.0) / 2
        self._walls += [((x[0], door - half), y), ((door + half, x[1]), y)]

    def _add_rooms(self, rng: Generator, side: int, end: float) -> None:
        wall, near = self.wall, self.half + self.wall
        far = near + rng.uniform(3.2, 4.8)
        count = int((end - _HALL) // 3.4)
        edges = np.linspace(_HALL, end, count + 1)
        edges[1:-1] += rng.uniform(-0.3, 0.3, count - 1)
        for low, high in pairwise(edges):
            door = rng.uniform(low + 0.9, high - 0.9)
            self._across((side * self.half, side * near), (low, high), door, rng)
            spot = complex(rng.uniform(low + 1.1, high - 1.1), side * (far - rng.uniform(1, 1.4)))
            way = complex(door, 0), complex(door, side * (near + 0.9)), spot
            self.rooms.append(_Room((low + wall, high - wall), (side * near, side * far), way))
        y = side * self.half, side * (far + wall)
        self._walls += [((x, x + wall), y) for x in (*edges[:-1], end - wall)]
        self._walls += [((_HALL, end), (side * far, y[1]))]
        outer = max(self._width + wall / 2, self.half)
        self._walls += [((0, _HALL), (side * outer, side * (outer + wall)))]
        self._walls += [((-wall, 0), (side * (self._width + wall / 2), side * (outer + wall)))]

    def _add_blank_corridor(self, rng: Generator, west: float) -> None:
        wall, east, top = self.wall, west + rng.uniform(1.2, 2.5), self.half + _BLANK
        middle, near = (west + east) / 2, top + wall
        x, far = (
            (west - rng.uniform(0.8, 2), east + rng.uniform(0.8, 2)),
            near + rng.uniform(3.5, 5),
        )
        self._walls += [
            ((west - wall, west), (self.half, top)),
            ((east, east + wall), (-self.half - wall, top)),
            ((west, east), (-self.half - wall, -self.half)),
            ((x[0] - wall, x[0]), (top, far)),
            ((x[1], x[1] + wall), (top, far)),
            ((x[0] - wall, x[1] + wall), (far, far + wall)),
        ]
        self._across((top, near), x, middle, rng)
        spot = complex(rng.uniform(x[0] + 1.1, x[1] - 1.1), far - rng.uniform(1, 1.4))
        self.rooms.append(_Room(x, (near, far), (middle + 0j, complex(middle, near + 0.9), spot)))
        self._floor = (0, x[1] + wall), (-7, far + wall)

    def walls(self) -> Array:
        wall, side, top = self.wall, self._width + self.wall / 2, self.storeys * self.height
        back, lane = -self.flight.run - self._landing, (wall / 2, side)
        parts = [block(x, y, (0, top)) for x, y in self._walls]
        for x, y in (
            ((back, 0), (side, side + wall)),
            ((back, 0), (-side - wall, -side)),
            ((back - wall, back), (-side - wall, side + wall)),
            ((-self.flight.run, 0), (-wall / 2, wall / 2)),
        ):
            parts.append(block(x, y, (0, top)))
        parts.append(block((-wall, 0), (-lane[0], -lane[1]), (0, self.flight.height)))
        parts.append(block((-wall, 0), lane, (top - self.height, top)))
        return np.vstack(parts)

    def ground(self) -> Array:
        flight, lane = self.flight, (self.wall / 2, self._width + self.wall / 2)
        levels = self.height * np.arange(self.storeys)
        parts = [block(*self._floor, (z - _SLAB, z)) for z in levels]
        for z in levels[:-1]:
            first = flight.build(lane, self._landing)
            first[:, 0] *= -1
            second = flight.build((-lane[1], -lane[0]), flight.tread)
            middle = z + flight.height
            landing = (-flight.run - self._landing, -flight.run), (-lane[1], lane[0])
            parts += [moved(first, z=z), moved(second, -flight.run, z=middle)]
            parts.append(block(*landing, (middle - _SLAB, middle)))
        return np.vstack(parts)

    def stairs(self, storey: int, to: int) -> list[tuple[complex, float]]:
        """Waypoints with their heights, from the corridor of one storey to that of another."""
        way, lane = int(np.sign(to - storey)), 1j * (self._width + self.wall) / 2
        turn, points = -self.flight.run - self._landing / 2, []
        for level in range(storey, to, way or 1):
            here, there = self.height * level, self.height * (level + way)
            middle = (here + there) / 2
            points += [(1 + way * lane, here), (turn + way * lane, middle)]
            points += [(turn - way * lane, middle), (1 - way * lane, there)]
        if points:
            points = [(_HALL + 0j, points[0][1]), *points, (_HALL + 0j, points[-1][1])]
        return points


def _route(plan: _Plan, visits: list[tuple[_Room, int]]) -> tuple[Array, list[int]]:
    """(m, 3) from the first room's spot, and the number of the point at each later one."""
    points, ends = [(visits[0][0].way_in[-1], plan.height * visits[0][1])], []
    for (room, storey), (next_room, to) in pairwise(visits):
        onward = [(place, plan.height * storey) for place in room.way_in[-2::-1]]
        onward += plan.stairs(storey, to) + [(p, plan.height * to) for p in next_room.way_in]
        for point in onward:
            if abs(point[0] - points[-1][0]) > 0.1:
                points.append(point)
        ends.append(len(points) - 1)
    return np.array([(place.real, place.imag, z) for place, z in points]), ends


def _along(route: Array) -> Array:
    """(p, 3) points 0.1 m apart on a route, at a robot's knees."""
    parts = [np.linspace(a, b, int(np.linalg.norm(b - a) / 0.1) + 2) for a, b in pairwise(route)]
    return np.vstack(parts) + _KNEES


def _piece(rng: Generator) -> Array:
    """A cupboard, a crate or a table, standing around the origin."""
    x, y = rng.uniform(0.2, 0.7), rng.uniform(0.2, 0.4)
    if rng.random() < 0.7:
        return block((-x, x), (-y, y), (0, rng.uniform(0.4, 1.2)))
    legs = [block((a, a + 0.05), (b, b + 0.05), (0, 0.7)) for a in (-x, x) for b in (-y, y)]
    return np.vstack([*legs, block((-x, x + 0.05), (-y, y + 0.05), (0.7, 0.74))])


def _stood(rng: Generator, piece: Array, room: _Room, z: float, avoided: Array) -> Array | None:
    """Somewhere in the room, clear of (p, 3) points."""
    for _ in range(20):
        size = np.abs(piece[:, :2]).max(0) + piece[:, 3:5].max(0)
        spans = np.sort([room.x, room.y]) + size[:, None] * (1, -1)
        x, y = np.clip(rng.uniform(spans[:, 0] - 0.7, spans[:, 1] + 0.7), *spans.T)
        placed = moved(piece, x, y, z)
        if distances(placed, avoided).min() > _FROM_ROUTE:
            return placed
    return None


def _in_the_way(rng: Generator, route: Array, solids: Array, spots: Array) -> Array:
    """A crate or a chair on a level part of the route, with room to pass on one side."""
    level = [(a, b) for a, b in pairwise(route) if a[2] == b[2] and min(a[0], b[0]) >= _HALL]
    lengths = np.array([np.linalg.norm(b - a) for a, b in level])
    beside = np.column_stack([np.linspace(-0.9, 0.9, 7), np.zeros((7, 2))])
    while True:
        a, b = level[rng.choice(len(level), p=lengths / lengths.sum())]
        centre, yaw = a + rng.random() * (b - a), np.arctan2(*(b - a)[1::-1])
        x, y = rng.uniform(0.18, 0.3, 2)
        side, aside = rng.choice([-1, 1]), rng.uniform(0, y + 0.1)
        box = block((-x, x), (-side * aside - y, -side * aside + y), (0, rng.uniform(0.4, 0.9)))
        lane = np.hstack([beside + _KNEES, np.ones((7, 7))])
        lane[:, 1] = side * (y - aside + _PASSAGE / 2)
        box, lane = (moved(part, *(*centre, yaw)) for part in (box, lane))
        fits = distances(solids, box[:, :3]).min() > max(x, y)
        passable = distances(solids, lane[:, :3]).min() > _PASSAGE / 2
        if fits and passable and distances(box, spots).min() > 1:
            return box


def _walker(rng: Generator, plan: _Plan, storey: int, rooms: list[_Room]) -> Mover:
    """Between the doors of two rooms and back, keeping to the right of the corridor."""
    first, second = (rooms[number].way_in for number in rng.choice(len(rooms), 2, replace=False))
    right = -1j * np.sign(second[0].real - first[0].real) * (plan.half - 0.3)
    places = [first[1], first[0] + right, second[0] + right, second[1]]
    places += [second[0] - right, first[0] - right]
    waits = rng.uniform(2, 10, 6) * (1, 0, 0, 1, 0, 0)
    path = [(place.real, place.imag, plan.height * storey) for place in places]
    return person(path, rng.uniform(0.5, 1.3), waits, repeat=True)


def office_errand(rng: Generator) -> Errand:
    """A building and a round, to the benchmark's rules."""
    while True:
        plan = _Plan(rng)
        rooms = [*rng.choice(len(plan.rooms) - 1, 3, replace=False), len(plan.rooms) - 1]
        order = [rooms[0], *rng.permutation(rooms[1:])]
        visits = [(plan.rooms[n], int(rng.integers(plan.storeys))) for n in order]
        route, ends = _route(plan, [*visits, visits[0]])
        length = np.linalg.norm(np.diff(route[:, :2], axis=0), axis=1).sum()
        if SHORTEST <= length <= LONGEST and np.ptp(route[:, 2]) > 0:
            return _furnished(rng, plan, visits, route, ends)


def _furnished(
    rng: Generator, plan: _Plan, visits: list[tuple[_Room, int]], route: Array, ends: list[int]
) -> Errand:
    walls, ground, furniture = plan.walls(), plan.ground(), {}
    for storey in range(plan.storeys):
        for room in plan.rooms:
            z = plan.height * storey
            kept = _along(np.array([(p.real, p.imag, z) for p in room.way_in]))
            for number, piece in enumerate([_piece(rng) for _ in range(rng.integers(2, 5))]):
                if (placed := _stood(rng, piece, room, z, kept)) is not None:
                    furniture[room, storey, number] = placed, piece, kept

    def course(pieces: list[Array], start: Array, **task: object) -> Course:
        solids = np.vstack([walls, *pieces])
        untouchable = tuple(range(len(solids)))
        return course_of(
            "rounds", [solids, ground], start=tuple(start), untouchable=untouchable, **task
        )

    start = np.r_[route[0], np.arctan2(*(route[1] - route[0])[1::-1]) + rng.uniform(-0.5, 0.5)]
    pieces = {key: placed for key, (placed, _, _) in furniture.items()}
    way = {"route": route[1:, :2], "heights": route[1:, 2], "finish_x": route[:, 0].max()}
    taught = course([*pieces.values()], start, **way)

    seen = [key for key in furniture if key[:2] in visits] or [*furniture]
    room, storey, _ = key = seen[rng.integers(len(seen))]
    elsewhere = _stood(rng, furniture[key][1], room, plan.height * storey, furniture[key][2])
    pieces[key] = pieces[key] if elsewhere is None else elsewhere
    solids, spots = np.vstack([walls, *pieces.values()]), route[ends] + _KNEES
    storeys = rng.choice([storey for _, storey in visits], 2)
    people = tuple(_walker(rng, plan, storey, plan.rooms[:-1]) for storey in storeys)
    changed = course([*pieces.values(), _in_the_way(rng, route, solids, spots)], start, **way)
    places = {end - 1: name for end, name in zip(ends, _NAMES, strict=False)}
    return Errand(taught, replace(changed, movers=people), places)
