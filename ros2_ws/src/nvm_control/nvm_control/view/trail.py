"""The path that the robot has walked, in a fixed number of points however long it is."""

import math
from typing import Any

import numpy as np

from nvm_control.view.cells import encoded
from nvm_perception.geometry import Array

_MOST_POINTS = 4000
_SPACING = 0.1  # m
_BENEATH = 0.24  # m from a walking trunk to just above the ground.


class Trail:
    def __init__(self) -> None:
        self.points: list[tuple[float, ...]] = []  # x, y and z in metres, and the time.

    def add(self, now: float, position: Array) -> None:
        if not self.points or math.dist(self.points[-1][:3], position) >= _SPACING:
            self.points.append((*position.tolist(), now))
        if len(self.points) > _MOST_POINTS:  # The older half loses every other point.
            self.points = self.points[: _MOST_POINTS // 2 : 2] + self.points[_MOST_POINTS // 2 :]

    def packed(self) -> dict[str, Any]:
        points = np.reshape(self.points.copy(), (-1, 4)) - (0, 0, _BENEATH, 0)
        return {"points": encoded(points, "<f4")}
