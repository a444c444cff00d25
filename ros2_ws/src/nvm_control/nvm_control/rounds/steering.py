"""The commands that keep a robot on a line. Each is forward in m/s, turn in rad/s, and leftward."""

import numpy as np

from nvm_control.guard.guard import STEERING
from nvm_control.rounds.senses import Moment
from nvm_perception.geometry import Array, wrap_angle

STAND = (0.0, 0.0, 0.0)

Command = tuple[float, float, float]

_CHORD, _RETURN = 0.45, 0.7  # m ahead that give the line's heading, and in which it is regained.
_TURN_GAIN, _MOST_TURN = 2.0, 0.8  # 1/s and rad/s
_SIDE_GAIN, _MOST_SIDE = 0.9, 0.15  # 1/s and m/s
_ON_COURSE, _OFF_COURSE = 0.25, 0.8  # rad. Between them it slows; beyond, it turns on the spot.
_SQUARE = 0.5  # Of those angles, before stairs.
SHIFT = 0.3  # m/s
CREEP = 0.15  # m/s. A policy marks time if it is told less.


def heading_of(line: Array) -> complex:
    """The unit direction in which a line of two or more places sets out."""
    ahead = np.abs(line - line[0]) >= _CHORD
    chord = line[ahead.argmax() if ahead.any() else -1] - line[0]
    return complex(chord / max(abs(chord), 1e-9))


def along(
    moment: Moment, start: complex, heading: complex, speed: float, square: bool = False
) -> Command:
    """Along the line from `start`; in reverse at a negative speed. A `square` one turns first."""
    left = ((moment.trunk - start) * heading.conjugate()).imag
    bearing = np.angle(heading * np.sign(speed)) - moment.yaw
    error = float(wrap_angle(bearing + np.arctan2(-left, _RETURN)))
    pace = np.interp(abs(error) / (_SQUARE if square else 1), (_ON_COURSE, _OFF_COURSE), (1, 0))
    side = np.clip(-_SIDE_GAIN * left * np.sign(speed) * np.cos(bearing), -_MOST_SIDE, _MOST_SIDE)
    forward = np.sign(speed) * max(pace * abs(speed), CREEP) * (pace > 0)
    return float(forward), _turn(error), float(pace * side)


def facing(moment: Moment, yaw: float) -> Command:
    return 0.0, _turn(float(wrap_angle(np.array(yaw - moment.yaw)))), 0.0


def shifting(moment: Moment, to: complex) -> Command:
    """Towards a place, without turning."""
    way = (to - moment.trunk) * np.exp(-1j * moment.yaw)
    way *= SHIFT / max(abs(way.real), abs(way.imag), 1e-9)
    return float(way.real), 0.0, float(way.imag)


def without_steering(command: Command) -> Command:
    """For a robot whose travel is refused. It would mark time for the rest, and drift as it did."""
    forward, turn, leftward = command
    return forward, turn * (abs(turn) > STEERING), leftward * (abs(leftward) > _MOST_SIDE)


def _turn(error: float) -> float:
    return min(max(_TURN_GAIN * error, -_MOST_TURN), _MOST_TURN)
