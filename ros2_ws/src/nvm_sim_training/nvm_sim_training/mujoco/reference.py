"""Depth by MuJoCo's own rays: the plain reference that the renderer is tested and timed against."""

import mujoco
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.terrain.course import Course


class MultiRayCamera:
    def __init__(
        self, boxes: Array, lens: Intrinsics, far: float, rotations: Array | None = None
    ) -> None:
        spec = mujoco.MjSpec()
        for box in Course("", boxes, rotations=rotations).oriented():
            shape = mujoco.mjtGeom.mjGEOM_BOX
            spec.worldbody.add_geom(type=shape, pos=box[:3], size=box[3:6], quat=box[6:])
        self._model, self._rays, self._far = spec.compile(), lens.rays(), far
        self._data = mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, self._data)
        self._cutoff = far * np.linalg.norm(self._rays, axis=-1).max()

    def render(self, pose: Array) -> Array:
        """(h, w) metres along the optical axis from a (7,) optical frame; 0 for no hit."""
        rays = self._rays.reshape(-1, 3) @ quat_to_matrix(pose[3:]).T
        geoms, depth = np.empty(len(rays), np.int32), np.empty(len(rays))
        mujoco.mj_multiRay(
            self._model, self._data, pose[:3], rays.ravel(), None, True, -1,
            geoms, depth, None, len(rays), self._cutoff,
        )  # fmt: skip
        return np.where((depth > 0) & (depth <= self._far), depth, 0).reshape(self._rays.shape[:2])
