"""What the robot does on level ground when it cannot simply walk on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nvm_control.rounds import steering
from nvm_control.rounds.nearby import AMPLE_ROOM, BODY, LEAST_ROOM, Nearby
from nvm_control.rounds.senses import Moment
from nvm_control.rounds.steering import STAND, Command
from nvm_perception.geometry import Array, wrap_angle

_SHIFTS = np.outer(np.exp(1j * np.radians([180, 135, -135, 90, -90])), np.linspace(0, 0.35, 8))
_GLANCE = 0.5  # rad
_NEAR, _FACING = 0.05, 0.12  # m and rad, within which a move is made.
_FORESIGHT, _SHADOW = 0.8, 0.12  # m along a line; and m behind a thing, that no look would show
_SWATH, _LEAST_UNSEEN = 0.32 * np.exp(2j * np.pi * np.arange(12) / 12), 3  # m, and of its places
_TURNING_ROOM = 0.33  # m from the trunk's axis


@dataclass(frozen=True)
class Move:
    """To a place in `odom`, or to a heading, or neither. It is given up after its `seconds`."""

    seconds: float
    to: complex | None = None
    yaw: float | None = None

    def command(self, moment: Moment) -> Command | None:
        """None once it is made."""
        if self.to is not None:
            there = abs(self.to - moment.trunk) < _NEAR
            return None if there else steering.shifting(moment, self.to)
        if self.yaw is not None:
            there = bool(abs(wrap_angle(np.array(self.yaw - moment.yaw))) < _FACING)
            return None if there else steering.facing(moment, self.yaw)
        return STAND


class Routine:
    """Some moves in turn."""

    def __init__(self, *moves: Move) -> None:
        self._moves: Iterator[Move] = iter(moves)
        self._move, self._spent = next(self._moves, None), 0.0

    def command(self, moment: Moment, elapsed: float) -> Command | None:
        """None once all are made."""
        self._spent += elapsed
        while self._move:
            if self._spent < self._move.seconds and (command := self._move.command(moment)):
                return command
            self._move, self._spent = next(self._moves, None), 0.0
        return None


def glances(yaw: float, angle: float = _GLANCE) -> tuple[Move, ...]:
    """To each side of a heading. The near map forgets a thing only where it sees through it."""
    return Move(2.0, yaw=yaw + angle), Move(2.5, yaw=yaw - angle), Move(2.0, yaw=yaw)


def look_ahead(nearby: Nearby, moment: Moment, line: Array) -> tuple[Move, ...]:
    """A turn to unseen ground that the body would pass on this line, as on the inside of a bend."""
    line = line[: np.searchsorted(np.cumsum(np.abs(np.diff(line))), _FORESIGHT) + 1]
    places = (line[:, None] + _SWATH).ravel()
    at = (places - moment.trunk) * np.exp(-1j * moment.yaw)
    aside = (np.abs(np.angle(at)) > _GLANCE) & (at.real > 0)
    hidden = nearby.room(places) < _SHADOW
    if (unseen := nearby.is_unknown(places) & aside & ~hidden).sum() < _LEAST_UNSEEN:
        return ()
    return Move(2.5, yaw=moment.yaw + float(np.median(np.angle(at[unseen])))), Move(0.3)


def making_room(nearby: Nearby, moment: Moment) -> Move:
    """A short way back or aside, to where there is most room, over level ground that is known."""
    heading = np.exp(1j * moment.yaw)
    places = moment.trunk + heading * _SHIFTS
    room = nearby.level_room(places[..., None] + heading * BODY).min(2).clip(max=AMPLE_ROOM)
    passable = (room >= np.minimum(room[:, :1] - 0.02, LEAST_ROOM)) & ~nearby.is_unknown(places)
    # With room all round, a step back shows the ground that was under the camera.
    worth = room - 0.2 * _SHIFTS.real + 0.05 * np.abs(_SHIFTS)
    best = np.argmax(np.where(np.logical_and.accumulate(passable, 1), worth, -np.inf))
    return Move(2.5, to=complex(places.flat[best]))


def can_turn(nearby: Nearby, moment: Moment) -> bool:
    """Whether nothing is so near that a foot might land on it."""
    body = moment.trunk + np.exp(1j * moment.yaw) * BODY
    return bool(nearby.room(body).min() > _TURNING_ROOM)
