"""What happens to whole robots in the course of an episode."""

from collections.abc import Callable, Sequence

import numpy as np

from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.terrain.course import Course

# Called before every control step. It may rewrite the (n, 3) commands in place.
Trouble = Callable[[WholeRobots, Judge, Array], None]

_SETTLING = 5.1  # s


class Halt:
    """Each robot is asked to stand, and after its `seconds` on its feet, to walk.

    That is at its share of the way; both are numbers, or (n,). One that never stops stepping is
    taken to stand after `_SETTLING`.
    """

    def __init__(self, seconds: float | Array, shares: float | Array = 0.5) -> None:
        self._seconds, self._shares = seconds, shares
        self._asked, self._standing, self._done = dict[int, float](), dict[int, float](), set[int]()

    @classmethod
    def of(cls, courses: Sequence[Course]) -> "Halt":
        """As the courses say."""
        metres, seconds = np.array([course.halt or (np.inf, 0) for course in courses]).T
        return cls(seconds, metres / [course.length() for course in courses])

    def __call__(self, robots: WholeRobots, judge: Judge, _command: Array) -> None:
        due = np.flatnonzero(judge.running & (judge.traversed >= self._shares)).tolist()
        seconds = np.broadcast_to(self._seconds, judge.running.shape)
        for robot in set(due) - self._done:
            if robot not in self._asked:
                robots.request("stand", [robot])
            settling = robots.now - self._asked.setdefault(robot, robots.now) < _SETTLING
            if settling and robots.supervisors[robot].mode in POLICY_MODES:
                self._standing[robot] = robots.now
            if robots.now - self._standing.setdefault(robot, robots.now) >= seconds[robot]:
                robots.request("walk", [robot])
                self._done.add(robot)
            judge.stop_clock(robot)
