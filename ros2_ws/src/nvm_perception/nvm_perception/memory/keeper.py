"""The one frame keeper of `Pilot`, `depth_buffer` and replay."""

from collections.abc import Callable

import numpy as np

from nvm_perception.depth.coverage import frames_to_keep
from nvm_perception.depth.frames import FrameStack, Vision, is_blank
from nvm_perception.depth.own_legs import erase_legs
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    compose,
    quat_from_rpy,
    quat_multiply,
    quat_to_matrix,
)
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.locator import Locator
from nvm_perception.pose.track import PoseTrack

BLANK = "the depth is blank: is the lens covered, or the unit wrong?"
FROZEN = "the depth is frozen: the camera repeats one image"
STALE = "the depth is too old to place: is the camera on the robot's clock?"
STEPPED = "the clock has just stepped back"
CARRIED = "the memory is lost: the ground in view is not where the legs say. Was the robot moved?"
NO_ORIGIN = "the memory is lost: the odometry started again"
RESTARTED = "the memory is lost: depth_buffer started again"

_SILENCE, _JUMP = 0.25, 0.15  # s and m between two poses of one odometry.
_STILL = 0.02  # m
_OLDEST = 2.0  # s
_SKYWARD = np.radians(10)  # Above the horizon. From here on, no ground need be within range.


class FrameKeeper:
    """Admits the frames of n robots to their `stack`, at their poses on an odometry's `track`.

    After each `see`, `refused` says why a robot's frame was not used, and `lost` why its older
    frames were forgotten. Both are empty otherwise.
    """

    def __init__(self, track: PoseTrack, vision: Vision, correct: bool = False) -> None:
        """With `correct`, depth corrects the poses, and the frames outlast lying down."""
        self.track, self.vision = track, vision
        self.stack = FrameStack(track.count, vision)
        self.refused, self.lost, self._losing = np.full((3, track.count), "", object)
        self._locator = Locator(track, self.stack, vision) if correct else None
        self._raw = np.zeros_like(self.stack.depth[:, 0])  # The newest frames, legs and all.
        self._mount, self._stepped = vision.mount.optical_pose(), track.stepped

    def reset(self, robots: Array) -> None:
        """For a new run, with another camera and other legs."""
        self.stack.clear(robots)
        self._losing[robots] = ""
        if self._locator:
            self._locator.start(robots, Correction.none(len(robots)))

    def restore(
        self, robot: int, depth: Array, poses: Array, stamps: Array, known: Correction
    ) -> None:
        """Go on from the stack and the correction that another keeper last gave for a robot."""
        robots, stack = np.array([robot]), self.stack
        stack.push(robots, depth[:1], poses[:1], stamps[:1])
        stack.depth[robot], stack.poses[robot], stack.stamps[robot] = depth, poses, stamps
        if self._locator:
            self._locator.start(robots, known)

    def follow(
        self, stamp: float, poses: Array, legs: Array | None = None, other: PoseTrack | None = None
    ) -> None:
        """`track.add`, for an odometry that may stop and start again from a new origin.

        The frames outlast that if the robot was still, or an `other` odometry saw it to a halt.
        """
        newest = self.track.span[1]
        if np.isfinite(newest):
            last = _positions(self.track, newest)
            jumped = np.linalg.norm(poses[:, :3] - last, axis=1) > _JUMP + abs(stamp - newest)
            jumped |= (stamp - newest > _SILENCE) & (np.abs(poses[:, :3]).max(1) < _STILL)
            if jumped.any():
                self._change_origin(np.flatnonzero(jumped), poses[:, :3] - last, other)
        self.track.add(stamp, poses, legs)

    def covers(self, stamp: float, robot: int = 0) -> bool:
        """Whether the odometry has passed the time of a frame. Until then, it should wait."""
        offset = self._locator.clock.value[robot] if self._locator else 0.0
        return stamp + offset <= self.track.span[1] or not self.track.is_settled

    def camera_at(self, robots: Array, stamps: Array) -> Array:
        """(k, 7) optical frames in `odom` at frames' stamps, by the estimated clock and mount."""
        known = self.correction(robots)
        turns = np.outer(known.pitch, (0, 1, 0))
        mounts = np.tile(self._mount, (len(robots), 1))
        mounts[:, 3:] = quat_multiply(quat_from_rpy(turns), mounts[:, 3:])
        return compose(self.track.at(robots, stamps + known.clock_offset), mounts)

    def correction(self, robots: Array) -> Correction:
        """What goes with the latents of these robots' stacks."""
        known = self._locator.correction(robots) if self._locator else Correction.none(len(robots))
        return Correction.from_rows(known.rows())  # To the bit as a node would send it.

    def see(
        self,
        robots: Array,
        depth: Array,
        stamps: Array,
        upright: bool | Array = True,
        on_stacked: Callable[[], None] = lambda: None,
    ) -> Array:
        """One frame of `vision`'s size for each of k robots. Returns (k,) whether it was used.

        A robot is `upright` while it stands or walks. With no odometry yet, it is taken as still.
        If a frame is used, `on_stacked` is called once the stack and its correction are whole.
        """
        located = np.isfinite(self.track.span[1])
        self.refused[robots] = self.lost[robots] = ""
        self.refused[robots[(depth == self._raw[robots]).all((1, 2)) & located]] = FROZEN
        if len(blank := robots[is_blank(depth)]):
            self.refused[blank] = np.where(self._looks_up(blank), "", BLANK) if located else BLANK
        if self._locator:  # It would take such a frame's wrong pose for a move of the robot.
            self.refused[robots[stamps < self.track.span[1] - _OLDEST]] = STALE
        if not self.track.is_settled:
            self.refused[robots] = STEPPED
        used = self.refused[robots] == ""
        if used.any():
            robots, upright = robots[used], np.broadcast_to(upright, used.shape)[used]
            self._raw[robots] = depth = depth[used]
            self.lost[robots], self._losing[robots] = self._losing[robots], ""
            if located:
                self._push(robots, depth, stamps[used], upright)
            else:
                self.stack.clear(robots)
                self.stack.push(
                    robots, depth, np.tile(IDENTITY_POSE, (len(robots), 1)), stamps[used]
                )
            on_stacked()
            if self._locator:
                self._locator.learn()
        return used

    def _looks_up(self, robots: Array) -> Array:
        """(k,) whether a camera may rightly see nothing, as a level one does on a steep way up."""
        trunks = self.track.at(robots, np.full(len(robots), np.inf))
        return quat_to_matrix(compose(trunks, self._mount)[:, 3:])[:, 2, 2] > np.sin(_SKYWARD)

    def _change_origin(self, robots: Array, shifts: Array, other: PoseTrack | None) -> None:
        track, newest = self.track, self.track.span[1]
        if other and other.span[0] <= newest <= other.span[1]:
            shifts = shifts - (_positions(other, np.inf) - _positions(other, newest))
            known = np.ones(len(robots), bool)
        else:
            lately = _positions(track, newest) - _positions(track, newest - _SILENCE)
            known = np.linalg.norm(lately[robots], axis=1) < _STILL
        track.move(robots, shifts[robots])
        if self._locator:
            self._locator.move(robots, shifts[robots])
        else:
            self.stack.poses[robots, :, :3] += shifts[robots, None]
        robots = robots[~known]
        self._losing[robots[~self.stack.is_empty(robots)]] = NO_ORIGIN
        self.stack.clear(robots)

    def _push(self, robots: Array, depth: Array, stamps: Array, upright: Array) -> None:
        stack, track = self.stack, self.track
        stack.stamps -= track.stepped - self._stepped
        self._stepped = track.stepped
        times = stamps + self._locator.clock.value[robots] if self._locator else stamps
        if (legs := track.legs_at(robots, times)) is not None:
            erase_legs(depth, self.vision.intrinsics, legs, self._mount[None])
        if self.vision.keep == "coverage":
            kept = frames_to_keep(stack.poses[robots], self.vision)
        else:
            kept = stack.kept_by_distance(robots)
        if self._locator:
            carried = self._locator.push(robots, depth, stamps, kept, upright, learn=False)
            self.lost[robots[carried]] = CARRIED
        else:  # Nothing would tell if a lying robot were carried.
            stack.clear(robots[~upright])
            stack.push(robots, depth, track.at(robots, stamps), stamps, kept)


def _positions(track: PoseTrack, stamp: float) -> Array:
    return track.at(np.arange(track.count), np.full(track.count, stamp))[:, :3]
