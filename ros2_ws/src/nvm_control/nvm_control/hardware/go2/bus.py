"""What the Go2's link needs of DDS, and the only requests that we ever make of the robot."""

from dataclasses import dataclass
from enum import Enum
from typing import Protocol

LOWSTATE, LOWCMD = "lowstate", "lowcmd"
SERVICES = ("motion_switcher", "sport")


class Call(Enum):
    """A service and an id, never apart: on `sport`, the id of `CHECK` drops the robot."""

    CHECK = ("motion_switcher", 1001)
    RESTORE = ("motion_switcher", 1002)
    RELEASE = ("motion_switcher", 1003)
    LIE_DOWN = ("sport", 1005)


@dataclass(frozen=True)
class Answer:
    request: int  # Its identity.
    code: int  # 0 is success.
    data: str


class Bus(Protocol):
    """Nothing here waits. Messages are serialised, and come oldest first."""

    def states(self) -> list[bytes]: ...

    def commands(self) -> list[bytes]:
        """All on `lowcmd`, ours included."""

    def answers(self) -> list[Answer]:
        """Of the motion switcher, to anyone."""

    def robots(self) -> int:
        """How many publish `lowstate`."""

    def publish(self, command: bytes) -> None: ...

    def request(self, identity: int, call: Call, parameter: str) -> None: ...

    def close(self) -> None: ...
