"""Whose speed and turn rate the robot follows."""

import math

COMMAND_TIMEOUT = 0.5  # s

Command = tuple[float, float]  # m/s and rad/s
Steering = tuple[float, float, float]  # A command, and then m/s leftward.


class Commands:
    """The remote's sticks override `cmd_vel`. Either counts only while it keeps arriving."""

    def __init__(self) -> None:
        self._latest: dict[bool, tuple[Steering, float]] = {}

    def receive(
        self, speed: float, turn: float, now: float, remote: bool = False, leftward: float = 0.0
    ) -> None:
        sound = math.isfinite(speed + turn + leftward)
        self._latest[remote] = (speed, turn, leftward) if sound else (0.0, 0.0, 0.0), now

    def steering(self, now: float) -> Steering | None:
        return self._fresh(True, now) or self._fresh(False, now)

    def is_overridden(self, now: float) -> bool:
        return bool(self._fresh(True, now) and self._fresh(False, now))

    def describe_silence(self) -> str:
        if self._latest:
            return "commands have stopped, so the robot stands still"
        return "waiting for the first command on cmd_vel"

    def _fresh(self, remote: bool, now: float) -> Steering | None:
        steering, received = self._latest.get(remote, (None, -math.inf))
        return steering if now - received <= COMMAND_TIMEOUT else None
