"""A Kalman filter of how far the reckoning of n robots has drifted.

Summed steps drift without bound, even those that depth has measured. Two landmarks bound that:
the height of the level ground in view, and the direction of the walls, up to a quarter turn. Each
is a state. When another floor or other walls have taken its place, it starts again from the pose,
and keeps the pose's error as its own, so a building need not be square or have one floor.

Maps of the last few metres lie in `odom`, so nothing may shift it for errors of long ago. Hence a
measurement changes only the states that it is about (Schmidt's filter), and a landmark that has
become too doubtful starts again too.
"""

import numpy as np

from nvm_perception.geometry import Array, rotate_z, wrap_angle

# The states. Position and yaw are added to the reckoning's. `BIAS` is the rate at which the IMU's
# yaw drifts, and `LEAN` the forward slope that level ground seems to have.
X, Y, Z, YAW, BIAS, LEAN, FLOOR, WALLS, SCALE, CRAB = range(10)
_SIZE = 10

# Standard deviations. Scale and crab, shares of each step along it and across it, are never
# estimated: they are here because such errors grow with the way, and not with its root.
_AT_FIRST = {BIAS: 0.004, LEAN: np.radians(1.0), SCALE: 0.025, CRAB: 0.015}
_GYRO_NOISE, _BIAS_WANDER = 0.007, 5e-5  # rad and rad/s, for the root of a second
_SLIP = 0.02  # m for the root of a metre walked
_CLIMB_SEEN, _CLIMB_UNSEEN = 0.012, 0.06  # The same upwards, with ground in view and without.
_LEAN_TIME = 20.0  # s in which it forgets.
_SLOPE_NOISE, _HEIGHT_NOISE, _BEARING_NOISE = np.radians(0.5), 0.005, np.radians(0.6)
_CROSS_SLOPE = np.radians(3)  # More is not level ground.

_GATE = 3.0  # Standard deviations
_MOST_DOUBT = {FLOOR: 0.03, WALLS: np.radians(2.5)}  # From the pose: m, and rad
# Each sighting of a landmark adds one to its support, and each of another takes one away.
_MOST_SUPPORT = {FLOOR: 3, WALLS: 20}


class DriftFilter:
    def __init__(self, count: int) -> None:
        self.state = np.zeros((count, _SIZE))
        self.covariance = np.zeros((count, _SIZE, _SIZE))
        self._support = np.zeros((count, _SIZE), int)
        self.reset(np.arange(count))

    @property
    def bias(self) -> Array:
        return self.state[:, BIAS].copy()

    def reset(self, robots: Array) -> None:
        self.state[robots] = 0
        self.covariance[robots] = np.diag([_AT_FIRST.get(each, 0) ** 2 for each in range(_SIZE)])
        self._support[robots] = 0

    def predict(self, way: Array, seconds: float, resting: Array, sees_ground: Array) -> None:
        """Over a (n, 3) reckoned way. The feet held the heading for (n,) of those seconds."""
        state, turning = self.state, seconds - resting
        turned = rotate_z(way, state[:, YAW])
        state[:, :2] += (turned - way)[:, :2]
        state[:, YAW] -= state[:, BIAS] * turning
        state[:, LEAN] *= (fading := np.exp(-seconds / _LEAN_TIME))

        step = np.tile(np.eye(_SIZE), (len(way), 1, 1))
        step[:, :3, SCALE] = turned * (1, 1, 0)
        step[:, X, YAW] = step[:, X, CRAB] = -turned[:, 1]
        step[:, Y, YAW] = step[:, Y, CRAB] = turned[:, 0]
        step[:, YAW, BIAS], step[:, LEAN, LEAN] = -turning, fading
        walked = np.linalg.norm(way, axis=1) * (resting < seconds / 2)
        noise = np.zeros_like(state)
        noise[:, X] = noise[:, Y] = _SLIP**2 * walked
        noise[:, Z] = np.where(sees_ground, _CLIMB_SEEN, _CLIMB_UNSEEN) ** 2 * walked
        noise[:, YAW], noise[:, BIAS] = _GYRO_NOISE**2 * turning, _BIAS_WANDER**2 * seconds
        noise[:, LEAN] = _AT_FIRST[LEAN] ** 2 * (1 - fading**2)
        self.covariance = step @ self.covariance @ step.swapaxes(1, 2)
        self.covariance += noise[..., None] * np.eye(_SIZE)

    def rest(self, robots: Array, gained: Array, seconds: Array) -> None:
        """The IMU's yaw gained (k,) rad on the feet's, in (k,) seconds of standing still."""
        error = gained / seconds - self.state[robots, BIAS]
        self._observe(robots, {BIAS: 1}, error, _GYRO_NOISE**2 / seconds)

    def see_slope(self, robots: Array, slopes: Array) -> Array:
        """Of the ground in view, (k, 2) rad forwards and leftwards. Returns whether it is level."""
        error = slopes[:, 0] - self.state[robots, LEAN]
        error[~(np.abs(slopes[:, 1]) < _CROSS_SLOPE)] = np.nan
        return self._observe(robots, {LEAN: 1}, error, _SLOPE_NOISE**2)

    def see_floor(self, robots: Array, heights: Array) -> None:
        """Level ground lies at these (k,) reckoned heights."""
        error = heights + self.state[robots, Z] - self.state[robots, FLOOR]
        self._see_landmark(robots, FLOOR, Z, error, _HEIGHT_NOISE**2)

    def see_wall(self, robots: Array, bearings: Array, doubts: Array) -> None:
        """A wall faces these (k,) reckoned bearings, with these standard deviations."""
        error = bearings + self.state[robots, YAW] - self.state[robots, WALLS]
        variance = _BEARING_NOISE**2 + doubts**2
        self._see_landmark(robots, WALLS, YAW, wrap_angle(4 * error) / 4, variance)

    def _see_landmark(
        self, robots: Array, landmark: int, own: int, error: Array, variance: Array | float
    ) -> None:
        """`error` is where it is seen, by the `own` state, less where it was thought to be."""
        doubts = self.covariance[robots]
        doubt = doubts[:, landmark, landmark] + doubts[:, own, own] - 2 * doubts[:, landmark, own]
        is_known = (self._support[robots, landmark] > 0) & (doubt < _MOST_DOUBT[landmark] ** 2)
        expected = np.where(is_known & (np.abs(error) < 2 * _MOST_DOUBT[landmark]), error, np.nan)
        terms = {landmark: 1, own: -1} | ({BIAS: 0} if own == YAW else {})
        found = self._observe(robots, terms, expected, variance)
        support = np.where(is_known, self._support[robots, landmark] + 2 * found - 1, 1)
        self._support[robots, landmark] = support.clip(max=_MOST_SUPPORT[landmark])
        new, covariance = robots[~is_known], self.covariance
        self.state[new, landmark] += error[~is_known]
        covariance[new, landmark] = covariance[new, own]
        covariance[new, :, landmark] = covariance[new, :, own]
        covariance[new, landmark, landmark] += np.broadcast_to(variance, error.shape)[~is_known]

    def _observe(
        self, robots: Array, terms: dict[int, int], error: Array, variance: Array | float
    ) -> Array:
        """A sum of states was measured, (k,) over its estimate. Returns if that is believed.

        Only the states in `terms` change.
        """
        row = np.array([terms.get(each, 0) for each in range(_SIZE)])
        shared = self.covariance[robots] @ row
        total = shared @ row + variance
        believed = error**2 < _GATE**2 * total
        robots, shared, total = robots[believed], shared[believed], total[believed, None]
        gain = shared / total * [each in terms for each in range(_SIZE)]
        self.state[robots] += gain * error[believed, None]
        change = gain[:, :, None] * (shared - gain * total / 2)[:, None]
        self.covariance[robots] -= change + change.swapaxes(1, 2)
        return believed
