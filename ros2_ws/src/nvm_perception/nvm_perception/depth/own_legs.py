"""Taking the robot's own legs out of its depth images, so that they never become terrain.

`legs` is (k, 4, 3, 3): each leg's shoulder, knee and foot, in metres in the trunk's frame. The
front legs come first.
"""

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array, quat_to_matrix

LEGS_SHAPE = (4, 3, 3)

_REACH = 0.07  # m: a limb's radius, and how far it swings within the error of a stamp.


def _limbs_in_camera(legs: Array, mounts: Array) -> Array:
    """(k, 8, 2, 3) ends of the thighs and calves, given (k, 7) optical frames on the trunk."""
    points = (legs - mounts[:, None, None, :3]) @ quat_to_matrix(mounts[:, None, 3:])
    return points[:, :, [[0, 1], [1, 2]]].reshape(-1, 8, 2, 3)


def erase_legs(depth: Array, lens: Intrinsics, legs: Array, mounts: Array) -> None:
    """Lose the pixels of (k, h, w) metres that lie on or beside a leg."""
    limbs = _limbs_in_camera(legs, mounts)
    farthest = limbs[..., 2].max((1, 2)) + _REACH
    near = np.nonzero((depth > 0) & (depth < farthest[:, None, None]))
    if not len(near[0]):
        return
    (images, rows, columns), (x, y) = near, lens.slopes()
    points = np.column_stack([x[columns], y[rows], np.ones(len(rows))]) * depth[near][:, None]
    offsets = points[:, None] - limbs[images, :, 0]
    axes = (limbs[:, :, 1] - limbs[:, :, 0])[images]
    share = ((offsets * axes).sum(-1) / (axes**2).sum(-1)).clip(0, 1)
    distance = np.linalg.norm(offsets - share[..., None] * axes, axis=-1).min(1)
    depth[near] *= distance > _REACH
