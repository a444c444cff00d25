"""The robot's own legs, drawn into its depth images as capsules."""

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.own_legs import limbs_in_camera

_RADIUS = 0.022  # m


def draw_legs(depth: Array, lens: Intrinsics, legs: Array, mounts: Array) -> None:
    """Into (k, h, w) metres, from (k, 4, 3, 3) `legs` and (k, 7) optical frames on the trunk."""
    limbs, (x, y) = limbs_in_camera(legs, mounts), lens.slopes()
    sides = np.array([[-1, 0, x[0]], [1, 0, -x[-1]], [0, -1, y[0]], [0, 1, -y[-1]]])
    outside = limbs @ (sides / np.linalg.norm(sides, axis=1, keepdims=True)).T > _RADIUS
    for image, limb in zip(*np.nonzero(~outside.all(2).any(2)), strict=True):
        hit = _capsule_depth(lens.rays(), *limbs[image, limb])
        nearer = (hit > 0) & ((hit < depth[image]) | (depth[image] == 0))
        depth[image][nearer] = hit[nearer]


def _capsule_depth(rays: Array, start: Array, end: Array) -> Array:
    """Where (h, w, 3) rays meet the ball on the axis that each passes closest to; else 0."""
    axis, squared = end - start, (rays**2).sum(-1)
    on_axis, on_start = rays @ axis, rays @ start
    across = np.maximum(axis @ axis - on_axis**2 / squared, 1e-12)
    share = ((on_axis * on_start / squared - axis @ start) / across).clip(0, 1)
    centres = start + share[..., None] * axis
    middle = (rays * centres).sum(-1) / squared
    spare = middle**2 - ((centres**2).sum(-1) - _RADIUS**2) / squared
    return np.where(spare > 0, middle - np.sqrt(spare.clip(0)), 0)
