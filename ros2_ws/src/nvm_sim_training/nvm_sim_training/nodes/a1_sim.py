"""`a1_sim`: a simulated robot with its camera, behind the same safety logic as the real one."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from nvm_control.nodes.robot_node import RobotNode
from nvm_control.nodes.standby_runner import StandbyRunner
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import POLICY_MODES, Mode
from nvm_perception.camera import resample
from nvm_perception.depth.frames import FRAME_PERIOD, is_blank
from nvm_perception.geometry import IDENTITY_POSE, Array
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import run_node
from nvm_perception.nodes.camera_output import CameraOutput
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pose_of
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot, millimetres

START_TIME = 1.0  # s. To ROS, a time of zero means that there is none.
_SETTLING_STEPS = 25
_REPEAT_INTERVAL = 0.3  # s of waiting before a message is taken for lost, and sent again.
_PATIENCE = 10.0  # s of waiting before it is reported.


class A1Sim(RobotNode):
    def __init__(self, while_waiting: Callable[[], None] = lambda: None, **options: Any) -> None:
        """`while_waiting` is called now and then when a node is slow to answer, and may raise."""
        super().__init__("a1_sim", **options)
        terrain = self.parameter("terrain", "stairs", "A terrain, a scene or a course file.")
        seed = self.parameter("seed", 0, "Of the course and the sensors' errors.", (0, 2**31 - 1))
        self._walk_wanted = self.parameter("walk", False, "Enter walk once the policy is ready.")
        lens = self.calibration.intrinsics if self.calibration else None
        drive, mount = self.policy.drive, self.policy.memory.vision.mount
        self.robot = SingleRobot(terrain, seed, drive, mount, self.policy.robot, lens)
        self.step, self.depth = 0, np.zeros((1, 1), np.float32)
        self.estimated_pose = IDENTITY_POSE
        self._while_waiting, self._waiting_for = while_waiting, ""
        self._answered: dict[str, object] = {}
        self._camera_out = CameraOutput(self, self.robot.camera.intrinsics)
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self.create_subscription(Odometry, topics.ODOM, self._on_odometry, 10)
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self)
        self.supervisor.assume_standing(self.now())

    @cached_property
    def _lockstep(self) -> bool:
        return self.parameter("lockstep", True, "Wait for each latent and each target.")

    def build_standby(self) -> StandbyRunner | None:
        """In lockstep no target is ever late."""
        return None if self._lockstep else super().build_standby()

    def now(self) -> float:
        return START_TIME + self.step * CONTROL_PERIOD

    def problem(self) -> str:
        return super().problem() or self._waiting_for

    def on_ready(self, ready: Header) -> None:
        self._answered[topics.POLICY_READY] = ready.stamp
        super().on_ready(ready)

    def on_targets(self, message: JointState) -> None:
        if self._answered.get(topics.JOINT_TARGETS) != message.header.stamp:
            self._answered[topics.JOINT_TARGETS] = message.header.stamp
            super().on_targets(message)

    def _on_odometry(self, odometry: Odometry) -> None:
        self._answered[topics.ODOM] = odometry.header.stamp
        self.estimated_pose = pose_of(odometry.pose.pose)

    def tick(self) -> None:
        """One control step. In lockstep, the nodes see and answer everything in one fixed order."""
        started, now, state = time.monotonic(), self.now(), self.robot.world.sense()
        self.supervisor.on_reading(Reading(state), now)

        def send_state() -> None:
            self._clock_out.publish(Clock(clock=compose.header(now).stamp))
            self.publish_state(now, state)

        if self.step == 0:  # A first frame proves that every node hears the one before it.
            self._show(now - FRAME_PERIOD, self.robot.camera.capture(ROBOT)[0], send_state)
        for frames in self.robot.camera.tick(self.step, ROBOT):
            self._show(START_TIME + frames.stamps[0], frames.depth[0])
        self._exchange(send_state, topics.ODOM, now)

        if (
            self._walk_wanted
            and self.step >= _SETTLING_STEPS
            and self.supervisor.mode == Mode.STAND
        ):
            self._walk_wanted = bool(self.supervisor.walk(now))
        self.announce_mode()
        self._await(
            topics.JOINT_TARGETS, now, send_state, lambda: self.supervisor.mode in POLICY_MODES
        )
        command = self.supervisor.command(now)
        self.robot.physics.step(command.targets[None], command.kp, command.kd)
        self.count_output(now, started)
        self.step += 1

    def serve_until(self, deadline: float) -> None:
        """Answer ROS until a monotonic time, and at least until nothing is waiting."""
        while True:
            try:
                self._executor.wait_for_ready_callbacks(timeout_sec=0)[0]()
            except TimeoutException:
                break
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def run(self) -> None:
        """Tick for ever, no faster than real time."""
        due = time.monotonic()
        while self.context.ok():
            self.tick()
            due = max(due + CONTROL_PERIOD, time.monotonic() - CONTROL_PERIOD)
            self.serve_until(due)

    def _show(self, stamp: float, depth: Array, first: Callable[[], None] = lambda: None) -> None:
        def send() -> None:
            first()
            self._camera_out.publish(stamp, pixels)

        pixels, self.depth = millimetres(depth), depth
        lenses = self.robot.camera.intrinsics, self.policy.memory.vision.intrinsics
        answer_due = not is_blank(resample(pixels * np.float32(0.001), *lenses))
        send()
        self._await(topics.POLICY_READY, stamp, send, lambda: answer_due)

    def _exchange(self, send: Callable[[], None], topic: str, stamp: float) -> None:
        send()
        self._await(topic, stamp, send, lambda: True)

    def _await(
        self, topic: str, stamp: float, repeat: Callable[[], None], needed: Callable[[], bool]
    ) -> None:
        started = sent = time.monotonic()
        expected = compose.header(stamp).stamp
        while self._lockstep and needed() and self._answered.get(topic) != expected:
            self._executor.spin_once(_REPEAT_INTERVAL)
            if time.monotonic() - sent > _REPEAT_INTERVAL:
                self._while_waiting()
                repeat()
                sent = time.monotonic()
                if sent - started > _PATIENCE:
                    self._waiting_for = f"in lockstep, and waiting for {topic}"
        self._waiting_for = ""


def main() -> None:
    run_node(A1Sim, A1Sim.run)


if __name__ == "__main__":
    main()
