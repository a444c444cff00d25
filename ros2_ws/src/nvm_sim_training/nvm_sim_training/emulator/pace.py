"""Keeping the emulated physics on the wall clock, and knowing when the host cannot."""

import math

from nvm_sim_training.mujoco.model import PHYSICS_STEP

MAX_BACKLOG = 0.05  # s of physics to catch up on, after the machine was busy.

_MEMORY = 3.0  # s over which lost time is forgotten.
_HARMLESS = 0.05  # The share of it that a walk does not notice.


class Pace:
    """The nodes trot by the wall clock. A robot that loses time gets strides too quick for it."""

    def __init__(self) -> None:
        self.due = math.inf  # s, of the next step.
        self.lost = 0.0  # s in all
        self._lately, self._asked = 0.0, 0.0

    def takes_step(self, now: float) -> bool:
        """Whether the physics must step now."""
        self.due = now if math.isinf(self.due) else self.due
        dropped = max(now - MAX_BACKLOG - self.due, 0.0)
        self._lately = self._lately * math.exp((self._asked - now) / _MEMORY) + dropped
        self._asked, self.lost = now, self.lost + dropped
        if is_due := now >= self.due:
            self.due += dropped + PHYSICS_STEP
        return is_due

    def warning(self) -> str:
        if (share := self._lately / _MEMORY) < _HARMLESS:
            return ""
        return (
            f"the host is too busy: the robot loses {min(share, 1):.0%} of its time,"
            " and may fall as no real one would"
        )
