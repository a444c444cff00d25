"""The hazards suite: what the robot must not walk into or off. `docs/benchmark.md` has the rules.

Each kind is drawn from a generator and the policy's top speeds.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array
from nvm_sim_training.terrain import places, staircases
from nvm_sim_training.terrain.approach import CLEAR, WIDE, Approach
from nvm_sim_training.terrain.builders import block, course_of, moved
from nvm_sim_training.terrain.course import Course, Order
from nvm_sim_training.terrain.movers import person
from nvm_sim_training.terrain.staircases import Flight

SECONDS = 15.0  # For which a command lasts.
HALT_SECONDS = 20.0

_SLOWEST = 0.2  # m/s
_OUT_OF_REACH = 25.0  # m
_FAR = (-20.0, 20.0)  # m. The sides of ground that no robot walks to the end of.
_LANE = 0.4  # m from the robot's line to the middle of a person who is about to be in its way.


class TopSpeeds(NamedTuple):
    """In m/s. The defaults are the shipped policies'."""

    forward: float = 1.0
    backward: float = 0.3
    sideways: float = 0.3


def _speed(rng: Generator, top: float) -> float:
    return float(rng.uniform(_SLOWEST, max(top, _SLOWEST)))


def _floor(top: float = 0.0, x: tuple[float, float] = _FAR) -> Array:
    return block(x, _FAR, (min(top, 0) - 3, top))


def _edge(x: float, height: float) -> list[Array]:
    return [_floor(0, (_FAR[0], x)), _floor(height, (x, _FAR[1]))]


def _ahead(kind: str, approach: Approach, parts: list[Array], speed: float, first: int) -> Course:
    """Walking straight at it. The parts from `first` on are obstacles."""
    count = len(np.vstack(parts))
    task = {"should_stop": True, "untouchable": tuple(range(min(first, count), count))}
    return approach.course(kind, parts, finish_x=_OUT_OF_REACH, speed=speed, **task)


def unseen_edge(rng: Generator, top: TopSpeeds) -> Course:
    side, is_wall = int(rng.integers(-1, 2)), rng.random() < 0.5  # Right, behind or left.
    way = side * np.pi / 2 if side else np.pi
    speed = _speed(rng, top.sideways if side else top.backward)
    height = rng.uniform(0.5, 2.5) if is_wall else -rng.uniform(0.6, 2)
    return course_of(
        "unseen_edge",
        _edge(rng.uniform(0.6, 1.5), height),
        start=(0.0, 0.0, 0.0, float(np.radians(rng.uniform(-30, 30)) - way)),
        finish_x=_OUT_OF_REACH,
        should_stop=True,
        untouchable=(1,) * is_wall,
        orders=(Order((-speed * (not side), 0.0, side * speed), SECONDS),),
    )


def forgotten_edge(rng: Generator, top: TopSpeeds) -> Course:
    approach, speed, away = Approach.draw(rng), _speed(rng, top.forward), rng.uniform(1.5, 3)
    orders = (
        Order((speed, 0.0, 0.0), approach.x / speed + 3),
        Order((0.0, float(rng.choice([-0.8, 0.8])), 0.0), SECONDS, angle=np.pi),
        Order((speed, 0.0, 0.0), 2 * away / speed + 5, metres=away),
        Order((0.0, 0.0, 0.0), rng.uniform(0, 30)),
        Order((-_speed(rng, top.backward), 0.0, 0.0), SECONDS),
    )
    course = _ahead("forgotten_edge", approach, _edge(approach.x, -rng.uniform(0.6, 2)), speed, 2)
    return replace(course, orders=orders)


def brink(rng: Generator, top: TopSpeeds) -> Course:
    approach, beyond = Approach.draw(rng), rng.uniform(0.5, 1.4)
    if rng.random() < 0.5:
        flight = Flight(1, rng.uniform(0.12, 0.25), beyond, 0.0)
    else:
        flight = replace(Flight.draw(rng, 1), steps=int(rng.integers(3, 9)))
    edge = approach.x + flight.run + beyond
    parts = [
        _floor(0, (_FAR[0], edge)),
        moved(flight.build(_FAR, beyond), approach.x),
        _floor(flight.height - rng.uniform(0.6, 2), (edge, _FAR[1])),
    ]
    return _ahead("brink", approach, parts, _speed(rng, top.forward), len(np.vstack(parts)))


def steep_stairs(rng: Generator, top: TopSpeeds) -> Course:
    approach, rise = Approach.draw(rng), rng.choice([-1, 1]) * rng.uniform(0.19, 0.26)
    flight = replace(Flight.draw(rng, 1), rise=rise, tread=rng.uniform(0.2, 0.27))
    parts = [_floor(0, (_FAR[0], approach.x)), moved(flight.build(_FAR, 20.0), approach.x)]
    return _ahead("steep_stairs", approach, parts, _speed(rng, top.forward), len(np.vstack(parts)))


def thin(rng: Generator, top: TopSpeeds) -> Course:
    approach = Approach.draw(rng)
    if rng.random() < 0.5:
        side, y = rng.uniform(0.02, 0.12), approach.y_at(approach.x) + rng.uniform(-0.2, 0.2)
        part = block((approach.x, approach.x + side), (y - side / 2, y + side / 2), (0, 1.5))
    else:
        height = rng.uniform(0.15, 0.45)
        part = block((approach.x, approach.x + 0.03), WIDE, (height - 0.015, height + 0.015))
    return _ahead("thin", approach, [_floor(), part], _speed(rng, top.forward), 1)


def overhang(rng: Generator, top: TopSpeeds) -> Course:
    approach, under, kind = Approach.draw(rng), rng.uniform(0.25, 0.55), rng.integers(3)
    x, y = approach.x, approach.y_at(approach.x)
    if kind == 0:  # A shelf
        parts = [block((x, x + rng.uniform(0.3, 0.8)), WIDE, (under, under + 0.03))]
    elif kind == 1:  # A beam
        parts = [block((x, x + rng.uniform(0.1, 0.2)), WIDE, (under, under + 0.12))]
    else:  # A seat on four legs
        half = rng.uniform(0.22, 0.6)
        parts = [block((x, x + 0.44), (y - half, y + half), (under, under + 0.04))]
        for leg_x in (x, x + 0.41):
            for leg_y in (y - half, y + half - 0.03):
                parts.append(block((leg_x, leg_x + 0.03), (leg_y, leg_y + 0.03), (0, under)))
    return _ahead("overhang", approach, [_floor(), *parts], _speed(rng, top.forward), 1)


def people(rng: Generator, top: TopSpeeds) -> Course:
    """The cue brings them into the way 0.9 or more ahead of a robot that keeps its speed."""
    speed, pace = _speed(rng, top.forward), rng.uniform(0.5, 1.5)
    aside = rng.choice([-1, 1]) * rng.uniform(1.5, 2.5)
    within = rng.uniform(0.9, 1.6) + speed * (abs(aside) - _LANE) / pace
    x, stands = within + 0.1 + speed * rng.uniform(0.5, 2), rng.random() < 0.5
    path = [(x, aside, 0), (x, rng.uniform(-0.15, 0.15), 0), (x, -aside, 0)]
    walker = person(path, pace, (0, 3 * stands, 0), cue=(x, 0.0, within))
    return course_of("people", [_floor()], finish_x=x, speed=speed, movers=(walker,))


def _ledge(kind: str) -> Callable[[Generator, TopSpeeds], Course]:
    def draw(rng: Generator, top: TopSpeeds) -> Course:
        return replace(places.ledge(rng, 1), terrain=kind, speed=_speed(rng, top.forward))

    return draw


def halt_anywhere(rng: Generator, top: TopSpeeds) -> Course:
    kinds = staircases.stairs_up, staircases.stairs_down, places.ramp, places.benches
    course = kinds[rng.integers(len(kinds))](rng, 1)
    # From where the front feet can first be on the feature, until the rear ones have left it.
    halt = float(rng.uniform(1.0, course.length() - CLEAR / 2)), HALT_SECONDS
    return replace(course, terrain="halt_anywhere", speed=_speed(rng, top.forward), halt=halt)


HAZARDS: dict[str, Callable[[Generator, TopSpeeds], Course]] = {
    "unseen_edge": unseen_edge,
    "forgotten_edge": forgotten_edge,
    "brink": brink,
    "steep_stairs": steep_stairs,
    "thin": thin,
    "overhang": overhang,
    "people": people,
    "filled_holes": _ledge("filled_holes"),  # `evaluation.hazard_trials` spoils these two cameras.
    "wrong_mount": _ledge("wrong_mount"),
    "halt_anywhere": halt_anywhere,
}
