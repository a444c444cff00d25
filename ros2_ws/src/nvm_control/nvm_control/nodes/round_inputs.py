"""The `Senses` of a round's nodes, from the topics of `policy`, `depth_buffer` and the bridge."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Verdict
from nvm_control.policy.commands import COMMAND_TIMEOUT
from nvm_control.rounds.senses import NO_DEPTH, Footing, Senses
from nvm_control.safety.modes import Mode
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import Patch
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pixels_of, pose_of, stamp_of
from nvm_perception.ros.pacer import Pacer

Step = Callable[[Header, float, Array], None]  # The odometry's header, its stamp, and its pose.

_PERIOD = 0.04  # s between two steps
_SILENCE = 1.0  # s


class RoundInputs(Senses):
    def __init__(self, node: NvmNode, step: Step, around: Surroundings | None = None) -> None:
        """It calls `step` as the odometry comes. A follower needs its robot's `around`."""
        super().__init__()
        self.paused = ""  # Why, if a person has stopped the round.
        self._step, self._around, self._pacer = step, around, Pacer(_PERIOD)
        self._pose: Array | None = None
        self._placed: PlacedFrame | None = None
        self._footing: Footing | None = None
        self._mode, self._verdict, self._refusal = str(Mode.LIMP), "", ""
        self._heard = self._stamp = self._steered = -math.inf
        node.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        node.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 10)
        if around:
            node.create_subscription(String, topics.GUARD, self._on_guard, LATCHED)
            node.create_subscription(
                Twist, topics.REMOTE_VEL, self._on_sticks, qos_profile_sensor_data
            )
            node.create_subscription(Image, topics.NEAR_MAP, self._on_patch, 1)
        node.create_subscription(Image, topics.PLACED_FRAME, self._on_frame, 2)
        node.create_subscription(Odometry, topics.ODOM, self._on_odometry, 1)

    def problem(self) -> str:
        if time.monotonic() - self._heard > _SILENCE:
            return "waiting for odom: are the robot's nodes running, in this namespace?"
        return self._refusal

    def pose(self) -> Array | None:
        return self._pose

    def frame(self) -> PlacedFrame | None:
        return self._placed

    def footing(self) -> Footing:
        assert self._footing is not None  # Until then there is trouble, and no walk begins.
        return self._footing

    def mode(self) -> str:
        return self._mode

    def ruling(self) -> Verdict | None:
        return Verdict.parse(self._verdict)

    def trouble(self) -> str:
        return self._refusal or ("" if self._placed and self._footing else NO_DEPTH)

    def interruption(self) -> str:
        if 0 <= self._stamp - self._steered < COMMAND_TIMEOUT:
            return "the remote has the robot"
        return self.paused or super().interruption()

    def _on_mode(self, mode: String) -> None:
        self._mode = mode.data

    def _on_guard(self, verdict: String) -> None:
        self._verdict = verdict.data

    def _on_sticks(self, _: Twist) -> None:
        self._steered = self._stamp

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for pair in (pair for status in report.status for pair in status.values):
            if pair.key == "battery_percent":
                with suppress(ValueError):
                    self.battery = min(max(int(pair.value), 0), 100)

    def _on_patch(self, message: Image) -> None:
        assert self._around is not None
        try:
            self._around.update(0, patch := Patch.from_rows(pixels_of(message, "f4")))
            self._footing = Footing(patch.corner, self._around.hazards[0].copy(), patch.ground)
        except InputError as error:
            self._refusal = str(error)

    def _on_frame(self, message: Image) -> None:
        try:
            self._placed, self._refusal = PlacedFrame.from_rows(pixels_of(message, "f4")), ""
        except InputError as error:
            self._refusal = str(error)

    def _on_odometry(self, odometry: Odometry) -> None:
        pose, self._heard = pose_of(odometry.pose.pose), time.monotonic()
        if np.isfinite(pose).all() and self._pacer.admits(stamp_of(odometry)):
            self._pose, self._stamp = pose, stamp_of(odometry)
            self._step(odometry.header, self._stamp, pose)
