"""The training robots' depth cameras: those of `mujoco.camera` on tensors, drawn wider."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nvm_perception.camera import MAX_DEPTH, MIN_DEPTH, resample
from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import quat_to_matrix
from nvm_sim_training.config.conditions import BASELINE, FOCAL_LENGTH
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.engine.rays import Rays
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import between, chain, rotate, rotation_by
from nvm_sim_training.env.sensors import Draws

_DISPARITY = FOCAL_LENGTH * BASELINE  # px at a depth of 1 m
_EDGE = 1.0  # px of disparity by which a surface must stand out.
_SHADOW_COLUMNS = 3  # The widest shadow.
_SEES_STAIRS_DOWN = 15.0  # Degrees of pitch


@cache
def _stretch(knots: int, size: int, device: torch.device) -> Tensor:
    """(knots, size): linear interpolation as a matrix, which a CPU applies far faster."""
    return functional.interpolate(torch.eye(knots, device=device)[None], size, mode="linear")[0]


def _smooth_noise(like: Tensor, rows: int, columns: int) -> Tensor:
    """Of about unit variance, from so many knots."""
    knots = 1.45 * torch.randn(len(like), rows, columns, device=like.device)
    down, across = (
        _stretch(n, size, like.device)
        for n, size in zip((rows, columns), like.shape[1:], strict=True)
    )
    return down.T @ (knots @ across)


def _exceeded_by(shares: Tensor) -> Tensor:
    """The values that those shares of a standard normal lie above."""
    return math.sqrt(2) * torch.erfinv(1 - 2 * shares.clamp(1e-6, 1 - 1e-6))


class TensorCameras:
    def __init__(self, robots: Robots, vision: Vision, config: TrainingConfig) -> None:
        self._robots, self._lens, like, c = (
            robots,
            vision.intrinsics,
            robots.state,
            config.conditions,
        )
        self._rays, self._mount_pitch = Rays(robots, vision.intrinsics), vision.mount.rpy_degrees[1]
        pitch_error = max(c.mount_pitch_error, c.mount_angle_error)
        self.draws = Draws(
            like,
            pitch=(config.pitches, 1),
            pitched=((config.pitched_share - 1, config.pitched_share), 1),
            shift=((-c.mount_position_error, c.mount_position_error), 3),
            turn=((-c.mount_angle_error, c.mount_angle_error), 3),
            tilt=((-pitch_error, pitch_error), 1),
            stamp=((-c.stamp_error, c.stamp_error), 1),
            delay=(c.depth_delay, 1),
            residual=((0.2, 1.1), 1),  # The share of an error that the robot's corrections leave.
            scale=((1 - c.depth_scale_error, 1 + c.depth_scale_error), 1),
            stereo=((-0.25, 1.0 * c.stereo), 1),
            speckle=(c.depth_noise, 1),
            noise=(c.disparity_noise, 1),
            warp=((0, 0.006), 1),
            fattening=(c.edge_fattening, 1),
            false=(c.false_points, 1),
            holes=(c.depth_holes, 1),
            glare=((-1.0, 0.2), 1),  # The share that is lost in large patches.
            crop=((-20, 5), 1),  # Columns at each side that a narrower lens misses.
        )
        lens = config.lens or vision.intrinsics
        self._in_view = (
            like.new_tensor(resample(np.ones((lens.height, lens.width)), lens, self._lens)) > 0
        )
        self._columns = torch.arange(self._lens.width, device=like.device) + 0.5
        self._optical = like.new_tensor(quat_to_matrix(vision.mount.optical_pose()[3:]))
        self.position = like.new_tensor(vision.mount.position)

    def pitch_for_stairs_down(self, descending: Tensor) -> None:
        """Of (n,) robots. To a level camera a ledge looks like stairs, so it never meets those."""
        drawn = self.draws["pitch"]
        drawn.copy_(torch.where(descending[:, None], drawn.clamp(min=_SEES_STAIRS_DOWN), drawn))

    def pitch(self) -> Tensor:
        """(n,) degrees down, as each robot's calibration has it."""
        return torch.where(self.draws["pitched"] > 0, self.draws["pitch"], self._mount_pitch)[:, 0]

    def rotation(self) -> Tensor:
        """(n, 3, 3) from the optical frame to the trunk's, likewise."""
        about_y = functional.pad((self.pitch() - self._mount_pitch).deg2rad()[:, None], (1, 1))
        return chain(rotation_by(about_y), self._optical)

    def capture(self) -> Tensor:
        """(n, h, w) m, with 0 where lost."""
        robots, drawn = self._robots, self.draws
        error = drawn["turn"].clone()
        error[:, :1] = drawn["tilt"] * drawn["residual"]
        rotation = chain(robots.rotation, chain(self.rotation(), rotation_by(error.deg2rad())))
        position = robots.position + rotate(robots.rotation, self.position + drawn["shift"])
        return self._spoil(self._rays.render(position, rotation))

    def _spoil(self, depth: Tensor) -> Tensor:
        def each(name: str) -> Tensor:
            return self.draws[name][:, :, None]

        disparity, stereo = _DISPARITY / depth.clamp(min=0.02), each("stereo") > 0
        in_right_eye = self._columns - disparity * (self._lens.fx / FOCAL_LENGTH)
        lost = in_right_eye < 0
        for step in range(1, _SHADOW_COLUMNS + 1):
            lost[..., :-step] |= in_right_eye[..., :-step] > in_right_eye[..., step:] - 0.5
        lost &= stereo
        luck = _smooth_noise(depth, 6, 10)
        for axis, focal in ((1, self._lens.fy), (2, self._lens.fx)):
            share = each("fattening") * stereo * (focal / FOCAL_LENGTH)
            self._fatten(disparity, axis, luck > _exceeded_by(share))
        disparity += each("noise") * stereo * _smooth_noise(depth, 30, 48)
        errors = each("speckle") * torch.randn_like(depth) + each("warp") * _smooth_noise(
            depth, 3, 3
        )
        depth = (each("scale") + errors) * _DISPARITY / disparity.clamp(min=0.1)
        wrong = torch.rand_like(depth) < each("false") * stereo
        depth = torch.where(wrong, between(depth, 0.2, MAX_DEPTH), depth)
        lost |= _smooth_noise(depth, 12, 12) > _exceeded_by(each("holes"))
        lost |= _smooth_noise(depth, 5, 5) > _exceeded_by(each("glare"))
        lost |= torch.minimum(self._columns, self._lens.width - self._columns) < each("crop")
        return depth * (~lost & self._in_view & (depth >= MIN_DEPTH) & (depth <= MAX_DEPTH))

    @staticmethod
    def _fatten(disparity: Tensor, axis: int, chosen: Tensor) -> None:
        """Near surfaces take one more pixel along an axis, where chosen."""
        size, before = disparity.shape[axis] - 2, disparity.clone()
        near = before.narrow(axis, 1, size)
        for own in (0, 2):
            slope = (before.narrow(axis, 2 - own, size) - near).clamp(min=0)
            held = disparity.narrow(axis, own, size)
            grows = (near - slope - held > _EDGE) & chosen.narrow(axis, own, size)
            held.copy_(torch.where(grows, near.add(slope, alpha=-0.5), held))
