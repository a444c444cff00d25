"""Repeating a round: its places and laps, and the way back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nvm_control.policy.pilot import Pilot
from nvm_control.rounds import battery
from nvm_control.rounds.itinerary import Itinerary
from nvm_control.rounds.manoeuvres import Move, Routine
from nvm_control.rounds.recorder import Chain
from nvm_control.rounds.round import Round
from nvm_control.rounds.senses import NO_DEPTH, Moment, Senses, senses_of
from nvm_control.rounds.status import Account, State, Status, Visit
from nvm_control.rounds.steering import STAND, Command
from nvm_control.rounds.walk import Guess, Walk
from nvm_control.rounds.way import SPACING, Way
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

MAX_SECONDS, PATIENCE = 3600.0, 30.0

_AT_START = np.diag([0.2, 0.2, 0.15]) ** 2  # m and rad by which a robot is put down off its mark
_KNOWN = np.diag([0.1, 0.1, 0.05]) ** 2
_STILL_THERE = 0.5  # m from a place
_MOST_TRUST = 5
_LONGEST_STEP = 0.5  # s
_BLIND = 6.0  # s without a frame. Until then it may be turning away from a drop.
_SECOND_THOUGHTS = 10.0  # s for which it looks again, where it should arrive and is not sure.


@dataclass(frozen=True)
class _Trail:
    """The robot's own walk since the last place that it was sure of. It holds when it is lost."""

    name: str
    guess: Guess  # Of that place.
    next: int  # The station that follows it.
    chain: Chain = field(default_factory=Chain)


class RoundFollower:
    def __init__(
        self,
        pilot: Pilot | Senses,
        round: Round,
        to: str | None = None,
        laps: int = 1,
        pause: float = 0.0,
        patience: float = PATIENCE,
        home: bool = False,
        robot: int = 0,
    ) -> None:
        """The robot stands where the round began. Its last lap ends at the place `to`, if given.

        It stands for `pause` seconds at each place, and is blocked after `patience` seconds
        without getting on. To come `home`, it stands where the round ended, and walks it back.
        """
        if not isinstance(round, Round):
            raise InputError("the round must be a Round, as `Round.load(path)` gives")
        if not (0 <= pause <= MAX_SECONDS and 1 <= patience <= MAX_SECONDS):
            raise InputError(f"pause must be from 0 to {MAX_SECONDS:g} s, and patience from 1")
        self.round, self.senses = round, senses_of(pilot, robot)
        self._pause, self._patience = pause, patience
        self._itinerary, self._account = Itinerary(round, home), Account()
        self._walk: Walk | None = None
        self._guess: Guess | None = None  # For the next walk, if that is not from the start.
        self._trail: _Trail | None = None
        self._moment: Moment | None = None
        self._halt: Routine | None = None  # At a place.
        self._is_retracing, self._is_charged = False, False
        self._trust = 0  # Places that looked as they were taught, less those that did not.
        self._blind, self._doubting, self._troubled = 0.0, 0.0, 0.0  # s
        self._status = Status(State.WAITING, "to begin")
        self.go_to(to, laps)

    @property
    def state(self) -> State:
        return self._status.state

    @property
    def status(self) -> str:
        """It starts with going, waiting, arrived, blocked or lost. The last three are final."""
        state, words, is_detour = self._status
        if state == State.GOING:
            words = f"{'back ' * self._is_retracing}to {self._aim()}{', by a detour' * is_detour}"
        return f"{state.value} {words}"

    @property
    def visits(self) -> list[Visit]:
        """The places that it has come to."""
        return self._account.visits

    @property
    def pose(self) -> Array | None:
        """(4,) in the round's frame: x, y, the z of the taught ground there, and yaw."""
        if self._walk is None or self._is_retracing:
            return None
        here = self._walk.localiser
        return np.array([here.place.real, here.place.imag, self._walk.ground, here.yaw])

    def report(self) -> dict[str, Any]:
        """For JSON: the status, the seconds so far, and the places, waits and detours."""
        return self._account.values(self.status)

    def go_to(self, to: str | None = None, laps: int = 1) -> None:
        """Go on from where it is, to a place or to the end.

        If it is lost, or at the end of a round that is not closed, it must be at the start again.
        """
        if self._is_retracing:
            raise InputError("it is on its way back: wait until it is there")
        itinerary, walk = self._itinerary, self._walk
        is_over = itinerary.is_lap_over and (itinerary.is_home or not self.round.is_closed)
        afresh = self.state == State.LOST or is_over or not (walk or self._guess)
        itinerary.end_at(to, laps, afresh)
        if afresh:
            self._walk = self._guess = self._trail = None
            self._trust = 0
        elif walk and self.state.is_final:
            walk.resume()
        self._status, self._is_charged = Status(State.WAITING, "to begin"), False

    def retrace(self) -> None:
        """Turn round, and go back the way that it came, to the last place that it was sure of."""
        moment, trail = self._moment, self._trail
        if self._is_retracing:
            return
        if not (moment and trail and self._walk) or trail.chain.length < _STILL_THERE:
            raise InputError("there is no way to retrace: it has not left its last place")
        if not self._walk.is_level:
            raise InputError("it does not turn round on stairs: drive it off them first")
        walked = trail.chain.round(moment)
        guess, way = Guess(complex(*walked.path[-1, :2]), 0.0, _KNOWN), Way.of(walked, reverse=True)
        self._walk = Walk(walked, way, self.senses, moment, guess, self._patience)
        self._is_retracing, self._halt, self._status = True, None, self._walk.status

    def command(self, now: float) -> Array:
        """Call once a control step, after `sense` and `see`. (1, 3), for `controller.act`."""
        before, moment = self._moment, self.senses.moment(now)
        if moment is None:
            self._status = Status(State.WAITING, "for the robot to stand")
            return np.array([STAND])
        elapsed = min(max(now - before.now, 0), _LONGEST_STEP) if before else 0.0
        self._moment, self._blind = moment, (self._blind + elapsed) * (moment.seen is None)
        if moment.jumped and (self._walk or self._guess):
            self._end(Status(State.LOST, "the odometry started again"))
            self._walk = self._guess = self._trail = None
        if self._walk and self._trail:
            self._walk.locate(moment)
            self._trail.chain.add(moment)
        if self.state.is_final:
            return np.array([STAND])
        command = self._decide(moment, elapsed)
        self._account.add(elapsed, self._status, self._where())
        return np.array([command])

    def _decide(self, moment: Moment, elapsed: float) -> Command:
        if self._is_hindered(elapsed):
            return STAND
        itinerary = self._itinerary
        if itinerary.is_lap_over and self._walk and not self._is_retracing:
            self._begin_lap(self._walk)
        walk = self._walk = self._walk or self._begin(moment)
        if not (self._is_charged or self._is_retracing):
            metres, self._is_charged = itinerary.metres_left(walk.driver.point), True
            if cause := battery.shortfall(self.round, metres, self.senses.battery):
                return self._end(Status(State.BLOCKED, cause))
        aim = len(walk.driver.way.places) - 1 if self._is_retracing else itinerary.point
        if walk.driver.passed >= aim:
            return self._at_station(walk, moment, elapsed)
        command, self._status = walk.command(moment, elapsed), walk.status
        return self._end(walk.status) if walk.status.state.is_final else command

    def _is_hindered(self, elapsed: float) -> bool:
        trouble = self.senses.trouble() or NO_DEPTH * (self._blind > _BLIND)
        self._troubled = (self._troubled + elapsed) * bool(trouble)
        if self._troubled > self._patience:
            self._end(Status(State.BLOCKED, trouble))
        elif hindrance := trouble or self.senses.interruption():
            self._status = Status(State.WAITING, f"while {hindrance}")
        return bool(trouble or self.senses.interruption())

    def _begin(self, moment: Moment) -> Walk:
        itinerary = self._itinerary
        x, y, _, yaw = self.round.path[-1 if itinerary.is_home else 0]
        guess, self._guess = self._guess or Guess(complex(x, y), yaw - moment.yaw, _AT_START), None
        self._trail = self._trail or _Trail(itinerary.start, guess, 0)
        return Walk(self.round, itinerary.way, self.senses, moment, guess, self._patience)

    def _begin_lap(self, last: Walk) -> None:
        """The gap between the round's ends is partly real, and partly the odometry's drift."""
        itinerary, here = self._itinerary, last.localiser
        half = (itinerary.way.places[-1] - itinerary.way.places[0]) / 2
        axis = np.array([half.real, half.imag, 0])
        self._guess = Guess(here.place - half, here.turn, _AT_START + np.outer(axis, axis) / 2)
        self._walk, self._trail, self._is_charged = None, None, False
        itinerary.lap, itinerary.next = itinerary.lap + 1, 0

    def _at_station(self, walk: Walk, moment: Moment, elapsed: float) -> Command:
        itinerary, name = self._itinerary, self._aim()
        if (itinerary.is_last or self._is_retracing) and not self._is_sure(walk):
            self._doubting += elapsed
            self._status = Status(State.WAITING, "to be sure of its place")
            if self._doubting > _SECOND_THOUGHTS:
                cause = ", as the things in view differ" * walk.is_sure
                self._end(Status(State.LOST, f"it cannot be sure that this is {name}{cause}"))
            return STAND
        self._doubting = 0.0
        if self._is_retracing:
            return self._end(Status(State.ARRIVED, f"back at {name}"))
        if self._pause and itinerary.is_place and walk.is_level:
            yaw = self.round.path[self.round.marks[itinerary.next][1], 3] - walk.localiser.turn
            self._halt = self._halt or Routine(Move(6.0, yaw=yaw), Move(self._pause))
            if command := self._halt.command(moment, elapsed):
                self._status = Status(State.WAITING, f"at {name}")
                return command
        self._visit(walk)
        return STAND if self.state.is_final else self._decide(moment, 0.0)

    def _is_sure(self, walk: Walk) -> bool:
        """Rooms and storeys can have the same walls. Only their furniture then tells them apart.

        So a place that has changed is believed only if most places before it had not.
        """
        return walk.is_sure and (self._is_retracing or self._trust > 0 or not walk.looks_changed)

    def _visit(self, walk: Walk) -> None:
        itinerary, here, frame = self._itinerary, walk.localiser, self.senses.frame()
        name, picture, self._halt = itinerary.name, frame.depth if frame else None, None
        if itinerary.is_place:
            when = self._account.seconds, itinerary.lap
            self.visits.append(Visit(name, *when, here.spread, self._is_sure(walk), picture))
        if itinerary.is_last:
            self._status = Status(State.ARRIVED, f"at {name}")
        if walk.driver.point * SPACING > _STILL_THERE:
            self._trust = min(self._trust + (-1 if walk.looks_changed else 1), _MOST_TRUST)
        itinerary.next += 1
        if walk.is_sure:
            guess = Guess(here.place, here.turn, _AT_START, walk.driver.point)
            self._trail = _Trail(name, guess, itinerary.next)

    def _end(self, status: Status) -> Command:
        if status.state != State.ARRIVED:
            status = Status(status.state, f"{self._where()}: {status.words}")
        self._status, self._doubting, self._troubled = status, 0.0, 0.0
        if self._is_retracing and self._trail:
            trail, is_back = self._trail, status.state == State.ARRIVED
            self._walk, self._is_retracing, self._itinerary.next = None, False, trail.next
            self._guess, self._trail = (
                trail.guess if is_back else None,
                replace(trail, chain=Chain()),
            )
        return STAND

    def _aim(self) -> str:
        return self._trail.name if self._is_retracing and self._trail else self._itinerary.name

    def _where(self) -> str:
        trail, stairs = self._trail, ", on stairs" * bool(self._walk and not self._walk.is_level)
        if self._is_retracing:
            return f"on its way back to {self._aim()}{stairs}"
        if trail is None or trail.chain.length < _STILL_THERE:
            return f"at {trail.name if trail else self._itinerary.start}{stairs}"
        return f"{trail.chain.length:.0f} m after {trail.name}{stairs}"
