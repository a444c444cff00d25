"""Many robots, each on its own course, stepped together on MuJoCo's thread pool."""

import math
from functools import partial
from typing import Literal

import numpy as np
from mujoco.batch import Batch
from numpy.random import Generator
from numpy.typing import ArrayLike

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.kinematics import foot_positions, knee_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco import model
from nvm_sim_training.mujoco.body import Bodies
from nvm_sim_training.mujoco.motors import MOTOR_FIELDS, Motors
from nvm_sim_training.mujoco.moving import Moving
from nvm_sim_training.mujoco.near_boxes import SLOT_FIELDS, fill_slots
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.mujoco.surroundings import Surroundings
from nvm_sim_training.terrain.course import Course

Engine = Literal["mujoco", "cross_check"]
SUBSTEPS = round(CONTROL_PERIOD / model.PHYSICS_STEP)

_FIRST_SLOTS = 8
_ROBOT_FIELDS = ("body_mass", "body_ipos", *MOTOR_FIELDS)
_SURFACE_FIELDS = ("geom_friction", "geom_solref")


def _body_corners(robot: RobotSpec, head: bool) -> Array:
    """(8, 3) around the trunk, the shoulders and any head."""
    back = robot.hip_x + 0.01
    front = max(back, head * (robot.head.centre[0] + robot.head.half_sizes[0]))
    side, up = robot.hip_y + robot.thigh_y + 0.01, robot.trunk.size[2] / 2
    top = max(up, head * (robot.head.centre[2] + robot.head.half_sizes[2]))
    return np.array([[x, y, z] for x in (-back, front) for y in (-side, side) for z in (-up, top)])


def _hull(robot: RobotSpec) -> Array:
    """(p, 3) the corners, and the middles of the edges and faces, of the trunk and the head."""
    grid = np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1).T
    return np.vstack(
        [grid * robot.trunk.size / 2, grid * robot.head.half_sizes + robot.head.centre]
    )


class Physics:
    """The true state of n robots, in the course's frame.

    MuJoCo sees only the boxes within a robot's reach, so a step costs the same on any course and
    changing course needs no new model.
    """

    def __init__(
        self, count: int, robot: RobotSpec, threads: int = 0, engine: Engine = "mujoco"
    ) -> None:
        self.count, self.robot = count, robot
        self.around = Surroundings(count)
        self.starts = np.zeros((count, 4))  # Each course's.
        self.moving: dict[int, Moving] = {}  # By robot.
        self.accel = np.zeros((count, 3))  # m/s² of specific force, trunk frame
        self.joint_torque = np.zeros((count, 12))  # As the motors report it.
        self.foot_contact = np.zeros((count, 4), bool)
        self.trunk_contact = np.zeros(count, bool)  # Or the head's, at any time in the last step.
        self.leg_contacts = np.zeros(count)  # Of thighs and calves.
        self.legs_touched = np.zeros(count, bool)  # At any time in the last step; field rules only.
        self.friction = np.ones(count)
        self.motors, self.bodies = Motors(count, robot), Bodies(count, robot)
        self.delay_substeps, self.joint_zero = self.motors.delay_substeps, self.motors.zero
        self.leg_scale = self.bodies.leg_scale
        self._threads, self._engine, self._slots = min(threads, count), engine, _FIRST_SLOTS
        self._field_model = False  # It steps slower, so it is built only once a robot needs it.
        self.batch = self._new_batch()
        self._unloaded_substeps = SUBSTEPS  # Since the near boxes were chosen.
        self._shaped = True

    @property
    def pose(self) -> Array:
        """(n, 7) of the trunk. Like the next four, a live view."""
        return self.batch.qpos[:, :7]

    @property
    def joint_pos(self) -> Array:
        return self.batch.qpos[:, 7:]

    @property
    def velocity(self) -> Array:
        return self.batch.qvel[:, :3]

    @property
    def angular_velocity(self) -> Array:
        """(n, 3) in the trunk's own frame."""
        return self.batch.qvel[:, 3:6]

    @property
    def joint_vel(self) -> Array:
        return self.batch.qvel[:, 6:]

    def fallen(self) -> Array:
        """(n,) the trunk or the head touches, or tilts over 60°.

        By the paper's rules there is no head, and a trunk below z = 0 has fallen too.
        """
        too_low = (self.pose[:, 2] < 0) & ~self.bodies.has_head
        return self.trunk_contact | self.tipped() | too_low

    def tipped(self) -> Array:
        """(n,) tilted over 60°."""
        return 1 - 2 * (self.pose[:, 4] ** 2 + self.pose[:, 5] ** 2) < 0.5

    def set_course(self, robot: int, course: Course) -> None:
        self.starts[robot] = course.start
        self.around.set_course(robot, course)
        self.moving.pop(robot, None)
        if course.movers:
            self.moving[robot] = Moving(course.movers)
            self._show_movers(robot)
        self.bodies.has_head[robot] = course.field_rules
        self._unloaded_substeps, self._shaped = SUBSTEPS, False

    def randomise(self, robots: Array, conditions: Conditions, rng: Generator) -> None:
        batch, nominal, n = self.batch, self.batch.model, len(robots)
        error = conditions.link_mass_error
        mass = nominal.body_mass * rng.uniform(1 - error, 1 + error, (n, nominal.nbody))
        mass[:, 1] = self.robot.trunk.mass + rng.uniform(*conditions.payload, n)
        batch.expand("body_mass")[robots] = mass
        shift = conditions.mass_centre_error * rng.uniform(-1, 1, (n, 3))
        batch.expand("body_ipos")[robots, 1] = nominal.body_ipos[1] + shift
        batch.expand("dof_damping")[robots, 6:] = rng.uniform(*conditions.joint_damping, (n, 1))
        self.friction[robots] = rng.uniform(*conditions.friction, n)
        batch.expand("geom_friction")[robots, :, 0] = self.friction[robots, None]
        batch.expand("geom_solref")[robots, :, 0] = rng.uniform(*conditions.contact_time, (n, 1))
        self.motors.randomise(batch, robots, conditions, rng)
        self.bodies.randomise(robots, conditions, rng)
        self._shaped = False

    def place(self, robots: Array, pose: Array, joint_pos: ArrayLike) -> None:
        """Put robots at rest at (k, 7) poses, with their motors holding `joint_pos`."""
        self.batch.qvel[robots] = self.batch.qacc_warmstart[robots] = 0
        self.pose[robots], self._unloaded_substeps = pose, SUBSTEPS
        self.joint_pos[robots] = joint_pos
        self.motors.hold(robots, self.joint_pos[robots])
        for robot in self.moving.keys() & set(np.ravel(robots).tolist()):
            self.moving[robot] = Moving(self.moving[robot].movers)
            self._show_movers(robot)
        self.accel[robots], self.joint_torque[robots] = (0, 0, 9.81), 0
        self.foot_contact[robots], self.trunk_contact[robots] = True, False

    def step(
        self,
        targets: Array,
        kp: ArrayLike,
        kd: ArrayLike,
        robots: Array | None = None,
        substeps: int = SUBSTEPS,
    ) -> None:
        """A control step of `robots`, or of all. New (n, 12) targets act after each one's delay.

        The gains are numbers, or (n, 1) for each robot's own.
        """
        if not self._shaped:
            self._shape_bodies()
        if self._unloaded_substeps + substeps > SUBSTEPS:
            self._move_movers(robots, self._unloaded_substeps * model.PHYSICS_STEP)
            self._load_near_boxes()
        self._unloaded_substeps += substeps
        batch, rows = self.batch, slice(None) if robots is None else robots
        held = self.motors.command(batch, targets, kp, kd, substeps)
        control = held[rows].repeat(round(model.PHYSICS_STEP / batch.model.opt.timestep), 1)
        records = batch.rollout(control.shape[1], control, record=("sensordata",), ids=robots)
        sensed, last = records["sensordata"], records["sensordata"][:, -1]
        self.accel[rows], self.joint_torque[rows] = last[:, model.ACCEL], last[:, model.TORQUE]
        self.joint_torque[:] = self.motors.reported(batch, self.joint_torque, held[:, -1], kp, kd)
        self.foot_contact[rows] = last[:, model.FOOT_CONTACT] > 0
        self.trunk_contact[rows] = sensed[..., model.TRUNK_CONTACT].any(1)
        self.leg_contacts[rows] = _leg_contacts(last)
        if self._field_model:
            self.legs_touched[rows] = _leg_contacts(sensed).any(1)
            forces = sensed[..., model.FOOT_FORCE].mean(1).reshape(-1, 4, 3)
            seconds = substeps * model.PHYSICS_STEP
            self.bodies.press_feet(batch, rows, np.linalg.norm(forces, axis=2), seconds)

    def leg_points(self, robots: Array) -> Array:
        """(k, 3, 4, 3) the shoulders, knees and feet of k robots."""
        return self.bodies.leg_points(robots, self.pose[robots], self.joint_pos[robots])

    def outline(self, robots: Array) -> Array:
        """(k, p, 3) points over the trunks, heads and legs of k robots, in the course's frame."""
        legs, pose = self.leg_points(robots), self.pose[robots]
        bones = np.linspace(legs[:, :2], legs[:, 1:], 5, axis=1).reshape(len(robots), -1, 3)
        hull = _hull(self.robot) @ quat_to_matrix(pose[:, 3:]).swapaxes(1, 2) + pose[:, None, :3]
        return np.hstack([bones, hull])

    def render(
        self, robots: Array, poses: Array, intrinsics: Intrinsics, far: float, legs: bool = False
    ) -> Array:
        """As `render_depth`: what k robots see of their courses, and with `legs`, of themselves."""
        view, around = (poses, intrinsics, far), self.around
        corner = math.hypot(1, *(np.abs(slopes).max() for slopes in intrinsics.slopes()))
        around.cover(robots, poses[:, :3], far * corner)
        depth = render_depth(around.boxes, around.seen, robots, *view, around.rotations)
        if legs:
            own = self.render_legs(robots, *view)
            np.copyto(depth, own, where=(own > 0) & ((own < depth) | (depth == 0)))
        return depth

    def render_legs(self, robots: Array, poses: Array, intrinsics: Intrinsics, far: float) -> Array:
        """(k, h, w) depth of their own legs alone; 0 elsewhere."""
        boxes, turns = self.bodies.leg_boxes(robots, self.pose[robots], self.joint_pos[robots])
        counts, each = np.full(len(robots), boxes.shape[1]), np.arange(len(robots))
        return render_depth(boxes, counts, each, poses, intrinsics, far, turns)

    def _move_movers(self, robots: Array | None, seconds: float) -> None:
        for robot, moving in self.moving.items():
            if robots is None or robot in robots:
                moving.advance(seconds, self.pose[robot, :3], partial(self._outline_of, robot))
                self._show_movers(robot)

    def _outline_of(self, robot: int) -> Array:
        return self.outline(np.array([robot]))[0]

    def _show_movers(self, robot: int) -> None:
        self.around.show_movers(robot, np.vstack(self.moving[robot].parts))

    def _new_batch(self) -> Batch:
        cross_check = self._engine == "cross_check"
        built = model.build_model(self._slots, self.robot, cross_check, self._field_model)
        self._corners = np.tile(_body_corners(self.robot, self._field_model), (self.count, 1, 1))
        return Batch(built, self.count, self._threads)

    def _shape_bodies(self) -> None:
        self._shaped = True
        if self._field_model:
            self.bodies.shape(self.batch)
        elif self.bodies.differ:
            self._field_model, self._unloaded_substeps = True, SUBSTEPS
            self._rebuild()

    def _load_near_boxes(self) -> None:
        self._unloaded_substeps = 0
        legs = (part(self.joint_pos, self.robot) for part in (knee_positions, foot_positions))
        outline = np.hstack([self._corners, *legs])
        outline = outline @ quat_to_matrix(self.pose[:, 3:]).transpose(0, 2, 1)
        outline += self.pose[:, None, :3]
        around = self.around
        around.cover(np.arange(self.count), self.pose[:, :3])
        course = around.boxes, around.rotations, around.bounds, around.counts
        while True:
            geoms = tuple(self.batch.expand(name) for name in SLOT_FIELDS)
            needed = fill_slots(course, outline, self._slots, geoms)
            if needed <= self._slots:
                return
            self._slots = needed + (needed - _FIRST_SLOTS) // 4  # Rebuilding is slow.
            self._rebuild()

    def _rebuild(self) -> None:
        old, self.batch = self.batch, self._new_batch()
        self.batch.state[:] = old.state
        for name in _ROBOT_FIELDS:
            self.batch.expand(name)[:] = old.expand(name)
        for name in _SURFACE_FIELDS:
            self.batch.expand(name)[:] = old.expand(name)[:, :1]
        if self._field_model:
            self.bodies.shape(self.batch)


def _leg_contacts(sensed: Array) -> Array:
    others = sensed[..., model.FOOT_CONTACT].sum(-1) + sensed[..., model.TRUNK_CONTACT]
    return sensed[..., model.ALL_CONTACTS] - others
