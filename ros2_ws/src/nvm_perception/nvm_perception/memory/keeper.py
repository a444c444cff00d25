"""The one frame keeper of `Pilot`, `depth_buffer` and replay."""

import numpy as np

from nvm_perception.depth.coverage import frames_to_keep
from nvm_perception.depth.frames import FrameStack, Vision, is_blank
from nvm_perception.depth.own_legs import erase_legs
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    compose,
    in_level_frame,
    level_change,
    quat_to_matrix,
)
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.locator import Locator
from nvm_perception.pose.track import PoseTrack

BLANK = "the depth is blank: is the lens covered, or the camera's mount or the unit wrong?"
FROZEN = "the depth is frozen: the camera repeats one image"
STALE = "the depth is too old to place: is the camera on the robot's clock?"
NO_FLOOR = "no level floor has been in view yet: if it stands on one, check the camera's mount"
STEPPED = "the clock has just stepped back"
NO_ORIGIN = "the memory is lost: the odometry started again"
RESTARTED = "the memory is lost: depth_buffer started again"

_SILENCE, _JUMP = 0.25, 0.15  # s and m between two poses of one odometry.
_STILL = 0.02  # m
_OLDEST = 2.0  # s
_FLOORLESS = 30  # Upright frames, within which a floor would have shown.
_SKYWARD = np.radians(10)  # Above the horizon. From here on, no ground need be within range.


class FrameKeeper:
    """Admits the frames of n robots to their `stack`, at their reckoned poses on a `track`.

    After each `see`, `refused` says why a robot's frame was not used, and `lost` why its older
    frames were forgotten. Both are empty otherwise.
    """

    def __init__(self, track: PoseTrack, vision: Vision, correct: bool = False) -> None:
        """With `correct`, depth corrects the stack's poses, and the frames outlast lying down.

        Without, the estimator places frames of its own.
        """
        self.track, self.vision = track, vision
        self.stack = FrameStack(track.count, vision)
        self.refused, self.lost, self._losing = np.full((3, track.count), "", object)
        own = Vision(vision.intrinsics, vision.mount)
        self._stacks = [self.stack] if correct else [self.stack, FrameStack(track.count, own)]
        self._locator = Locator(track, self._stacks[-1], vision)
        self._raw = np.zeros_like(self.stack.depth[:, 0])  # The newest frames, legs and all.
        self._stepped = track.stepped
        self.origins = np.zeros(track.count, int)  # How often each `odom` has started again.
        self._upright_frames = np.zeros(track.count, int)

    @property
    def has_measured_mount(self) -> Array:
        """(n,) whether each camera has yet seen the level floor that the robot stands on."""
        return self._locator.mount.is_measured

    def warning(self, robot: int) -> str:
        """A camera that looks too high may see too little floor even to measure that."""
        is_late = self._upright_frames[robot] > _FLOORLESS
        return NO_FLOOR if is_late and not self.has_measured_mount[robot] else ""

    def reset(self, robots: Array) -> None:
        """For a new run, with another camera and other legs."""
        self._clear(robots)
        self._losing[robots], self._upright_frames[robots] = "", 0
        self._locator.start(robots, Correction.none(len(robots)))

    def restore(
        self, robot: int, depth: Array, poses: Array, stamps: Array, known: Correction
    ) -> None:
        """Go on from the stack and the correction that another keeper last gave for a robot."""
        robots, stack = np.array([robot]), self.stack
        stack.push(robots, depth[:1], poses[:1], stamps[:1])
        stack.depth[robot], stack.poses[robot], stack.stamps[robot] = depth, poses, stamps
        self._locator.start(robots, known)

    def follow(
        self,
        stamp: float,
        poses: Array,
        legs: Array | None = None,
        other: PoseTrack | None = None,
        reckoned: Array | None = None,
    ) -> None:
        """`track.add`, for an odometry that may stop and start again from a new origin.

        The frames outlast that if the robot was still, or an `other` odometry saw it to a halt.
        """
        newest, now = self.track.span[1], poses if reckoned is None else reckoned
        if np.isfinite(newest):
            apart = np.linalg.norm((now - _reckoned(self.track, newest))[:, :3], axis=1)
            jumped = apart > _JUMP + abs(stamp - newest)
            jumped |= (stamp - newest > _SILENCE) & (np.abs(now[:, :3]).max(1) < _STILL)
            if jumped.any():
                self._change_origin(np.flatnonzero(jumped), now, other)
        self.track.add(stamp, poses, legs, reckoned)

    def covers(self, stamp: float, robot: int = 0) -> bool:
        """Whether the odometry has passed the time of a frame. Until then, it should wait."""
        offset = self._locator.clock.value[robot]
        return stamp + offset <= self.track.span[1] or not self.track.is_settled

    def mounts(self, robots: Array) -> Array:
        """(k, 7) optical frames on the trunks, as measured."""
        return self._locator.mounts(robots)

    def camera_at(self, robots: Array, stamps: Array) -> Array:
        """(k, 7) optical frames in `odom` at frames' stamps, by the estimated clock and mount."""
        times = stamps + self._locator.clock.value[robots]
        return compose(self.track.at(robots, times), self.mounts(robots))

    def poses_in_odom(self, robot: int) -> Array:
        """(frames, 7) a robot's stack, moved so that the newest frame lies as `odom` says."""
        robots, poses = np.array([robot]), self.stack.poses[robot]
        if not np.isfinite(self.track.span[1]):
            return poses.copy()
        time = self.stack.stamps[robots, 0] + self.correction(robots).clock_offset
        return compose(level_change(poses[:1], self.track.at(robots, time)), poses)

    def correction(self, robots: Array) -> Correction:
        """What goes with the latents of these robots' stacks, to the bit as a node sends it."""
        return self._locator.correction(robots)

    def see(
        self, robots: Array, depth: Array, stamps: Array, upright: bool | Array = True
    ) -> Array:
        """One frame of `vision`'s size for each of k robots. Returns (k,) whether it was used.

        A robot is `upright` while it stands or walks. With no odometry yet, it is taken as still.
        """
        located = np.isfinite(self.track.span[1])
        self.refused[robots] = self.lost[robots] = ""
        self.refused[robots[(depth == self._raw[robots]).all((1, 2)) & located]] = FROZEN
        if len(blank := robots[is_blank(depth)]):
            self.refused[blank] = np.where(self._looks_up(blank), "", BLANK) if located else BLANK
        # Such a frame's wrong pose would be taken for a move of the robot.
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
                self._clear(robots)
                self.stack.push(
                    robots, depth, np.tile(IDENTITY_POSE, (len(robots), 1)), stamps[used]
                )
        return used

    def _looks_up(self, robots: Array) -> Array:
        """(k,) whether a camera may rightly see nothing, as a level one does on a steep way up."""
        trunks = self.track.at(robots, np.full(len(robots), np.inf))
        return quat_to_matrix(compose(trunks, self.mounts(robots))[:, 3:])[:, 2, 2] > np.sin(
            _SKYWARD
        )

    def _clear(self, robots: Array) -> None:
        for stack in self._stacks:
            stack.clear(robots)

    def _change_origin(self, robots: Array, now: Array, other: PoseTrack | None) -> None:
        """`now` is (n, 7), reckoned from the new origin."""
        track, newest = self.track, self.track.span[1]
        last = _reckoned(track, newest)
        if other and other.span[0] <= newest <= other.span[1]:
            last = compose(level_change(_reckoned(other, newest), last), _reckoned(other, np.inf))
            known = np.ones(len(robots), bool)
        else:
            lately = in_level_frame(last, _reckoned(track, newest - _SILENCE))
            known = np.linalg.norm(lately[robots, :3], axis=1) < _STILL
        changes = level_change(last, now)[robots]
        track.move(robots, changes)
        self.origins[robots] += 1
        for stack in self._stacks:
            stack.poses[robots] = compose(changes[:, None], stack.poses[robots])
        robots = robots[~known]
        self._losing[robots[~self.stack.is_empty(robots)]] = NO_ORIGIN
        self._clear(robots)

    def _push(self, robots: Array, depth: Array, stamps: Array, upright: Array) -> None:
        stack, track, locator = self.stack, self.track, self._locator
        for each in self._stacks:
            each.stamps -= track.stepped - self._stepped
        self._stepped = track.stepped
        self._upright_frames[robots] += upright
        times = stamps + locator.clock.value[robots]
        if (legs := track.legs_at(robots, times)) is not None:
            erase_legs(depth, self.vision.intrinsics, legs, self.mounts(robots))
        if self.vision.keep == "coverage":
            kept = frames_to_keep(stack.poses[robots], self.vision, locator.mount.turns[robots, 1])
        else:
            kept = stack.kept_by_distance(robots)
        is_placed = locator.stack is stack
        placed = kept if is_placed else locator.stack.kept_by_distance(robots)
        lost = locator.push(robots, depth, stamps, placed, upright)
        self.lost[robots[lost != ""]] = lost[lost != ""]
        if not is_placed:
            stack.clear(robots[~upright | (lost != "")])
            stack.push(robots, depth, track.reckoned_at(robots, times), stamps, kept)


def _reckoned(track: PoseTrack, stamp: float) -> Array:
    return track.reckoned_at(np.arange(track.count), np.full(track.count, stamp))
