"""A robot with no legs, for rounds: the real camera, near map and guard, on drifting odometry."""

import numpy as np

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.guard import Guard
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.spec import A1
from nvm_control.rounds.recorder import RoundRecorder
from nvm_control.rounds.senses import Footing, Senses
from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import compose, pose_matrix, quat_from_rpy
from nvm_perception.mapping.near_map import NearMap
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.mapping.view import View
from nvm_sim_training.evaluation.joystick import Joystick
from nvm_sim_training.mujoco import stereo
from nvm_sim_training.mujoco.moving import Moving
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.terrain.builders import bounds, distances, reaching

PERIOD, HEIGHT = 0.1, 0.3
LENS = Intrinsics.from_fov(128, 64)
ONE = np.array([0])
FEET = np.array([0.18 + 0.13j, 0.18 - 0.13j, -0.18 + 0.13j, -0.18 - 0.13j])
BODY = np.r_[FEET, 0.15j, -0.15j, 0.3, -0.28 + 0.13j, -0.28 - 0.13j]


class GlidingRobot(Senses):
    def __init__(self, course, seed=0, off=(0, 0, 0), scale=1.0, guarded=True):
        """It starts `off` the course's start. Without a guard, it knows of no hazards either."""
        super().__init__()
        self.rng, self.now, self.scale, self.guarded = (
            np.random.default_rng(seed),
            0.0,
            scale,
            guarded,
        )
        x, y, self.ground, yaw = course.start
        self.place, self.yaw = complex(x + off[0], y + off[1]), yaw + off[2]
        self.odom, self.odom_yaw, self.floor = 0j, 0.0, self.ground + HEIGHT
        self.speeds, self.nearest, self.walking = np.zeros(3), np.inf, "walk"
        self.near_map, self.patch, self.placed = NearMap(), None, None
        self.guard = Guard(1, A1, Envelope(0.25, 0.35, 0.22, 0.24, 20), Drive().stand_pose, 0.3)
        self.depth_scale, self.veer = 1 + self.rng.uniform(-0.02, 0.02), self.rng.normal(0, 0.001)
        self.set_course(course)
        self.step(np.zeros(3))

    def set_course(self, course):
        self.parts, self.moving = course.oriented(), Moving(course.movers)
        self.bounds, self.solid = bounds(self.parts), np.array(course.untouchable, int)

    def step(self, command):
        self.now += PERIOD
        command = given = np.reshape(command, (1, 3)) * (self.walking == "walk")
        if self.guarded and command.any():
            pose = np.array([[self.odom.real, self.odom.imag, self.odom_yaw]])
            for _ in range(round(PERIOD / CONTROL_PERIOD)):
                given = self.guard.trim(command, pose, None, None)
        self.speeds += 0.45 * (given[0] - self.speeds)
        forward, turn, leftward = PERIOD * self.speeds
        self.place += complex(forward, leftward) * np.exp(1j * self.yaw)
        self.odom += self.scale * complex(forward, leftward) * np.exp(1j * self.odom_yaw)
        self.yaw += turn
        self.odom_yaw += turn + abs(forward) * (self.veer + self.rng.normal(0, 0.03))
        trunk = np.array([self.place.real, self.place.imag, self.ground + HEIGHT])
        near = reaching(self.bounds, trunk, 6.0)
        soles = self.soles(self.bounds[np.setdiff1d(near, self.solid)])
        self.ground = soles.mean()
        self.touch(near, trunk)
        self.look(near, soles)

    def soles(self, boxes):
        feet = (self.place + FEET * np.exp(1j * self.yaw))[:, None]
        over = (feet.real >= boxes[:, 0]) & (feet.real <= boxes[:, 3])
        over &= (feet.imag >= boxes[:, 1]) & (feet.imag <= boxes[:, 4])
        soles = np.where(over & (boxes[:, 5] < self.ground + 0.5), boxes[:, 5], -np.inf).max(1)
        assert (soles > self.ground - 0.5).all(), f"it fell at {self.place:.2f}"
        return soles

    def touch(self, near, trunk):
        body = self.place + BODY * np.exp(1j * self.yaw)
        outline = np.column_stack([body.real, body.imag, np.full(len(body), trunk[2])])
        self.moving.advance(PERIOD, trunk, lambda: outline)
        solids = np.vstack([self.parts[np.intersect1d(near, self.solid)], *self.moving.parts])
        self.nearest = distances(solids, outline).min(initial=self.nearest)

    def look(self, near, soles):
        pitch = np.arctan2(soles[2:].mean() - soles[:2].mean(), 0.45) + self.rng.normal(0, 0.02)

        def camera(place, z, yaw):
            trunk = np.r_[place.real, place.imag, z, quat_from_rpy([0, pitch, yaw])]
            return compose(trunk, A1.mount.optical_pose())

        parts = np.vstack([self.parts[near], *self.moving.parts])
        boxes = np.hstack([parts[:, :3] - parts[:, 3:6], parts[:, :3] + parts[:, 3:6]])
        eye, count = camera(self.place, self.ground + HEIGHT, self.yaw), np.array([len(parts)])
        turns = np.ascontiguousarray(parts[None, :, 6:])
        depth = render_depth(boxes[None], count, ONE, eye[None], LENS, 4.0, turns)
        stereo.apply_all(depth, LENS, *np.array([[2.0], [0.12], [0.002]]), self.rng)
        depth, ground = np.float32(self.depth_scale) * depth[0], self.ground - self.floor
        eye = pose_matrix(camera(self.odom, ground + HEIGHT, self.odom_yaw))
        stance = np.array([self.odom.real, self.odom.imag, ground, self.odom_yaw])
        self.placed = PlacedFrame(depth, LENS, eye, stance)
        if self.guarded:
            feet = self.odom + FEET * np.exp(1j * self.odom_yaw)
            feet = np.column_stack([feet.real, feet.imag, soles - self.floor])
            self.near_map.add(View(depth, LENS, eye), stance[:2], self.odom_yaw, feet)
            self.patch = self.near_map.patch()
            self.guard.surroundings.update(0, self.patch)

    def pose(self):
        z = self.ground + HEIGHT - self.floor
        return np.r_[self.odom.real, self.odom.imag, z, quat_from_rpy([0, 0, self.odom_yaw])]

    def frame(self):
        return self.placed

    def footing(self):
        around = self.guard.surroundings
        if not self.guarded:
            return Footing(0j, np.zeros((4, 4), np.uint8), np.zeros((4, 4)))
        return Footing(around.corners[0], around.hazards[0], self.patch.ground)

    def mode(self):
        return self.walking

    def ruling(self):
        return self.guard.ruling()

    def trouble(self):
        return ""


def teach(course, places, path=None, **robot):
    """The round, each place's true (x + iy, z), and the true path. `places` are by waypoint."""
    robot, joystick = GlidingRobot(course, guarded=False, **robot), Joystick(course)
    recorder, found, walked = RoundRecorder(robot, path), {}, []
    while not joystick.arrived:
        recorder.update(robot.now)
        command = joystick.steer(robot.place.real, robot.place.imag, robot.yaw)
        if (name := places.get(joystick.waypoint - 1)) and name not in found:
            recorder.mark(name)
            found[name] = robot.place, robot.ground
        robot.step(command)
        walked.append((robot.place, robot.ground))
    return recorder.finish(), found, np.array(walked)


def repeat(robot, follower, seconds):
    """Until the follower ends. Returns the true (x + iy, z) at each step, and at each visit."""
    walked, visits, end = [], [], robot.now + seconds
    while robot.now < end:
        command = follower.command(robot.now)
        visits += [(robot.place, robot.ground)] * (len(follower.visits) - len(visits))
        walked.append((robot.place, robot.ground))
        if follower.state.is_final:
            break
        robot.step(command)
    return np.array(walked), visits
