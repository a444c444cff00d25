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
        for remote in (True, False):
            if remote in self._latest and now - self._latest[remote][1] <= COMMAND_TIMEOUT:
                return self._latest[remote][0]
        return None

    def describe_silence(self) -> str:
        if self._latest:
            return "commands have stopped, so the robot stands still"
        return "waiting for the first command on cmd_vel"
