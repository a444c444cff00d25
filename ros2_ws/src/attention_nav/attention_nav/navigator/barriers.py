"""Showing an agent what a depth camera does not: a ledge or a boundary is drawn as a wall."""

import numpy as np

from attention_nav.agent.body import TRUNK_HEIGHT
from attention_nav.agent.senses import shrunk
from attention_nav.agent.shape import SIDE
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import Array, pose_matrix

POST_RADIUS = 0.08  # m. Posts that are closer than twice this make a wall.

_ALREADY_SEEN = 0.25  # m. A real wall this close behind a post is the better picture of it.
_NEAREST_POST = 0.05  # m ahead of the camera


def with_barriers(depth: Array, lens: Intrinsics, mount: Mount, posts: Array) -> Array:
    """(64, 64) metres from (h, w), with a tall post at each of (k, 2) places around the trunk."""
    small, matrix = shrunk(depth), pose_matrix(mount.optical_pose())
    posts = posts - matrix[:2, 3]
    posts = posts[posts[:, 0] > _NEAREST_POST]
    if not len(posts):
        return small
    centres = (np.arange(SIDE) + 0.5) / SIDE
    right = (centres * depth.shape[1] - 0.5 - lens.cx) / lens.fx
    down = (centres * depth.shape[0] - 0.5 - lens.cy) / lens.fy
    rays = np.stack([*np.meshgrid(right, down), np.ones((SIDE, SIDE))], -1) @ matrix[:, :3].T
    forward = np.maximum(rays[..., 0], 1e-6)
    aside = np.abs((rays[..., 1] / forward)[..., None] * posts[:, 0] - posts[:, 1])
    wall = np.where(aside < POST_RADIUS, posts[:, 0], np.inf).min(-1) / forward
    # Where the ray would reach the floor first, the floor is drawn, whether it is there or not.
    floor = (TRUNK_HEIGHT + matrix[2, 3]) / np.maximum(-rays[..., 2], 1e-6)
    drawn = np.minimum(wall, floor)
    hidden = np.isfinite(wall) & ((small == 0) | (drawn < small - _ALREADY_SEEN))
    return np.where(hidden, drawn, small).astype(np.float32)


def fence(centre: Array, radius: float, within: float) -> Array:
    """(k, 2) posts of a circle around a (2,) centre, those `within` metres of the origin."""
    bearing = np.arctan2(-centre[1], -centre[0])
    arc = np.arange(-1, 1, POST_RADIUS / within) * min(1.5 * within / radius, np.pi)
    posts = centre + radius * np.column_stack([np.cos(bearing + arc), np.sin(bearing + arc)])
    return posts[np.linalg.norm(posts, axis=1) < within]


def scan_points(ranges: Array, first: float, increment: float) -> Array:
    """(k, 2) where the beams of a scan end, leaving out those that meet nothing."""
    angles = first + increment * np.arange(len(ranges))
    met = np.isfinite(ranges)
    return ranges[met, None] * np.column_stack([np.cos(angles[met]), np.sin(angles[met])])
