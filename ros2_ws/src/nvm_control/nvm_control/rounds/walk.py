"""One walk along a round: finding the start, believing the localiser or not, and giving up."""

from dataclasses import dataclass

import numpy as np

from nvm_control.guard.verdict import Action
from nvm_control.rounds import manoeuvres
from nvm_control.rounds.detours import WIDEST
from nvm_control.rounds.driver import Doing, Driver
from nvm_control.rounds.elbow_room import with_elbow_room
from nvm_control.rounds.manoeuvres import Move, Routine
from nvm_control.rounds.nearby import Nearby
from nvm_control.rounds.round import Round
from nvm_control.rounds.senses import Moment, Senses
from nvm_control.rounds.status import State, Status
from nvm_control.rounds.steering import STAND, Command, without_steering
from nvm_control.rounds.way import SPACING, Way
from nvm_perception.geometry import Array
from nvm_perception.mapping.localiser import Localiser
from nvm_perception.mapping.submap import CELL

SURE = 0.33  # m of standard deviation, under which it claims a place.

_LOST, _BESIDE_STAIRS = 1.0, 0.35  # m of standard deviation: in any direction, and across a flight
_ASTRAY, _OFF_PATH = 2.0, WIDEST + 0.5  # m
_OFF_HEIGHT, _HEIGHT_DRIFT = 0.6, 0.1  # m, and m for each metre
_FIRST_LOOK, _SECOND_LOOK = 1.2, 4.0  # s. The second is for a person who was in view to leave.
_MOSTLY = 3.0
_TURNED_AWAY = 0.5  # rad from the taught view
_CHANGED = 0.8  # m of outline, about one small piece of furniture
_ON_THE_WAY, _IN_VIEW = 0.8, round(4 / SPACING)  # m from it, and its points each way
_PROGRESS = round(0.3 / SPACING)
_FOR_PEOPLE = 3.0  # Times the patience.
_FASTER, _SPEEDS = 1.2, (0.3, 0.7)  # Than it was taught, to make up for waits; and m/s


@dataclass(frozen=True)
class Guess:
    """Where a walk begins, as `Localiser` takes it."""

    place: complex
    turn: float
    doubt: Array
    point: int = 0  # On the way.


class Walk:
    def __init__(
        self, taught: Round, way: Way, senses: Senses, moment: Moment, guess: Guess, patience: float
    ) -> None:
        """It gives up after `patience` seconds without getting on."""
        self.localiser = Localiser(moment.trunk, moment.yaw, guess.place, guess.turn, guess.doubt)
        speed = float(np.clip(_FASTER * taught.speed, *_SPEEDS))
        self.driver = Driver(way, self.localiser, speed, guess.point)
        self.status = Status(State.WAITING, "to find its place")
        self._taught, self._way, self._senses, self._patience = taught, way, senses, patience
        self._is_reversed = way.metres[0] > way.metres[-1]
        self._nearby, self._walls = Nearby(senses.footing(), moment), np.zeros(0, complex)
        self._farthest, self._stalled = guess.point, 0.0
        self._height = moment.height - way.heights[guess.point]  # Of `odom` over the round.
        self._giving_up: Status | None = None
        self._has_begun = False
        self._refusal = ""
        self._finding = self._looks(moment)

    @property
    def metres(self) -> float:
        """Along the taught path."""
        return float(self._way.metres[self.driver.point])

    @property
    def ground(self) -> float:
        return float(self._way.heights[self.driver.point])

    @property
    def is_level(self) -> bool:
        return self._nearby.is_level

    @property
    def is_sure(self) -> bool:
        localiser = self.localiser
        return localiser.has_agreed and localiser.agrees is not False and localiser.spread < SURE

    @property
    def looks_changed(self) -> bool:
        """Whether things beside the way differ. What is on it was put there, or is somebody."""
        if (last := self.localiser.last) is None:
            return False
        near = self._way.places[max(self.driver.point - _IN_VIEW, 0) : self.driver.point + _IN_VIEW]
        is_beside = np.abs(last.new_places[:, None] - near).min(1) > _ON_THE_WAY
        return bool(last.gone + CELL * is_beside.sum() > _CHANGED)

    def locate(self, moment: Moment) -> None:
        """Call with every moment, whoever drives."""
        localiser, before = self.localiser, self.localiser.place
        localiser.move(moment.trunk, moment.yaw)
        error = moment.height - self.ground - self._height
        drift = _HEIGHT_DRIFT * abs(localiser.place - before)
        self._height += min(max(error, -drift), drift)
        if moment.seen:
            self._nearby = Nearby(self._senses.footing(), moment)
            if localiser.see(moment.seen):
                at_hand = self._taught.submap_at(self.metres, localiser.spread, self._is_reversed)
                localiser.correct(at_hand)
                self._walls = at_hand.outline[0]
        if self._has_begun:
            self.driver.advance()
            if not self._giving_up and (cause := self._why_lost(abs(error))):
                self._giving_up = Status(State.LOST, cause)

    def resume(self) -> None:
        """With new patience, after it was blocked or had arrived."""
        self._giving_up, self._stalled = None, 0.0

    def command(self, moment: Moment, elapsed: float) -> Command:
        if not self._has_begun:
            return self._find_start(moment, elapsed)
        if self._giving_up and (self.is_level or self._is_out_of_patience()):
            self.status = self._giving_up
            return STAND
        command = self.driver.command(moment, elapsed, self._nearby, self._walls)
        self._watch_progress(elapsed)
        if not self.is_level or self.driver.is_near_stairs():
            return command
        command, ruling = with_elbow_room(command, self._nearby, moment), self._senses.ruling()
        return without_steering(command) if ruling and ruling.action == Action.STOP else command

    def _looks(self, moment: Moment) -> list[Routine]:
        """Each is followed by a judgement of the view."""
        point = int(np.abs(self._taught.metres - self.metres).argmin())
        yaw = self._taught.path[point, 3] - self.localiser.turn
        turned_away = abs(np.angle(np.exp(1j * (yaw - moment.yaw)))) > _TURNED_AWAY
        turn = [Move(8.0, yaw=yaw)] * bool(turned_away)
        again = Move(_SECOND_LOOK), *manoeuvres.glances(yaw), Move(_FIRST_LOOK)
        return [Routine(*turn, Move(_FIRST_LOOK)), Routine(*again)]

    def _find_start(self, moment: Moment, elapsed: float) -> Command:
        if command := self._finding[0].command(moment, elapsed):
            return command
        if (last := self.localiser.last) is None:
            return STAND
        self._finding.pop(0)
        # With little in view, or only more than was taught, the first metres will tell.
        may_be = self.localiser.agrees is None or last.shared > _MOSTLY * last.gone + last.new / 2
        if self.localiser.agrees or (may_be and not self._finding):
            self._has_begun = True
        elif not self._finding:
            self._finding = [Routine()]
            self.status = Status(State.LOST, "this is not where the walk should begin")
        return STAND

    def _why_lost(self, off_height: float) -> str:
        localiser, driver = self.localiser, self.driver
        if localiser.astray > _ASTRAY:
            return "what it sees is not what it was taught"
        if localiser.spread > _LOST:
            return "it has seen nothing to fix its place by for too long"
        if driver.off_path > _OFF_PATH:
            return "it is too far from the taught path"
        if off_height > _OFF_HEIGHT:
            return "the ground does not rise and fall as it was taught"
        if driver.is_near_stairs() and self.is_level:
            across = localiser.spread_along(1j * driver.heading or 1)
            if across > _BESIDE_STAIRS or localiser.astray > _ASTRAY / 2:
                return "it is not sure enough of its place to take the stairs"
        return ""

    def _is_out_of_patience(self) -> bool:
        return self._stalled > self._patience

    def _watch_progress(self, elapsed: float) -> None:
        doing, ruling = self.driver.doing, self._senses.ruling()
        if self.driver.point >= self._farthest + _PROGRESS:
            self._farthest, self._stalled, self._refusal = self.driver.point, 0.0, ""
        self._stalled += elapsed / (_FOR_PEOPLE if doing == Doing.GIVING_WAY else 1)
        is_refused = ruling is not None and ruling.action != Action.SLOW
        if ruling and is_refused and doing != Doing.HELD_UP:
            self._refusal = ruling.explain()
        if doing == Doing.GIVING_WAY:
            self.status = Status(State.WAITING, "for somebody to pass")
        elif doing == Doing.HELD_UP or (is_refused and self._stalled > 1):
            self.status = Status(State.WAITING, "for the way to clear")
        else:
            self.status = Status(State.GOING, is_detour=doing == Doing.DETOURING)
        if self._is_out_of_patience() and not self._giving_up:
            cause = self._refusal or f"there is no way past within {WIDEST:g} m of the taught path"
            cause = "somebody stays in the way" if doing == Doing.GIVING_WAY else cause
            self._giving_up = Status(State.BLOCKED, cause)
            if not self.localiser.has_agreed:  # What stops it may be another room's wall.
                self._giving_up = Status(State.LOST, f"{cause}, and it has recognised nothing yet")
