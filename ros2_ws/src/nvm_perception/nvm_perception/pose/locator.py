"""Placing each new frame among the kept ones.

The newest frame always lies where the odometry says, so that the policy can go on from it by
odometry alone. A correction moves all the older frames instead.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from nvm_perception.depth.frames import FrameStack, Vision, push_onto
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    compose,
    pose_matrix,
    quat_to_matrix,
    rotate_z,
    wrap_angle,
    yaw_of,
)
from nvm_perception.pose.alignment import Alignment, align
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.estimates import CameraPitch, ClockOffset, OdometryScale, up_of
from nvm_perception.pose.stance import level_soles, motion_over_feet
from nvm_perception.pose.surfaces import PER_KIND, SAMPLES_SHAPE, Surfaces, find_surfaces
from nvm_perception.pose.track import PoseTrack

_REFERENCES = 3
# How far the odometry may err between two frames: in any case, and for each metre walked.
_SPREAD = np.array([0.002, 0.002, 0.01, 0.02, 0.02, 0.001])  # m and rad
_SPREAD_A_METRE = np.array([0.15, 0.15, 0.15, 0.0, 0.0, 0.02])
_SPREAD_AFTER_A_BREAK = np.array([0.04, 0.04, 0.04, 0.02, 0.02, 0.02])
_BREAK = 1.0  # s between frames
_FEET_TIME = 0.3  # s in which planted feet overrule the odometry.

# Carried: depth or the gyro has moved this much more than the legs explain, within some seconds.
_CARRIED_SHIFT, _CARRIED_TURN, _CARRIED_TIME = 0.15, 0.3, 2.0  # m, rad, s
_CARRIED_SHARE = 0.3  # Of the distance walked meanwhile, on top.
_HANGING = 0.08  # m between planted feet and where depth puts them.
_CONTRADICTIONS = 3  # Frames on end.


class Locator:
    def __init__(self, track: PoseTrack, stack: FrameStack, vision: Vision) -> None:
        self._track, self._stack, self._lens = track, stack, vision.intrinsics
        self._mount, count = vision.mount.optical_pose(), track.count
        self.pitch, self.scale = CameraPitch(count), OdometryScale(count)
        self.clock = ClockOffset(count)
        self._samples = np.zeros((count, vision.frames, *SAMPLES_SHAPE), np.float32)
        self._shift = np.zeros((count, 3))
        self._last = np.tile(IDENTITY_POSE, (count, 1))  # The odometry at the newest frame.
        self._feet = np.full((count, 4, 3), np.nan)  # Where they were planted, among the frames.
        self._fitted = np.zeros(count, bool)  # Whether they were still there at the last frame.
        self._unexplained = np.zeros((count, 5))  # Lately: x, y, z, yaw; and the distance walked.
        self._contradictions = np.zeros(count, int)
        self._used = np.zeros((2, count))  # The clock offset and pitch that placed the newest.
        self._lessons: list[Callable[[], None]] = []

    def correction(self, robots: Array) -> Correction:
        values = self._used[0], self.scale.value, self._used[1], self._shift
        return Correction(*(value[robots] for value in values))

    def start(self, robots: Array, known: Correction) -> None:
        """Begin from these estimates, and from whatever frames the stack holds."""
        self.clock.reset(robots, known.clock_offset)
        self.scale.reset(robots, known.scale)
        self.pitch.reset(robots, known.pitch)
        self._used[:, robots] = self.clock.value[robots], self.pitch.value[robots]
        self._shift[robots], self._feet[robots] = known.shift, np.nan
        self._last[robots] = self._stack.poses[robots, 0]
        self._last[robots, :3] -= known.shift
        self._unexplained[robots] = self._contradictions[robots] = 0
        for robot in robots[~self._stack.is_empty(robots)]:
            depth, poses = self._stack.depth[robot], self._stack.poses[robot]
            self._samples[robot] = self._surfaces(depth, poses).samples

    def move(self, robots: Array, shifts: Array) -> None:
        """As `PoseTrack.move`."""
        self._last[robots, :3] += shifts

    def push(
        self,
        robots: Array,
        depth: Array,
        stamps: Array,
        kept: Array,
        upright: Array,
        learn: bool = True,
    ) -> Array:
        """As `FrameStack.push`. Returns (k,) whether each robot was carried, and so forgot.

        A caller in a hurry may `learn` afterwards, before it calls anything else but `correction`.
        """
        self._used[:, robots] = self.clock.value[robots], self.pitch.value[robots]
        stack, times = self._stack, stamps + self.clock.value[robots]
        odometry, legs = self._track.at(robots, times), self._track.legs_at(robots, times)
        feet = np.full((len(robots), 4, 3), np.nan) if legs is None else legs[:, :, 2]
        feet = feet @ quat_to_matrix(odometry[:, 3:]).swapaxes(1, 2)
        pose = self._tilted(robots, odometry)
        surfaces = self._surfaces(depth, pose)
        known = ~stack.is_empty(robots)
        carried = np.zeros(len(robots), bool)
        if known.any():
            parts = Surfaces(*(part[known] for part in vars(surfaces).values()))
            inputs = (values[known] for values in (robots, stamps, odometry, pose, feet, upright))
            carried[known] = self._place(parts, *inputs)
        afresh = robots[carried | ~known]
        stack.clear(afresh)
        self._unexplained[afresh] = self._contradictions[afresh] = 0
        self._feet[afresh] = np.nan

        self._last[robots], self._shift[robots] = odometry, pose[:, :3] - odometry[:, :3]
        push_onto(self._samples, robots, surfaces.samples, kept, stack.is_empty(robots))
        stack.push(robots, depth, pose, stamps, kept)
        self._lessons.append(
            partial(self._level, robots, surfaces.samples[:, :PER_KIND], pose, feet)
        )
        if learn:
            self.learn()
        return carried

    def learn(self) -> None:
        """Update the camera's clock offset and pitch from the last frames, for the next ones."""
        while self._lessons:
            self._lessons.pop(0)()

    def _tilted(self, robots: Array, odometry: Array) -> Array:
        """(k, 7) trunk poses that put the calibrated mount where the camera is thought to be."""
        turns = np.outer(self.pitch.value[robots], (0, 1, 0))
        return compose(odometry, _turn_about(self._mount[:3], turns))

    def _surfaces(self, depth: Array, poses: Array) -> Surfaces:
        up = quat_to_matrix(poses[:, 3:])[:, 2] @ quat_to_matrix(self._mount[3:])
        return find_surfaces(depth, self._lens, up)

    def _level(self, robots: Array, ground: Array, pose: Array, feet: Array) -> None:
        camera = pose_matrix(compose(pose, self._mount))
        points = ground[..., :3] @ camera[..., :3].swapaxes(1, 2)
        soles = level_soles(feet) + (self._last[robots, :3] - camera[..., 3])[:, None]
        normals = ground[..., 6:] * ground[..., 3:6] @ camera[..., :3].swapaxes(1, 2)
        level = rotate_z(np.hstack([points, normals, soles]), -yaw_of(pose[:, None, 3:]))
        self.pitch.update(robots, *np.split(level, [PER_KIND, 2 * PER_KIND], 1))

    def _place(
        self,
        new: Surfaces,
        robots: Array,
        stamps: Array,
        odometry: Array,
        pose: Array,
        feet: Array,
        upright: Array,
    ) -> Array:
        """Move the kept frames to where they lie from the new one. Returns who was carried."""
        before = self._stack.stamps[robots, 0]
        elapsed = np.abs(stamps - before)
        step, old, planted_at = self._dead_reckon(robots, before, odometry)
        feet = feet + (odometry[:, :3] - pose[:, :3])[:, None]
        old[..., :3] -= pose[:, None, :3]
        over_feet, fitting = motion_over_feet(planted_at - pose[:, None, :3], feet)
        # A trot passes through the same pattern twice, but never stays in it.
        planted, self._fitted[robots] = fitting & self._fitted[robots], fitting
        by_feet = (planted | ~upright) & np.isfinite(over_feet[:, 0])
        share = np.where(planted, -np.expm1(-elapsed / _FEET_TIME), 1)
        held = np.where(by_feet[:, None], share[:, None] * over_feet, 0)

        walked = np.hypot(step[:, 0], step[:, 1]) * ~by_feet
        spread = _SPREAD + _SPREAD_A_METRE * walked[:, None]
        spread += _SPREAD_AFTER_A_BREAK * (((elapsed > _BREAK) | ~upright) & ~planted)[:, None]
        found = self._align(robots, compose(_undoing(held)[:, None], old), new, pose, spread)
        motion = held + found.motion
        undo = _undoing(motion)
        old = compose(undo[:, None], old)

        is_steady = (elapsed < _BREAK) & ~found.contradicted
        walking = (is_steady & ~by_feet)[:, None]
        self.scale.update(robots, step * walking, found.motion[:, :2], found.seen[:, :2, :2])
        # Both ups are taken in the frame that the kept frames now lie in.
        has_ground = is_steady & (found.seen[:, 3, 3] + found.seen[:, 4, 4] > 1.8)
        sway = np.where(has_ground[:, None], up_of(pose) - up_of(old[:, 0]), np.nan)
        pairs = np.column_stack([before, stamps])
        self._lessons.append(partial(self.clock.update, robots, pairs, sway, self._track))

        stayed = (planted_at - pose[:, None, :3]) @ quat_to_matrix(undo[:, 3:]).swapaxes(1, 2)
        stayed += undo[:, None, :3]
        self._feet[robots] = np.where(fitting[:, None, None], stayed, feet) + pose[:, None, :3]
        old[..., :3] += pose[:, None, :3]
        self._stack.poses[robots] = old
        hanging = planted & (np.linalg.norm((motion - over_feet)[:, :3], axis=1) > _HANGING)
        return hanging | self._is_carried(robots, found, motion, by_feet, walked, elapsed)

    def _dead_reckon(self, robots: Array, before: Array, now: Array) -> tuple[Array, Array, Array]:
        """The legs' (k, 2) step; and the kept poses and the planted feet, once it is scaled."""
        times = before + self.clock.value[robots]  # The offset may have changed since.
        is_held = (times >= self._track.span[0])[:, None]
        last = np.where(is_held, self._track.at(robots, times), self._last[robots])
        step, old = now[:, :2] - last[:, :2], self._stack.poses[robots]
        origin = old[:, 0, :3] - self._shift[robots]
        turns = np.zeros((len(robots), 3))
        turns[:, 2] = wrap_angle(yaw_of(last[:, 3:]) - yaw_of(self._last[robots, 3:]))
        change = _turn_about(origin, turns)
        change[:, :3] += last[:, :3] - origin
        change[:, :2] -= (self.scale.value[robots, None] - 1) * step
        feet = self._feet[robots] @ quat_to_matrix(change[:, 3:]).swapaxes(1, 2)
        return step, compose(change[:, None], old), feet + change[:, None, :3]

    def _align(
        self, robots: Array, old: Array, new: Surfaces, pose: Array, spread: Array
    ) -> Alignment:
        """With the last frame and the kept ones nearest in view. `old` lies around the trunk."""
        cameras = pose_matrix(compose(old, self._mount))
        camera = pose_matrix(compose(pose * (0, 0, 0, 1, 1, 1, 1), self._mount))
        views = (cameras - camera[:, None]) @ np.array([0, 0, 0.5, 1])
        apart = (views**2).sum(-1)
        apart[:, 0] = -1
        nearest = np.roll(np.argsort(apart, 1, "stable")[:, :_REFERENCES], -2, 1)
        samples = self._samples[robots[:, None], nearest]
        cameras = cameras[np.arange(len(robots))[:, None], nearest]
        return align(samples, cameras, new, camera, self._lens, spread)

    def _is_carried(
        self,
        robots: Array,
        found: Alignment,
        motion: Array,
        by_feet: Array,
        walked: Array,
        elapsed: Array,
    ) -> Array:
        shift = motion[:, :3] * ~by_feet[:, None]
        fading = np.exp(-elapsed / _CARRIED_TIME)[:, None]
        lately = fading * self._unexplained[robots] + np.column_stack([shift, motion[:, 5], walked])
        self._unexplained[robots] = lately
        # In an unbroken walk, an old frame that disagrees has only drifted: a robot that faces a
        # wall sees no ground by which to keep its height.
        possible = by_feet | (elapsed > _BREAK) | (self._contradictions[robots] > 0)
        counted = found.contradicted & possible
        self._contradictions[robots] = (self._contradictions[robots] + 1) * counted
        allowed = _CARRIED_SHIFT + _CARRIED_SHARE * lately[:, 4]
        moved = np.linalg.norm(lately[:, :3], axis=1) > allowed
        turned = np.abs(lately[:, 3]) > _CARRIED_TURN + 0.01 * elapsed
        return moved | turned | (self._contradictions[robots] >= _CONTRADICTIONS)


def _turn_about(centres: Array, turns: Array) -> Array:
    """(k, 7) poses that make small (k, 3) turns about (k, 3) centres."""
    quats = np.column_stack([np.ones(len(turns)), np.tan(turns / 2)])
    quats /= np.linalg.norm(quats, axis=1, keepdims=True)
    return np.hstack([centres - (quat_to_matrix(quats) @ centres[..., None])[..., 0], quats])


def _undoing(motion: Array) -> Array:
    """(k, 7) poses that take back (k, 6) motions."""
    undo = _turn_about(motion[:, :3], -motion[:, 3:])
    undo[:, :3] -= motion[:, :3]
    return undo
