"""How the teacher's training gains from a second core."""

import time
from functools import partial

from nvm_sim_training.learning.ranks import on_every_rank
from nvm_sim_training.speed.training import shipped_trainer


def _seconds(robots: int | None, rounds: int) -> float:
    _, iterate = shipped_trainer("teacher", robots)
    started = time.perf_counter()
    for _ in range(rounds):
        iterate()
    return time.perf_counter() - started


def two_cores_vs_one(robots: int | None, rounds: int) -> float:
    one, two = (on_every_rank(partial(_seconds, robots, rounds), "cpu", n) for n in (1, 2))
    return one / two
