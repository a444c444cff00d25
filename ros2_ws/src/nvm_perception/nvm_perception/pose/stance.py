"""What the feet say of the trunk. Feet are (k, 4, 3) m from it, along the reckoning's axes."""

import numpy as np

from nvm_perception.geometry import Array

_MOVED = 0.012  # m by which a foot must leave the others' pattern to have moved.
_TURNED = 0.03  # rad by which the pattern must turn to have moved: the robot is being carried.
_PLANTING = 10  # Control steps. A trot passes through a pattern, but never stays in it.
_PLANTED_GAIN = 0.065  # Of the error, for each control step.

_SAME_PLACE, _SAME_LEVEL = 0.07, 0.05  # m across, and up or down.
_LOADED = 15.0  # N
_SETTLED = 20  # Control steps: longer than a stance of the trot, in which a foot sinks and rolls.
_REVISIT_GAIN = 0.15


def motion_over_feet(before: Array, now: Array) -> tuple[Array, Array]:
    """The (k, 4) x, y, z and yaw that lay the feet on their old places, and (k,) whether all fit.

    Feet that keep their pattern have stayed where they were, whatever the odometry has made of
    its noise, or of legs that fold.
    """
    old, new = (feet[..., 0] + 1j * feet[..., 1] for feet in (before, now))
    yaw = np.angle(((old - old.mean(1, keepdims=True)) * new.conj()).sum(1))
    across, up = old - new * np.exp(1j * yaw)[:, None], before[..., 2] - now[..., 2]
    shift, rise = across.mean(1), up.mean(1)
    misfit = np.hypot(np.abs(across - shift[:, None]), up - rise[:, None]).max(1)
    return np.column_stack([shift.real, shift.imag, rise, yaw]), misfit < _MOVED


class Stance:
    """Holds n trunks over feet that stay on one spot, with or without depth.

    Four planted feet hold the position and the heading. Of a robot that marks time only the height
    is held: a foot that comes back to a place finds it as high as ever.
    """

    def __init__(self, count: int) -> None:
        self._pattern, self._footholds = np.full((2, count, 4, 3), np.nan)
        self._kept_for, self._ages = np.zeros(count, int), np.zeros((count, 4), int)

    @property
    def is_planted(self) -> Array:
        return self._kept_for > _PLANTING

    def reset(self, robots: Array) -> None:
        self._pattern[robots] = self._footholds[robots] = np.nan
        self._kept_for[robots] = 0

    def hold(self, trunks: Array, feet: Array, loads: Array) -> Array:
        """(n, 4) x, y, z and yaw to add to (n, 3) trunks, once a control step.

        `loads` is (n, steps, 4) N over the last few steps, as a swing reads as a passing load.
        """
        places = trunks[:, None] + feet
        motion, fits = motion_over_feet(self._pattern - trunks[:, None], feet)
        fits &= np.abs(motion[:, 3]) < _TURNED
        self._kept_for = self._kept_for * fits + 1
        planted = self.is_planted
        self._pattern[~fits] = places[~fits]
        self._pattern += (places - self._pattern) * (~planted / self._kept_for)[:, None, None]
        held = np.where(planted[:, None], _PLANTED_GAIN * motion, 0)
        held[:, 2] += ~planted * self._rise_over_footholds(places, loads.min(1) > _LOADED)
        return held

    def _rise_over_footholds(self, feet: Array, loaded: Array) -> Array:
        apart = self._footholds - feet
        same = np.hypot(apart[..., 0], apart[..., 1]) < _SAME_PLACE
        same &= np.abs(apart[..., 2]) < _SAME_LEVEL
        self._ages += 1
        self._footholds[loaded & ~same], self._ages[loaded & ~same] = feet[loaded & ~same], 0
        known = loaded & same & (self._ages > _SETTLED)
        return _REVISIT_GAIN * np.where(known, apart[..., 2], 0).sum(1) / known.sum(1).clip(1)
