"""How the robot comes upon a feature of the field suite. Features lie across +x."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import Span, block, course_of
from nvm_sim_training.terrain.course import Course

BEHIND, BEYOND = -4.0, 14.0  # m. The ends of a floor, in x.
WIDE = (-8.0, 8.0)  # m. The sides of a floor.
CLEAR = 0.6  # m past a feature, where the trunk is once every foot has left it.


def floor(top: float = 0.0, x: Span = (BEHIND, BEYOND), y: Span = WIDE) -> Array:
    return block(x, y, (min(top, 0) - 1, top))


def goal_on(top: float, y: Span) -> Array:
    """Where the trunk is when the robot stands on ground at `top`, between these sides."""
    return np.array([-np.inf, min(y), top + 0.12, np.inf, max(y), top + 0.6])


@dataclass(frozen=True)
class Approach:
    """The robot starts at the origin, heading `yaw`, and the feature begins at `x`."""

    x: float
    yaw: float
    margins: tuple[float, float]  # m of the feature to the right and the left of the robot's line

    @classmethod
    def draw(cls, rng: Generator, head_on: bool = False) -> "Approach":
        yaw = 0.0 if head_on else float(np.radians(rng.uniform(-30, 30)))
        return cls(rng.uniform(1.2, 2) * float(np.cos(yaw)), yaw, tuple(rng.uniform(0.9, 2.5, 2)))

    def y_at(self, x: Any) -> Any:
        """The line straight ahead of the robot."""
        return x * np.tan(self.yaw)

    def sides(self, end_x: float) -> Span:
        """Those of a feature that is wide enough for that line, up to the finish."""
        ends = self.y_at(self.x), self.y_at(end_x + CLEAR)
        return min(ends) - self.margins[0], max(ends) + self.margins[1]

    def course(self, terrain: str, parts: Sequence[Array], **task: Any) -> Course:
        return course_of(terrain, parts, start=(0.0, 0.0, 0.0, self.yaw), **task)

    def crossing(
        self, terrain: str, parts: Sequence[Array], end_x: float, y: Span, top: float = 0.0
    ) -> Course:
        """The finish is clear of the feature, on ground at `top`. Going round it does not count."""
        return self.course(terrain, parts, finish_x=end_x + CLEAR, goal=goal_on(top, y))
