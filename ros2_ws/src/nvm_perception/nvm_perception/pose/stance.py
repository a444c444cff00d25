"""What the feet say of the trunk. Feet are (k, 4, 3) m from it, along the odometry's axes."""

import numpy as np

from nvm_perception.geometry import Array

_MOVED = 0.012  # m by which a foot must leave the others' pattern to have moved.
_UNEVEN = 0.02  # m between a front foot and a rear one
_FOOT_RADIUS = 0.02  # m


def motion_over_feet(before: Array, now: Array) -> tuple[Array, Array]:
    """The (k, 6) motion that lays the feet on their old places, and (k,) whether they all fit.

    Feet that keep their pattern have stayed where they were, whatever the odometry has made of
    its noise, or of legs that fold.
    """
    old, new = (feet[..., 0] + 1j * feet[..., 1] for feet in (before, now))
    yaw = np.angle(((old - old.mean(1, keepdims=True)) * new.conj()).sum(1))
    across, up = old - new * np.exp(1j * yaw)[:, None], before[..., 2] - now[..., 2]
    shift, rise, zero = across.mean(1), up.mean(1), np.zeros(len(yaw))
    misfit = np.hypot(np.abs(across - shift[:, None]), up - rise[:, None]).max(1)
    return np.column_stack([shift.real, shift.imag, rise, zero, zero, yaw]), misfit < _MOVED


def level_soles(feet: Array) -> Array:
    """(k, 2, 3) under the lower front foot and the lower rear one; NaN unless they stand level."""
    lower = feet[..., 2].reshape(-1, 2, 2).argmin(-1) + np.array([0, 2])
    soles = feet[np.arange(len(feet))[:, None], lower] - (0, 0, _FOOT_RADIUS)
    return np.where(np.abs(np.diff(soles[..., 2:], axis=1)) < _UNEVEN, soles, np.nan)
