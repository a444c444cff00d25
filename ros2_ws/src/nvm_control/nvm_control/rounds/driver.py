"""Driving along a `Way` from where the localiser says that the robot is, round what is in it."""

from enum import Enum

import numpy as np

from nvm_control.rounds import detours, manoeuvres, steering
from nvm_control.rounds.courtesy import Courtesy
from nvm_control.rounds.manoeuvres import Routine
from nvm_control.rounds.nearby import LEAST_ROOM, Nearby
from nvm_control.rounds.senses import Moment
from nvm_control.rounds.steering import STAND, Command
from nvm_control.rounds.way import SPACING, Way
from nvm_perception.geometry import Array, wrap_angle
from nvm_perception.mapping.localiser import Localiser


def _points(metres: float) -> int:
    return round(metres / SPACING)


_STAIRS, _CAREFUL, _REVERSE = 0.4, 0.3, 0.25  # m/s
_BRAKING = _points(0.4)  # Before a stop or stairs.
_SEARCHED = _points(1.5)  # Each way, for the nearest point.
_WATCHED, _HELD_BACK = _points(1.6), _points(0.8)  # For things in the way; and it waits so far off.
_REJOINED, _LONGEST = _points(0.6), _points(4)  # Past the thing; and from the robot, at most
_WANTED_ROOM = 0.3  # m. With less, the path is left.
_SHORT_OF, _AT_PLACE, _AT_CORNER = 0.07, 0.18, 0.45  # m along the way, and m in any direction
_ON_STAIRS = 0.3  # rad to each side
_REPLAN = 0.3  # s
_STUCK, _MOVED, _TURNED = 2.5, 0.1, 0.25  # It is stuck after s without so many m or rad.
_LOOK_AGAIN = 0.6  # m
_SPOT = 1.0  # m along the way, within which it is the same trouble.


class Doing(Enum):
    FOLLOWING = "following"
    DETOURING = "detouring"
    GIVING_WAY = "giving way"
    HELD_UP = "held up"


class Driver:
    def __init__(self, way: Way, localiser: Localiser, speed: float, point: int = 0) -> None:
        """It begins at `point`, and goes at `speed` where nothing slows it."""
        self.way, self.point, self.doing = way, point, Doing.FOLLOWING
        self.passed = point - 1  # The last stop that it came to.
        self._localiser, self._speed = localiser, speed
        self._stops = np.union1d(way.corners, way.firm)
        self._detour: Array | None = None  # In `odom`.
        self._rejoins, self._barred, self._planned = 0, False, np.inf
        self._routine, self._presses_on, self._courtesy = Routine(), False, Courtesy()
        self._still: tuple[Moment, float] | None = None  # Where it stands, and for how many s.
        self._tries, self._tried_at = 0, point
        self._look = Routine()
        self._looked: complex | None = None  # From where, in `odom`.

    @property
    def heading(self) -> complex:
        """The way's direction here, in the round's frame."""
        stop, start = self._stop(), max(self.passed, 0)
        if stop <= start:
            return complex(np.exp(1j * self._localiser.yaw))
        first = max(min(self.point, stop - _BRAKING), start)
        return steering.heading_of(self.way.places[first : stop + 1])

    @property
    def off_path(self) -> float:
        """m."""
        return abs(self._localiser.place - self.way.places[self.point])

    def is_near_stairs(self) -> bool:
        return bool(self.way.uneven[self.point : self.point + _BRAKING].any())

    def advance(self) -> None:
        """Find the robot's point on the way, and pass a stop that it has come to."""
        here, stop = self._localiser.place, self._stop()
        first = max(self.passed, self.point - _SEARCHED, 0)
        near = self.way.places[first : min(stop, self.point + _SEARCHED) + 1]
        self.point = first + int(np.abs(near - here).argmin())
        self.passed = int(self._stops[self._stops < self.point].max(initial=self.passed))
        within = _AT_PLACE if self._is_place(stop) else _AT_CORNER
        is_there = self._is_abreast(stop) or self._barred or self._tries > 0
        is_near = stop - self.point <= _BRAKING and abs(self.way.places[stop] - here) < within
        if is_near and is_there:
            self.point = self.passed = stop
            self._detour, self._planned = None, np.inf

    def command(self, moment: Moment, elapsed: float, nearby: Nearby, walls: Array) -> Command:
        """`elapsed` is the s since the last. `walls` are the taught ones, in the round's frame."""
        self._planned += elapsed
        way = self.heading * np.exp(-1j * self._localiser.turn) or np.exp(1j * moment.yaw)
        if nearby.is_level and (command := self._courtesy.command(nearby, moment, way, elapsed)):
            self.doing, self._still = Doing.GIVING_WAY, None
            self._routine = self._look = Routine()
            return command
        if self._is_stuck(moment, elapsed):
            self._try_another_way(nearby, moment)
        if command := self._routine.command(moment, elapsed):
            self.doing, self._still, self._planned = Doing.HELD_UP, None, np.inf
            return command
        if self._planned >= _REPLAN:
            self._plan(nearby, moment, walls)
            self._look_ahead(nearby, moment)
        if command := self._look.command(moment, elapsed):
            return command
        if self._barred and not self._presses_on:
            self.doing = Doing.HELD_UP
            return STAND
        self.doing = Doing.FOLLOWING if self._detour is None else Doing.DETOURING
        if self._barred:
            self.doing = Doing.HELD_UP
        return self._steer(moment, nearby)

    def _stop(self) -> int:
        """The next one. A detour cuts the corners before its end."""
        cut = self._rejoins - 1 if self._detour is not None else -1
        later = self._stops[self._stops > max(self.passed, cut)]
        return int(later[0] if len(later) else self._stops[-1])

    def _is_place(self, stop: int) -> bool:
        return stop == self._stops[-1] or any(point == stop for _, point in self.way.marks)

    def _is_abreast(self, stop: int) -> bool:
        ahead = (self.way.places[stop] - self._localiser.place) / (self.heading or 1)
        return bool(stop <= max(self.passed, 0) or ahead.real < _SHORT_OF)

    def _steer(self, moment: Moment, nearby: Nearby) -> Command:
        way, localiser, stop = self.way, self._localiser, self._stop()
        near_stairs, is_ending = self.is_near_stairs(), stop - self.point <= _BRAKING
        speed = self._speed
        if near_stairs or not nearby.is_level:
            speed = _STAIRS
        elif is_ending or self._barred:
            speed = min(speed, _CAREFUL)
        elif self._detour is not None:
            speed = min(speed, _STAIRS)
        start = complex(localiser.in_odom(way.places[self.point]))
        heading = self.heading * np.exp(-1j * localiser.turn)
        if is_ending and self._is_abreast(stop):  # Beside it, or past it.
            start = moment.trunk
            heading = steering.heading_of(np.array([start, localiser.in_odom(way.places[stop])]))
        elif self._detour is not None:
            nearest = int(np.abs(self._detour[:-1] - moment.trunk).argmin())
            start, heading = self._detour[nearest], steering.heading_of(self._detour[nearest:])
        elif way.backwards[stop]:
            speed = -_REVERSE
        return steering.along(moment, start, heading, speed, near_stairs and nearby.is_level)

    def _plan(self, nearby: Nearby, moment: Moment, walls: Array) -> None:
        """A detour keeps to level ground, and misses no firm stop."""
        way, before = self.way, self._detour
        self._detour, self._barred, self._planned = None, False, 0.0
        firm = way.firm[way.firm > self.passed].min(initial=self._stops[-1])
        span = slice(self.point, min(firm, self.point + _LONGEST) + 1)
        path = self._localiser.in_odom(way.places[span])
        in_reach = np.abs(path - moment.trunk) < detours.REACH
        open_to = in_reach & ~way.uneven[span] & ~way.backwards[span]
        path = path[np.logical_and.accumulate(open_to)]
        if len(path) < 2 or not nearby.is_level:
            return
        room = nearby.room(path)
        tight = np.flatnonzero(room < _WANTED_ROOM)
        back = np.linspace(moment.trunk, path[min(_REJOINED, len(path) - 1)], 12)
        is_cut_off = self.off_path > _AT_PLACE and nearby.room(back).min() < _WANTED_ROOM
        if not (tight < _WATCHED).any() and not is_cut_off:
            return
        wanted = tight.max(initial=0) + _REJOINED
        free = np.flatnonzero(nearby.level_room(path) >= LEAST_ROOM)
        shut = np.flatnonzero(room < LEAST_ROOM)
        if len(free := free[free > (shut[0] if len(shut) else 0)]):
            goal = int(free[np.abs(free - wanted).argmin()])
            walls = self._localiser.in_odom(walls)
            self._detour = detours.detour(nearby, moment.trunk, path[: goal + 1], walls, before)
            self._rejoins = self.point + goal
        self._barred = self._detour is None and bool((shut < _HELD_BACK).any())

    def _look_ahead(self, nearby: Nearby, moment: Moment) -> None:
        way, span = self.way, slice(self.point, self._stop() + 1)
        is_new = self._looked is None or abs(moment.trunk - self._looked) > _LOOK_AGAIN
        is_plain = nearby.is_level and not way.uneven[span][:_WATCHED].any()
        if is_new and is_plain and not way.backwards[self._stop()]:
            line = self._detour
            line = self._localiser.in_odom(way.places[span]) if line is None else line
            if moves := manoeuvres.look_ahead(nearby, moment, line):
                self._look, self._looked = Routine(*moves), moment.trunk

    def _is_stuck(self, moment: Moment, elapsed: float) -> bool:
        there, seconds = self._still or (moment, 0.0)
        turned = abs(wrap_angle(np.array(moment.yaw - there.yaw)))
        if abs(moment.trunk - there.trunk) > _MOVED or turned > _TURNED:
            there, seconds = moment, 0.0
        self._still = there, seconds + elapsed
        if self.point > self._tried_at + _points(_SPOT):
            self._tries, self._presses_on = 0, False
        return seconds > _STUCK

    def _try_another_way(self, nearby: Nearby, moment: Moment) -> None:
        self._tried_at = self._tried_at if self._tries else self.point
        self._tries, self._still = self._tries + 1, None
        # The guard may find room where the planner finds none, so it is asked once.
        self._presses_on = self._barred and self._tries == 2 and manoeuvres.can_turn(nearby, moment)
        if self._presses_on:
            return
        yaw = float(np.angle(self.heading)) - self._localiser.turn
        if not nearby.is_level:  # Any step there is a risk, so it looks about only once.
            self._routine = Routine(*manoeuvres.glances(yaw, _ON_STAIRS) * (self._tries == 2))
            return
        look = manoeuvres.glances(yaw)
        # Turning shows what has gone, but with no room to turn it first tries to make some.
        may_turn = self._tries > 1 or manoeuvres.can_turn(nearby, moment)
        looks = may_turn and self._tries % 2 == self._barred
        self._routine = Routine(*look) if looks else Routine(manoeuvres.making_room(nearby, moment))
