"""Measuring how each camera is turned from its calibration, by the floor that the feet stand on.

A plane is that floor only if the feet stand level, and it passes as far from the camera as they
do, which holds however the camera is turned. A wall, a tread and a ramp ahead all fail that test.
The very foot of a ramp passes it, but only over a way of 2 * tolerance / sin(slope). So a reading
that differs from the known mount is believed once it has held for longer than that, or if it
appears where the known mount has just been confirmed. Where the robot first stands up, the first
reading decides.
"""

import numpy as np

from nvm_perception.camera import Mount
from nvm_perception.geometry import (
    Array,
    compose,
    quat_from_rpy,
    quat_multiply,
    quat_to_matrix,
    tilt_matrix,
)
from nvm_perception.pose.planes import Planes

_FOOT_RADIUS = 0.02  # m
_SIDES = np.array([[0, 1], [2, 3], [1, 3], [0, 2]])  # The front, rear, left and right feet.
_UNEVEN = 0.02  # m between the two ends, or the two sides.
_UNDERFOOT = 0.035  # m by which a plane may miss the soles.
_SURE = np.radians(1.0)  # The most that a plane's normal may be in doubt.
_STANDING = 0.18  # m of trunk over the soles. Below it, the feet may not be what carries the robot.
_READINGS, _LEAST_READINGS = 50, 5  # That are averaged; and that can overturn the known mount.
_SAME_PLACE, _AT_THE_START = 0.04, 0.15  # m
_AGREEMENT = np.radians(2.5)
_SHARP = np.radians(8)  # A gentler ramp and the floor before it are fitted as one plane.
_ROLL_DOUBT = np.radians(1.5)  # So narrow a stance cannot measure less.


def turned_mounts(mount: Mount, turns: Array) -> Array:
    """(k, 7) optical frames on the trunk, after (k, 2) rad of roll and pitch in its axes."""
    poses = np.tile(mount.optical_pose(), (len(turns), 1))
    poses[:, 3:] = quat_multiply(quat_from_rpy(turns @ np.eye(2, 3)), poses[:, 3:])
    return poses


class _Mean:
    """Of each robot's readings that agree, and where its camera was for the first and the last."""

    def __init__(self, count: int) -> None:
        self.turns, self.count = np.zeros((count, 2)), np.zeros(count)
        self.first, self.last = np.full((2, count, 2), np.nan)

    def agrees(self, robots: Array, readings: Array) -> Array:
        return np.abs(readings - self.turns[robots]).max(1) < _AGREEMENT

    def add(self, robots: Array, readings: Array, places: Array) -> None:
        is_first = self.count[robots] == 0
        self.first[robots[is_first]], self.last[robots] = places[is_first], places
        self.count[robots] = np.minimum(self.count[robots] + 1, _READINGS)
        self.turns[robots] += (readings - self.turns[robots]) / self.count[robots, None]


class MountGauge:
    def __init__(self, count: int, mount: Mount) -> None:
        self._known, self._rival = _Mean(count), _Mean(count)
        self._optical, self._start = mount.optical_pose(), np.full((count, 2), np.nan)

    @property
    def turns(self) -> Array:
        """(n, 2) rad of roll and pitch, as `turned_mounts` takes them."""
        roll, pitch = self._known.turns.T
        return np.column_stack([roll - roll.clip(-_ROLL_DOUBT, _ROLL_DOUBT), pitch])

    @property
    def is_measured(self) -> Array:
        return self._known.count > 0

    def reset(self, robots: Array, turns: Array) -> None:
        """From (k, 2) turns that were measured before, or zeros."""
        known = self._known
        known.turns[robots] = turns + np.sign(turns) * (_ROLL_DOUBT, 0)
        known.count[robots], known.last[robots] = _LEAST_READINGS * turns.any(1), np.nan
        self._rival.count[robots], self._start[robots] = 0, np.nan

    def update(self, robots: Array, ground: Planes, poses: Array, feet: Array) -> None:
        """From (k, 7) trunks, and their (k, 4, 3) feet in the trunks' own frames."""
        places = compose(poses, self._optical)[:, :2]
        self._start[robots] = np.where(np.isnan(self._start[robots]), places, self._start[robots])
        to_level = tilt_matrix(poses[:, 3:])
        soles = feet @ to_level.swapaxes(1, 2) - (0, 0, _FOOT_RADIUS)
        # Of a trot's four feet, the lower one at each end and on each side is down.
        lower = _SIDES[np.arange(4), soles[:, _SIDES, 2].argmin(2)]
        front, rear, left, right = soles[np.arange(len(soles))[:, None], lower].swapaxes(0, 1)
        spans = np.stack([front - rear, left - right], 1)
        slopes = spans[..., 2] / spans[:, [0, 1], [0, 1]].clip(0.1)
        sole_up = (np.column_stack([-slopes, np.ones(len(slopes))])[:, None] @ to_level)[:, 0]
        sole_up /= np.linalg.norm(sole_up, axis=1, keepdims=True)
        height = sole_up @ self._optical[:3] - (front + rear)[:, 2] / 2
        usable = np.abs(spans[..., 2]).max(1) < _UNEVEN
        usable &= np.abs(ground.distance - height) < _UNDERFOOT
        usable &= (front + rear)[:, 2] / 2 < -_STANDING
        usable &= _doubt(ground) < _SURE
        if usable.any():
            seen_up = ground.normal[usable] @ quat_to_matrix(self._optical[3:]).T
            self._weigh(robots[usable], _turn_onto(seen_up, sole_up[usable]), places[usable])

    def _weigh(self, robots: Array, readings: Array, places: Array) -> None:
        known, rival = self._known, self._rival
        at_start = np.linalg.norm(places - self._start[robots], axis=1) < _AT_THE_START
        confirms = known.agrees(robots, readings) | (at_start & (known.count[robots] == 0))
        late = robots[confirms & ~at_start]  # Here the calibration counts as some readings.
        known.count[late] = known.count[late].clip(_LEAST_READINGS)
        known.add(robots[confirms], readings[confirms], places[confirms])
        rival.count[robots[confirms | ~rival.agrees(robots, readings)]] = 0
        if confirms.all():
            return
        robots = robots[~confirms]
        rival.add(robots, readings[~confirms], places[~confirms])
        slope = np.linalg.norm(rival.turns[robots] - known.turns[robots], axis=1)
        way = np.linalg.norm(rival.last[robots] - rival.first[robots], axis=1)
        is_no_ramp = way * np.sin(slope) > 3 * _UNDERFOOT
        moved = np.linalg.norm(rival.last - known.last, axis=1)[robots]
        is_no_ramp |= (moved < _SAME_PLACE) & (slope > _SHARP)
        turned = robots[is_no_ramp & (rival.count[robots] >= _LEAST_READINGS)]
        known.turns[turned], known.count[turned] = rival.turns[turned], rival.count[turned]
        known.last[turned], rival.count[turned] = rival.last[turned], 0


def _doubt(planes: Planes) -> Array:
    """(k,) rad: the standard deviation of a normal's direction."""
    along = np.einsum("ki,kij,kj->k", planes.normal, planes.error, planes.normal)
    return np.sqrt(np.trace(planes.error, axis1=1, axis2=2) - along)


def _turn_onto(seen: Array, true: Array) -> Array:
    """(k, 2) roll, and then pitch, that turn (k, 3) unit vectors onto others that point upwards."""
    sideways = np.hypot(seen[:, 1], seen[:, 2])
    rolled = np.arcsin((true[:, 1] / sideways).clip(-1, 1))
    roll = np.arctan2(seen[:, 1], seen[:, 2]) - rolled
    pitch = np.arctan2(true[:, 0], true[:, 2]) - np.arctan2(seen[:, 0], sideways * np.cos(rolled))
    return np.column_stack([roll, pitch])
