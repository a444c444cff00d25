"""A course: boxes with nothing below them, where the robot starts, and what it must do there."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.movers import Mover

MAX_BOXES = 400  # In a generated course, and in what the trainer takes of a larger one.
MAX_FILE_BOXES = 200_000
SAME_STOREY = 0.75  # m of height, within which a waypoint is reached.
UNTURNED = np.array([1.0, 0.0, 0.0, 0.0])


@dataclass(frozen=True)
class Order:
    """A steady command. It lasts `seconds`, or until the robot has gone or turned this far."""

    command: tuple[float, float, float]  # Forward in m/s, turn in rad/s and leftward in m/s.
    seconds: float
    metres: float = 0.0
    angle: float = 0.0  # rad


@dataclass(frozen=True)
class Course:
    """Metres and radians, in the course's frame.

    The robot has finished at the end of its `route`, or if there is none, at `finish_x`.
    """

    terrain: str  # A free label, by which results are grouped.
    boxes: Array  # (k, 6) x_min, y_min, z_min, x_max, y_max, z_max, before any rotation
    finish_x: float = 8.0
    rotations: Array | None = None  # (k, 4) w x y z, about each box's centre
    start: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)  # x, y, ground's z, and yaw
    route: Array | None = None  # (m, 2) waypoints that follow the start
    backwards: tuple[int, ...] = ()  # The waypoints that are reached in reverse.
    speed: float = 0.4  # m/s
    goal: Array | None = None  # (6,) like a box. A finish counts only with the trunk inside it.
    should_stop: bool = False  # The robot passes by neither falling nor finishing.
    untouchable: tuple[int, ...] = ()  # The boxes that only the feet may touch.
    field_rules: bool = False  # The head collides, and height alone is no fall.
    movers: tuple[Mover, ...] = ()  # Nothing may touch them.
    orders: tuple[Order, ...] = ()  # In turn, in place of walking ahead. Only with `should_stop`.
    halt: tuple[float, float] | None = None  # So many m along, it must stand for so many s.
    heights: Array | None = None  # (m,) the ground's z at each waypoint, or NaN for any
    glass: tuple[int, ...] = ()  # The boxes that a camera sees through.
    storey: Array | None = None  # (p, 3) on the ground that is meant, where there are several.

    def oriented(self) -> Array:
        """(k, 10): each box's centre, half sizes and quaternion."""
        low, high = self.boxes[:, :3], self.boxes[:, 3:]
        turns = np.tile(UNTURNED, (len(low), 1)) if self.rotations is None else self.rotations
        return np.hstack([(low + high) / 2, (high - low) / 2, turns])

    def path(self) -> Array:
        """(m + 1, 2) from the start to the finish: the route, or else the line straight ahead."""
        x, y, _, yaw = self.start
        if self.route is not None:
            return np.vstack([(x, y), self.route])
        return np.array([(x, y), (self.finish_x, y + (self.finish_x - x) * np.tan(yaw))])

    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.path(), axis=0), axis=1).sum())
