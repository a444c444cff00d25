"""The flat patches in depth frames, and a sample of those that are ground and those that are faces.

A plane is the vector v with v·p = 1 for its points p in the optical frame. Inverse depth is linear
in it, and so is a stereo camera's noise, which is why patches are fitted there.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.pose.brinks import BRINKS, find_brinks

PER_KIND = 64  # Samples of ground, and then as many of faces. Those of brinks follow.
SAMPLES_SHAPE = (2 * PER_KIND + BRINKS, 7)  # Point, normal towards the camera, and 1 if it is real.
LEVEL = 0.85  # Ground has normals whose upward part is above this,
UPRIGHT = 0.4  # and faces below this.
SAME_WAY = 0.8  # The cosine between two normals of one surface.
INVERSE_NOISE = 0.008  # 1/m in a patch's inverse depth
DEPTH_ERROR = 0.003  # m that no sensor beats

_ROUGHNESS = 0.028  # 1/m of inverse depth: the most by which a patch may differ from its plane.
_RANGE = 1.8  # m
_PERSON_WIDTH = 0.6  # m
_SAME_FACE = 0.03, 0.15  # m off a sample's plane, and more for each metre along it.
_TOP_ABOVE, _TOP_WITHIN = 0.02, 0.3  # m
_MEAN, _SLOPE = np.full(3, 1 / 3, np.float32), np.array([-0.5, 0, 0.5], np.float32)


@dataclass(frozen=True)
class Patches:
    """Those of k frames that share no pixel, at any range."""

    rays: Array  # (p, 3) through their centres, to a depth of one
    inverse: Array  # (k, p) 1/m
    planes: Array  # (k, p, 3), zero where a patch is not flat


@dataclass(frozen=True)
class Surfaces:
    """Of k frames, with their p = h * w pixels in a row."""

    depth: Array  # (k, p) m, as measured
    planes: Array  # (k, p, 3), zero where the 3x3 pixels around are not one plane
    samples: Array  # (k, *SAMPLES_SHAPE), in the optical frame
    patches: Patches

    def of(self, chosen: Array) -> "Surfaces":
        patches = self.patches
        patches = Patches(patches.rays, patches.inverse[chosen], patches.planes[chosen])
        return Surfaces(self.depth[chosen], self.planes[chosen], self.samples[chosen], patches)


@lru_cache(maxsize=4)
def _pixels(lens: Intrinsics) -> tuple[Array, Array, Array, Array]:
    """Each pixel's ray, whether it has all its neighbours, and its fixed rank in the sampling;
    and the pixels at the centres of `Patches`.
    """
    inner = np.zeros((lens.height, lens.width), bool)
    inner[1:-1, 1:-1] = True
    numbers = np.arange(inner.size)
    ranks = (numbers * (np.sqrt(5) - 1) / 2 % 1 + 1).astype(np.float32)
    centres = numbers.reshape(inner.shape)[1:-1:3, 1:-1:3].ravel()
    return lens.rays().reshape(-1, 3).astype(np.float32), inner.ravel(), ranks, centres


def find_surfaces(depth: Array, lens: Intrinsics, up: Array) -> Surfaces:
    """From (k, h, w) metres, and (k, 3) directions of up in their optical frames."""
    count, (rays, inner, ranks, centres) = len(depth), _pixels(lens)
    tall = depth.reshape(-1, lens.width)
    # A lost pixel stands far off any plane, and so spoils its patches.
    inverse = np.divide(1, tall, out=np.full(tall.shape, -1, np.float32), where=tall > 0)
    mean, across, down, squares = (
        cv2.sepFilter2D(image, -1, along_row, along_column).reshape(count, -1)
        for image, along_row, along_column in (
            (inverse, _MEAN, _MEAN),
            (inverse, _SLOPE, _MEAN),
            (inverse, _MEAN, _SLOPE),
            (inverse * inverse, _MEAN, _MEAN),
        )
    )
    misfit = squares - mean * mean - (across * across + down * down) * (2 / 3)
    flat = (misfit < _ROUGHNESS**2) & (mean > 0) & inner
    x, y = across * lens.fx * flat, down * lens.fy * flat
    z = mean * flat - x * rays[:, 0] - y * rays[:, 1]
    distant = np.stack([part[:, centres] for part in (x, y, z)], -1)
    patches, near = Patches(rays[centres], mean[:, centres], distant), mean > 1 / _RANGE
    x, y, z = x * near, y * near, z * near
    planes, size = np.stack([x, y, z], -1), np.sqrt(x * x + y * y + z * z)
    upward = -(planes @ up[:, :, None].astype(np.float32))[..., 0]
    kinds = np.stack([upward > LEVEL * size, np.abs(upward) < UPRIGHT * size], 1)
    chosen = np.argpartition((0.5 - kinds) * ranks, PER_KIND, -1)[..., :PER_KIND]
    real = np.take_along_axis(kinds, chosen, -1).reshape(count, -1, 1)
    at = np.arange(count)[:, None], chosen.reshape(count, -1)
    points = rays[at[1]] / np.maximum(mean[at], 1 / _RANGE)[..., None]
    normals = -planes[at] / np.maximum(size[at], 1e-6)[..., None]
    real[:, PER_KIND:, 0] &= _is_built(points, normals, real[..., 0], up)
    samples = np.concatenate([points, normals, real], -1, dtype=np.float32)
    samples = np.hstack([samples, find_brinks(depth, lens, up)])
    return Surfaces(depth.reshape(count, -1), planes, samples, patches)


def _is_built(points: Array, normals: Array, real: Array, up: Array) -> Array:
    """(k, PER_KIND) which faces are wider than a person, or have ground on top as a step has.

    A person who walks slowly looks just like odometry that errs, so only shape can tell.
    """
    heights = (points @ up[:, :, None].astype(np.float32))[..., 0]
    flat = points - heights[..., None] * up[:, None].astype(np.float32)
    faces, facing = flat[:, PER_KIND:], normals[:, PER_KIND:]

    def offsets(axes: Array) -> Array:
        """(k, faces, faces): from each face's sample to each other, along the first one's axis."""
        return axes @ faces.swapaxes(1, 2) - (axes * faces).sum(2, keepdims=True)

    along = offsets(np.cross(facing, up[:, None].astype(np.float32)))
    same = np.abs(offsets(facing)) < _SAME_FACE[0] + _SAME_FACE[1] * np.abs(along)
    along *= same & (facing @ facing.swapaxes(1, 2) > SAME_WAY) & real[:, None, PER_KIND:]
    is_wide = along.max(2) - along.min(2) > _PERSON_WIDTH

    ground = flat[:, :PER_KIND]
    apart = (faces**2).sum(2)[..., None] + (ground**2).sum(2)[:, None]
    apart -= 2 * faces @ ground.swapaxes(1, 2)
    above = heights[:, None, :PER_KIND] - heights[:, PER_KIND:, None] > _TOP_ABOVE
    return is_wide | (above & (apart < _TOP_WITHIN**2) & real[:, None, :PER_KIND]).any(2)
