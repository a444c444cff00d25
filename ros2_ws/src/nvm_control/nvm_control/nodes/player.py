"""`nvm_player`: a bag's sensors on the topics that the live nodes read. It sends no targets."""

import time
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Twist, Vector3
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String

from nvm_control.nodes.robot_node import state_messages
from nvm_control.replay.events import Events, Frame, Step
from nvm_control.replay.findings import Findings
from nvm_control.replay.sources import Wishes, find_sources
from nvm_control.replay.timeline import Timeline
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import robot_named
from nvm_control.robot.state import RobotState
from nvm_perception.bags.bag import Bag
from nvm_perception.camera import resample
from nvm_perception.files.user_files import home_path
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node
from nvm_perception.nodes.camera_output import CameraOutput
from nvm_perception.ros import topics

_START = 10.0  # s on the clock that it publishes.
_STILL = RobotState(
    np.array([Drive().stand_pose]),
    np.zeros((1, 12)),
    np.zeros((1, 12)),
    np.array([[1.0, 0, 0, 0]]),
    np.zeros((1, 3)),
    np.array([[0, 0, 9.81]]),
)


class BagPlayer(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_player", **options)
        _, calibration = self.policy_parameters()
        bag = Bag(home_path(self.parameter("bag", "", "Any bag that `nvm replay` opens.")))
        depth, joints, imu = [
            self.parameter(f"{role}_topic", "", "In the bag, where several could serve.")
            for role in ("depth", "joints", "imu")
        ]
        joint_names = self.parameter("joint_names", "", "The bag's twelve, between commas.")
        unit = self.parameter("depth_unit", 0.0, "Metres in one count; 0 if usual.", (0.0, 10.0))
        self._rate = self.parameter("rate", 1.0, "Times real time.", (0.01, 10.0))
        self._sources = sources = find_sources(
            bag, Wishes(depth, joints, imu, joint_names, unit), calibration
        )
        robot = robot_named(self.robot_parameter() or "a1")
        self._events = Events(Timeline(bag, sources), sources, Findings(), robot)
        self._camera, self._mode = CameraOutput(self, self._sources.lens), ""
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._joints_out = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._imu_out = self.create_publisher(Imu, topics.IMU, 10)
        self._command_out = self.create_publisher(Twist, topics.CMD_VEL, 10)
        self._mode_out = self.create_publisher(String, topics.MODE, LATCHED)

    def play(self) -> None:
        while not (self.count_publishers(topics.LATENT) and self.count_publishers(topics.ODOM)):
            self._serve_until(time.monotonic() + 0.2)
        self._serve_until(time.monotonic() + 2)  # Each node has yet to find the others.
        started = time.monotonic()
        for event in self._events:
            self._serve_until(started + event.time / self._rate)
            if isinstance(event, Frame):
                lenses = event.lens or self._sources.lens, self._sources.lens
                self._camera.publish(_START + event.time, resample(event.depth, *lenses))
            if isinstance(event, Step):
                self._publish(event)
            elif self._sources.no_state:
                self._publish(Step(event.time, _STILL, "limp", (0.0, 0.0), None, None))
            self.count_output(_START + event.time, time.monotonic())
        self._serve_until(time.monotonic() + 1)
        self.get_logger().info("the bag has ended")

    def _publish(self, step: Step) -> None:
        if (mode := step.mode or "walk") != self._mode:
            self._mode = mode
            self._mode_out.publish(String(data=mode))
        joints, imu = state_messages(_START + step.time, step.state)
        speed, turn, leftward = map(float, (*step.command, step.leftward))
        self._clock_out.publish(Clock(clock=imu.header.stamp))
        self._command_out.publish(
            Twist(linear=Vector3(x=speed, y=leftward), angular=Vector3(z=turn))
        )
        self._imu_out.publish(imu)
        self._joints_out.publish(joints)

    def _serve_until(self, deadline: float) -> None:
        while (left := deadline - time.monotonic()) > 0:
            rclpy.spin_once(self, timeout_sec=left)


def main() -> None:
    run_node(BagPlayer, BagPlayer.play)


if __name__ == "__main__":
    main()
