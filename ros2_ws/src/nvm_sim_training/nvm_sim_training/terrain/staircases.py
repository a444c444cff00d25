"""The field suite's staircases. `difficulty` scales the rise."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.approach import BEHIND, CLEAR, WIDE, Approach, floor, goal_on
from nvm_sim_training.terrain.builders import Span, block, moved, stairs
from nvm_sim_training.terrain.course import Course

_LAST_FLOOR = 3.0  # m deep


@dataclass(frozen=True)
class Flight:
    steps: int
    rise: float  # m, negative going down
    tread: float
    nosing: float

    @classmethod
    def draw(cls, rng: Generator, scale: float) -> "Flight":
        steps, rise = int(rng.integers(8, 15)), scale * rng.uniform(0.15, 0.19)
        return cls(steps, rise, rng.uniform(0.26, 0.32), 0.025 * int(rng.integers(2)))

    @property
    def run(self) -> float:
        """From the first riser to the last."""
        return (self.steps - 1) * self.tread

    @property
    def height(self) -> float:
        return self.steps * self.rise

    def build(self, y: Span, landing: float, open_risers: bool = False) -> Array:
        return stairs(self.steps, self.rise, self.tread, y, self.nosing, open_risers, landing)


def straight_stairs(terrain: str, rng: Generator, flight: Flight, open_risers: bool) -> Course:
    approach = Approach.draw(rng)
    end_x = approach.x + flight.run
    y = approach.sides(end_x)
    parts = [floor(min(flight.height, 0))]
    if flight.rise < 0:
        parts.append(block((BEHIND, approach.x), WIDE, (flight.height, 0)))
    parts.append(moved(flight.build(y, _LAST_FLOOR, open_risers), approach.x))
    return approach.crossing(terrain, parts, end_x, y, flight.height)


def stairs_up(rng: Generator, difficulty: float) -> Course:
    return straight_stairs("stairs_up", rng, Flight.draw(rng, difficulty), False)


def stairs_down(rng: Generator, difficulty: float) -> Course:
    return straight_stairs("stairs_down", rng, Flight.draw(rng, -difficulty), False)


def open_stairs(rng: Generator, difficulty: float) -> Course:
    return straight_stairs("open_stairs", rng, Flight.draw(rng, difficulty), True)


def stairwell(rng: Generator, difficulty: float) -> Course:
    approach, flight = Approach.draw(rng), Flight.draw(rng, difficulty * rng.choice([-1, 1]))
    width, landing, wall = rng.uniform(1.0, 1.4), rng.uniform(1.2, 1.6), rng.uniform(0.1, 0.2)
    # The second flight returns on the side away from the start, so no floor lies over another.
    side, first = float(np.copysign(1, approach.yaw)), approach.y_at(approach.x)
    second, foot, turn = first + side * (width + wall), approach.x, approach.x + flight.run

    def across(near: float, far: float) -> Span:
        """Measured from the first flight's centre line towards the second's."""
        return first + side * near, first + side * far

    half, outer, lane = width / 2, 1.5 * width + wall, (-width / 2, width / 2)
    bottom, top = min(2 * flight.height, 0) - 1, max(2 * flight.height, 0) + 1.2
    parts = [
        block((BEHIND, foot), across(-6, half), (bottom, 0)),
        moved(flight.build(lane, landing), foot, first),
        block((turn, turn + landing), across(half, outer), (bottom, flight.height)),
        _half_turn(flight.build(lane, _LAST_FLOOR), turn, second, flight.height),
        block((BEHIND, turn), across(half, half + wall), (bottom, top)),
        block((foot, turn + landing), across(-6, -half), (bottom, top)),
        block((BEHIND, turn + landing), across(outer, outer + wall), (bottom, top)),
        block((turn + landing, turn + landing + wall), across(-6, outer + wall), (bottom, top)),
    ]
    middle = turn + landing / 2
    route = np.array(
        [(foot - CLEAR, first), (middle, first), (middle, second), (foot - CLEAR, second)]
    )
    goal = goal_on(2 * flight.height, (second - half, second + half))
    return approach.course("stairwell", parts, finish_x=turn + landing, route=route, goal=goal)


def _half_turn(part: Array, x: float, y: float, z: float) -> Array:
    """As `moved` with a yaw of 180°, for upright boxes, which then need no rotation."""
    return moved(np.hstack([part[:, :3] * (-1, -1, 1), part[:, 3:]]), x, y, z)
