"""Running an exported memory: a stack of frames in, a latent out."""

from pathlib import Path

import numpy as np

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.depth.frames import Vision
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array, compose, in_level_frame, pose_matrix
from nvm_perception.memory.onnx_network import OnnxNetwork
from nvm_perception.pose.mount import turned_mounts

_AT_ONCE = 4


def camera_transforms(trunk_poses: Array, mount: Mount, turns: Array | None = None) -> Array:
    """(n, frames, 3, 4) from each frame's optical frame to the level frame of the newest.

    `trunk_poses` is (n, frames, 7) in any level frame, newest first. `turns` are a `Correction`'s.
    """
    relative = in_level_frame(trunk_poses, trunk_poses[:, :1])
    mounts = mount.optical_pose() if turns is None else turned_mounts(mount, turns)[:, None]
    return pose_matrix(compose(relative, mounts)).astype("f4")


class Memory(OnnxNetwork):
    """Takes (n, frames, h, w) depth and their `camera_transforms`; gives (n, latent_size)."""

    def __init__(self, folder: Path, calibration: Calibration | None = None) -> None:
        """A calibration's mount replaces the one that the memory was trained with."""
        super().__init__(folder, "memory")
        try:
            self.policy_id: str = self.description["id"]
            self.latent_size: int = self.outputs["latent"][1]
            self.corrects_poses: bool = self.description["corrects_poses"]
            vision = self.description["vision"]
            mount = Mount(**{key: tuple(value) for key, value in vision["mount"].items()})
            self.trained_mount, mount = mount, calibration.mount if calibration else mount
            intrinsics = Intrinsics(**vision["intrinsics"])
            kept = vision["frames"], vision["spacing"], vision["keep"]
            self.vision = Vision(intrinsics, mount, *kept)
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.path} has an incomplete description: {error}") from None

    def __call__(self, *inputs: Array) -> Array:
        """A few stacks at a time, whose voxels stay in the processor's cache."""
        run, starts = super().__call__, range(0, len(inputs[0]), _AT_ONCE)
        return np.vstack([run(*(part[at : at + _AT_ONCE] for part in inputs)) for at in starts])

    def recall(
        self, depth: Array, trunk_poses: Array, turns: Array | None = None
    ) -> tuple[Array, Array | None]:
        """One stack's latent, and its terrain if this memory keeps one.

        The terrain is (x cells, y cells, 4): x, y and z in metres in the newest frame's level
        frame, then 1 where the camera saw the ground and 0 where the memory infers it.
        """
        transforms = camera_transforms(trunk_poses[None], self.vision.mount, turns)
        latent, *terrain = self.run(list(self.outputs), depth[None], transforms)
        return latent[0], terrain[0][0] if terrain else None
