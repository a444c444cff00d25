"""What the doctor hears, and what it says."""

from dataclasses import dataclass, field

from nvm_control.robot.state import RobotState
from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array


@dataclass(frozen=True)
class Verdict:
    name: str
    ok: bool
    text: str


@dataclass
class Samples:
    bridge: list[tuple[float, str, dict[str, str]]] = field(default_factory=list)  # Diagnostics.
    states: list[RobotState] = field(default_factory=list)
    arrivals: list[tuple[float, float]] = field(default_factory=list)  # Depth stamps and receipts.
    depth: list[Array] = field(default_factory=list)  # Some of the (h, w) frames, in metres.
    lens: Intrinsics | None = None
    no_state: str = "no joint_states and imu"
    no_depth: str = ""
    reports: dict[str, str] = field(default_factory=dict)  # Each node's last, by its name.
    ready: bool = False  # Whether the policy said that it has fresh depth.
    twins: list[str] = field(default_factory=list)  # Our nodes that run more than once.
