"""Simulated depth cameras: badly mounted, noisy, holed and late, as the conditions say."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.random import Generator

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.kinematics import foot_positions
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.frames import FRAME_PERIOD
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    compose,
    quat_from_rpy,
    quat_multiply,
    quat_to_matrix,
)
from nvm_sim_training.mujoco import stereo
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.mujoco.world import World

STEPS_PER_FRAME = round(FRAME_PERIOD / CONTROL_PERIOD)

_RANGE = 4.0  # m
_PATCH_SIDE = (0.03, 0.14)  # Shares of the image's side.


@dataclass(frozen=True)
class Frames:
    robots: Array  # (k,)
    depth: Array  # (k, h, w) float32 m, 0 where lost
    stamps: Array  # (k,) s

    def where(self, chosen: Array) -> "Frames":
        return Frames(self.robots[chosen], self.depth[chosen], self.stamps[chosen])

    @classmethod
    def joined(cls, batches: list["Frames"]) -> "Frames":
        parts = zip(*(vars(frames).values() for frames in batches), strict=True)
        return cls(*map(np.concatenate, parts))


@cached(numba.njit)
def _lose_patches(depth: Array, shares: Array, rng: Generator) -> None:
    _, height, width = depth.shape
    for image in range(len(depth)):
        lost, count = np.zeros((height, width), np.bool_), 0
        while count < shares[image] * height * width:
            tall = max(int(height * rng.uniform(*_PATCH_SIDE)), 1)
            wide = max(int(width * rng.uniform(*_PATCH_SIDE)), 1)
            top = int(rng.random() * (height + tall - 1)) - tall + 1
            left = int(rng.random() * (width + wide - 1)) - wide + 1
            for row in range(max(top, 0), min(top + tall, height)):
                for column in range(max(left, 0), min(left + wide, width)):
                    count += not lost[row, column]
                    lost[row, column], depth[image, row, column] = True, 0


class Cameras:
    def __init__(
        self,
        world: World,
        intrinsics: Intrinsics,
        mount: Mount,
        blind: bool = False,
        lens: Intrinsics | None = None,
    ) -> None:
        """Pixels outside the view of a real `lens` are lost.

        A `blind` camera shows flat ground at the robot's feet, whatever is there.
        """
        lens = lens or intrinsics
        self._in_view = resample(np.ones((lens.height, lens.width)), lens, intrinsics)
        self.intrinsics = intrinsics
        self.fills_holes = False  # As a driver's filter does.
        self._world, self._mount, self._blind = world, mount.optical_pose(), blind
        self._mounts = np.tile(IDENTITY_POSE, (world.count, 1))
        self._noise, self._holes, self._stamp_error = np.zeros((3, world.count))
        self._scale, self._disparity, self._fattening, self._false = np.ones((4, world.count))
        self._delay_steps = np.zeros(world.count, int)
        self._on_the_way: dict[int, list[Frames]] = {}

    def reset(self, robots: Array) -> None:
        """Draw these robots' errors for a new episode, and drop their frames from the last."""
        rng, conditions, n = self._world.rng, self._world.conditions, len(robots)
        shift = conditions.mount_position_error * rng.uniform(-1, 1, (n, 3))
        angle = conditions.mount_angle_error  # The optical frame pitches about its x.
        bounds = np.radians([max(conditions.mount_pitch_error, angle), angle, angle])
        turn = bounds * rng.uniform(-1, 1, (n, 3))
        self._mounts[robots] = compose(self._mount, np.hstack([shift, quat_from_rpy(turn)]))
        self._noise[robots] = rng.uniform(*conditions.depth_noise, n)
        self._holes[robots] = rng.uniform(*conditions.depth_holes, n)
        self._stamp_error[robots] = rng.uniform(-conditions.stamp_error, conditions.stamp_error, n)
        delay = rng.uniform(*conditions.depth_delay, n)
        self._delay_steps[robots] = np.ceil(delay / CONTROL_PERIOD - 1e-9).clip(1)
        if conditions.depth_scale_error:
            self._scale[robots] = 1 + conditions.depth_scale_error * rng.uniform(-1, 1, n)
        if conditions.stereo:
            self._disparity[robots] = rng.uniform(*conditions.disparity_noise, n)
            self._fattening[robots] = rng.uniform(*conditions.edge_fattening, n)
            self._false[robots] = rng.uniform(*conditions.false_points, n)
        for batches in self._on_the_way.values():
            batches[:] = [frames.where(~np.isin(frames.robots, robots)) for frames in batches]

    def knock(self, pitch_degrees: float | Array) -> None:
        """Turn all cameras, or each, farther down until its next episode."""
        turns = quat_from_rpy(np.outer(np.radians(pitch_degrees), [-1, 0, 0]))
        self._mounts[:, 3:] = quat_multiply(self._mounts[:, 3:], turns)

    def shift_stamps(self, seconds: float | Array) -> None:
        """Put the clocks of all cameras, or of each, forward until its next episode."""
        self._stamp_error += seconds

    def capture(self, robots: Array) -> Array:
        """(k, h, w) depth now, with noise and holes."""
        physics, rng, conditions = self._world.physics, self._world.rng, self._world.conditions
        poses = compose(physics.pose[robots], self._mounts[robots])
        view = robots, poses, self.intrinsics, _RANGE
        if self._blind:
            boxes, counts = self._flat_ground()
            depth = render_depth(boxes, counts, *view)
        else:
            depth = physics.render(*view, conditions.own_legs)
        if conditions.stereo:
            sizes = self._fattening[robots], self._disparity[robots], self._false[robots]
            stereo.apply_all(depth, self.intrinsics, *sizes, rng)
        if conditions.depth_scale_error:
            depth *= self._scale[robots, None, None].astype(np.float32)
        if conditions.depth_noise[1]:
            noise = rng.standard_normal(depth.shape, np.float32)
            depth *= 1 + self._noise[robots, None, None].astype(np.float32) * noise
        _lose_patches(depth, self._holes[robots], rng)
        return (stereo.fill_holes(depth) if self.fills_holes else depth) * self._in_view

    def tick(self, step: int, robots: Array) -> list[Frames]:
        """Call every control step: `robots` take a frame if one is due. Returns what arrives.

        A slower camera takes its frames earlier in the period, so that all arrive as one batch.
        """
        lead = self._delay_steps[robots] - self._delay_steps.min()
        if len(robots := robots[(step + lead) % STEPS_PER_FRAME == 0]):
            stamps = step * CONTROL_PERIOD + self._stamp_error[robots]
            frames, delays = Frames(robots, self.capture(robots), stamps), self._delay_steps[robots]
            for delay in np.unique(delays):
                self._on_the_way.setdefault(step + delay, []).append(frames.where(delays == delay))
        arrived = [frames for frames in self._on_the_way.pop(step, []) if len(frames.robots)]
        return [Frames.joined(arrived)] if arrived else []

    def _flat_ground(self) -> tuple[Array, Array]:
        physics, robot = self._world.physics, self._world.robot
        up = quat_to_matrix(physics.pose[:, 3:])[:, 2, :, None]
        soles = (foot_positions(physics.joint_pos, robot) @ up)[..., 0] - robot.foot_radius
        floors = np.tile([-1e3, -1e3, -1.0, 1e3, 1e3, 0.0], (physics.count, 1, 1))
        floors[:, 0, 5] = (physics.pose[:, 2] + soles.min(1)).clip(0)
        return floors, np.ones(physics.count, np.int64)
