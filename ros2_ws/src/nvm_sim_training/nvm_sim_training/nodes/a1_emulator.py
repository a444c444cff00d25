"""`a1_emulator`: the emulated A1 on a loopback UDP port, with a camera on the driver's topics."""

import socket
import time
from contextlib import suppress
from typing import Any

from nvm_control.hardware.a1.link import ROBOT_PORT
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import run_node, yield_to_control
from nvm_sim_training.emulator.board import STATE_PERIOD
from nvm_sim_training.emulator.pace import MAX_BACKLOG
from nvm_sim_training.nodes.emulator_node import EmulatorNode


class A1Emulator(EmulatorNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("a1_emulator", **options)
        port = self.parameter("port", ROBOT_PORT, "On 127.0.0.1.", (1, 65535))
        self._controller: tuple[str, int] | None = None  # Whoever sent the last command.
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        try:
            self._socket.bind(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot open port {port}: {error.strerror}") from None
        self.get_logger().info(f"an A1 lies on {self.robot.course.terrain}, at 127.0.0.1:{port}")

    def serve_board(self) -> None:
        """States stream at the robot's own pace, however often commands come."""
        state_due = time.monotonic()
        with self._socket:
            while not self.stopping.is_set():
                self._take_commands()
                now = time.monotonic()
                if self.pace.takes_step(now):
                    self.board.step()
                state_due = max(state_due, now - MAX_BACKLOG)
                while state_due <= now:
                    if (state := self.board.next_datagram()) and self._controller:
                        self._socket.sendto(state, self._controller)
                    state_due += STATE_PERIOD
                time.sleep(max(min(self.pace.due, state_due) - time.monotonic(), 0))

    def _take_commands(self) -> None:
        with suppress(BlockingIOError):
            while True:
                command, sender = self._socket.recvfrom(2048)
                if self.board.take(command):
                    self._controller = sender
                    self.announce_motors()


def main() -> None:
    yield_to_control()
    run_node(A1Emulator, A1Emulator.run)


if __name__ == "__main__":
    main()
