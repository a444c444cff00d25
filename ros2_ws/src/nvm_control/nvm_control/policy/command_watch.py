"""A `cmd_vel` that cannot be followed smoothly: too slow, or from two publishers at once."""

from collections import deque

import numpy as np

from nvm_control.policy.commands import COMMAND_TIMEOUT, Steering
from nvm_perception.geometry import Array

_WINDOW = 5.0  # s over which commands are judged.

_REPEATS = 3  # Of a fault within the window. Fewer may be a person's key presses.
_APART = 0.1  # m/s, or rad/s


class CommandWatch:
    def __init__(self) -> None:
        self._heard: deque[tuple[float, ...]] = deque(maxlen=500)

    def add(self, now: float, steering: Steering) -> None:
        self._heard.append((now, *steering))

    def _recent(self, now: float) -> tuple[Array, Array]:
        """(k,) times and (k, 3) commands."""
        rows = np.nan_to_num([row for row in self._heard if now - row[0] <= _WINDOW]).reshape(-1, 4)
        return rows[:, 0], rows[:, 1:]

    def too_slow(self, now: float) -> str:
        times, commands = self._recent(now)
        intervals = np.diff(times)
        lapsed = (intervals > COMMAND_TIMEOUT) & commands[:-1].any(1)
        if lapsed.sum() < max(_REPEATS, len(intervals) / 2):
            return ""
        return (
            f"cmd_vel comes at {1 / np.median(intervals):.1f} Hz, and a command lasts "
            f"{COMMAND_TIMEOUT:g} s, so the robot stops and starts: publish at 10 Hz (-r 10)"
        )

    def flickers(self, now: float) -> bool:
        """Whether single commands keep breaking into a steady stream, as a second publisher's do.

        A turn that swings at a steady speed is only one driver's steering.
        """
        _, commands = self._recent(now)
        before, middle, after = commands[:-2], commands[1:-1], commands[2:]
        steady = np.abs(after - before).max(1) < _APART / 2
        jump, one_stops = np.abs(middle - before), ~(middle.any(1) & before.any(1))
        breaks_in = (jump[:, ::2].max(1) > _APART) | (one_stops & (jump[:, 1] > _APART))
        return bool((steady & breaks_in).sum() > _REPEATS)
