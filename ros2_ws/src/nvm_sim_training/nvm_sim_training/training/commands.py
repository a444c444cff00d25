"""What the training robots are told to do."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from nvm_control.policy.observation import MAX_SPEED, MAX_TURN
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.errors import InputError
from nvm_perception.files.configs import Share
from nvm_perception.geometry import Array

Seconds = Annotated[float, Field(ge=CONTROL_PERIOD, le=3600)]


@dataclass(frozen=True)
class CommandMix:
    halts: Share = 0.14  # Of the commands.
    walk_seconds: tuple[Seconds, Seconds] = (2.0, 8.0)  # The least and the most that one lasts.
    halt_seconds: tuple[Seconds, Seconds] = (0.8, 4.0)

    def __post_init__(self) -> None:
        if any(least > most for least, most in (self.walk_seconds, self.halt_seconds)):
            raise InputError("a range of seconds must start with its lower end")

    def draw(self, may_turn: Array, rng: Generator) -> tuple[Array, Array]:
        """(k, 2) commands in m/s and rad/s, and the (k,) control steps for which each holds."""
        n = len(may_turn)
        speed = np.where(rng.random(n) < 0.6, 0.4, rng.uniform(0.25, MAX_SPEED, n))
        speed = np.where(may_turn, rng.uniform(-0.1, MAX_SPEED, n).clip(0), speed)
        turn = rng.uniform(-MAX_TURN, MAX_TURN, n) * (may_turn & (rng.random(n) < 0.8))
        halt = rng.random(n) < self.halts
        spans = rng.uniform(*self.halt_seconds, n), rng.uniform(*self.walk_seconds, n)
        steps = np.rint(np.where(halt, *spans) / CONTROL_PERIOD).astype(int)
        return np.stack([speed, turn], -1) * ~halt[:, None], steps
