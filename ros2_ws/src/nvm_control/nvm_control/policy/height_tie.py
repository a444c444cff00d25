"""Keeping the height map under the feet.

A camera that climbs sees few treads from above, so nothing corrects the legs' height, and the
ground under the rear feet is remembered centimetres off. A loaded foot knows better. While a robot
marks time on a stale map, the same error is the pose's, and the next frame would not meet the last.
"""

import numpy as np

from nvm_control.guard.gaps import HeightMap
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

_GAIN, _FADING = 0.1, 0.997  # For each control step: of a foot's error, and of what is known.
_LOADED = 25.0  # N
_AROUND = 0.035 * np.array([0, 1, -1, 1j, -1j])  # m from a foot, where the map must be level:
_LEVEL = 0.04  # m. By an edge, a foot may be taken for the other side.
_MOST = 0.08  # m. With a larger error, the foot is on something that the map lacks.
_BEHIND = 1.3  # The share of the way from the front hips to the rear, up to which the error grows.


class HeightTie:
    def __init__(self, count: int, robot: RobotSpec) -> None:
        self.errors = np.zeros((count, 2))  # m of the map over the ground, in front and at the rear
        self._hip, self._radius = robot.hip_x, robot.foot_radius

    def reset(self, robots: Array) -> None:
        self.errors[robots] = 0

    def update(
        self,
        heights: HeightMap,
        latents: Array,
        motion: Array,
        feet: Array,
        loads: Array,
        stale: Array,
    ) -> Array:
        """(n,) m to raise each trunk by, once a control step.

        `feet` are (n, 4, 3) in the level frame, and have lately borne (n, 4) N at least.
        """
        places = (feet[..., 0] + 1j * feet[..., 1])[..., None] + _AROUND
        under = heights.at(latents, motion[:, [0, 1, 3]], places)
        soles = feet[..., 2] - self._radius + motion[:, 2:3] + heights.floor
        news = under[..., 0] - soles - self.errors.repeat(2, 1)
        news *= (loads > _LOADED) & (np.ptp(under, axis=2) < _LEVEL) & (np.abs(news) < _MOST)
        change = _GAIN * news.reshape(-1, 2, 2).sum(2)
        rise = stale * change.mean(1)
        self.errors = _FADING * self.errors + change - rise[:, None]
        return rise

    def tied(self, heights: HeightMap, latents: Array, motion: Array) -> Array:
        """A copy of the latents, without those errors."""
        x = heights.x_min + heights.cell * (np.arange(heights.shape[0]) + 0.5) - motion[:, :1]
        front, rear = self.errors.T[..., None]
        errors = front + (rear - front) * ((1 - x / self._hip) / 2).clip(0, _BEHIND)
        latents = latents.copy()
        heights.of(latents)[:] -= (errors / heights.unit).astype(latents.dtype)[..., None]
        return latents
