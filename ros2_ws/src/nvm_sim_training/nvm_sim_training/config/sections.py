"""The sections of a training config."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from nvm_control.policy.observation import COMMAND_LIMITS, CommandLimits
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.errors import InputError
from nvm_perception.files.configs import Share

Steps = Annotated[int, Field(ge=1, le=10**12)]
Noise = Annotated[float, Field(ge=0.001, le=3)]
Speed = Annotated[float, Field(gt=0, le=COMMAND_LIMITS.upper[0])]
Seconds = Annotated[float, Field(ge=CONTROL_PERIOD, le=3600)]


def check_ranges(section: object, *names: str) -> None:
    for name in names:
        if (ends := getattr(section, name)) and ends[0] > ends[1]:
            raise InputError(f"`{name}` must start with the lower end")


@dataclass(frozen=True)
class CommandMix:
    """Shares of the commands that the robots get. The rest go on along the course."""

    halts: Share = 0.36
    backwards: Share = 0.02
    free: Share = 0.025  # Any mix of walking, turning and side-stepping.
    turns: Share = 0.015  # On the spot, wherever the robot is. It must then turn back.
    usual_speed: Speed = 0.4  # m/s, for half of the onward commands.
    speeds: tuple[Speed, Speed] = (0.08, 0.9)  # For the other half.
    walk_seconds: tuple[Seconds, Seconds] = (0.5, 5.0)  # That an onward command lasts.
    # A few last far longer. The brief ones are the guard's, which topple a robot on stairs.
    halt_seconds: tuple[Seconds, Seconds] = (0.1, 1.6)
    limits: CommandLimits = COMMAND_LIMITS  # In training, and then on the robot.

    def __post_init__(self) -> None:
        check_ranges(self, "speeds", "walk_seconds", "halt_seconds")
        if self.halts + self.backwards + self.free + self.turns > 1:
            raise InputError("halts, backwards, free and turns may add up to 1 at most")

    def with_room_for(self, changes: dict[str, Any]) -> dict[str, Any]:
        """These `changes`, and any by which the shares that they leave out must shrink."""
        shares = {name: getattr(self, name) for name in ("halts", "backwards", "free", "turns")}
        others = {name: share for name, share in shares.items() if name not in changes}
        left = 1 - sum(v for k, v in changes.items() if k in shares and isinstance(v, int | float))
        if not 0 <= left < (total := sum(others.values())):
            return changes
        return {k: math.floor(1e6 * v * left / total) / 1e6 for k, v in others.items()} | changes


@dataclass(frozen=True)
class PpoConfig:
    rollout_steps: Annotated[int, Field(ge=1, le=1000)] = 24  # Between updates, of any network.
    epochs: Annotated[int, Field(ge=1, le=50)] = 1
    minibatches: Annotated[int, Field(ge=1, le=1000)] = 6
    discount: Share = 0.99
    entropy: Share = 0.004
    target_kl: Annotated[float, Field(gt=0, le=0.5)] = 0.02
    # The bound on the action noise falls from the first to the second over `noise_steps`.
    first_noise: Noise = 0.42
    last_noise: Noise = 0.17
    noise_steps: Steps = 100_000_000

    def check_fits(self, robots: int) -> None:
        if robots * self.rollout_steps < 2 * self.minibatches:
            raise InputError(
                f"{robots} robots in a process and {self.rollout_steps} rollout_steps give too few "
                f"samples for {self.minibatches} minibatches: each needs two"
            )


@dataclass(frozen=True)
class Updates:
    """How one network learns from its replay buffer after each rollout."""

    count: Annotated[int, Field(ge=1, le=10_000)]
    batch: Annotated[int, Field(ge=1, le=262_144)]
    rate: Annotated[float, Field(gt=0, le=0.05)]  # Much more undoes a network in one step.
    replay: Annotated[int, Field(ge=1, le=20_000_000)]  # Samples kept.


@dataclass(frozen=True)
class Volume:
    """The voxels of the paper's memory: its D, and its H and W."""

    depth: Literal[3, 6, 12] = 12
    side: Literal[4, 6, 8] = 6
