"""Robots on courses: the physics, the sensors and the start of an episode."""

import numpy as np
from numpy.random import Generator

from nvm_control.robot.drive import Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import Array, yaw_quat
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco.physics import Engine, Physics
from nvm_sim_training.mujoco.sensors import Sensors

START_OFFSET, START_YAW = 0.1, 0.03  # ± m and rad


class World:
    def __init__(
        self,
        count: int,
        drive: Drive,
        conditions: Conditions,
        rng: Generator,
        robot: RobotSpec,
        threads: int = 0,
        engine: Engine = "mujoco",
    ) -> None:
        self.count, self.drive, self.conditions, self.rng = count, drive, conditions, rng
        self.robot, self.physics = robot, Physics(count, robot, threads, engine)
        self.sensors = Sensors(count, rng)

    def restart(self, robots: Array, start_yaw: float = START_YAW) -> None:
        """Stand these robots near the starts of their courses, under newly drawn conditions."""
        pose, starts = np.zeros((len(robots), 7)), self.physics.starts[robots]
        pose[:, :2] = self.rng.uniform(-START_OFFSET, START_OFFSET, (len(robots), 2))
        pose[:, 3:] = yaw_quat(starts[:, 3] + self.rng.uniform(-start_yaw, start_yaw, len(robots)))
        self.physics.randomise(robots, self.conditions, self.rng)
        feet = foot_positions(np.array([self.drive.stand_pose]), self.robot)
        pose[:, 2] = self.robot.foot_radius - self.physics.leg_scale[robots] * feet[..., 2].min()
        pose[:, :3] += starts[:, :3]
        self.physics.place(robots, pose, self.drive.stand_pose)
        self.sensors.reset(robots, self.conditions)

    def sense(self) -> RobotState:
        return self.sensors.read(self.physics)

    def step(self, targets: Array, robots: Array | None = None) -> None:
        self.physics.step(targets, self.drive.kp, self.drive.kd, robots)
