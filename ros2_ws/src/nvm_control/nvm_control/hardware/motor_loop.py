"""The 500 Hz loop between the link and the supervisor. However it ends, it ends in damping."""

import threading
import time
from collections.abc import Callable

from nvm_control.hardware.a1.link import Transport
from nvm_control.hardware.a1.protocol import Report
from nvm_control.hardware.remote import Remote
from nvm_control.safety.modes import DAMPING
from nvm_control.safety.supervisor import Supervisor

PERIOD = 0.002  # s
_LAST_PACKETS = 150


class MotorLoop:
    def __init__(
        self,
        link: Transport,
        supervisor: Supervisor,
        remote: Remote,
        lock: threading.Lock,
        after_cycle: Callable[[Report | None, str], None],
    ) -> None:
        """`after_cycle` gets any new report, and why a request from the remote was refused.

        It runs in this loop, so it must not wait, publish or log.
        """
        self.remote, self.stopping = remote, threading.Event()
        self._link, self._supervisor, self._lock = link, supervisor, lock
        self._after_cycle = after_cycle

    def run(self) -> None:
        due = time.monotonic()
        try:
            while not self.stopping.is_set():
                self.cycle(time.monotonic)
                due = max(due + PERIOD, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
        finally:
            self.stopping.set()
            for _ in range(_LAST_PACKETS):
                self._link.send(DAMPING)
                time.sleep(PERIOD)

    def cycle(self, clock: Callable[[], float]) -> None:
        supervisor, refusal = self._supervisor, ""
        with self._lock:
            report, now = self._link.receive(), clock()
            if report:
                supervisor.on_reading(report.reading, now)
                if request := self.remote.request(report.remote):
                    refusal = getattr(supervisor, request)(now)
                supervisor.sticks_taken |= any(self.remote.steering(report.remote))
            command = supervisor.command(now)
        self._link.send(command)
        self._after_cycle(report, refusal)
