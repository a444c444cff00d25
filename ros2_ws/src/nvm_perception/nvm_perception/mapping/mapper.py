"""The near maps of `Pilot` and of `depth_buffer`, from the frames that a `FrameKeeper` admits."""

import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.depth.own_legs import erase_legs
from nvm_perception.geometry import Array, pose_matrix, quat_to_matrix, yaw_of
from nvm_perception.mapping.near_map import NearMap, floor_under
from nvm_perception.mapping.patch import Patch
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.mapping.view import View, thinned
from nvm_perception.memory.keeper import FrameKeeper

_SOLE = 0.02  # m below a foot's centre
# In the trunk's frame, for an odometry that comes without legs.
_USUAL_FEET = np.array([[x, y, -0.28] for x in (0.18, -0.18) for y in (-0.13, 0.13)])


class Mapper:
    def __init__(self, keeper: FrameKeeper) -> None:
        self._keeper, self._origins = keeper, keeper.origins.copy()
        self.maps = [NearMap() for _ in range(keeper.track.count)]
        self.frames: dict[int, PlacedFrame] = {}  # Each robot's last, for a round's submaps.

    def reset(self, robots: Array) -> None:
        for robot in np.arange(len(self.maps))[robots]:
            self.maps[robot].clear()
            self.frames.pop(robot, None)

    def see(
        self, robots: Array, depth: Array, lens: Intrinsics, stamps: Array, upright: Array
    ) -> list[Patch]:
        """Call with the (k, h, w) metres whose frames the keeper has just used, at any size.

        A robot that is not `upright` may be carried, so it keeps only this frame.
        """
        keeper, (depth, lens) = self._keeper, thinned(depth, lens)
        moved = keeper.origins[robots] != self._origins[robots]
        self.reset(robots[~upright | moved | (keeper.lost[robots] != "")])
        self._origins[robots] = keeper.origins[robots]
        if not np.isfinite(keeper.track.span[1]):  # With no odometry, nothing has a place.
            self.reset(robots)
            return [self.maps[robot].patch() for robot in robots]
        times = stamps + keeper.correction(robots).clock_offset
        trunks, legs = keeper.track.at(robots, times), keeper.track.legs_at(robots, times)
        if legs is not None:
            erase_legs(depth, lens, legs, keeper.mounts(robots))
        feet = _USUAL_FEET if legs is None else legs[:, :, 2]
        soles = feet @ quat_to_matrix(trunks[:, 3:]).swapaxes(1, 2) + trunks[:, None, :3]
        soles[..., 2] -= _SOLE
        cameras, yaws = pose_matrix(keeper.camera_at(robots, stamps)), yaw_of(trunks[:, 3:])
        for k, robot in enumerate(robots):
            self.maps[robot].add(View(depth[k], lens, cameras[k]), trunks[k, :2], yaws[k], soles[k])
            stance = np.r_[trunks[k, :2], floor_under(soles[k]), yaws[k]]
            self.frames[robot] = PlacedFrame(depth[k], lens, cameras[k], stance)
        return [self.maps[robot].patch() for robot in robots]
