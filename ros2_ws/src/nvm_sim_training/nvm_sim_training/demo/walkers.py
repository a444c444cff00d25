"""One simulated robot that takes commands, without ROS: under a policy, or under a teacher."""

import time
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from attention_nav.navigator.barriers import scan_points
from nvm_control.policy.policy import Policy
from nvm_control.robot.spec import RobotSpec
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array, compose
from nvm_perception.memory.terrain_view import terrain_cloud
from nvm_sim_training.demo.sight import Perception
from nvm_sim_training.evaluation.benchmark import Trial, teacher_start
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.mujoco.single import D435, ROBOT, SingleRobot, choose_course
from nvm_sim_training.terrain.course import Course

_BEARINGS = np.radians(np.arange(-180, 180, 2))
_CAMERA_RANGE = 10.0  # m


class Walker(Protocol):
    physics: Physics
    course: Course

    @property
    def step(self) -> int:
        """Control steps so far."""

    def advance(self, command: ArrayLike) -> None:
        """One control step, under forward and leftward m/s with the turn's rad/s between them."""

    def sight(self) -> Perception: ...

    def serve_until(self, deadline: float) -> None:
        """Pass the time until a monotonic one."""


class _Unconnected:
    step = 0

    def serve_until(self, deadline: float) -> None:
        time.sleep(max(deadline - time.monotonic(), 0))


class PolicyWalker(_Unconnected):
    """The whole robot as the evaluation runs it: the pilot, its guard and the safety logic."""

    def __init__(
        self, terrain: str, seed: int, policy: Policy, calibration: Calibration | None = None
    ) -> None:
        self.lens = (calibration and calibration.intrinsics) or D435
        mount, self._policy = policy.memory.vision.mount, policy
        robot = SingleRobot(terrain, seed, policy.drive, mount, policy.robot, self.lens)
        self.physics, self.course, self._camera = robot.physics, robot.course, robot.camera
        driver = StudentDriver(robot.world, policy.pilot(), calibration=calibration)
        self._robots, self._pilot = WholeRobots(robot.world, driver), driver.pilot
        self._sight, self._seen = Perception(), np.nan

    def advance(self, command: ArrayLike) -> None:
        self._robots.step(self.step, np.array([command], float), ROBOT)
        self.step += 1

    def look(self) -> Array:
        """(h, w) metres, as the whole camera sees them now."""
        return self._camera.capture(ROBOT)[0]

    def sight(self, terrain: bool = True) -> Perception:
        controller, stack, sight = self._pilot.controller, self._pilot.stack, self._sight
        sight.pose, sight.verdict = controller.odometry.pose[0].copy(), self._robots.remark(0)
        if self._seen != (newest := stack.stamps[0].max()) and np.isfinite(newest):
            self._seen, sight.depth = newest, self.look()
            ranges = controller.guard.surroundings.scan(0, controller.place[0], _BEARINGS)
            sight.obstacles = scan_points(ranges, _BEARINGS[0], _BEARINGS[1] - _BEARINGS[0])
            if terrain:
                turns = self._pilot.keeper.correction(ROBOT).turns
                cells = self._policy.memory.recall(stack.depth[0], stack.poses[0], turns)[1]
                anchor = controller.track.at(ROBOT, np.array([newest]))[0]
                sight.cloud = None if cells is None else terrain_cloud(cells, anchor)
        return sight


class TeacherWalker(_Unconnected):
    """A teacher reads the true ground, so it has no memory, and no guard."""

    def __init__(self, terrain: str, seed: int, run: str, robot: RobotSpec | None = None) -> None:
        rng = np.random.default_rng(seed)
        self.course = choose_course(terrain, rng)
        trial = Trial(teacher=run, robot=robot)
        self._world, self._driver = teacher_start(run, trial, [self.course], rng)
        self.physics = self._world.physics

    def advance(self, command: ArrayLike) -> None:
        self._world.step(self._driver.targets(self.step, np.array([command], float), ROBOT))
        self.step += 1

    def sight(self) -> Perception:
        pose = compose(self.physics.pose, self.physics.robot.mount.optical_pose())
        return Perception(self.physics.render(ROBOT, pose, D435, _CAMERA_RANGE)[0])
