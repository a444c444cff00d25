"""The three runtime nodes as one object, for n robots and without ROS.

Evaluation and other simulators drive robots through this. It takes sensor readings alone.
"""

from collections.abc import Callable

import numpy as np

from nvm_control.policy.controller import Controller
from nvm_perception.camera import Intrinsics, resample
from nvm_perception.depth.filled_holes import without_filled_holes
from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import Array
from nvm_perception.mapping.mapper import Mapper
from nvm_perception.memory.keeper import FrameKeeper
from nvm_perception.memory.network import camera_transforms
from nvm_perception.ros.topics import UPRIGHT_MODES


class Pilot:
    def __init__(
        self,
        controller: Controller,
        vision: Vision,
        memory: Callable[[Array, Array], Array],
        correct: bool = False,
    ) -> None:
        """With `correct`, depth corrects the frames' poses."""
        self.controller, self.vision = controller, vision
        self.keeper = FrameKeeper(controller.track, vision, correct)
        self.mapper, self._memory = Mapper(self.keeper), memory

    @property
    def pose(self) -> Array:
        """(n, 7) each trunk in `odom`: x, y and z in metres, and a quaternion w, x, y, z."""
        return self.controller.odometry.pose.copy()

    @property
    def pose_covariance(self) -> Array:
        """(n, 6, 6) of `pose`: x, y and z in metres, then roll, pitch and yaw in rad."""
        return self.controller.estimator.covariance()

    @property
    def stack(self) -> FrameStack:
        return self.keeper.stack

    def reset(self, robots: Array) -> None:
        self.controller.reset(robots)
        self.keeper.reset(robots)
        self.mapper.reset(robots)

    def remark(self, robot: int) -> str:
        """Why a robot does not go as it is told, or an empty string."""
        lost, verdict = self.controller.lost[robot], self.controller.guard.verdict(robot)
        if verdict and (warning := self.keeper.warning(robot)):
            verdict = f"{verdict}; {warning}"
        return lost or verdict or self.keeper.refused[robot]

    def see(
        self,
        robots: Array,
        depth: Array,
        intrinsics: Intrinsics,
        stamps: Array,
        now: float,
    ) -> Array:
        """Take one (h, w) frame in metres from each of k robots. Returns those that were used.

        Give the camera's whole image: the near map finds thin things by its pixels.
        One whose memory is lost halts until its next walk, with the cause in `controller.lost`.
        """
        intrinsics.check_fits(depth)
        depth = np.reshape([without_filled_holes(image) for image in depth], depth.shape)
        small = resample(depth, intrinsics, self.vision.intrinsics)
        upright = self.controller.in_mode(*UPRIGHT_MODES)[robots]
        used = self.keeper.see(robots, small, stamps, upright)
        robots, stamps = robots[used], stamps[used]
        for robot in robots[self.keeper.lost[robots] != ""]:
            self.controller.lose(np.array([robot]), self.keeper.lost[robot])
        if len(robots):
            patches = self.mapper.see(robots, depth[used], intrinsics, stamps, upright[used])
            for robot, patch in zip(robots.tolist(), patches, strict=True):
                self.controller.guard.surroundings.update(robot, patch)
            found = self.keeper.correction(robots)
            transforms = camera_transforms(self.stack.poses[robots], self.vision.mount, found.turns)
            latents = self._memory(self.stack.depth[robots], transforms)
            self.controller.remember(robots, latents, stamps, now, found)
        return robots
