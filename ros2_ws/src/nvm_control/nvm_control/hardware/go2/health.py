"""What a Go2 says of its battery and of the links to its motors."""

import math

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_perception.geometry import Array

LOW_BATTERY, WEAK_BATTERY, EMPTY_BATTERY = 20, 10, 5  # %: warn, start nothing, lie down.

_WINDOW = 0.2  # s
_MAX_LOST = 50  # Frames in a window, of the 100 or so that a motor is sent.


class Health:
    def __init__(self) -> None:
        self.battery: int | None = None  # %. None on a bench supply, which reports no cells.
        self.lost = 0  # Frames, summed over the motors, since we started.
        self.fault = ""
        self._counts: Array | None = None
        self._counted_at = -math.inf

    def update(self, state: np.void, now: float) -> None:
        """From a `LOW_STATE` struct."""
        if (elapsed := now - self._counted_at) < _WINDOW:
            return
        battery = state["bms_state"]
        self.battery = int(battery["soc"]) if battery["cell_vol"].any() else None
        # A running count that is never zero on a healthy robot: only its growth matters.
        counts = state["motor_state"]["lost"][:12].astype(int)
        if self._counts is not None:
            growth = np.maximum(counts - self._counts, 0)
            self.lost += int(growth.sum())
            failing = growth.max() * _WINDOW / elapsed > _MAX_LOST
            self.fault = f"{JOINT_NAMES[growth.argmax()]} is losing its link" if failing else ""
        self._counts, self._counted_at = counts, now

    def battery_under(self, percent: int) -> str:
        """The cause, if the charge is at this level or under it."""
        low = self.battery is not None and self.battery <= percent
        return f"the battery is at {self.battery}%: charge it" if low else ""
