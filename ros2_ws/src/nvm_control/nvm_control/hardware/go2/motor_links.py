"""What a Go2 says of the links to its motors."""

import math

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.safety.notices import Grade, Notice
from nvm_perception.geometry import Array

_WINDOW = 0.2  # s
# Frames lost in a window, of the 100 or so that a motor is sent, above which each grade begins.
_LOSS_STEPS = {Grade.WARN: 10, Grade.REST: 25, Grade.DAMP: 50}


class MotorLinks:
    def __init__(self) -> None:
        self.lost = 0  # Frames, summed over the motors, since we started.
        self.notice = Notice()
        self._counts: Array | None = None
        self._counted_at = -math.inf

    def update(self, state: np.void, now: float) -> None:
        """From a `LOW_STATE` struct."""
        if (elapsed := now - self._counted_at) < _WINDOW:
            return
        # A running count that is never zero on a healthy robot: only its growth matters.
        counts = state["motor_state"]["lost"][:12].astype(int)
        if self._counts is not None:
            growth = np.maximum(counts - self._counts, 0)
            self.lost += int(growth.sum())
            worst = growth.max() * _WINDOW / elapsed
            reached = [grade for grade, step in _LOSS_STEPS.items() if worst > step]
            cause = f"{JOINT_NAMES[growth.argmax()]} is losing its link"
            self.notice = Notice(max(reached), cause) if reached else Notice()
        self._counts, self._counted_at = counts, now
