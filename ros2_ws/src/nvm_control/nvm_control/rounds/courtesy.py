"""Giving way: the robot stands for whoever moves ahead of it, and gets out of their lane.

While they pass it only moves away, so that no foot goes towards them. Whoever left the view close
by may still stand there, so it turns to look that way before it goes on.
"""

import numpy as np

from nvm_control.rounds import steering
from nvm_control.rounds.manoeuvres import Move, Routine
from nvm_control.rounds.nearby import BODY, LEAST_ROOM, Nearby
from nvm_control.rounds.senses import Moment
from nvm_control.rounds.steering import STAND, Command
from nvm_perception.geometry import Array

_HEEDED, _BESIDE = 2.0, 0.7  # m ahead and to each side, within which it waits for what moves.
_BERTH, _LEAST_BERTH = 0.6, 0.45  # m from their lane that it would like, and that lets them pass
_WORTH = 0.08  # m, the least that it shifts for.
_CLOSE, _APPROACH = 1.0, 0.35  # Somebody is coming who is so many m near, or has come so many.
_ACROSS = 0.6  # rad
_CROSSED = 0.12  # m to one side, from which it no longer steps to that side.
# s for which they are heeded out of view: if they were not coming, if they were, and if it is in
# their lane. Right before the camera, or beside it, nobody shows.
_LINGER, _PASSING, _BLOCKING = 0.6, 2.0, 5.0
_SIDESTEPS = np.linspace(0, 0.7, 15) * np.array([[1], [-1]])  # m
_STEP = 0.3  # m back
_RETREAT = np.linspace(0, _STEP, 4) * np.exp(1j * np.radians([[180], [150], [-150]]))
_FORESIGHT = np.array([0, 0.3])  # s
_SPARE = 0.1  # m, for the stride in which it stops.
_CLOSE_BY, _LOOK = 1.2, 1.0  # m from the trunk, and rad


class Courtesy:
    def __init__(self) -> None:
        self._person: complex | None = None  # In `odom`, like the next.
        self._first = 0j  # Where they were first seen.
        self._unseen, self._side = 0.0, 0.0  # s; and where it has begun to step, 1 for the left
        self._look = Routine()

    def command(
        self, nearby: Nearby, moment: Moment, way: complex, elapsed: float
    ) -> Command | None:
        """None if nobody is there. Most people walk along its `way`, a unit direction."""
        self._track(nearby, moment, way, elapsed)
        if self._person is None:
            return self._look.command(moment, elapsed)
        way = self._lane(self._person, moment.trunk, way)
        at = (self._person - moment.trunk) / way
        is_coming = at.real < _CLOSE or ((self._first - self._person) / way).real > _APPROACH
        is_in_lane = is_coming and abs(at.imag) < _LEAST_BERTH
        if self._unseen > (_BLOCKING if is_in_lane else _PASSING if is_coming else _LINGER):
            self._look, self._person = _look_after(self._person, moment), None
            return self._look.command(moment, elapsed)
        passable = _passable(nearby, moment, moment.trunk + 1j * way * _SIDESTEPS)
        if is_coming:  # There is no time to cross before them, or to think again.
            passable &= _SIDESTEPS * (at.imag if abs(at.imag) > _CROSSED else -self._side) <= 0
        berth = np.minimum(np.abs(_SIDESTEPS - at.imag), _BERTH)
        best = np.argmax(np.where(passable, berth - np.abs(_SIDESTEPS) / 4, -np.inf))
        shift = 0j
        if berth.flat[best] >= berth[0, 0] + _WORTH:
            self._side = float(np.sign(_SIDESTEPS.flat[best]))
            shift = 1j * self._side
        if is_in_lane and (at.real < _CLOSE or berth.flat[best] < _LEAST_BERTH):
            free = _passable(nearby, moment, moment.trunk + way * _RETREAT)[:, -1]
            shift += _RETREAT[free.argmax(), -1] / _STEP * free.any()
        return _shifting(nearby, moment, way * shift) if shift else STAND

    def _lane(self, person: complex, trunk: complex, way: complex) -> complex:
        """Against their walk, if they clearly come at the robot from across its way."""
        came = self._first - person
        if abs(came) < _APPROACH or abs(np.angle(came / (person - trunk))) > _ACROSS:
            return way
        return came / abs(came) if abs(np.angle(came / way)) > _ACROSS else way

    def _track(self, nearby: Nearby, moment: Moment, way: complex, elapsed: float) -> None:
        movers = (nearby.movers - moment.trunk) / way
        ahead = movers[
            (movers.real > 0) & (movers.real < _HEEDED) & (np.abs(movers.imag) < _BESIDE)
        ]
        self._unseen = (self._unseen + elapsed) * (not len(ahead))
        if len(ahead):
            person = moment.trunk + way * complex(ahead.real.min(), np.median(ahead.imag))
            if self._person is None:
                self._first, self._side = person, 0.0
            self._person = person


def _look_after(person: complex, moment: Moment) -> Routine:
    at = (person - moment.trunk) * np.exp(-1j * moment.yaw)
    if abs(at) > _CLOSE_BY or abs(at.imag) < _CROSSED:
        return Routine()
    return Routine(Move(2.0, yaw=moment.yaw + _LOOK * np.sign(at.imag)), Move(0.4))


def _shifting(nearby: Nearby, moment: Moment, shift: complex) -> Command:
    """The guard may refuse either part of a slanting step, so each must have room by itself."""
    forward, _, leftward = steering.shifting(moment, moment.trunk + shift)
    parts = np.exp(1j * moment.yaw) * np.array([[forward], [1j * leftward]])
    free = _passable(nearby, moment, moment.trunk + parts * _FORESIGHT)[:, -1]
    return float(forward * free[0]), 0.0, float(leftward * free[1])


def _passable(nearby: Nearby, moment: Moment, places: Array) -> Array:
    """Which of (k, n) places the trunk can come to, along each row."""
    room = nearby.level_room(places[..., None] + np.exp(1j * moment.yaw) * BODY).min(2)
    enough = room >= np.minimum(room[:, :1], LEAST_ROOM + _SPARE)
    return np.logical_and.accumulate(enough & ~nearby.is_unknown(places), 1)
