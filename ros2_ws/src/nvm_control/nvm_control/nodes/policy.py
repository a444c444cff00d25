"""`policy`: robot states, latents and commands in; odometry and joint targets out."""

import time
from functools import partial
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, Imu, JointState
from std_msgs.msg import Bool, Header, String

from nvm_control.guard.verdict import explain
from nvm_control.nodes.claims import Claim
from nvm_control.nodes.command_input import CommandInput
from nvm_control.nodes.latent_input import ROBOT, LatentInput
from nvm_control.nodes.navigation import NavigationOutput
from nvm_control.nodes.near_map_input import NearMapInput
from nvm_control.odometry.cross_check import OdometryCrossCheck
from nvm_control.policy.backlog import Backlog
from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.ros.messages import TargetTag, state_of
from nvm_control.ros.setup_note import SETUP_TOPIC, SetupNote
from nvm_control.safety.modes import POLICY_MODES, Mode
from nvm_perception.errors import InputError, printable
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.nodes.process import ask_for_real_time
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, nanoseconds_of, stamp_of
from nvm_perception.ros.pacer import Pacer
from nvm_perception.ros.pairing import Pairing

# The odometry needs every state, also those of a stall.
_STATES = QoSProfile(depth=25, reliability=ReliabilityPolicy.BEST_EFFORT)
_LISTENING = 0.6  # s in which a new node listens for another.
_NOTICE_TIME = 1.2  # s. Diagnostics go out once a second, and must not miss a brief event.
_PRIORITY = 20


class PolicyNode(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("policy", **options)
        policy = Policy(*self.policy_parameters(), self.robot_parameter())
        guard = self.parameter("guard", True, "Go only over seen ground, and touch nothing.")
        self._id, self._controller = policy.id, policy.controller(guard=guard)
        self._controller.set_modes([Mode.LIMP])  # Until the robot says otherwise.
        self._simulated = self.get_parameter("use_sim_time").value
        self._pairing, self._pacer, self._backlog = Pairing(), Pacer(CONTROL_PERIOD), Backlog()
        self._claim = Claim(self, 0.0 if self._simulated else _LISTENING)
        self._queued = 0  # States that have waited behind a stall.
        self._cross_check = OdometryCrossCheck()
        self._latent_ns, self._verdict = -1, ""
        self._bad_state = self._bad_latent = ""
        self._notices: dict[str, float] = {}  # With the time at which each last held.
        self._sensed: Header | None = None
        self._targets: JointState | None = None

        self._targets_out = self.create_publisher(JointState, topics.JOINT_TARGETS, 10)
        self._ready_out = self.create_publisher(Header, topics.POLICY_READY, 10)
        self._origin_out = self.create_publisher(Header, topics.ODOM_ORIGIN, LATCHED)
        self._guard_out = self.create_publisher(String, topics.GUARD, LATCHED)
        self._setup_out = self.create_publisher(String, SETUP_TOPIC, LATCHED)
        self._setup = SetupNote(policy.id, policy.robot.name, policy.memory.vision.mount)
        self._navigation = NavigationOutput(self, policy, self._controller)
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        self.create_subscription(Bool, topics.KEEP_LEVEL, self._on_keep_level, LATCHED)
        self.create_subscription(Header, topics.MEMORY_LOST, self._on_memory_lost, LATCHED)
        self._latents = LatentInput(self, policy.id, self._on_latent)
        self._near_map = NearMapInput(self, self._controller.guard.surroundings)
        self._commands = CommandInput(self, self._now)
        self.create_subscription(
            JointState, topics.JOINT_STATES, partial(self._on_half, 0), _STATES
        )
        self.create_subscription(Imu, topics.IMU, partial(self._on_half, 1), _STATES)
        if not self._controller.guard.enabled:
            self.get_logger().warning(
                "the guard is off: nothing stops the robot at a ledge or a wall"
            )

    def problem(self) -> str:
        now = time.monotonic()
        notices = [text for text, at in self._notices.items() if now - at <= _NOTICE_TIME]
        return "; ".join(filter(None, [self._claim.rival(), *notices, self._hindrance()]))

    def figures(self) -> dict[str, object]:
        guard = (self._verdict or "clear") if self._controller.guard.enabled else "off"
        return {"guard": guard, "queued_states": self._queued}

    def _hindrance(self) -> str:
        if trouble := self._bad_state or self._bad_latent or self._near_map.trouble:
            return trouble
        if self._sensed is None:
            return (
                "" if self._claim.rival() else "waiting for joint_states and imu with equal stamps"
            )
        if self._controller.lost[0]:
            return f"halted until asked to walk again: {self._controller.lost[0]}"
        if not self._controller.can_see(self._now())[0]:
            return "no fresh depth, so the robot stands still"
        if self._mode == Mode.WALK and self._commands.steering(self._now()) is None:
            return self._commands.describe_silence()
        if self._mode == Mode.WALK and self._commands.is_overridden(self._now()):
            return "the sticks have the robot: cmd_vel is ignored until Start or a1/walk"
        return self._cross_check.warning() if self._mode in POLICY_MODES else ""

    @property
    def _mode(self) -> str:
        return self._controller.modes[0]

    def _now(self) -> float:
        """The watchdogs' clock. In simulation it is the robot's, however slow the machine is."""
        if self._simulated:
            return max(self._controller.track.span[1], 0.0)
        return time.monotonic()

    def _on_mode(self, mode: String) -> None:
        was_driven = self._mode in POLICY_MODES
        self._controller.set_modes([mode.data])
        if self._mode not in POLICY_MODES:
            self._announce("")
        elif not was_driven and self._sensed is not None and self._claim.take():
            self._act(self._sensed)

    def _on_keep_level(self, wanted: Bool) -> None:
        self._controller.guard.level_keeper.wanted[:] = wanted.data

    def _on_memory_lost(self, loss: Header) -> None:
        if self._latent_ns >= 0:
            self._controller.lose(ROBOT, printable(loss.frame_id) or "the memory was lost")

    def _on_latent(self, latent: Image) -> None:
        if self._sensed is None or not self._claim.take():
            return
        if nanoseconds_of(latent) != self._latent_ns or latent.header.frame_id != self._id:
            self._bad_latent = self._latents.give(self._controller, latent, self._now())
            if self._bad_latent:
                return
            if not self._controller.holds_last_latent[0]:
                self._latent_ns = nanoseconds_of(latent)
        if self._controller.can_see(self._now())[0]:
            self._ready_out.publish(latent.header)

    def _on_half(self, side: int, message: Message) -> None:
        if (pair := self._pairing.add(side, message)) and self._claim.take():
            self._on_state(*pair)

    def _on_state(self, joints: JointState, imu: Imu) -> None:
        started, stamp = time.monotonic(), stamp_of(joints)
        if self._sensed is not None and joints.header.stamp == self._sensed.stamp:
            # A simulator in lockstep repeats a state whose answer it missed.
            self._navigation.repeat_odometry()
            if self._targets is not None and self._targets.header.stamp == joints.header.stamp:
                self._targets_out.publish(self._targets)
            return
        if not self._pacer.admits(stamp):
            return
        try:
            state, self._bad_state = state_of(joints, imu), ""
        except InputError as error:
            self._bad_state = str(error)
            return
        header = Header(stamp=joints.header.stamp, frame_id=topics.ODOM_FRAME)
        if self._sensed is None:
            self._origin_out.publish(Header(stamp=header.stamp, frame_id=self._navigation.frame))
            self._setup_out.publish(String(data=str(self._setup)))
            self._guard_out.publish(String())
        self._controller.sense(stamp, state)
        self._sensed = header
        self._queued += not self._simulated and self._backlog.holds(stamp, started)
        if self._simulated:  # There is no hurry, and `Pilot` would have the patch by now.
            self._look_around(stamp)
        # A state that queued is answered too: the standby has walked on, and the gait must follow.
        if self._mode in POLICY_MODES:
            self._act(header)
        self.count_output(stamp, started)
        self._navigation.publish_odometry(header, state.gyro[0])
        self._cross_check.add(self._controller.odometry)
        self._look_around(stamp)

    def _look_around(self, stamp: float) -> None:
        if self._near_map.judge():
            self._navigation.publish_scan(stamp)

    def _act(self, state_header: Header) -> None:
        now, controller = self._now(), self._controller
        asked = np.array([self._commands.steering(now) or (0.0, 0.0, 0.0)])
        targets = controller.act(asked, now)[0]
        speed, turn, leftward = controller.followed[0].tolist()
        tag = TargetTag(
            self._id,
            int(controller.steps[0]) - 1,
            self._latent_ns,
            speed,
            turn,
            leftward,
            guard=controller.guard.verdict(),
            source=self._claim.name,
            halt=controller.lost[0],
            gait=int(controller.observer.gait_step[0]),
            level=controller.level[0],
        )
        header = Header(stamp=state_header.stamp, frame_id=str(tag))
        self._targets = JointState(header=header, name=JOINT_NAMES, position=targets.tolist())
        self._targets_out.publish(self._targets)
        self._announce(tag.guard)
        if cut := controller.observer.limits.describe_cut(asked[0]):
            self._notices[cut] = time.monotonic()

    def _announce(self, verdict: str) -> None:
        if verdict != self._verdict:
            self._verdict = verdict
            self._guard_out.publish(String(data=verdict))
        if verdict and not verdict.startswith("slow"):
            self._notices[explain(verdict)] = time.monotonic()


def _spin(node: PolicyNode) -> None:
    if not node.get_parameter("use_sim_time").value:
        ask_for_real_time(_PRIORITY)
    NodeExecutor(node).spin()


def main() -> None:
    run_node(PolicyNode, _spin)


if __name__ == "__main__":
    main()
