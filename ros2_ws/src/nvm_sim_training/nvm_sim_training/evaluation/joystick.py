"""Steering along a course's route from the true pose, as a person with a joystick would."""

import math

import numpy as np

from nvm_perception.geometry import wrap_angle
from nvm_sim_training.terrain.course import Course

MAX_REVERSE = 0.3  # m/s

_LOOK_AHEAD = 0.6  # m along the route
_SHORT_OF, _BESIDE = 0.15, 0.4  # m from a waypoint, within which it is reached.
_TURN_GAIN, _MAX_TURN = 2.0, 0.8  # 1/s and rad/s
_SIDE_GAIN, _MAX_SIDE = 0.8, 0.15  # 1/s and m/s
_ON_COURSE, _OFF_COURSE = 0.25, 0.8  # rad. Between them it slows; beyond, it turns on the spot.


class Joystick:
    def __init__(self, course: Course) -> None:
        self._course, self._points = course, course.path().tolist()
        self._lengths = np.linalg.norm(np.diff(self._points, axis=0), axis=1).tolist()
        self._before = np.cumsum([0, *self._lengths]).tolist()
        self.waypoint = 0  # The one that it is making for.
        self.covered = 0.0  # m of the route

    @property
    def arrived(self) -> bool:
        return self.waypoint == len(self._lengths)

    @property
    def on_last_leg(self) -> bool:
        return self.waypoint >= len(self._lengths) - 1

    def steer(self, x: float, y: float, yaw: float) -> tuple[float, float, float]:
        """Forward in m/s, turn in rad/s and leftward in m/s, for a trunk at this true pose."""
        while not self.arrived:
            (x0, y0), (x1, y1) = self._points[self.waypoint : self.waypoint + 2]
            length, heading = self._lengths[self.waypoint], math.atan2(y1 - y0, x1 - x0)
            along = (x - x0) * math.cos(heading) + (y - y0) * math.sin(heading)
            left = (y - y0) * math.cos(heading) - (x - x0) * math.sin(heading)
            self.covered = self._before[self.waypoint] + min(max(along, 0), length)
            if along < length - _SHORT_OF or abs(left) > _BESIDE:
                ahead = _LOOK_AHEAD if abs(left) <= _BESIDE else min(_LOOK_AHEAD, length - along)
                return self._sticks(heading - yaw, math.atan2(-left, ahead), left)
            self.waypoint += 1
        return 0.0, 0.0, 0.0

    def _sticks(self, line: float, back_to_it: float, left: float) -> tuple[float, float, float]:
        """`line` is the route's bearing from the trunk, which is `left` of it."""
        reverse = self.waypoint in self._course.backwards
        error = float(wrap_angle(np.array(line + back_to_it + math.pi * reverse)))
        pace = _within((_OFF_COURSE - abs(error)) / (_OFF_COURSE - _ON_COURSE), 0, 1)
        speed = -min(self._course.speed, MAX_REVERSE) if reverse else self._course.speed
        side = _within(-_SIDE_GAIN * left * math.cos(line), -_MAX_SIDE, _MAX_SIDE)
        return pace * speed, _within(_TURN_GAIN * error, -_MAX_TURN, _MAX_TURN), pace * side


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
