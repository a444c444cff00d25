"""Where the people and the other movers of each robot's course are now."""

from collections.abc import Callable, Sequence

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import distances, may_be_within
from nvm_sim_training.terrain.movers import Mover

_COURTESY = 0.06  # m from the robot, within which a mover comes no nearer.
_NEAR = 1.0  # m from the trunk, past any foot


class Moving:
    """The movers of one course."""

    def __init__(self, movers: Sequence[Mover]) -> None:
        self.movers = movers
        self.clocks = np.zeros(len(movers))  # s
        self.started = np.array([mover.cue is None for mover in movers])
        self.parts = [mover.at(0.0) for mover in movers]  # Each (k, 10), in the course's frame.

    @property
    def ended(self) -> bool:
        """Whether all have come to the ends of their ways."""
        return all(c >= mover.times[-1] for c, mover in zip(self.clocks, self.movers, strict=True))

    def advance(self, seconds: float, trunk: Array, outline: Callable[[], Array]) -> None:
        """The robot's trunk is at (3,). `outline` gives (p, 3) points over it."""
        for index, mover in enumerate(self.movers):
            if mover.cue and not self.started[index]:
                self.started[index] = np.hypot(*trunk[:2] - mover.cue[:2]) <= mover.cue[2]
            if not self.started[index] or (
                self.clocks[index] > mover.times[-1] and not mover.repeat
            ):
                continue
            parts = mover.at(self.clocks[index] + seconds)
            if may_be_within(parts, trunk, _NEAR):
                points = outline()
                then, now = (distances(each, points).min() for each in (parts, self.parts[index]))
                if then < min(now, _COURTESY):
                    continue
            self.parts[index] = parts
            self.clocks[index] += seconds
