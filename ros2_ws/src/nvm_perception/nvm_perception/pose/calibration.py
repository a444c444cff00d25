"""The camera's clock offset and the legs' steady errors, estimated as n robots go."""

import numpy as np

from nvm_perception.geometry import Array, quat_to_matrix
from nvm_perception.pose.track import PoseTrack

_SCALE_PRIOR, _SCALE_MEMORY = 0.12, 4.0  # m of walking
_SCALES = (0.75, 1.3)
_SCALE_STEP = 0.04  # The most from one frame: a slip, or a start in mid-stride, is no steady error.
_CLIMB_PRIOR, _CLIMB_MEMORY = 1.0, 10.0  # s of walking
_MOST_CLIMB = 0.05  # m/s

_OFFSETS = np.linspace(-0.2, 0.2, 41)  # s
_OFFSET_PRIOR = 25.0  # The cost of a second.
_SWAY_NOISE = np.radians(0.25)
_CLOCK_MEMORY = 0.99  # Of the evidence, for each frame that adds some.
_LAG = 2  # Frames, by when the odometry covers every offset.


class OdometryScale:
    """The distance that depth measured over the legs', where depth could measure it."""

    def __init__(self, count: int) -> None:
        self.value = np.ones(count)
        self._walked = np.zeros(count)

    def reset(self, robots: Array, value: Array | float = 1.0) -> None:
        self.value[robots], self._walked[robots] = value, 0

    def update(self, robots: Array, step: Array, correction: Array, seen: Array) -> None:
        """(k, 2) m by the legs, the correction to its scaled value, and (k, 2, 2) shares seen."""
        length = np.hypot(step[:, 0], step[:, 1])
        way = step / np.maximum(length, 1e-9)[:, None]
        usable = (np.einsum("ki,kij,kj->k", way, seen, way) > 0.3) & (length > 0.01)
        self._walked[robots] = np.minimum(self._walked[robots] + usable * length, _SCALE_MEMORY)
        change = usable * (correction * way).sum(1) / (_SCALE_PRIOR + self._walked[robots])
        change = change.clip(-_SCALE_STEP, _SCALE_STEP)
        self.value[robots] = (self.value[robots] + change).clip(*_SCALES)


class MissedClimb:
    """The m/s upwards that walking legs do not report. Feet that give make it steady.

    It is measured on floors, and stands in for ground in view on the way up a flight.
    """

    def __init__(self, count: int) -> None:
        self.value = np.zeros(count)
        self._walked = np.zeros(count)

    def reset(self, robots: Array) -> None:
        self.value[robots] = self._walked[robots] = 0

    def update(self, robots: Array, seconds: Array, correction: Array) -> None:
        """Depth found (k,) m more, over so many s. With none, it has measured nothing."""
        self._walked[robots] = np.minimum(self._walked[robots] + seconds, _CLIMB_MEMORY)
        change = (seconds > 0) * correction / (_CLIMB_PRIOR + self._walked[robots])
        self.value[robots] = (self.value[robots] + change).clip(-_MOST_CLIMB, _MOST_CLIMB)


class ClockOffset:
    """The offset at which the IMU's sway from frame to frame best matches the camera's.

    Every offset is tried, since a trot repeats itself too soon for a gradient to be trusted.
    """

    def __init__(self, count: int) -> None:
        self.value = np.zeros(count)  # s to add to the camera's stamps
        self._costs = np.tile(_OFFSET_PRIOR * np.abs(_OFFSETS), (count, 1))
        self._waiting = np.full((count, _LAG + 1, 4), np.nan)

    def reset(self, robots: Array, value: Array | float = 0.0) -> None:
        self.value[robots], self._waiting[robots] = value, np.nan
        self._costs[robots] = _OFFSET_PRIOR * np.abs(_OFFSETS - self.value[robots, None])

    def update(self, robots: Array, stamps: Array, sway: Array, track: PoseTrack) -> None:
        """(k, 2) stamps of two frames, and the (k, 2) change of `up_of` between them, or NaN."""
        new = np.hstack([stamps + track.stepped, sway])[:, None]
        self._waiting[robots] = waiting = np.hstack([self._waiting[robots, 1:], new])
        ready = np.isfinite(waiting[:, 0]).all(1)
        robots, pairs = robots[ready], waiting[ready, 0]
        if not len(robots):
            return
        times = (pairs[:, :2, None] - track.stepped + _OFFSETS).ravel()
        poses = track.reckoned_at(np.repeat(robots, 2 * len(_OFFSETS)), times)
        ups = up_of(poses).reshape(len(robots), 2, -1, 2)
        expected = (ups[:, 1] - ups[:, 0]) / _SWAY_NOISE
        swaying = expected.var(1).sum(1) > 1
        misfit = np.log1p(((expected - pairs[:, None, 2:] / _SWAY_NOISE) ** 2).sum(-1))
        robots = robots[swaying]
        self._costs[robots] = costs = _CLOCK_MEMORY * self._costs[robots] + misfit[swaying]
        best = costs[:, 1:-1].argmin(1) + 1
        before, least, after = (costs[np.arange(len(best)), best + side] for side in (-1, 0, 1))
        between = (before - after) / np.maximum(2 * (before + after - 2 * least), 1e-9)
        self.value[robots] = _OFFSETS[best] + between.clip(-1, 1) * (_OFFSETS[1] - _OFFSETS[0])


def up_of(poses: Array) -> Array:
    """(..., 2): the x and y of up, in each pose's own frame."""
    return quat_to_matrix(poses[..., 3:])[..., 2, :2]
