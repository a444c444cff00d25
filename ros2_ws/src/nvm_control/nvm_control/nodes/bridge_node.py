"""A real robot behind the safety logic, whatever its link."""

import signal
import sys
import time
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from geometry_msgs.msg import Twist, Vector3
from sensor_msgs.msg import JointState

from nvm_control.hardware.a1.link import Link
from nvm_control.hardware.a1.protocol import Report
from nvm_control.hardware.motor_loop import MotorLoop
from nvm_control.hardware.remote import Remote
from nvm_control.nodes.robot_node import RobotNode
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.errors import InputError
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.nodes.process import ask_for_real_time
from nvm_perception.ros import topics
from nvm_perception.ros.messages import stamp_of
from nvm_perception.ros.pacer import Pacer

_SILENCE = 0.5  # s
_PRIORITY = 30  # Above the policy's, and below the 50 of the kernel's interrupt threads.

_Heard = tuple[Report, float, float]  # With the wall clock's time and the steady clock's.


class BridgeNode(RobotNode):
    default_robot = "a1"

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        if not self.policy.obeys_commands:
            cause = "its teacher takes no commands, so nothing could halt it"
            raise InputError(f"{self.policy.folder} is for simulation only: {cause}")
        self.link = self.open_link()
        remote = Remote(self.policy.limits)
        self.loop = MotorLoop(self.link, self.supervisor, remote, self.lock, self._after_cycle)
        self._pacer, self._heard, self._real_time = Pacer(CONTROL_PERIOD), -float("inf"), False
        self._news: SimpleQueue[_Heard | str | None] = SimpleQueue()
        self._remote_out = self.create_publisher(Twist, topics.REMOTE_VEL, 1)

    @abstractmethod
    def open_link(self) -> Link: ...

    def after_motors(self) -> None:
        """Called after the last damping packets, while ROS and the link are still open."""

    def now(self) -> float:
        return time.monotonic()

    def problem(self) -> str:
        silent = self.now() - self._heard > _SILENCE
        return super().problem() or (self.link.describe_silence() if silent else "")

    def figures(self) -> dict[str, object]:
        own = {"dry_run": self.get_parameter("dry_run").value, "real_time": self._real_time}
        return super().figures() | dict(self.link.counts) | own

    def on_targets(self, message: JointState) -> None:
        started = self.now()
        super().on_targets(message)
        self.count_output(stamp_of(message), started)

    def run(self) -> None:
        """ROS is served here, the motors in a thread that never waits, and its news in a third."""
        # These replace the handlers of rclpy, which would close ROS before the last packets.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, lambda *_: self.loop.stopping.set())
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # Ctrl-Z would leave the motors stiff.
        sys.setswitchinterval(0.0005)
        self._real_time = ask_for_real_time(_PRIORITY)
        executor = NodeExecutor(self)
        try:
            with ThreadPoolExecutor(2) as threads:
                motors, news = threads.submit(self.loop.run), threads.submit(self._pass_on_news)
                try:
                    while not (self.loop.stopping.is_set() or news.done()):
                        executor.spin_once(0.02)
                        self.announce_mode()
                finally:
                    self.loop.stopping.set()
                    self._news.put(None)
        finally:
            executor.release()
            self.after_motors()
            self.link.close()
        motors.result()
        news.result()

    def _after_cycle(self, report: Report | None, refusal: str) -> None:
        """In the motor thread. A full pipe or a slow subscriber can block a log or a publisher."""
        if refusal:
            self._news.put(refusal)
        if report is not None:
            self._heard = self.now()
            if self._pacer.admits(self._heard):
                self._news.put((report, time.time(), self._heard))

    def _pass_on_news(self) -> None:
        while (news := self._news.get()) is not None:
            if isinstance(news, str):
                self.get_logger().warning(f"refusing the remote: {news}")
            elif self.now() - news[2] < _SILENCE:
                self._publish(*news)

    def _publish(self, report: Report, stamp: float, read_at: float) -> None:
        self.publish_state(stamp, report.reading.state, read_at)
        if command := self.loop.remote.steering(report.remote):
            speed, turn, leftward = command
            twist = Twist(linear=Vector3(x=speed, y=leftward), angular=Vector3(z=turn))
            self._remote_out.publish(twist)
