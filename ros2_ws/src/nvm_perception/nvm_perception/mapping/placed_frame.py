"""A depth frame as the maps take it: thinned, without the robot's legs, and placed in `odom`."""

from dataclasses import astuple, dataclass

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

_PLACING = 20  # Numbers in the last row: the lens, the camera and the stance.


@dataclass(frozen=True)
class PlacedFrame:
    depth: Array  # (h, w) m, 0 where lost
    lens: Intrinsics
    camera: Array  # (3, 4) [R | t] of the optical frame
    stance: Array  # (4,) the trunk's x and y, the z of the ground at its feet, and its yaw

    def rows(self) -> Array:
        """(h + 1, w) float32: the depth, and then all the rest."""
        placing = np.r_[astuple(self.lens)[2:], self.camera.ravel(), self.stance]
        return np.vstack([self.depth, np.resize(placing, self.lens.width)]).astype("f4")

    @classmethod
    def from_rows(cls, rows: Array) -> "PlacedFrame":
        if len(rows) < 4 or rows.shape[1] < _PLACING or not np.isfinite(rows).all():
            raise InputError(f"a placed frame is rows of {_PLACING} or more finite numbers")
        pixels, camera, stance = np.split(rows[-1, :_PLACING].astype(float), [4, 16])
        lens = Intrinsics(rows.shape[1], len(rows) - 1, *pixels.tolist())
        return cls(rows[:-1], lens, camera.reshape(3, 4), stance)
