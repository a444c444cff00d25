"""The vendor's remote: its keys ask for modes, and its sticks steer."""

import numpy as np

from nvm_control.policy.commands import Steering
from nvm_control.policy.observation import CommandLimits

KEYS = ("R1", "L1", "Start", "Select", "R2", "L2", "F1", "F2", "A", "B", "X", "Y")  # Bit 0 first.


def key_bits(chord: str) -> int:
    """For keys such as "L2+A"."""
    return sum(1 << KEYS.index(key) for key in chord.split("+"))


_STOP = key_bits("L2+B")
_REQUESTS = {key_bits("L2+A"): "stand", key_bits("Start"): "walk", key_bits("L2+X"): "lie_down"}
_DEAD_ZONE = 0.1


class Remote:
    def __init__(self, limits: CommandLimits) -> None:
        """A stick at its end asks for the limit."""
        self._lower, self._upper = ((*side, 0.0)[:3] for side in (limits.lower, limits.upper))
        self._released = False

    def request(self, remote: np.void) -> str | None:
        """Stop counts whenever it is held. The rest count once, and only if pressed anew."""
        keys = int(remote["keys"])
        if keys & _STOP == _STOP:
            self._released = False
            return "stop"
        asked = _REQUESTS.get(keys) if self._released else None
        if keys & ~key_bits("L2") == 0:
            self._released = True
        elif asked:
            self._released = False
        return asked

    def steering(self, remote: np.void) -> Steering:
        """Forward, turn and leftward."""
        sticks = float(remote["ly"]), -float(remote["rx"]), -float(remote["lx"])
        shares = [v if _DEAD_ZONE < abs(v) < 1.5 else 0.0 for v in sticks]
        forward, turn, leftward = (
            min(abs(share), 1.0) * (upper if share > 0 else lower)
            for share, lower, upper in zip(shares, self._lower, self._upper, strict=True)
        )
        return forward, turn, leftward
