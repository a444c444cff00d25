"""What happens to whole robots in the course of an episode."""

from collections.abc import Callable

import numpy as np

from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.whole_robots import WholeRobots

# Called before every control step. It may rewrite the (n, 3) commands in place.
Trouble = Callable[[WholeRobots, Judge, Array], None]


class Halt:
    """Halfway, each robot is asked to stand. After `seconds` on its feet, it is asked to walk."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._halting, self._done = seconds, dict[int, float](), set[int]()

    def __call__(self, robots: WholeRobots, judge: Judge, _command: Array) -> None:
        halfway = np.flatnonzero(judge.running & (judge.traversed >= 0.5)).tolist()
        for robot in set(halfway) - self._done:
            if robot not in self._halting:
                robots.request("stand", [robot])
            if robots.supervisors[robot].mode in POLICY_MODES:
                self._halting[robot] = robots.now
            if robots.now - self._halting.setdefault(robot, robots.now) >= self._seconds:
                robots.request("walk", [robot])
                self._done.add(robot)
            judge.stop_clock(robot)
