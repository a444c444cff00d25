"""What a healthy camera may still lack: frames, or the near ground."""

from collections import deque

import numpy as np

from nvm_perception.geometry import Array

MIN_RATE = 9.0  # Hz

_INTERVALS, _DROPOUTS = 14, 2  # That are kept, and the longest of them that are not counted.
_EDGE_ROWS = 0.05  # Of the image. They see the ground at the feet.
_HARMLESS_RANGE = 0.3  # m. A standing robot sees no ground nearer.
_MIN_FRAMES, _MOST = 10, 0.8


class RateWatch:
    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=_INTERVALS + 1)

    def add(self, stamp: float) -> None:
        if not self._stamps or stamp != self._stamps[-1]:
            self._stamps.append(stamp)

    def trouble(self) -> str:
        if len(self._stamps) <= _INTERVALS:
            return ""
        interval = np.sort(np.abs(np.diff(np.array(self._stamps))))[:-_DROPOUTS].mean()
        if interval <= 1.01 / MIN_RATE:
            return ""
        return (
            f"depth comes at {1 / interval:.0f} Hz, under the {MIN_RATE:g} Hz that the memory "
            "needs: use USB 3, or a smaller image"
        )


def _cut_off_at(depth: Array) -> float:
    """The m at which (h, w) depth ends, if its lowest rows are lost for being nearer. Else 0."""
    valid = np.isfinite(depth) & (depth > 0)
    seen = np.flatnonzero(valid.mean(1) > 0.5)  # By rows, as stereo scatters false points.
    if not len(seen) or seen[-1] >= (1 - _EDGE_ROWS) * len(depth) - 1:
        return 0.0
    border = float(np.median(depth[seen[-1], valid[seen[-1]]]))
    return border if border < 1.1 * np.percentile(depth[valid], 5) else 0.0


class RangeWatch:
    """A gap hides the near ground too, but not in most frames and always at one distance."""

    def __init__(self) -> None:
        self._frames = self._cut_frames = 0
        self._cuts: deque[float] = deque(maxlen=100)

    def add(self, depth: Array) -> None:
        """(h, w) metres, as the camera gave them, whichever way up."""
        step = max(len(depth) // 120, 1)
        depth = depth[::step, :: 4 * step]
        self._frames += 1
        if cut := _cut_off_at(depth) or _cut_off_at(depth[::-1]):
            self._cut_frames += 1
            self._cuts.append(cut)

    def trouble(self) -> str:
        if self._cut_frames < max(_MIN_FRAMES, _MOST * self._frames):
            return ""
        low, usual, high = np.percentile(np.array(self._cuts), [10, 50, 90])
        if usual < _HARMLESS_RANGE or high > 1.1 * low:
            return ""
        return (
            f"the camera's minimum range seems to be {usual:.1f} m, which hides the ground at the "
            "feet: use a smaller image, and no threshold filter"
        )
