"""Whose joint targets are obeyed, and whether they still arrive in time."""

import math

LATE = 0.04  # s from a state to its targets. Steadily later than this, the gait starts to swing.
TOO_OLD = 0.1  # s. Such targets are not obeyed at all.
STALL_TIME = 0.15  # s without fresh targets that a walking robot rides out.

_FIRST_TARGET_TIMEOUT = 0.5  # s. Until the first target, the robot keeps standing by itself.
_SMOOTHING = 0.05  # Of the mean age, for each target.
_NAMING_TIME = 2.0  # s for which a stranger is named after it was last heard.


class TargetWatch:
    def __init__(self, policy_id: str) -> None:
        self._policy_id = policy_id
        self._source: str | None = None
        self._due = self._late_at = self._stranger_at = -math.inf
        self._mean_age, self._late_age, self._stranger = 0.0, 0.0, ""

    def start(self, now: float) -> None:
        """A walk begins. The first process to answer is obeyed until it ends."""
        self._source, self._due, self._mean_age = None, now + _FIRST_TARGET_TIMEOUT, 0.0

    def is_own(self, policy_id: str, now: float) -> bool:
        if policy_id != self._policy_id:
            self._name(f"policy {policy_id!r} is running, not {self._policy_id!r}", now)
        return policy_id == self._policy_id

    def admits(self, policy_id: str, source: str, age: float, now: float) -> bool:
        if not self.is_own(policy_id, now):
            return False
        if self._source not in (None, source):
            self._name(f"a second policy node, {source or 'unnamed'}, is not obeyed", now)
            return False
        self._source = source
        self._mean_age += _SMOOTHING * (min(age, TOO_OLD) - self._mean_age)
        if age <= LATE:
            self._due = now + STALL_TIME
        else:
            self._late_age, self._late_at = age, now
        return age <= TOO_OLD

    def stranger(self, now: float) -> str:
        return self._stranger if now - self._stranger_at <= _NAMING_TIME else ""

    def failure(self, now: float) -> str:
        """Why the walk cannot go on, or an empty string."""
        if now <= self._due and self._mean_age <= LATE:
            return ""
        if now - self._late_at <= STALL_TIME / 2:
            return (
                f"the loop is too slow: the joint targets are {1000 * self._late_age:.0f} ms late"
            )
        return ", and ".join(filter(None, ["the joint targets have stopped", self.stranger(now)]))

    def _name(self, stranger: str, now: float) -> None:
        self._stranger, self._stranger_at = stranger, now
