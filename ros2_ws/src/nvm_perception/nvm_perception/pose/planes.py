"""The largest plane of near ground, and the largest wall at any range, in each of k frames.

Planes are vectors as in `surfaces`, in the optical frame.
"""

from dataclasses import dataclass

import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.pose.surfaces import DEPTH_ERROR, INVERSE_NOISE, UPRIGHT, Patches

_GROUND = np.cos(np.radians(45))  # Wide enough for a camera that is far off its mount.
_GROUND_REACH = 1.8  # Times the depth of the nearest ground.
_CANDIDATES = 8
_GATES = (8.0, 4.0, 2.0, 1.5)  # Standard deviations. In each round, patches this far off count 1/4.
_PATCH_SLOPE_ERROR = 0.25, 0.2  # 1/m, and a share of the plane's vector.
_LEAST_PATCHES = 10


@dataclass(frozen=True)
class Planes:
    """With NaN for a frame that shows none."""

    normal: Array  # (k, 3) unit, towards the camera
    distance: Array  # (k,) m from the camera
    across: Array  # (k,) m: the standard deviation of its points along their longest axis
    error: Array  # (k, 3, 3) rad²: the covariance of the normal
    askew: Array  # (k, 3) rad between the normal and the mean of its patches' own


def find_planes(patches: Patches, up: Array) -> tuple[Planes, Planes]:
    """Ground and walls, given (k, 3) directions of up in the optical frames."""
    size = np.linalg.norm(patches.planes, axis=-1)
    upward = -(patches.planes @ up[:, :, None].astype(np.float32))[..., 0]
    ground, walls = upward > _GROUND * size, np.abs(upward) < UPRIGHT * size
    # Farther out, a floor and a gentle ramp beyond it would pass for one slanted plane.
    nearest = -np.partition(-patches.inverse * ground, _LEAST_PATCHES, 1)[:, _LEAST_PATCHES, None]
    ground &= patches.inverse * _GROUND_REACH > nearest
    return _largest(patches, ground), _largest(patches, walls)


def _largest(patches: Patches, among: Array) -> Planes:
    rays, inverse, rows = patches.rays, patches.inverse, np.arange(len(among))
    counted = among.cumsum(1)
    ranks = counted[:, -1:] * (np.arange(_CANDIDATES) + 0.5) / _CANDIDATES
    candidates = patches.planes[rows[:, None], (counted[:, None] > ranks[..., None]).argmax(2)]
    support, _ = _weights(patches, among, candidates, _GATES[0])
    plane = candidates[rows, support.sum(2).argmax(1), None]
    for gate in _GATES:
        trust, variance = _weights(patches, among, plane, gate)
        weighted = rays.T * (trust / variance)
        covariance = np.linalg.inv((weighted @ rays).astype(float) + np.eye(3))
        misfit = inverse[:, None] - plane @ rays.T
        plane = plane + (covariance @ (weighted * misfit).sum(2, keepdims=True)).swapaxes(1, 2)
        plane = plane.astype(np.float32)

    total = trust.sum((1, 2))
    distance = 1 / np.linalg.norm(plane[:, 0].astype(float), axis=1).clip(1e-3)
    distance[total < _LEAST_PATCHES] = np.nan
    share = trust / total.clip(1)[:, None, None]
    points = rays / inverse.clip(0.1)[..., None]
    points -= share @ points
    across = np.sqrt(np.linalg.eigvalsh((points.swapaxes(1, 2) * share) @ points)[:, -1].clip(0))
    askew = (share @ patches.planes - plane)[:, 0] * distance[:, None]
    normal, error = -plane[:, 0] * distance[:, None], covariance * distance[:, None, None] ** 2
    return Planes(normal, distance, across, error, askew)


def _weights(patches: Patches, among: Array, planes: Array, gate: float) -> tuple[Array, Array]:
    """(k, c, p): how far each patch belongs to each of (k, c, 3) planes, and its variance."""
    own, inverse = patches.planes, patches.inverse[:, None]
    squared = (planes**2).sum(2, keepdims=True)
    # The edges of a staircase lie in a plane too, but its patches do not lie along that.
    apart = squared - 2 * planes @ own.swapaxes(1, 2) + np.einsum("kpi,kpi->kp", own, own)[:, None]
    along = apart < _PATCH_SLOPE_ERROR[0] ** 2 + _PATCH_SLOPE_ERROR[1] ** 2 * squared
    variance = INVERSE_NOISE**2 + (DEPTH_ERROR * inverse) ** 2 * squared
    misfit = (inverse - planes @ patches.rays.T) ** 2 / (gate**2 * variance)
    return (along & among[:, None]) / (1 + misfit) ** 2, variance
