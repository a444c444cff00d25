"""Teaching a round: whoever drives, this keeps the path and what was seen from it."""

from pathlib import Path

import numpy as np

from nvm_control.policy.pilot import Pilot
from nvm_control.rounds.file import MAX_LINKS, MAX_PLACES, Mark, place_name
from nvm_control.rounds.links import Link, packed
from nvm_control.rounds.round import Round
from nvm_control.rounds.senses import Moment, Senses, senses_of
from nvm_perception.errors import InputError
from nvm_perception.mapping.submap import CELL, Submap

_STRIDE, _POINTS = 0.1, 10  # m between the path's points, and points in a link
_MOVED, _TURNED, _STILL_FRAMES = 0.05, 0.05, 10  # m and rad, and the frames kept without either
_SAVED_LINKS = 3
_LONGEST_PAUSE = 10.0  # s that one counts for in the round's time.


class Chain:
    """The links of one walk, as it goes."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.marks: list[Mark] = []
        self.length, self.frames = 0.0, 0
        self._last: Moment | None = None  # The last point, of any link.
        self._seen, self._rows, self._count = Submap.merged([]), list[list[float]](), 0
        self._origin = (0, 0), 0.0  # The last link's first cell and its height, in `odom`.
        self._still: tuple[Moment, int] | None = None  # Where it stands, and the frames from there.
        self._is_blank = True

    def add(self, moment: Moment) -> None:
        if self._last is None:
            first = round(moment.trunk.real / CELL), round(moment.trunk.imag / CELL)
            self._origin = first, moment.height
        if moment.seen and self._is_news(moment):
            self._seen = moment.seen if self._is_blank else Submap.merged([self._seen, moment.seen])
            self._is_blank, self.frames = False, self.frames + 1
        if self._last is None or abs(moment.trunk - self._last.trunk) >= _STRIDE:
            self._add_point(moment)

    def mark(self, name: str, moment: Moment) -> None:
        if moment is not self._last:
            self._add_point(moment)
        self.marks.append((name, self._count - 1))

    def round(self, moment: Moment, charge: float | None = None) -> Round:
        """So far, up to this moment."""
        if moment is not self._last:
            self._add_point(moment)
        return Round([*self.links, self._link()], self.marks, charge)

    def _is_news(self, moment: Moment) -> bool:
        """A long stand must not outweigh the walk, with whoever stood in view."""
        there, frames = self._still or (moment, 0)
        if abs(moment.trunk - there.trunk) > _MOVED or abs(moment.yaw - there.yaw) > _TURNED:
            there, frames = moment, 0
        self._still = there, frames + 1
        return frames < _STILL_FRAMES

    def _add_point(self, moment: Moment) -> None:
        if len(self._rows) >= _POINTS:
            self.links.append(link := self._link())
            (x, y), height = self._origin
            self._origin = (x + link.shift[0], y + link.shift[1]), height + link.rise
            self._rows, self._is_blank = [], True
        last, self._last, self._count = self._last or moment, moment, self._count + 1
        self.length += abs(moment.trunk - last.trunk)
        seconds = min(max(moment.now - last.now, 0), _LONGEST_PAUSE)
        self._rows.append(
            [moment.trunk.real, moment.trunk.imag, moment.height, moment.yaw, seconds]
        )

    def _link(self) -> Link:
        rows, seen, ((x, y), height) = np.array(self._rows), self._seen, self._origin
        if self._is_blank:
            here = round(rows[0, 0] / CELL), round(rows[0, 1] / CELL)
            seen = Submap(here, np.zeros((2, 1, 1), "f4"))
        rise = round(float(rows[0, 2]) - height, 3)
        rows[:, :3] -= CELL * seen.first[0], CELL * seen.first[1], height + rise
        shift, (_, a, b) = (seen.first[0] - x, seen.first[1] - y), seen.evidence.shape
        return Link(shift, rise, rows.round(3), (a, b), packed(seen))


class RoundRecorder:
    def __init__(
        self, pilot: Pilot | Senses, path: str | Path | None = None, robot: int = 0
    ) -> None:
        """With a `path`, the round so far is saved there every few metres, and at each place."""
        self.ended = ""  # Why it records no more, if it had to stop. What it had is kept.
        self._senses, self._path, self._chain = senses_of(pilot, robot), path, Chain()
        self._moment: Moment | None = None
        self._early: list[str] = []  # Places that were named before the first moment.
        self._charge: float | None = None
        self._saved = 0

    @property
    def length(self) -> float:
        """m so far."""
        return self._chain.length

    def update(self, now: float) -> None:
        """Call once a control step, after `sense` and `see`."""
        if self.ended or not (moment := self._senses.moment(now)):
            return
        if moment.jumped:
            self.ended = "the odometry started again"
        elif len(self._chain.links) >= MAX_LINKS - 2:
            self.ended = f"a round is at most {MAX_LINKS / 1000:g} km"
        else:
            self._moment = moment
            self._charge = self._senses.battery if self._charge is None else self._charge
            self._chain.add(moment)
            while self._early:
                self._chain.mark(self._early.pop(0), moment)
        if self.ended or len(self._chain.links) >= self._saved + _SAVED_LINKS:
            self._save()

    def mark(self, name: str) -> None:
        """Name the place where the robot is."""
        name = place_name(name)
        if self.ended:
            raise InputError(f"the recording has ended: {self.ended}")
        if len(self._chain.marks) + len(self._early) >= MAX_PLACES:
            raise InputError(f"a round has at most {MAX_PLACES} places")
        if self._moment is None:
            self._early.append(name)
        else:
            self._chain.mark(name, self._moment)
            self._save()

    def finish(self) -> Round:
        """The round up to here. It may be called again after more of it."""
        if self._moment is None or not self._chain.frames:
            raise InputError("nothing was recorded: the robot never stood with depth in view")
        battery = self._senses.battery
        used = None if battery is None or self._charge is None else max(self._charge - battery, 0)
        taught = self._chain.round(self._moment, used)
        if self._path:
            taught.save(self._path)
        return taught

    def _save(self) -> None:
        self._saved = len(self._chain.links)
        if self._path and self._chain.frames:
            self.finish()
