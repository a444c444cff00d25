"""Reading the robot's messages, from rclpy or from a bag."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from nvm_control.robot.joint_names import joint_order
from nvm_control.robot.state import RobotState
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros.messages import Message, quat_of, vector_of

_NAMED: dict[str, Callable[[str], Any]] = {
    "leftward": float,
    "guard": str,
    "source": str,
    "halt": str,
    "gait": int,
    "level": lambda text: text == "True",
}


def joints_of(message: Message, field: str) -> Array:
    """(12,) of a `JointState`'s position, velocity or effort, matched by name."""
    values = getattr(message, field)
    if len(values) != len(message.name):
        raise InputError(
            f"the joint states have {len(message.name)} names and {len(values)} of {field}"
        )
    return np.array([values[index] for index in joint_order(tuple(message.name))], float)


def state_of(joints: Message, imu: Message) -> RobotState:
    """One robot's state from a `JointState` and an `Imu`."""
    readings = [
        *(joints_of(joints, field) for field in ("position", "velocity", "effort")),
        quat_of(imu.orientation),
        vector_of(imu.angular_velocity),
        vector_of(imu.linear_acceleration),
    ]
    if not np.isfinite(np.concatenate(readings)).all():
        raise InputError("the joint states or the IMU hold a NaN")
    if abs(np.linalg.norm(readings[3]) - 1) > 0.05:
        raise InputError("the IMU's orientation is not a unit quaternion")
    return RobotState(*(reading[None] for reading in readings))


@dataclass(frozen=True)
class TargetTag:
    """The `frame_id` of joint targets: who made them and from what, so that a replay is exact."""

    policy: str
    step: int  # Since the walk began.
    latent_ns: int  # The stamp of the latent that was used.
    speed: float  # The command that was followed, after the watchdogs and the guard.
    turn: float
    leftward: float = 0.0
    guard: str = ""  # Its verdict, if it trimmed the command.
    source: str = ""  # Which process runs the policy.
    halt: str = ""  # Why the policy asks to be halted, if it does.
    gait: int = 0  # The step in the gait's cycle, from which a standby can go on.
    level: bool | None = None  # `Controller.level`

    @property
    def command(self) -> tuple[float, float, float]:
        return self.speed, self.turn, self.leftward

    def __str__(self) -> str:
        """Five words, and then `name=value` for each later field that is set."""
        changed = [name for name in _NAMED if getattr(self, name) != getattr(TargetTag, name)]
        named = [f"{name}={quote(str(getattr(self, name)), ':@')}" for name in changed]
        words = self.policy, self.step, self.latent_ns, float(self.speed), float(self.turn)
        return " ".join([*map(str, words), *named])

    @classmethod
    def parse(cls, text: str) -> "TargetTag | None":
        try:
            policy, step, latent_ns, speed, turn, *rest = text.split()
            given = dict(word.split("=") for word in rest)
            named = {key: _NAMED[key](unquote(given[key])) for key in given.keys() & _NAMED.keys()}
            return cls(policy, int(step), int(latent_ns), float(speed), float(turn), **named)
        except ValueError:
            return None
