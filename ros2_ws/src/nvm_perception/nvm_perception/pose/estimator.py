"""The one estimate of n trunks' poses, from legs, IMU and depth.

It keeps two poses. The *reckoned* one sums the legs' steps along the IMU's heading, and the feet
hold it while they stay put. It drifts, but depends on no frame, so the memory and the policy use
it. The pose in `odom` is that one, plus the drift that the filter has found, eased in.

This half runs with each state and touches no image. `Locator` makes its `Correction` of each
frame, which may happen in another process.
"""

import numpy as np

from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    quat_multiply,
    quat_to_matrix,
    rotate_z,
    yaw_of,
    yaw_quat,
)
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.drift import LEAN, YAW, DriftFilter, Z
from nvm_perception.pose.heading import SteadyHeading
from nvm_perception.pose.stance import Stance
from nvm_perception.pose.track import PERIOD, PoseTrack

_FILTER_STEPS = 5  # Control steps between two of the filter's.
_EASING = 0.15  # Of the drift that is not yet in `odom`, for each control step.
_FASTEST = PERIOD * np.array([0.15, 0.15, 0.15, 0.1])  # m/s and rad/s at which it may go in.
_BLIND_AFTER = 0.5  # s without ground in view
_SWAY, _TILT, _HEADING = 0.01, 0.02, 0.005  # m, rad and rad of error at any time.


class PoseEstimator:
    def __init__(self, count: int) -> None:
        self.pose = np.tile(IDENTITY_POSE, (count, 1))  # In `odom`, which starts at the trunk.
        self.reckoned = self.pose.copy()
        self.track = PoseTrack(count)
        self.owed_rise = np.zeros(count)  # m that the next `advance` adds to the legs' step.
        self._heading, self._stance = SteadyHeading(count), Stance(count)
        self._drift, self._steps = DriftFilter(count), 0
        self._held_yaw = np.zeros(count)  # rad that the feet have added to the IMU's
        self._eased = np.zeros((count, 4))  # x, y, z and yaw of `pose` over `reckoned`
        # Since the filter's last step: the reckoned x, y and z, s at rest, and rad gained in them.
        self._lately = np.zeros((count, 5))
        self._blind_for = np.full(count, np.inf)  # s
        self._fused = np.full(count, -np.inf)  # s, of the last frames, with no step of the clock

    @property
    def gyro_bias(self) -> Array:
        """(n,) rad/s at which the IMU's yaw is found to drift."""
        return self._drift.bias

    def covariance(self) -> Array:
        """(n, 6, 6) of `pose`: x, y and z in m, then roll, pitch and yaw in rad.

        Its growth between two times is the doubt of the way between them.
        """
        covariance, places = np.zeros((len(self.pose), 6, 6)), np.array([0, 1, 2, 5])
        covariance[:, places[:, None], places] = self._drift.covariance[:, :4, :4]
        return covariance + np.diag([*[_SWAY] * 3, _TILT, _TILT, _HEADING]) ** 2

    def reset(self, robots: Array) -> None:
        self.pose[robots] = self.reckoned[robots] = IDENTITY_POSE
        self._held_yaw[robots] = self._eased[robots] = self._lately[robots] = 0
        self.owed_rise[robots] = 0
        self._blind_for[robots], self._fused[robots] = np.inf, -np.inf
        for part in (self._heading, self._stance, self._drift):
            part.reset(robots)

    def orient(self, stamp: float, orientation: Array, gyro: Array) -> Array:
        """The IMU's (n, 4) orientations as they are believed. Call it before each `advance`."""
        return self._heading.update(orientation, gyro, stamp - self.track.span[1])

    def advance(
        self, stamp: float, orientation: Array, moved: Array, legs: Array, loads: Array
    ) -> None:
        """One control step, in which the legs `moved` (n, 3) m in the level frame.

        `legs` are as `own_legs` describes them, and `loads` as `Stance.hold` takes them.
        """
        turned = quat_multiply(yaw_quat(self._held_yaw), orientation)
        step = rotate_z(moved, yaw_of(turned))
        step[:, 2] += self.owed_rise
        self.owed_rise[:] = 0
        feet = legs[:, :, 2] @ quat_to_matrix(turned).swapaxes(1, 2)
        held = self._stance.hold(self.reckoned[:, :3] + step, feet, loads)
        step += held[:, :3]
        self._held_yaw += held[:, 3]
        self.reckoned = np.hstack([self.reckoned[:, :3] + step, turned])

        self._lately += np.column_stack([step, PERIOD * self._stance.is_planted, -held[:, 3]])
        self._steps += 1
        if self._steps % _FILTER_STEPS == 0:
            self._step_filter()
        self._ease_in(step)
        self.track.add(stamp, self.pose, legs, self.reckoned)

    def fuse(self, robots: Array, stamps: Array, found: Correction) -> None:
        """Take what depth found in k robots' frames of these stamps. Old news is ignored."""
        times = np.minimum(stamps + found.clock_offset, self.track.span[1]) + self.track.stepped
        is_new = times > self._fused[robots] + PERIOD
        self._fused[robots[is_new]] = times[is_new]
        robots, stamps, found = robots[is_new], stamps[is_new], found.of(is_new)
        drift, then = self._drift, self.track.reckoned_at(robots, stamps + found.clock_offset)
        yaw = yaw_of(then[:, 3:])

        is_level = drift.see_slope(robots, found.ground[:, 1:])
        step = rotate_z(found.step, yaw + drift.state[robots, YAW])
        # Depth measured the step in a frame in which level ground seems to rise.
        lean = np.where(is_level, found.ground[:, 1], drift.state[robots, LEAN])
        step[:, 2] -= lean * found.advance
        drift.state[robots, : Z + 1] += step
        self._blind_for[robots[found.advance != 0]] = 0
        drift.see_floor(robots[is_level], (then[:, 2] - found.ground[:, 0])[is_level])
        walled = np.isfinite(found.wall).all(1)
        drift.see_wall(robots[walled], (yaw + found.wall[:, 0])[walled], found.wall[walled, 1])

    def _step_filter(self) -> None:
        seconds, (resting, gained) = _FILTER_STEPS * PERIOD, self._lately[:, 3:].T
        self._drift.predict(self._lately[:, :3], seconds, resting, self._blind_for < _BLIND_AFTER)
        if len(rested := np.flatnonzero(resting)):
            self._drift.rest(rested, gained[rested], resting[rested])
        self._lately[:] = 0
        self._blind_for += seconds

    def _ease_in(self, step: Array) -> None:
        eased, drift = self._eased, self._drift.state
        eased[:, :3] += rotate_z(step, eased[:, 3]) - step
        way = self._lately[:, :3]
        wanted = drift[:, : YAW + 1].copy()
        wanted[:, :3] += rotate_z(way, drift[:, YAW]) - way
        eased += np.minimum(np.maximum(_EASING * (wanted - eased), -_FASTEST), _FASTEST)
        turned = quat_multiply(yaw_quat(eased[:, 3]), self.reckoned[:, 3:])
        self.pose = np.hstack([self.reckoned[:, :3] + eased[:, :3], turned])
