"""The doctor's ears on a running robot. It publishes nothing that could move it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header, String

from nvm_control.doctor.verdict import Samples
from nvm_control.ros.messages import state_of
from nvm_control.ros.setup_note import SETUP_TOPIC, SetupNote
from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, stamp_of, vector_of
from nvm_perception.ros.pairing import Pairing

_DISCOVERY_TIME, _PERSON_TIME, _WALK_TIME = 5.0, 30.0, 600.0  # s to wait for each.
_KEPT_FRAMES = 15
_CLEAR_MOVEMENT = (0.1, 0.22)  # rad of a hip and of a knee. A limp hip already lies near its stop.
_REST = 0.05  # rad


class Listener(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_doctor", **options)
        self._samples, self._pairing, self._mode = Samples(), Pairing(), ""
        self._sampling, self._position, self._joints = True, np.zeros(3), np.zeros((4, 3))
        self.setup: SetupNote | None = None  # What the running nodes were started with.
        topic = self.parameter(
            "depth_topic", "", "Raw or compressedDepth; empty for a RealSense's."
        )
        self._camera = DepthInput(self, self._on_image, topic)
        for side, (kind, name) in enumerate(((JointState, topics.JOINT_STATES), (Imu, topics.IMU))):
            on_half = partial(self._on_half, side)
            self.create_subscription(kind, name, on_half, qos_profile_sensor_data)
        self.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 10)
        self.create_subscription(Odometry, topics.ODOM, self._on_odometry, 1)
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        self.create_subscription(String, SETUP_TOPIC, self._on_setup, LATCHED)
        self.create_subscription(Header, topics.POLICY_READY, self._on_ready, 1)
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self)

    def sample(self, seconds: float) -> Samples:
        heard = self._samples
        self._listen(_DISCOVERY_TIME, lambda: bool(heard.states and heard.depth and heard.ready))
        self._samples = samples = Samples()
        self._listen(seconds)
        self._sampling = False
        sole = {"bridge": topics.MODE, "policy node": topics.JOINT_TARGETS}
        samples.twins = [
            name
            for name, topic in sole.items()
            if self.count_publishers(self.resolve_topic_name(topic)) > 1
        ]
        if not samples.arrivals:
            samples.no_depth = self._camera.describe_silence()
        return samples

    def await_rest(self) -> None:
        for _ in range(int(_PERSON_TIME)):
            before = self._joints
            self._listen(1.0)
            if np.abs(self._joints - before).max() < _REST:
                return

    def next_movement(self) -> Array:
        """(4, 3) rad that the joints have moved, once a hip and a knee both clearly have.

        Failing that, when they had moved most: a leg that is let go falls back.
        """
        start, most = self._joints, np.zeros((4, 3))

        def moved() -> bool:
            change = self._joints - start
            is_clear = bool((np.abs(change)[:, ::2] > _CLEAR_MOVEMENT).all(1).any())
            if is_clear or np.abs(change).sum() > np.abs(most).sum():
                most[:] = change
            return is_clear

        self._listen(_PERSON_TIME, moved)
        return most

    def next_walk(self) -> float:
        """The metres between the start and the end of the next walk, by the odometry."""
        self._listen(_WALK_TIME, lambda: self._mode in POLICY_MODES)
        start = self._position
        self._listen(_WALK_TIME, lambda: self._mode not in POLICY_MODES)
        return float(np.linalg.norm((self._position - start)[:2]))

    def _listen(self, seconds: float, done: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not done():
            self._executor.spin_once(0.05)

    def _on_setup(self, note: String) -> None:
        self.setup = SetupNote.parse(note.data)

    def _on_ready(self, _: Header) -> None:
        self._samples.ready = True

    def _on_mode(self, mode: String) -> None:
        self._mode = mode.data

    def _on_odometry(self, odometry: Odometry) -> None:
        self._position = vector_of(odometry.pose.pose.position)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            self._samples.reports[status.name.rpartition("/")[2]] = status.message
            if self._sampling and status.name.endswith("/a1_bridge"):
                values = {pair.key: pair.value for pair in status.values}
                self._samples.bridge.append((time.monotonic(), status.message, values))

    def _on_half(self, side: int, message: Message) -> None:
        try:
            if pair := self._pairing.add(side, message):
                state = state_of(*pair)
                self._joints = state.joint_pos.reshape(4, 3)
                self._samples.states += [state] * self._sampling
        except InputError as error:
            self._samples.no_state = str(error)

    def _on_image(self, image: Message) -> None:
        samples = self._samples
        if not self._sampling:
            return
        samples.arrivals.append((stamp_of(image), time.time()))
        try:
            if len(samples.depth) < _KEPT_FRAMES:
                depth, samples.lens = self._camera.read(image)
                samples.depth.append(depth)
            samples.no_depth = ""
        except InputError as error:
            samples.no_depth = str(error)
