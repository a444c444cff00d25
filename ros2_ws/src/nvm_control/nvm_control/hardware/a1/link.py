"""What the motor loop needs of a transport, and the A1's own: UDP."""

import ipaddress
import socket
from collections import Counter
from typing import Protocol

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.a1.loss import LossCounter
from nvm_control.hardware.a1.protocol import Report
from nvm_control.robot.spec import A1
from nvm_control.safety.modes import MotorCommand
from nvm_perception.errors import InputError

ROBOT_ADDRESS, ROBOT_PORT, LOCAL_PORT = "192.168.123.10", 8007, 8080

_MAX_DRAINED = 256  # Packets a cycle, so that a flood cannot hold up the commands.


class Transport(Protocol):
    counts: Counter[str]  # "sent", "received", each cause of a dropped packet, and maybe "lost".

    def send(self, command: MotorCommand) -> None: ...

    def receive(self) -> Report | None:
        """The newest report since the last call. It never waits."""

    def describe_silence(self) -> str: ...

    def close(self) -> None: ...


class UdpLink:
    def __init__(self, address: str, port: int, local_port: int) -> None:
        try:
            robot = ipaddress.IPv4Address(socket.gethostbyname(address))
        except (OSError, UnicodeError):
            raise InputError(f"robot_address {address!r} is not an address") from None
        self.counts: Counter[str] = Counter(sent=0, received=0)
        self._robot, self._last, self._hint = (str(robot), port), b"", ""
        self._loss = LossCounter(self.counts)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        try:
            self._socket.bind(("127.0.0.1" if robot.is_loopback else "", local_port))
        except OSError as error:
            self._socket.close()
            cause = f"cannot open local_port {local_port}: {error.strerror}"
            raise InputError(f"{cause}. Is another controller running?") from None

    def send(self, command: MotorCommand) -> None:
        datagram = protocol.pack_command(*protocol.servo_values(command, A1))
        try:
            self._socket.sendto(datagram, self._robot)
            self.counts["sent"] += 1
        except OSError as error:  # A pulled cable. The watchdog on the state deals with it.
            self._hint = f"sending fails: {error.strerror}"

    def receive(self) -> Report | None:
        newest = None
        for _ in range(_MAX_DRAINED):
            try:
                datagram, sender = self._socket.recvfrom(2048)
            except (BlockingIOError, ConnectionError):
                break
            verdict = self._judge(datagram, sender)
            self.counts[verdict] += 1
            if verdict == "received":
                self._last = newest = datagram[: protocol.STATE.itemsize]
                self._loss.add(protocol.tick_of(newest))
        return protocol.unpack_state(newest) if newest else None

    def describe_silence(self) -> str:
        hint = self._hint or "is the robot on, and this computer on its network?"
        return f"no state from {self._robot[0]}:{self._robot[1]}: {hint}"

    def close(self) -> None:
        self._socket.close()

    def _judge(self, datagram: bytes, sender: tuple[str, int]) -> str:
        if sender != self._robot:
            return "wrong_sender"
        state, size = datagram[: protocol.STATE.itemsize], len(datagram)
        if len(state) == protocol.STATE.itemsize and protocol.is_intact(state):
            self._hint = ""
            return "repeated" if state == self._last else "received"
        if size in (protocol.STATE.itemsize, protocol.STATE_DATAGRAM):
            self._hint = "its packets fail an A1's checksum: is it another model?"
            return "wrong_checksum"
        self._hint = f"its packets of {size} bytes hold no A1's state: is it a Go1?"
        return "wrong_length"
