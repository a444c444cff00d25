"""The ROS face of a supervised robot, which the real bridge and the simulator both show."""

import math
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Bool, Header, String
from std_srvs.srv import Trigger

from nvm_control.nodes.standby_runner import StandbyRunner
from nvm_control.policy.policy import Policy
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.state import RobotState
from nvm_control.ros.messages import TargetTag, joints_of
from nvm_control.safety.modes import Mode
from nvm_control.safety.supervisor import Supervisor
from nvm_perception.errors import InputError, printable
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics
from nvm_perception.ros.messages import stamp_of

_REMEMBERED_STATES = 50


def state_messages(stamp: float, state: RobotState) -> tuple[JointState, Imu]:
    header = compose.header(stamp, topics.TRUNK_FRAME)
    joints = JointState(header=header, name=JOINT_NAMES, position=state.joint_pos[0].tolist())
    joints.velocity, joints.effort = state.joint_vel[0].tolist(), state.joint_torque[0].tolist()
    imu = Imu(header=header, orientation=compose.quaternion(state.orientation[0]))
    imu.angular_velocity, imu.linear_acceleration = map(compose.vector, (*state.gyro, *state.accel))
    return joints, imu


class RobotNode(NvmNode):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        folder, self.calibration = self.policy_parameters()
        self.policy = Policy(folder, self.calibration, self.robot_parameter())
        dry_run = self.parameter("dry_run", False, "Run everything, and never stiffen a motor.")
        self.supervisor = self.build_supervisor(dry_run)
        self.lock = threading.Lock()  # Guards the supervisor.
        self._announced: tuple[Mode, str, str] | None = None
        self._keeps_level: bool | None = None
        # The stamps of the last states, each with the time at which it was read.
        self._stamps: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED_STATES)
        self._stamps_lock, self._standby = threading.Lock(), self.build_standby()
        self._joints_out = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._imu_out = self.create_publisher(Imu, topics.IMU, 10)
        self._mode_out = self.create_publisher(String, topics.MODE, LATCHED)
        self._keep_level_out = self.create_publisher(Bool, topics.KEEP_LEVEL, LATCHED)
        self.create_subscription(JointState, topics.JOINT_TARGETS, self.on_targets, 1)
        self.create_subscription(Header, topics.POLICY_READY, self.on_ready, 1)
        for request in ("stand", "walk", "lie_down", "stop"):
            serve = partial(self._serve, getattr(self.supervisor, request))
            self.create_service(Trigger, f"a1/{request}", serve)

    @abstractmethod
    def now(self) -> float:
        """The supervisor's clock, in seconds."""

    def build_supervisor(self, dry_run: bool) -> Supervisor:
        return Supervisor(self.policy.drive, self.policy.id, self.policy.robot, dry_run)

    def build_standby(self) -> StandbyRunner | None:
        return StandbyRunner(self, self.policy, self.now)

    def problem(self) -> str:
        supervisor = self.supervisor
        if supervisor.fault:
            return f"damping: {supervisor.fault}"
        if supervisor.stays_up:
            again = "press Ctrl-C again" if supervisor.is_ending else "ask again"
            cause = f"not lying down, as {supervisor.stays_up}: walk on, or hold it and {again}"
        elif supervisor.halted and supervisor.mode in (Mode.HALTING, Mode.STAND):
            cause = f"halted: {supervisor.halted}"
        else:
            cause = printable(supervisor.stranger(self.now()))
        warning = supervisor.warning(self.now())
        return cause if warning in cause else "; ".join(filter(None, [cause, warning]))

    def figures(self) -> dict[str, object]:
        supervisor = self.supervisor
        said = {"mode": supervisor.mode.value, "notice": supervisor.notice.explain()}
        return {**said, "balancing": supervisor.is_balancing}

    def publish_state(self, stamp: float, state: RobotState, read_at: float | None = None) -> None:
        """`read_at` is when the state arrived, on the supervisor's clock; by default now."""
        with self._stamps_lock:
            fresh = not self._stamps or self._stamps[-1][0] != stamp
            if fresh:
                self._stamps.append((stamp, self.now() if read_at is None else read_at))
        joints, imu = state_messages(stamp, state)
        self._imu_out.publish(imu)
        self._joints_out.publish(joints)
        if fresh and self._standby:
            mode, in_charge = self.supervisor.mode, self.supervisor.needs_standby
            if answer := self._standby.sense(stamp, state, mode, in_charge):
                with self.lock:
                    self.supervisor.on_standby_targets(answer[0], self.now(), answer[1])

    def announce_mode(self) -> None:
        with self.lock:
            mode, fault, halted = news = (
                self.supervisor.mode,
                self.supervisor.fault,
                self.supervisor.halted,
            )
        earlier, self._announced = self._announced or (None, "", ""), news
        if mode != earlier[0]:
            self._mode_out.publish(String(data=mode.value))
            self.get_logger().info(f"mode: {mode.value}")
        if (keeps_level := self.supervisor.keeps_level) != self._keeps_level:
            self._keeps_level = keeps_level
            self._keep_level_out.publish(Bool(data=keeps_level))
        if fault and fault != earlier[1]:
            self.get_logger().error(f"damping: {fault}")
            self._report()  # At once, as a recording may end within the second.
        elif halted and halted != earlier[2]:
            self._report()

    def on_ready(self, ready: Header) -> None:
        with self.lock:
            self.supervisor.on_ready(ready.frame_id, self.now())

    def on_targets(self, message: JointState) -> None:
        tag = TargetTag.parse(message.header.frame_id)
        try:
            targets = joints_of(message, "position")
        except InputError as error:
            self.get_logger().warning(f"ignoring targets: {error}", throttle_duration_sec=1.0)
            return
        tag, age = tag or TargetTag("unnamed", 0, 0, 0.0, 0.0), self._age(stamp_of(message))
        about = age, printable(tag.source), printable(tag.halt), tag.level
        with self.lock:
            obeyed = self.supervisor.on_targets(targets, tag.policy, self.now(), *about)
        if obeyed and self._standby:
            self._standby.keep_up(tag, targets, self.supervisor.mode)

    def _age(self, stamp: float) -> float:
        """s since the state with this stamp was read, however the wall clock has stepped."""
        with self._stamps_lock:
            if not self._stamps:
                return math.inf
            nearest, read_at = min(reversed(self._stamps), key=lambda held: abs(held[0] - stamp))
        return self.now() - read_at + max(nearest - stamp, 0)

    def _serve(
        self, request: Callable[[float], str], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        with self.lock:
            refusal = request(self.now())
            response.success, response.message = not refusal, refusal or self.supervisor.mode.value
        return response
