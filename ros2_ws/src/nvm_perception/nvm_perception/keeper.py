"""The one frame keeper of `Pilot`, `depth_buffer` and replay."""

import numpy as np

from nvm_perception.correction import Correction
from nvm_perception.coverage import frames_to_keep
from nvm_perception.frames import FrameStack, Vision, is_blank
from nvm_perception.geometry import IDENTITY_POSE, Array
from nvm_perception.pose_track import PoseTrack

BLANK = "the depth is blank: is the lens covered, or the unit wrong?"
FROZEN = "the depth is frozen: the camera repeats one image"
STEPPED = "the clock has just stepped back"


class FrameKeeper:
    def __init__(self, track: PoseTrack, vision: Vision, correct: bool = False) -> None:
        self.track, self.vision = track, vision
        self.stack = FrameStack(track.count, vision)
        self.refused, self.lost = np.full((2, track.count), "", object)

    def reset(self, robots: Array) -> None:
        self.stack.clear(robots)

    def forget(self, robots: Array) -> None:
        self.stack.clear(robots)

    def covers(self, stamp: float, robot: int = 0) -> bool:
        return stamp <= self.track.span[1]

    def correction(self, robots: Array) -> Correction:
        return Correction.none(len(robots))

    def see(self, robots: Array, depth: Array, stamps: Array, upright: bool = True) -> Array:
        stack, located = self.stack, np.isfinite(self.track.span[1])
        self.refused[robots] = self.lost[robots] = ""
        self.refused[robots[stack.is_frozen(robots, depth) & located]] = FROZEN
        self.refused[robots[is_blank(depth)]] = BLANK
        if not self.track.is_settled:
            self.refused[robots] = STEPPED
        used = self.refused[robots] == ""
        robots, depth, stamps = robots[used], depth[used], stamps[used]
        if len(robots):
            if not (upright and located):
                stack.clear(robots)
            poses = self.track.at(robots, stamps) if located else IDENTITY_POSE[None]
            by_coverage = self.vision.keep == "coverage"
            kept = frames_to_keep(stack.poses[robots], self.vision) if by_coverage else None
            stack.push(robots, depth, poses, stamps, kept)
        return used
