"""Seeded batches of whole robots, in simulated time, for tests of what a protection leads to."""

import numpy as np

from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import robot_named
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import wrap_angle, yaw_of
from nvm_sim_training.config.conditions import FIELD_CONDITIONS
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.stress.failing_robots import FailingRobots


class Batch:
    """A driver holds the stick forward throughout, and keeps each robot facing along x."""

    def __init__(self, courses, robot="a1", speed=0.5, seed=0):
        trial = Trial(robot=robot_named(robot), conditions=FIELD_CONDITIONS)
        world, driver = student_start(trial, courses, np.random.default_rng(seed))
        self.robots = FailingRobots(world, driver, Policy(robot=robot))
        self.physics, self.supervisors = world.physics, self.robots.supervisors
        self.speed, self.everyone, self._steps = speed, np.arange(world.count), 0
        self.fell, self.dark = np.zeros(world.count, bool), False  # No depth comes while dark.

    @property
    def x(self):
        return self.physics.pose[:, 0].copy()

    def run(self, seconds, done=lambda: False):
        """Or until all are `done`. Robots that have fallen or lie limp are no longer simulated."""
        physics, in_mode = self.physics, self.robots.in_mode
        for _ in range(round(seconds / CONTROL_PERIOD)):
            running = ~(self.fell | in_mode(Mode.LIMP))
            if (done() | ~running).all():
                return
            lying = in_mode(Mode.LYING_DOWN, Mode.LIMP)
            command = np.zeros((physics.count, 3))
            command[:, 0] = self.speed
            command[:, 1] = -wrap_angle(yaw_of(physics.pose[:, 3:])).clip(-0.25, 0.25)
            self.robots.sighted = ~(lying | self.dark)  # Frames are the greater part of the cost.
            self.robots.step(self._steps, command, self.everyone[running])
            self._steps += 1
            hit = np.where(lying, physics.tipped(), physics.fallen() | physics.trunk_contact)
            self.fell |= running & (hit | in_mode(Mode.DAMPING))

    def until_all(self, mode, seconds=6.0):
        self.run(seconds, lambda: self.robots.in_mode(mode))
        assert (self.robots.in_mode(mode) | self.fell).all(), self.story()

    def until_halted(self, seconds):
        """Until they stand, or balance where they cannot."""
        self.run(seconds, lambda: self.is_halted)
        assert (self.is_halted | self.fell).all(), self.story()

    @property
    def is_halted(self):
        return self.robots.in_mode(Mode.STAND) | [s.is_balancing for s in self.supervisors]

    def story(self):
        return str(
            [
                (round(float(x), 2), bool(fell), supervisor.mode.value, self.robots.remark(robot))
                for robot, (x, fell, supervisor) in enumerate(
                    zip(self.x, self.fell, self.supervisors, strict=True)
                )
            ]
        )
