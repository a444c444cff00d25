"""The estimator's work on depth: placing each new frame among the kept ones.

The newest frame always lies where the reckoning says, so that the policy can go on from it by the
legs alone. What depth finds moves all the older frames instead, and goes to the `PoseEstimator`.
"""

import numpy as np

from nvm_perception.depth.frames import FrameStack, Vision, push_onto
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    compose,
    level_change,
    pose_matrix,
    quat_to_matrix,
    rotate_z,
    tilt_matrix,
    yaw_of,
)
from nvm_perception.pose.alignment import Alignment, align
from nvm_perception.pose.calibration import ClockOffset, MissedClimb, OdometryScale, up_of
from nvm_perception.pose.carrying import CarryWatch
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.footholds import Footholds
from nvm_perception.pose.mount import MountGauge, turned_mounts
from nvm_perception.pose.planes import Planes, find_planes
from nvm_perception.pose.surfaces import SAMPLES_SHAPE, Surfaces, find_surfaces
from nvm_perception.pose.track import PoseTrack

CARRIED = "the memory is lost: the ground in view is not where the legs say. Was the robot moved?"
KNOCKED = "the memory is lost: the camera has turned on its mount"

_REFERENCES = 3
# How far the reckoning may err between two frames: in any case, and for each metre walked.
# Yaw is left freer than a gyro needs, or a wall ahead turns its drift into a step sideways.
_SPREAD = np.array([0.002, 0.002, 0.01, 0.02, 0.02, 0.008])  # m and rad
_SPREAD_A_METRE = np.array([0.15, 0.15, 0.15, 0.0, 0.0, 0.02])
_SPREAD_AFTER_A_BREAK = np.array([0.04, 0.04, 0.04, 0.02, 0.02, 0.02])
# Planted feet leave faces no say. The height stays free, to tell when the robot is lifted.
_SPREAD_PLANTED = np.array([1e-6, 1e-6, 0.01, 0.02, 0.02, 1e-6])
_BREAK = 1.0  # s between frames
_GOING = 0.1  # m/s. A robot that marks time has its height held by its footholds.
_FLAT = 0.25  # Of the way walked. On a flight, a slide along it would pass for a missed climb.
_KNOCK = np.radians(5)
_WALL_WIDTH, _WALL_DOUBT = 0.15, np.radians(1.5)  # m as `Planes.across`: more than a person's legs.


class Locator:
    def __init__(self, track: PoseTrack, stack: FrameStack, vision: Vision) -> None:
        self._track, self.stack, self._vision, count = track, stack, vision, track.count
        self.mount, self.scale = MountGauge(count, vision.mount), OdometryScale(count)
        self.clock, self._carrying = ClockOffset(count), CarryWatch(count)
        self._climb, self._footholds = MissedClimb(count), Footholds(count)
        self._samples = np.zeros((count, stack.poses.shape[1], *SAMPLES_SHAPE), np.float32)
        self._found = Correction.none(count).rows()  # In the newest frames.

    def correction(self, robots: Array) -> Correction:
        return Correction.from_rows(self._found[robots])

    def mounts(self, robots: Array) -> Array:
        """(k, 7) optical frames on the trunks, as measured."""
        return turned_mounts(self._vision.mount, self.mount.turns[robots])

    def start(self, robots: Array, known: Correction) -> None:
        """Begin from these estimates, and from whatever frames the stack holds."""
        self.clock.reset(robots, known.clock_offset)
        self.scale.reset(robots, known.scale)
        self._climb.reset(robots)
        self.mount.reset(robots, known.turns)
        self._carrying.reset(robots)
        self._footholds.reset(robots, has_stood=~self.stack.is_empty(robots))
        self._found[robots] = known.rows()
        for robot in robots[~self.stack.is_empty(robots)]:
            depth, poses = self.stack.depth[robot], self.stack.poses[robot]
            ups = self._ups(np.full(len(poses), robot), poses)
            self._samples[robot] = find_surfaces(depth, self._vision.intrinsics, ups).samples

    def push(
        self, robots: Array, depth: Array, stamps: Array, kept: Array, upright: Array
    ) -> Array:
        """As `FrameStack.push`. Returns (k,) why each forgot its older frames, or empty strings."""
        stack, footholds, offsets = self.stack, self._footholds, self.clock.value[robots]
        pose = self._track.reckoned_at(robots, stamps + offsets)
        legs = self._track.legs_at(robots, stamps + offsets)
        feet = np.full((len(robots), 4, 3), np.nan) if legs is None else legs[:, :, 2]
        surfaces, ground, wall, knocked = self._look(robots, depth, pose, feet)

        known = ~stack.is_empty(robots)
        lost = np.where(known & knocked, KNOCKED, "").astype(object)
        known &= ~knocked
        step, advance = np.zeros((len(robots), 3)), np.zeros(len(robots))
        if known.any():
            inputs = (values[known] for values in (robots, stamps, pose, feet, upright))
            step[known], advance[known], carried = self._place(surfaces.of(known), *inputs)
            lost[np.flatnonzero(known)[carried]] = CARRIED
        afresh = robots[~known | (lost != "")]
        self._carrying.reset(afresh)
        footholds.reset(afresh)
        # A frame that was taken while the robot was down serves only to place the next.
        stack.clear(robots[~footholds.has_stood[robots]])
        kept = np.where(footholds.is_down[robots, None], np.arange(1, kept.shape[1] + 1), kept)
        has_left = footholds.follow(robots, stack.poses[robots, 0], pose, feet, upright)
        lost[has_left] = CARRIED
        footholds.reset(robots[has_left])
        stack.clear(robots[has_left])
        push_onto(self._samples, robots, surfaces.samples, kept, stack.is_empty(robots))
        stack.push(robots, depth, pose, stamps, kept)

        roll, pitch = self.mount.turns[robots].T
        found = offsets, self.scale.value[robots], pitch, np.zeros_like(step), roll, step, advance
        self._found[robots] = Correction(
            *found, *self._landmarks(robots, pose, ground, wall)
        ).rows()
        return lost

    def _ups(self, robots: Array, poses: Array) -> Array:
        return quat_to_matrix(compose(poses, self.mounts(robots))[:, 3:])[:, 2]

    def _look(
        self, robots: Array, depth: Array, pose: Array, feet: Array
    ) -> tuple[Surfaces, Planes, Planes, Array]:
        """The surfaces, the ground and the wall in view, and whether each camera has turned."""
        ups, before = self._ups(robots, pose), self.mount.turns[robots]
        surfaces = find_surfaces(depth, self._vision.intrinsics, ups)
        ground, wall = find_planes(surfaces.patches, ups)
        self.mount.update(robots, ground, pose, feet)
        knocked = np.abs(self.mount.turns[robots] - before).max(1) > _KNOCK
        if knocked.any():  # What is ground and what is wall was judged by the old mount.
            ups = np.where(knocked[:, None], self._ups(robots, pose), ups)
            surfaces = find_surfaces(depth, self._vision.intrinsics, ups)
            ground, wall = find_planes(surfaces.patches, ups)
        return surfaces, ground, wall, knocked

    def _landmarks(
        self, robots: Array, pose: Array, ground: Planes, wall: Planes
    ) -> tuple[Array, Array]:
        """A `Correction`'s ground and wall."""
        camera = tilt_matrix(pose[:, 3:]) @ pose_matrix(self.mounts(robots))
        to_level, eye = camera[..., :3], camera[..., 3]
        up, facing = ((to_level @ planes.normal[..., None])[..., 0] for planes in (ground, wall))
        below = ground.distance - (up * eye).sum(1)
        along = np.cross(to_level[:, 2], wall.normal)
        doubt = np.sqrt(np.einsum("ki,kij,kj->k", along, wall.error, along))
        # The faces of two pillars in a row lie near a plane too, but do not face quite its way.
        doubt = np.hypot(doubt, 2 * (along * wall.askew).sum(1))
        is_wall = (wall.across > _WALL_WIDTH) & (doubt < _WALL_DOUBT)
        bearings = np.column_stack([np.arctan2(facing[:, 1], facing[:, 0]), doubt])
        slopes = np.arctan2(-up[:, :2], up[:, 2:])
        return np.column_stack([below, slopes]), np.where(is_wall[:, None], bearings, np.nan)

    def _place(
        self, new: Surfaces, robots: Array, stamps: Array, pose: Array, feet: Array, upright: Array
    ) -> tuple[Array, Array, Array]:
        """Move the kept frames to where they lie from the new one.

        Returns a `Correction`'s step and advance, and who was carried.
        """
        before = self.stack.stamps[robots, 0]
        elapsed, old = np.abs(stamps - before), self._kept_poses(robots, before)
        old[..., :3] -= pose[:, None, :3]
        reckoned = -old[:, 0, :3]
        old[..., :2] -= (self.scale.value[robots, None, None] - 1) * reckoned[:, None, :2]
        feet = feet @ quat_to_matrix(pose[:, 3:]).swapaxes(1, 2)
        planted = self._carrying.is_planted(robots, feet, reckoned)

        is_walking, is_break = upright & ~planted, elapsed > _BREAK
        walked = np.hypot(reckoned[:, 0], reckoned[:, 1]) * is_walking
        going = elapsed * (~is_break & (walked > _GOING * elapsed))
        old[..., 2] -= (self._climb.value[robots] * going)[:, None]
        spread = _SPREAD + _SPREAD_A_METRE * walked[:, None]
        spread += _SPREAD_AFTER_A_BREAK * (is_break | ~upright)[:, None]
        spread[planted] = _SPREAD_PLANTED
        found = self._align(robots, old, new, pose, spread)
        old = compose(_undoing(found.motion)[:, None], old)

        is_steady = ~is_break & ~found.contradicted
        counted = reckoned[:, :2] * (is_steady & is_walking)[:, None]
        self.scale.update(robots, counted, found.motion[:, :2], found.seen[:, :2, :2])
        sees_height = found.seen[:, 2, 2] > 0.5
        on_floor = is_steady & sees_height & (np.abs(reckoned[:, 2]) < _FLAT * walked)
        self._climb.update(robots, going * on_floor, found.motion[:, 2])
        # Both ups are taken in the frame that the kept frames now lie in.
        has_ground = is_steady & (found.seen[:, 3, 3] + found.seen[:, 4, 4] > 1.8)
        sway = np.where(has_ground[:, None], up_of(pose) - up_of(old[:, 0]), np.nan)
        self.clock.update(robots, np.column_stack([before, stamps]), sway, self._track)

        way = rotate_z(np.stack([-old[:, 0, :3], reckoned]), -yaw_of(pose[:, 3:]))
        step = (way[0] - way[1]) * ~planted[:, None]
        advance = way[0, :, 0] * (~planted & sees_height)
        old[..., :3] += pose[:, None, :3]
        self.stack.poses[robots] = old
        return (
            step,
            advance,
            self._carrying.update(robots, found, walked, elapsed, upright, is_break),
        )

    def _kept_poses(self, robots: Array, before: Array) -> Array:
        """(k, frames, 7), with the last on the track by the clock's offset as it is now."""
        times, old = before + self.clock.value[robots], self.stack.poses[robots]
        change = level_change(old[:, 0], self._track.reckoned_at(robots, times))
        is_held = (times >= self._track.span[0])[:, None]
        return compose(np.where(is_held, change, IDENTITY_POSE)[:, None], old)

    def _align(
        self, robots: Array, old: Array, new: Surfaces, pose: Array, spread: Array
    ) -> Alignment:
        """With the last frame and the kept ones nearest in view. `old` lies around the trunk."""
        mounts = self.mounts(robots)
        cameras = pose_matrix(compose(old, mounts[:, None]))
        camera = pose_matrix(compose(pose * (0, 0, 0, 1, 1, 1, 1), mounts))
        views = (cameras - camera[:, None]) @ np.array([0, 0, 0.5, 1])
        apart = (views**2).sum(-1)
        apart[:, 0] = -1
        nearest = np.roll(np.argsort(apart, 1, "stable")[:, :_REFERENCES], -2, 1)
        samples = self._samples[robots[:, None], nearest]
        cameras = cameras[np.arange(len(robots))[:, None], nearest]
        return align(samples, cameras, new, camera, self._vision.intrinsics, spread)


def _undoing(motion: Array) -> Array:
    """(k, 7) poses that take back small (k, 6) shifts and turns."""
    quats = np.column_stack([np.ones(len(motion)), np.tan(-motion[:, 3:] / 2)])
    quats /= np.linalg.norm(quats, axis=1, keepdims=True)
    return np.hstack([-(quat_to_matrix(quats) @ motion[:, :3, None])[..., 0], quats])
