"""The end of one walk: when the stride is over, and whether the legs may then be held still."""

import math
from dataclasses import dataclass

import numpy as np

from nvm_control.robot.state import RobotState

HALT_TIME = 1.5  # s

# A halt lasts until no joint has been this fast for this long, but no longer than the last.
_STEPPING_SPEED, _STILL_TIME, LONGEST = 3.0, 0.25, 5.0  # rad/s, s and s


@dataclass
class Halt:
    began: float  # s
    lies_down: bool = False  # Afterwards. Otherwise it stands.
    insisted: bool = False  # Whether a person asked it to lie down after it had refused.
    # Of a halt that nobody asked for: whether a policy is left that still knows the ground.
    has_map: bool = False
    is_balancing: bool = False  # Over, but on stairs or among gaps, and so left to the policy.
    _stepped_at: float = -math.inf

    def watch(self, state: RobotState, now: float) -> None:
        if np.abs(state.joint_vel).max() > _STEPPING_SPEED:
            self._stepped_at = now

    def cut_short(self) -> None:
        self.began, self.has_map = -math.inf, False

    def is_over(self, now: float) -> bool:
        """The policy may still be stepping to catch itself, and must not be cut off."""
        is_still = now - self._stepped_at >= _STILL_TIME
        return now >= self.began + (HALT_TIME if is_still else LONGEST)

    def must_balance(self, level: bool | None, is_sound: bool) -> bool:
        """Legs that are held still on stairs let the robot roll over, often seconds later.

        Ground once found uneven stays so, as a map that flickered would freeze a stride.
        """
        is_uneven = level is False or self.is_balancing
        return is_uneven and (is_sound or self.has_map) and not self.insisted
