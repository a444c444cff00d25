"""The robot's modes, and what is sent to the motors in them."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from nvm_perception.geometry import Array


class Mode(str, Enum):
    LIMP = "limp"
    STANDING_UP = "standing_up"
    STAND = "stand"
    WALK = "walk"
    HALTING = "halting"  # The policy finishes its stride before it hands the legs back.
    LYING_DOWN = "lying_down"
    DAMPING = "damping"


POLICY_MODES = (Mode.WALK, Mode.HALTING)
SOFT_MODES = (Mode.LIMP, Mode.DAMPING)


@dataclass(frozen=True)
class MotorCommand:
    """Each motor applies kp (target - angle) - kd speed. No feed-forward torque is ever sent."""

    targets: Array = field(default_factory=lambda: np.tile([0.0, 1.2, -2.6], 4))  # (12,) rad
    kp: float = 0.0
    kd: float = 0.0

    def towards(self, other: "MotorCommand", share: float) -> "MotorCommand":
        """Eased from this command, at a share of 0, to the other at 1."""
        if share >= 1:
            return other
        share = max(share, 0.0)
        eased = share * share * (3 - 2 * share)
        return MotorCommand(
            self.targets + eased * (other.targets - self.targets),
            self.kp + eased * (other.kp - self.kp),
            self.kd + eased * (other.kd - self.kd),
        )


LIMP = MotorCommand()
DAMPING = MotorCommand(kd=4.0)
