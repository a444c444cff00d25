"""The recent poses of n robots, to look up where each was at a frame's stamp.

Each is held in `odom` and as reckoned: `estimator` tells the two apart.
"""

import numpy as np

from nvm_perception.depth.own_legs import LEGS_SHAPE
from nvm_perception.geometry import IDENTITY_POSE, Array, compose, interpolate

_LENGTH = 128  # 2.5 s at 50 Hz
PERIOD = 0.02  # s
_SETTLING = 0.19  # s after a step of the clock in which frames stamped before it still arrive.


class PoseTrack:
    def __init__(self, count: int) -> None:
        self.count = count
        self.stepped = 0.0  # s that the clock has been set back, in all.
        self._stamps = np.zeros(_LENGTH)
        self._poses, self._reckoned = np.tile(IDENTITY_POSE, (2, _LENGTH, count, 1))
        self._legs = np.zeros((_LENGTH, count, *LEGS_SHAPE), np.float32)
        self._added, self._has_legs, self._settled_at = 0, False, -np.inf

    @property
    def span(self) -> tuple[float, float]:
        """The oldest and the newest stamp held, in s. An empty track covers nothing."""
        if not self._added:
            return np.inf, -np.inf
        oldest, newest = max(self._added - _LENGTH, 0), self._added - 1
        return float(self._stamps[oldest % _LENGTH]), float(self._stamps[newest % _LENGTH])

    @property
    def is_settled(self) -> bool:
        """False just after the clock stepped back, when a stamp may be of either clock."""
        return self.span[1] >= self._settled_at

    def replace_newest(self, poses: Array) -> None:
        """By (n, 7) others, under the same stamp."""
        newest = (self._added - 1) % _LENGTH
        self._poses[newest] = self._reckoned[newest] = poses

    def add(
        self, stamp: float, poses: Array, legs: Array | None = None, reckoned: Array | None = None
    ) -> None:
        """Add (n, 7) poses, the reckoned ones if they differ, and (n, 4, 3, 3) legs.

        A repeated stamp is ignored. An earlier one is a step of the clock, which the past follows.
        """
        newest = self.span[1]
        if stamp == newest:
            return
        if stamp < newest:
            step = newest + PERIOD - stamp
            self._stamps -= step
            self.stepped, self._settled_at = self.stepped + step, stamp + _SETTLING
        slot, self._has_legs = self._added % _LENGTH, legs is not None
        self._stamps[slot], self._poses[slot] = stamp, poses
        self._reckoned[slot] = poses if reckoned is None else reckoned
        self._legs[slot] = self._legs[slot - 1] if legs is None else legs
        self._added += 1

    def move(self, robots: Array, changes: Array) -> None:
        """Carry the past over to a new origin of both poses, by (k, 7) changes of the reckoned."""
        self._poses[:, robots] = self._reckoned[:, robots] = compose(
            changes, self._reckoned[:, robots]
        )

    def at(self, robots: Array, stamps: Array) -> Array:
        """(k, 7) in `odom`, each at its own stamp. Beyond the span, the nearest end."""
        before, after, share = self._around(stamps)
        return interpolate(self._poses[before, robots], self._poses[after, robots], share)

    def reckoned_at(self, robots: Array, stamps: Array) -> Array:
        before, after, share = self._around(stamps)
        return interpolate(self._reckoned[before, robots], self._reckoned[after, robots], share)

    def legs_at(self, robots: Array, stamps: Array) -> Array | None:
        """(k, 4, 3, 3) likewise, or None if no legs come with the poses."""
        if not self._has_legs:
            return None
        before, after, share = self._around(stamps)
        start, end = self._legs[before, robots], self._legs[after, robots]
        return start + share[:, None, None, None] * (end - start)

    def _around(self, stamps: Array) -> tuple[Array, Array, Array]:
        slots = np.arange(max(self._added - _LENGTH, 0), self._added) % _LENGTH
        place = np.interp(stamps, self._stamps[slots], np.arange(len(slots)))
        before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
        return slots[before], slots[after], place - before
