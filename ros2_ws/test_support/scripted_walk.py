"""Rendered depth along scripted paths, with odometry that errs as told."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nvm_control.robot.legs import leg_points
from nvm_control.robot.spec import A1
from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import (
    compose,
    quat_from_rpy,
    quat_to_matrix,
    rotate_z,
    wrap_angle,
    yaw_of,
)
from nvm_perception.memory.keeper import FrameKeeper
from nvm_perception.memory.network import camera_transforms
from nvm_perception.pose.estimator import PoseEstimator
from nvm_perception.pose.mount import turned_mounts
from nvm_perception.pose.track import PoseTrack
from nvm_sim_training.mujoco import stereo
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.terrain.generators import generate

ROBOT, VISION = np.array([0]), Vision(frames=10, spacing=0.17, keep="coverage")
LEGS = leg_points(np.tile([0, 0.8, -1.5], (1, 4)), A1)
HEIGHT = 0.02 - LEGS[0, 0, 2, 2]
FLOOR = np.array([[-20, -20, -1, 20, 20, 0.0]])
STONES = generate("stones", np.random.default_rng(0)).boxes
GAPS = np.array([[x, -20, -1, x + 0.45, 20, 0] for x in np.arange(-1, 9, 0.6)])


@dataclass
class Walk:
    """A trunk that sways and a stereo camera. The odometry sees `scale` times each motion."""

    boxes: np.ndarray
    scale: float = 1.0
    drift: tuple = (0.0, 0.0, 0.0, 0.0)  # x, y, z and yaw, a second
    pitch_error: float = 0.0
    roll_error: float = 0.0
    stamp_error: float = 0.0
    vision: Vision = VISION
    correct: bool = True
    ramp: tuple | None = None  # The x of its foot, and its slope in degrees.
    movers: Callable = lambda _time: np.empty((0, 6))  # More boxes, at a time in s.
    true: np.ndarray = field(default_factory=lambda: np.array([0.3, 0, HEIGHT, 0]))

    def __post_init__(self):
        self.keeper, self.rng = self.new_keeper(), np.random.default_rng(0)
        self.believed, self.steps, self.clock = self.true * (0, 0, 0, 1), 0, 100.0
        self.taken, self.losses, self.stance, self.other = [], [], None, None
        self.on_the_way = {}

    def new_keeper(self):
        return FrameKeeper(PoseTrack(1), self.vision, self.correct)

    def go(self, seconds, forward=0.0, turn=0.0, up=0.0, carried=False, upright=True, heard=True):
        for _ in range(round(seconds / 0.02)):
            self.steps += 1
            yaw, time = self.true[3], self.steps * 0.02
            step = 0.02 * np.array([forward * np.cos(yaw), forward * np.sin(yaw), up, turn])
            self.true = self.true + step
            felt = step * ([0, 0, 0, 1] if carried else [*[self.scale] * 3, 1])
            self.believed = self.believed + felt + 0.02 * np.array(self.drift)
            stepping = (forward or turn) and not carried
            sway = 0.02 * np.sin([13 * time, 26 * time + np.sin(3 * time)]) * bool(stepping)
            true, believed = (
                np.hstack([place[:3], quat_from_rpy([*sway, place[3]])])
                for place in (self.true, self.believed)
            )
            if heard:
                legs = self.legs(time, stepping, carried, sway)
                self.sense(self.clock + time, believed, legs, turn)
            if self.steps % 5 == 0:
                self.on_the_way[self.steps + 3] = self.look(true), self.clock + time, true
            if (frame := self.on_the_way.pop(self.steps, None)) and heard:
                self.see(*frame, upright)
        return self

    def sense(self, stamp, believed, legs, _turn):
        self.keeper.follow(stamp, believed[None], legs, self.other)

    def legs(self, time, stepping, carried, sway):
        legs = LEGS.copy()
        legs[..., 2, 2] = 0.02 - (HEIGHT if carried else self.true[2])
        if stepping:
            legs[0, :, 2, 0] += 0.05 * np.sin(13 * time) * np.array([1, -1, -1, 1])
        return legs @ quat_to_matrix(quat_from_rpy([*sway, 0]))

    def true_turns(self):
        return np.radians([[self.roll_error, self.pitch_error]])

    def look(self, true):
        eye = compose(true, turned_mounts(self.vision.mount, self.true_turns()))
        lens, boxes = (
            self.vision.intrinsics,
            np.vstack([self.boxes, self.movers(self.steps * 0.02)]),
        )
        rotations = np.tile([1.0, 0, 0, 0], (len(boxes), 1))
        if self.ramp:
            turn = quat_from_rpy([0, -np.radians(self.ramp[1]), 0])
            centre = (self.ramp[0], 0, 0) + quat_to_matrix(turn) @ (2, 0, -0.5)
            halves = np.array([2, 5, 0.5])
            boxes = np.vstack([boxes, np.r_[centre - halves, centre + halves]])
            rotations = np.vstack([rotations, turn])
        counts = np.array([len(boxes)])
        depth = render_depth(boxes[None], counts, ROBOT, eye, lens, 3.0, rotations[None])
        stereo.apply_all(depth, lens, *np.array([[2.0], [0.12], [0.002]]), self.rng)
        return depth

    def see(self, depth, stamp, true, upright):
        if self.keeper.see(ROBOT, depth, np.array([stamp + self.stamp_error]), upright)[0]:
            self.taken.append((self.keeper.stack.depth[0, 0].tobytes(), true))
            self.losses += filter(None, self.keeper.lost)

    def errors(self):
        """(frames, 3) m by which the ground that each frame shows is misplaced from the trunk."""
        stack, truths = self.keeper.stack, dict(self.taken)
        true = np.array([[truths[depth.tobytes()] for depth in stack.depth[0]]])
        believed = camera_transforms(stack.poses, self.vision.mount, self.found().turns)
        apart = believed - camera_transforms(true, self.vision.mount, self.true_turns())
        return apart[0] @ [0, 0.1, 0.5, 1]

    def worst(self):
        return np.abs(self.errors()[:7]).max()

    def found(self):
        return self.keeper.correction(ROBOT)

    def remembers_underfoot(self):
        """Whether a frame was taken from where the ground under the trunk was in view."""
        places = dict(self.taken)
        true = np.array([places[depth.tobytes()] for depth in self.keeper.stack.depth[0]])
        off = self.true[:2] - true[:, :2]
        bearing = wrap_angle(np.arctan2(off[:, 1], off[:, 0]) - yaw_of(true[:, 3:]))
        return ((np.hypot(*off.T) > 0.5) & (np.abs(bearing) < 0.4)).any()


@dataclass
class EstimatedWalk(Walk):
    """The odometry's steps and heading go through the estimator, and so does what depth finds."""

    def new_keeper(self):
        self.estimator, self.summed, self.path = PoseEstimator(1), np.zeros(3), []
        return FrameKeeper(self.estimator.track, self.vision, self.correct)

    def sense(self, stamp, believed, legs, turn):
        step, self.summed = believed[:3] - self.summed, believed[:3]
        gyro = (turn + self.drift[3]) * quat_to_matrix(believed[None, 3:])[:, 2]
        orientation = self.estimator.orient(stamp, believed[None, 3:], gyro)
        moved = rotate_z(step[None], -self.true[3])
        self.estimator.advance(stamp, orientation, moved, legs, np.zeros((1, 4, 4)))
        pose = self.estimator.pose[0]
        self.path.append([np.r_[pose[:3], yaw_of(pose[3:])], self.true])

    def see(self, depth, stamp, true, upright):
        super().see(depth, stamp, true, upright)
        self.estimator.fuse(ROBOT, np.array([stamp + self.stamp_error]), self.found())

    def pose_errors(self):
        """(steps, 4) x, y, z and yaw since the start, which faces along x."""
        estimated, true = np.swapaxes(self.path, 0, 1)
        errors = estimated - estimated[0] - (true - true[0])
        return np.column_stack([errors[:, :3], wrap_angle(errors[:, 3])])
