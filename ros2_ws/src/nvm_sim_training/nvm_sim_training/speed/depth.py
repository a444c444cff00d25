"""Our depth renderer against MuJoCo's rays: in alternation, with equal results."""

import time
from collections.abc import Callable

import numpy as np

from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import Array, compose, quat_from_rpy
from nvm_sim_training.mujoco.reference import MultiRayCamera
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.terrain.generators import generate

_VISION, _FAR = Vision(), 4.0

Work = Callable[[], object]


def _speed_up(ours: Work, other: Work, rounds: int) -> float:
    """The median of the rounds' ratios of time. A first round, which compiles, is left out."""
    ratios = []
    for _ in range(rounds + 1):
        started = time.perf_counter()
        ours()
        between = time.perf_counter()
        other()
        ratios.append((time.perf_counter() - between) / (between - started))
    return float(np.median(ratios[1:]))


def _trunk_poses(boxes: Array, xs: Array, rng: np.random.Generator) -> Array:
    """(k, 7), walking along the course."""
    below = (boxes[:, 0] <= xs[:, None]) & (xs[:, None] <= boxes[:, 3]) & (boxes[:, 5] < 0.99)
    tops = np.where(below, boxes[:, 5], 0).max(1)
    place = np.column_stack([xs, rng.uniform(-0.3, 0.3, len(xs)), tops + 0.29])
    return np.hstack([place, quat_from_rpy(rng.uniform(-0.1, 0.1, (len(xs), 3)))])


def _rendered(boxes: Array, cameras: Array) -> Array:
    course = boxes[None], np.array([len(boxes)]), np.zeros(len(cameras), int)
    return render_depth(*course, cameras, _VISION.intrinsics, _FAR)


def depth_vs_multiray(terrain: str, rounds: int) -> float:
    rng = np.random.default_rng(0)
    boxes = generate(terrain, rng).boxes
    cameras = compose(
        _trunk_poses(boxes, np.linspace(0, 8, 128), rng), _VISION.mount.optical_pose()
    )
    inside = (cameras[:, None, :3] > boxes[:, :3]) & (cameras[:, None, :3] < boxes[:, 3:])
    cameras, reference = (
        cameras[~np.any(inside.all(2), 1)],
        MultiRayCamera(boxes, _VISION.intrinsics, _FAR),
    )

    def by_rays() -> Array:
        return np.array([reference.render(camera) for camera in cameras])

    if (np.abs(_rendered(boxes, cameras) - by_rays()) < 1e-4).mean() <= 0.999:
        raise AssertionError("the two renderers differ")
    return _speed_up(lambda: _rendered(boxes, cameras), by_rays, rounds)
