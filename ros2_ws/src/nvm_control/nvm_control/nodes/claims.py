"""Of several `policy` nodes only one may run: two odometries would ruin the memory."""

import math
import os
import socket
import time

from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics

_PERIOD, _SILENCE = 0.25, 1.5  # s


class Claim:
    """A node takes charge if it has heard no other in charge, and keeps it until it ends."""

    def __init__(self, node: NvmNode, listening: float) -> None:
        """It first listens for so many seconds after it is first asked."""
        self.name = f"{os.getpid()}@{socket.gethostname()}"
        self._held, self._listening, self._first_asked = False, listening, math.inf
        self._other, self._other_at, self._taken_at = "", -math.inf, -math.inf
        self._out = node.create_publisher(String, topics.POLICY_CLAIMS, LATCHED)
        node.create_subscription(String, topics.POLICY_CLAIMS, self._on_claim, 10)
        node.create_timer(_PERIOD, self._announce, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def take(self) -> bool:
        """Whether this node is in charge."""
        now = time.monotonic()
        self._first_asked = min(self._first_asked, now)
        listened = now - self._first_asked >= self._listening
        if not self._held and listened and now - self._taken_at > _SILENCE:
            self._held = True
            self._announce()
        return self._held

    def rival(self) -> str:
        """A sentence that names another node, if there is one."""
        if time.monotonic() - self._other_at > _SILENCE:
            return ""
        if self._held:
            return f"a second policy node, {self._other}, is running and is not obeyed"
        return f"a second policy node, {self.name}, keeps silent while {self._other} runs"

    def _announce(self) -> None:
        self._out.publish(String(data=f"{'running' if self._held else 'waiting'} {self.name}"))

    def _on_claim(self, claim: String) -> None:
        state, _, name = claim.data.partition(" ")
        if name == self.name:
            return
        self._other, self._other_at = name, time.monotonic()
        if state == "running" and not (self._held and self.name < name):
            self._held, self._taken_at = False, self._other_at
