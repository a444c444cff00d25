"""The Go2 as a `Transport`. It sends nothing until it is told that the motors are ours."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nvm_control.hardware.a1.protocol import REMOTE, Report
from nvm_control.hardware.go2 import wire
from nvm_control.hardware.go2.bus import Bus
from nvm_control.hardware.go2.motor_links import MotorLinks
from nvm_control.hardware.go2.wire import LOW_COMMAND, LOW_STATE
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.modes import MotorCommand

_QUIET = 0.3  # s without a command, after which its publisher counts as gone.
_MAX_ECHOES = 250
_UNTOUCHED = np.zeros(1, REMOTE)[0]
_SILENCES = {
    "": "is the robot on, and `interface` the one that its cable is in?",
    "wrong_length": "its messages have another layout: is it a Go2?",
    "wrong_checksum": "its messages fail their checksum",
    "repeated": "it repeats one message",
}


class Go2Link:
    def __init__(self, bus: Bus, robot: RobotSpec, clock: Callable[[], float]) -> None:
        self.counts: Counter[str] = Counter(sent=0, received=0)
        self.bus, self.motor_links, self.in_charge = bus, MotorLinks(), False
        self.passes_keys = False
        self._robot, self._clock = robot, clock
        self._last, self._trouble, self._rival_at = b"", "", -math.inf
        self._echoes: deque[bytes] = deque(maxlen=_MAX_ECHOES)

    def send(self, command: MotorCommand) -> None:
        if self.in_charge:
            message = wire.pack_command(command, self._robot)
            self._echoes.append(LOW_COMMAND.checksum_of(message))
            self.bus.publish(message)
            self.counts["sent"] += 1

    def receive(self) -> Report | None:
        now, newest = self._clock(), None
        self._listen_for_rivals(now)
        for message in self.bus.states():
            if not LOW_STATE.fits(message):
                self._trouble = "wrong_length"
            elif (state := LOW_STATE.decode(message)) is None:
                self._trouble = "wrong_checksum"
            elif LOW_STATE.checksum_of(message) == self._last:
                self._trouble = "repeated"
            else:
                self._trouble, self._last, newest = "", LOW_STATE.checksum_of(message), state
            self.counts[self._trouble or "received"] += 1
        if newest is None:
            return None
        self.motor_links.update(newest, now)
        report = wire.report_of(newest)
        return report if self.passes_keys else replace(report, remote=_UNTOUCHED)

    def has_rival(self, now: float) -> bool:
        """Someone else is commanding the motors."""
        return now - self._rival_at < _QUIET

    def describe_silence(self) -> str:
        return f"no state on lowstate: {_SILENCES[self._trouble]}"

    def close(self) -> None:
        """The node closes the bus, after it has handed the robot back."""

    def _listen_for_rivals(self, now: float) -> None:
        """A released controller's publisher lingers in the graph, so only messages count.

        Each of ours cancels one echo, which also gives away a rival that sends the same as we do.
        """
        for message in self.bus.commands():
            try:
                self._echoes.remove(LOW_COMMAND.checksum_of(message))
            except ValueError:
                self._rival_at = now
                self.counts["foreign_commands"] += 1
