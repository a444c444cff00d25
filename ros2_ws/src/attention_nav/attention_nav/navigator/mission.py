"""What the robot is about: exploring, going to a goal, coming home, or standing."""

import math
from dataclasses import dataclass

import numpy as np

from nvm_perception.geometry import Array

EXPLORING, GOING, RETURNING = "exploring", "going", "returning"
WAITING, ARRIVED, HOME, GAVE_UP = "waiting", "arrived", "home", "gave up"  # It stands still.

_NEARER = 0.25  # m that count as progress.
_CRUMB_SPACING = 0.7  # m. No wall fits between two passes of the robot that are this close.
_CRUMBS_AHEAD = 2


@dataclass(frozen=True)
class Orders:
    explore: bool = True  # Until a goal comes. Otherwise it waits for one.
    radius: float = 3.0  # m from home, or 0 for any.
    seconds: float = 120.0  # Of exploring before it comes home, or 0 for ever.
    tolerance: float = 0.4  # m from a goal, or from home.
    patience: float = 120.0  # s without getting nearer, after which it gives up.


class Mission:
    """Places are (2,) metres in the odometry's frame. Home is where it was first updated."""

    def __init__(self, orders: Orders) -> None:
        self.orders, self.state, self.reason = orders, EXPLORING if orders.explore else WAITING, ""
        self.goal: Array | None = None
        self._trail: list[Array] = []  # From home to here, with every loop cut out.
        self._explored = self._fruitless = 0.0
        self._nearest = math.inf

    @property
    def moving(self) -> bool:
        return self.state in (EXPLORING, GOING, RETURNING)

    @property
    def needs_odometry(self) -> bool:
        bounded = self.state == EXPLORING and bool(self.orders.radius or self.orders.seconds)
        return bounded or self.state in (GOING, RETURNING)

    @property
    def home(self) -> Array | None:
        return self._trail[0] if self._trail else None

    @property
    def status(self) -> str:
        return f"{self.state}: {self.reason}" if self.reason else self.state

    def go_to(self, goal: Array) -> None:
        self.goal = goal
        self._enter(GOING)

    def give_up(self, reason: str) -> None:
        self._enter(GAVE_UP, reason)

    def forget_places(self) -> None:
        """The odometry has begun again, so what was placed by the old one is void."""
        if self._trail and self.needs_odometry:
            self.give_up("the odometry began again")
        self._trail.clear()

    def update(self, place: Array, elapsed: float) -> Array | None:
        """After `elapsed` more seconds of walking. Returns the place to head for, if any."""
        self._drop_crumb(place)
        if self.state == EXPLORING:
            self._explored += elapsed
            if 0 < self.orders.seconds <= self._explored:
                self._enter(RETURNING)
        if self.state == GOING and self.goal is not None:
            self._judge(math.dist(place, self.goal), elapsed, ARRIVED)
            return self.goal
        if self.state == RETURNING:
            if len(self._trail) > _CRUMBS_AHEAD:
                self._judge(_CRUMB_SPACING * len(self._trail), elapsed, HOME)
            else:
                self._judge(math.dist(place, self._trail[0]), elapsed, HOME)
            return self._trail[max(len(self._trail) - 1 - _CRUMBS_AHEAD, 0)]
        return None

    def _enter(self, state: str, reason: str = "") -> None:
        self.state, self.reason, self._nearest, self._fruitless = state, reason, math.inf, 0.0

    def _drop_crumb(self, place: Array) -> None:
        gaps = np.linalg.norm(np.reshape(self._trail, (-1, 2)) - place, axis=1)
        if len(near := np.flatnonzero(gaps < _CRUMB_SPACING)):
            del self._trail[near[0] + 1 :]
        else:
            self._trail.append(place.copy())

    def _judge(self, left: float, elapsed: float, success: str) -> None:
        self._fruitless += elapsed
        if left <= self.orders.tolerance:
            self._enter(success)
        elif left < self._nearest - _NEARER:
            self._nearest, self._fruitless = left, 0.0
        elif self._fruitless > self.orders.patience:
            self.give_up(f"{left:.1f} m away, and no nearer for {self.orders.patience:.0f} s")
