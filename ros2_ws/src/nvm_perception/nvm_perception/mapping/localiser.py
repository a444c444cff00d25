"""Where a robot is on a taught chain of submaps, and how sure that is.

The odometry carries the pose, and its doubt grows. A match of the last few seconds' view then
corrects only the directions that it fixes. Successive views share most of their frames, so no match
leaves the pose surer than that match alone would.
"""

from collections import deque

import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.mapping.matching import Match, match
from nvm_perception.mapping.submap import Submap

_FRAMES, _GROUPS = 5, 12  # Frames between two matches, and such groups in a view.
_MOVED, _TURNED = 0.1, 0.1  # m and rad, within which it has stayed at one pose.
_STANDING_GROUPS = 3  # From one pose. More would tell nothing new.
# Standard deviations between two walks. Shares of the way: along it, and across it.
_SCALE, _CRAB = 0.035, 0.02
_SLIP, _VEER, _OVERTURN = 0.03, 0.012, 0.02  # m and rad for the root of a metre, and of a rad
_FINEST = np.diag([0.025, 0.025, 0.008]) ** 2  # m and rad that no match beats
# A wider doubt than its own is searched, so that a wrong fix does not last.
_WIDER, _LEAST_SEARCH = 1.3**2, np.diag([0.13, 0.13, 0.035]) ** 2
_FIXED = 0.4  # The share of the searched variance, under which a direction is fixed.
_TELLING = 0.6  # m of outline, under which a view neither agrees nor disagrees.
_AGREES = 0.6  # The share of the outline that must be as taught.
_NEW = 0.6  # What a new outline counts against it. People come and go, and walls do not.


class Localiser:
    """Places are complex numbers, x + iy in metres, on the taught chain unless said otherwise."""

    def __init__(
        self, trunk: complex, yaw: float, place: complex, turn: float, doubt: Array
    ) -> None:
        """The trunk is at `trunk` and `yaw` in `odom`. It is guessed to be at `place`, with `odom`
        turned by `turn`, and with the (3, 3) covariance `doubt` of x, y and yaw.
        """
        self.place, self.turn, self.doubt = place, turn, doubt.copy()
        self.last: Match | None = None
        self.agrees: bool | None = None  # Whether the last view was as taught, if it could tell.
        self.has_agreed = False
        self._differs_from: complex | None = None  # Where views first were not, since one was.
        self._trunk, self._yaw = trunk, yaw
        self._frames: list[Submap] = []
        self._groups: deque[Submap] = deque(maxlen=_GROUPS)
        self._stood_at, self._stood = (trunk, yaw), 0  # And the groups from there.

    @property
    def yaw(self) -> float:
        return self._yaw + self.turn

    @property
    def spread(self) -> float:
        """m, the standard deviation of the place in its least known direction."""
        return float(np.sqrt(np.linalg.eigvalsh(self.doubt[:2, :2])[-1]))

    @property
    def astray(self) -> float:
        """m from where its views ceased to be as taught."""
        return 0.0 if self._differs_from is None else abs(self.place - self._differs_from)

    def spread_along(self, way: complex) -> float:
        axis = np.array([way.real, way.imag]) / abs(way)
        return float(np.sqrt(axis @ self.doubt[:2, :2] @ axis))

    def in_odom(self, places: Array) -> Array:
        return self._trunk + (places - self.place) * np.exp(-1j * self.turn)

    def move(self, trunk: complex, yaw: float) -> None:
        """To this pose in `odom`."""
        step = (trunk - self._trunk) * np.exp(1j * self.turn)
        turned = abs(np.angle(np.exp(1j * (yaw - self._yaw))))
        self.place, self._trunk, self._yaw = self.place + step, trunk, yaw
        swing = np.array([[1, 0, -step.imag], [0, 1, step.real], [0, 0, 1]])
        self.doubt = swing @ self.doubt @ swing.T
        self.doubt[2, 2] += _VEER**2 * abs(step) + _OVERTURN**2 * turned
        if not step:
            return
        for way, share in ((step, _SCALE), (1j * step, _CRAB)):
            # An error of scale grows with the way, and not with its root.
            axis = np.array([way.real, way.imag]) / abs(step)
            growth = (2 * self.spread_along(way) * share + _SLIP**2) * abs(step)
            self.doubt[:2, :2] += growth * np.outer(axis, axis)

    def see(self, frame: Submap) -> bool:
        """Take a frame's submap in `odom`. Returns whether it is time to `correct`."""
        self._frames.append(frame)
        if len(self._frames) < _FRAMES:
            return False
        trunk, yaw = self._stood_at
        if abs(self._trunk - trunk) > _MOVED or abs(self._yaw - yaw) > _TURNED:
            self._stood_at, self._stood = (self._trunk, self._yaw), 0
        self._stood += 1
        if self._stood > _STANDING_GROUPS:  # What it saw on its way here stays in the view.
            del self._groups[-_STANDING_GROUPS]
        self._groups.append(Submap.merged(self._frames))
        self._frames.clear()
        return True

    def correct(self, taught: Submap) -> None:
        """By the submap at hand."""
        searched = _WIDER * self.doubt + _LEAST_SEARCH
        view = Submap.merged(self._groups)
        self.last = found = match(view, self._trunk, taught, self.place, self.turn, searched)
        told = found.shared + _NEW * found.new + found.gone
        self.agrees = found.shared > _AGREES * told if told > _TELLING else None
        if self.agrees is False and self._differs_from is None:
            self._differs_from = self.place
        if self.agrees:
            self._differs_from = None
            if self._stood <= _STANDING_GROUPS or not self.has_agreed:
                self._fuse(found, searched)
            self.has_agreed = True

    def _fuse(self, found: Match, searched: Array) -> None:
        whiten = np.linalg.inv(np.linalg.cholesky(searched))
        left, axes = np.linalg.eigh(whiten @ found.covariance @ whiten.T)
        fixed = left < _FIXED
        offset = np.zeros(3)
        for row, share in zip((axes.T @ whiten)[fixed], left[fixed], strict=True):
            # What the view alone says of this direction, with the search's own pull taken out.
            error = row @ found.offset / (1 - share) - row @ offset
            variance = share / (1 - share) + row @ _FINEST @ row
            shared = self.doubt @ row
            own = row @ shared
            offset += shared * error / (own + variance)
            # What is left of a large error is still in doubt.
            after = max(min(own, variance), (error * variance / (own + variance)) ** 2 / 4)
            self.doubt += np.outer(shared, shared) * (after - own) / own**2
        self.place, self.turn = self.place + complex(*offset[:2]), self.turn + offset[2]
