"""Giving a robot its course's orders, one after another."""

import math
from collections.abc import Sequence

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_sim_training.terrain.course import Order


class Orders:
    def __init__(self, orders: Sequence[Order]) -> None:
        self._waiting = list(orders)
        self.refused = False  # Whether one with a distance or an angle ran out of time.
        self._seconds = self._turned = 0.0
        self._start: complex | None = None
        self._yaw = 0.0

    @property
    def done(self) -> bool:
        return not self._waiting

    def steer(self, x: float, y: float, yaw: float) -> tuple[float, float, float]:
        """Call once a control step, with the trunk's true pose."""
        if self._start is None:
            self._start, self._yaw, self._seconds, self._turned = complex(x, y), yaw, 0.0, 0.0
        if self.done:
            return 0.0, 0.0, 0.0
        order = self._waiting[0]
        self._turned += math.remainder(yaw - self._yaw, math.tau)
        self._yaw, self._seconds = yaw, self._seconds + CONTROL_PERIOD
        gone = abs(complex(x, y) - self._start)
        reached = 0 < order.metres <= gone or 0 < order.angle <= abs(self._turned)
        if reached or self._seconds >= order.seconds:
            self.refused |= not reached and bool(order.metres or order.angle)
            self._waiting, self._start = self._waiting[1:], None
        return order.command
