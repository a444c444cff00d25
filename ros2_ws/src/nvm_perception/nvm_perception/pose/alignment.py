"""Point-to-plane alignment of a new frame with samples of the kept ones, under a prior.

Noise gives every measured normal a little of every direction, which would let a bare floor or a
straight edge pull the pose along itself. So ground only tells height and tilt, and faces only tell
the one or two directions that many of them share. A brink counts as a face.
"""

from dataclasses import dataclass

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.pose.brinks import match_brinks
from nvm_perception.pose.surfaces import (
    DEPTH_ERROR,
    INVERSE_NOISE,
    LEVEL,
    PER_KIND,
    SAME_WAY,
    SAMPLES_SHAPE,
    Surfaces,
)

_GATES = (0.05, 0.025, 0.012)  # m. In each round, matches this far apart count a quarter.
_ALONG_THE_MOST = 0.85  # The cosine within which a face is taken to lie as most do.
_ENOUGH_FACES = 8
_SHARED = 8.0  # Matches share errors: this many are worth one independent match.
_BRINK_ERROR = 0.006  # m. A pixel covers about 0.02 of ground, and the edge is anywhere in it.
_CONTRADICTION = 0.05  # m
_ENOUGH_WITNESSES = 12
_BEHIND = 0.02  # m


@dataclass(frozen=True)
class Alignment:
    motion: Array  # (k, 6) shift in m, then turn in rad about the origin, for the new frame
    seen: Array  # (k, 6, 6): the share of the prior's error that depth has removed
    contradicted: Array  # (k,) whether the new frame shows other ground than the last reference


def align(
    samples: Array, cameras: Array, new: Surfaces, camera: Array, lens: Intrinsics, spread: Array
) -> Alignment:
    """`samples` of (k, r) reference frames, whose (k, r, 3, 4) `cameras` and the new (k, 3, 4) one
    map into a level frame around the trunk. `spread` is the prior's (k, 6) standard deviations.
    """
    count, to_level = len(samples), cameras[..., :3].swapaxes(-1, -2)
    points = (samples[..., :3] @ to_level + cameras[:, :, None, :, 3]).reshape(count, -1, 3)
    normals = (samples[..., 3:6] @ to_level).reshape(count, -1, 3)
    real = samples[..., 6].reshape(count, -1) > 0
    kinds = np.arange(points.shape[1]) % SAMPLES_SHAPE[0] // PER_KIND
    is_face, brinks, edges = kinds > 0, np.flatnonzero(kinds > 1), new.samples[:, 2 * PER_KIND :]
    new_brinks = edges[..., :3] @ camera[..., :3].swapaxes(1, 2) + camera[:, None, :, 3]
    facing, prior = normals @ camera[..., :3], np.eye(6) / spread[:, None] ** 2
    motion, rows = np.zeros((count, 6)), np.arange(count)[:, None]
    for gate in _GATES:
        moved = points - motion[:, None, :3] - points @ _cross_matrix(motion[:, 3:])
        local = (moved - camera[:, None, :, 3]) @ camera[..., :3]
        pixels, in_view = _project(local, lens)
        planes = new.planes[rows, pixels]
        reach = 1 / np.maximum(np.sqrt(_dot(planes, planes)), 1e-6)  # m from the camera
        apart = (1 - _dot(planes, local)) * reach
        matched = real & in_view & (-_dot(planes, facing) * reach > SAME_WAY)
        variance = DEPTH_ERROR**2 + (INVERSE_NOISE * local[..., 2] * reach) ** 2
        matched[:, brinks], variance[:, brinks] = False, _BRINK_ERROR**2
        if edges[..., 6].any():
            old = moved[:, brinks], normals[:, brinks]
            apart[:, brinks], near = match_brinks(*old, new_brinks, edges[..., 6] > 0)
            matched[:, brinks] = near & real[:, brinks]
        trust = matched / (1 + apart**2 / (gate**2 + variance)) ** 2
        if gate == _GATES[0]:
            slopes = _slopes(points, normals, is_face, trust)
        weighted = (slopes * (trust / (_SHARED * variance))[..., None]).swapaxes(1, 2)
        information = weighted @ slopes
        covariance = np.linalg.inv(information + prior)
        pull = weighted @ apart[..., None] - prior @ motion[..., None]
        motion += (covariance @ pull)[..., 0]

    last = slice(-SAMPLES_SHAPE[0], 2 * PER_KIND - SAMPLES_SHAPE[0])
    depth = new.depth[rows, pixels[:, last]]
    witness = (real & in_view)[:, last] & (depth > 0)
    drop = (moved[:, last, 2] - camera[:, 2:, 3]) * (1 - depth / local[:, last, 2].clip(1e-3))
    shows_ground = -_dot(planes[:, last], camera[:, None, 2, :3]) * reach[:, last] > LEVEL
    # Something that has come between the camera and the ground contradicts nothing.
    gone = _most(drop > _CONTRADICTION, witness & ~is_face[last], 0.5)
    buried = _most(shows_ground & (drop < -_CONTRADICTION / 2), witness & is_face[last], 0.4)
    # From farther back or lower down, the ground before a gap hides its far face in any case.
    back = cameras[:, -1, :, 3] - camera[..., 3]
    buried &= np.maximum(_dot(back[:, :2], camera[:, :2, 2]), back[:, 2]) < _BEHIND
    return Alignment(motion, covariance @ information, gone | buried)


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i", a, b)


def _cross_matrix(turn: Array) -> Array:
    """(k, 3, 3) such that `points @ matrix` is the cross product of `turn` with the points."""
    return turn[:, [[0, 2, 1], [2, 0, 0], [1, 0, 0]]] * [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]


def _project(points: Array, lens: Intrinsics) -> tuple[Array, Array]:
    depth = np.maximum(points[..., 2], 1e-3)
    column = np.rint(points[..., 0] / depth * lens.fx + lens.cx)
    row = np.rint(points[..., 1] / depth * lens.fy + lens.cy)
    inside = (column >= 0) & (column < lens.width) & (row >= 0) & (row < lens.height)
    inside &= points[..., 2] > 0
    return ((row * lens.width + column) * inside).astype(np.intp), inside


def _slopes(points: Array, normals: Array, is_face: Array, trust: Array) -> Array:
    """(k, p, 6): how each match closes as the new frame moves, in the directions it can tell."""
    ways = (normals[..., 0] + 1j * normals[..., 1]) * is_face
    ways /= np.maximum(np.abs(ways), 1e-6)
    most = np.exp(0.5j * np.angle((trust * ways**2).sum(1, keepdims=True)))
    cosine = (ways * most.conj()).real
    along = np.abs(cosine) > _ALONG_THE_MOST
    ways = np.where(along, np.sign(cosine) * most, ways)
    for group in (along, ~along & is_face):
        ways[group & ((trust * group).sum(1, keepdims=True) < _ENOUGH_FACES)] = 0
    x, y, z = ways.real, ways.imag, np.broadcast_to(~is_face, ways.shape)
    forward, left, up = points[..., 0], points[..., 1], points[..., 2]
    turns = left * z - up * y, up * x - forward * z, forward * y - left * x
    return np.stack([x, y, z, *turns], -1)


def _most(found: Array, among: Array, share: float) -> Array:
    return (found & among).sum(1) > np.maximum(share * among.sum(1), _ENOUGH_WITNESSES)
