"""Telling whether a robot that is down is still where it last stood, among its kept frames.

Legs that fold, sprawl or roll over are no odometer, and from so low a camera sees little of what it
saw before. But the ground under the feet is known to have been under them.
"""

import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix

_RISE, _SLIDE = 0.05, 0.15  # m by which the front or the rear feet may be from where they stood.


def _ends(feet: Array) -> Array:
    """(k, 2, 3) between each end's two of (k, 4, 3) feet, at the height of the lower."""
    pairs = feet.reshape(-1, 2, 2, 3)
    return np.concatenate([pairs[..., :2].mean(2), pairs[..., 2:].min(2)], 2)


class Footholds:
    """They are held from the newest kept frame, and so move with all that moves the frames."""

    def __init__(self, count: int) -> None:
        self.has_stood = np.zeros(count, bool)  # For any of the kept frames.
        self.is_down = np.zeros(count, bool)  # For the newest.
        self._ends = np.full((count, 2, 3), np.nan)  # In the trunk's frame.

    def reset(self, robots: Array, has_stood: Array | bool = False) -> None:
        self.has_stood[robots], self.is_down[robots], self._ends[robots] = has_stood, False, np.nan

    def follow(self, robots: Array, last: Array, new: Array, feet: Array, upright: Array) -> Array:
        """From the (k, 7) trunks at the last frames to the `new`. Returns (k,) who has left them.

        `feet` are (k, 4, 3) in the trunks' own frames, or NaN.
        """
        was, now = (quat_to_matrix(pose[:, 3:]) for pose in (last, new))
        stood = self._ends[robots] @ was.swapaxes(1, 2) + (last - new)[:, None, :3]
        ends = _ends(feet @ now.swapaxes(1, 2))
        self._ends[robots] = np.where(upright[:, None, None], ends, stood) @ now
        self.has_stood[robots] |= upright
        self.is_down[robots] = ~upright
        apart = ends - stood
        slid = np.hypot(apart[..., 0], apart[..., 1]) > _SLIDE
        return ~upright & (slid | (np.abs(apart[..., 2]) > _RISE)).any(1)
