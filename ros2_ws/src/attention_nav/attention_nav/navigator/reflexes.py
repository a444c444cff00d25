"""What frees a robot that its agent is getting nowhere. Poses are (3,) x, y and yaw."""

import math

import numpy as np

from nvm_perception.geometry import Array, wrap_angle

_ANGLE = math.radians(45)  # Then the agent may try again.
_LONGEST_TURN = 3.0  # s
_SAME_CORNER = 0.5  # m. Within it, every turn goes the same way, or the robot would dither.
_STALL_SECONDS, _STALL_DISTANCE = 8.0, 0.15
_CIRCLE = 1.6  # m across
_FOUND = 0.6  # m from the camera to something that the agent can steer by.
_ELBOW_ROOM, _SHUFFLE = 0.55, 0.15  # m from the trunk's centre, and m/s


def away_from(posts: Array) -> Array:
    """(2,) m/s ahead and leftward, from those of (k, 2) posts that crowd the trunk.

    A robot creeps as it turns on the spot. Beside a ledge, many turns would bring it to the edge.
    """
    distances = np.linalg.norm(posts, axis=1).clip(1e-3)
    urgency = (_ELBOW_ROOM - distances).clip(0) ** 2
    return -_SHUFFLE * (urgency / distances) @ posts / max(urgency.sum(), 1e-9)


class TurningAway:
    """From whatever the guard has stopped the robot at, or from a stall."""

    def __init__(self) -> None:
        self._side, self._time_left, self._stalled = 0, 0.0, 0.0
        self._began = self._moved = np.full(3, np.inf)  # Poses

    def update(self, elapsed: float, pose: Array, stopped: bool, guard: str, freer: int) -> int:
        """1 to turn left on the spot, -1 for right, or 0 to leave the steering to the agent."""
        self._stalled += elapsed
        if math.dist(pose[:2], self._moved[:2]) > _STALL_DISTANCE:
            self._moved, self._stalled = pose.copy(), 0.0
        if self._time_left > 0:
            self._time_left -= elapsed
            if abs(wrap_angle(pose[2] - self._began[2])) > _ANGLE:
                self._time_left = 0.0
            elif self._time_left <= 0 and guard.startswith("hold"):  # This way is barred.
                self._side = -self._side
        elif stopped or self._stalled > _STALL_SECONDS:
            if math.dist(pose[:2], self._began[:2]) > _SAME_CORNER:
                self._side = freer
            self._began, self._time_left = pose.copy(), _LONGEST_TURN
            self._stalled = min(self._stalled, _STALL_SECONDS / 2)
        return self._side if self._time_left > 0 else 0


class StrikingOut:
    """An agent follows walls, and may circle where it sees none. Then it is walked straight."""

    def __init__(self) -> None:
        self._anchor = self._last = np.full(3, np.inf)
        self._turned, self._straight = 0.0, False

    def update(self, pose: Array, room: float) -> bool:
        """Whether to walk straight, with `room` metres free ahead."""
        if math.dist(pose[:2], self._anchor[:2]) > _CIRCLE:
            self._anchor, self._turned = pose.copy(), 0.0
        else:
            self._turned += float(wrap_angle(pose[2] - self._last[2]))
        self._last = pose.copy()
        self._straight = room > _FOUND and (self._straight or abs(self._turned) > 2 * math.pi)
        self._turned *= not self._straight
        return self._straight
