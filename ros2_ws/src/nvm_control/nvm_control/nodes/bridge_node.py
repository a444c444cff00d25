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

from nvm_control.hardware.a1.link import Transport
from nvm_control.hardware.a1.protocol import Report
from nvm_control.hardware.motor_loop import MotorLoop
from nvm_control.hardware.remote import Remote
from nvm_control.nodes.robot_node import RobotNode
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import JOINT_NAMES
from nvm_perception.errors import InputError
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.nodes.process import ask_for_real_time
from nvm_perception.ros import topics
from nvm_perception.ros.messages import stamp_of
from nvm_perception.ros.pacer import Pacer

_SILENCE = 0.5  # s
_SAME_PRESS = 0.5  # s. One Ctrl-C can come twice: from the terminal, and from `ros2 launch`.
_PRIORITY = 30  # Above the policy's, and below the 50 of the kernel's interrupt threads.

_Heard = tuple[Report, float, float]  # With the wall clock's time and the steady clock's.


class BridgeNode(RobotNode):
    default_robot = "a1"

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        if not self.policy.obeys_commands:
            cause = "its teacher takes no commands, so nothing could halt it"
            raise InputError(f"{self.policy.folder} is for simulation only: {cause}")
        if unfit := self.policy.mounts.unfit(self.policy.memory.vision.mount.rpy_degrees[1]):
            raise InputError(f"by the calibration, {unfit}: aim it, and run `nvm doctor`")
        text = "Walk only while the remote is on."
        self.supervisor.needs_remote = self.parameter("require_remote", True, text)
        self._signalled: dict[int, float] = {}  # When each signal first came.
        self.link = self.open_link()
        remote = Remote(self.policy.limits)
        self.loop = MotorLoop(self.link, self.supervisor, remote, self.lock, self._after_cycle)
        self._pacer, self._heard, self._real_time = Pacer(CONTROL_PERIOD), -float("inf"), False
        self._news: SimpleQueue[_Heard | str | None] = SimpleQueue()
        self._remote_out = self.create_publisher(Twist, topics.REMOTE_VEL, 1)

    @abstractmethod
    def open_link(self) -> Transport: ...

    def after_motors(self) -> None:
        """Called after the last damping packets, while ROS and the link are still open."""

    def now(self) -> float:
        return time.monotonic()

    def problem(self) -> str:
        silent = self.now() - self._heard > _SILENCE
        if silent and not self.supervisor.fault:
            return self.link.describe_silence()
        return super().problem()

    def figures(self) -> dict[str, object]:
        own = {name: self.get_parameter(name).value for name in ("dry_run", "require_remote")}
        own["real_time"] = self._real_time
        own["remote"] = "on" if self.supervisor.hears_remote(self.now()) else "off"
        if reading := self.supervisor.reading:
            heat = zip(JOINT_NAMES, reading.temperatures.tolist(), strict=True)
            own |= {f"{joint}_celsius": round(celsius) for joint, celsius in heat}
            own["battery_percent"] = reading.battery
        return super().figures() | dict(self.link.counts) | own

    def on_targets(self, message: JointState) -> None:
        started = self.now()
        super().on_targets(message)
        self.count_output(stamp_of(message), started)

    def run(self) -> None:
        """ROS is served here, the motors in a thread that never waits, and its news in a third."""
        # These replace the handlers of rclpy, which would close ROS before the last packets.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, self._on_signal)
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
                        if self._signalled:
                            self._wind_down()
                finally:
                    self.loop.stopping.set()
                    self._news.put(None)
        finally:
            executor.release()
            self.after_motors()
            self.link.close()
        motors.result()
        news.result()

    def _on_signal(self, number: int, _: object) -> None:
        """It takes no lock, as it may interrupt the thread that holds one."""
        first = self._signalled.setdefault(number, self.now())
        if number == signal.SIGQUIT or self.now() - first > _SAME_PRESS:
            self.loop.stopping.set()

    def _wind_down(self) -> None:
        with self.lock:
            is_news = not self.supervisor.is_ending
            self.supervisor.wind_down(self.now())
            if self.supervisor.is_down:
                self.loop.stopping.set()
            elif is_news:
                self._news.put("lying down before ending. A second Ctrl-C damps at once")

    def _after_cycle(self, report: Report | None, refusal: str) -> None:
        """In the motor thread. A full pipe or a slow subscriber can block a log or a publisher."""
        if refusal:
            self._news.put(f"refusing the remote: {refusal}")
        if report is not None:
            self._heard = self.now()
            if self._pacer.admits(self._heard):
                self._news.put((report, time.time(), self._heard))

    def _pass_on_news(self) -> None:
        while (news := self._news.get()) is not None:
            if isinstance(news, str):
                self.get_logger().warning(news)
            elif self.now() - news[2] < _SILENCE:
                self._publish(*news)

    def _publish(self, report: Report, stamp: float, read_at: float) -> None:
        self.publish_state(stamp, report.reading.state, read_at)
        if self.supervisor.sticks_taken:  # Centred sticks too, so that cmd_vel stays overridden.
            speed, turn, leftward = self.loop.remote.steering(report.remote)
            twist = Twist(linear=Vector3(x=speed, y=leftward), angular=Vector3(z=turn))
            self._remote_out.publish(twist)
