"""The largest of each feature that a policy crosses nine times in ten, in the field."""

import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.terrain.approach import WIDE, Approach
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.places import level_change, ramp_of, trench
from nvm_sim_training.terrain.staircases import Flight, straight_stairs

ENOUGH = 90.0  # Percent


def _level(sign: int, rng: Generator, height: float) -> Course:
    approach = Approach.draw(rng)
    parts = level_change(approach.x, sign * height)
    return approach.crossing("level", parts, approach.x, WIDE, sign * height)


def _gap(rng: Generator, width: float) -> Course:
    approach = Approach.draw(rng)
    return approach.crossing("gap", trench(approach.x, width, 1.0), approach.x + width, WIDE)


def _stairs(sign: int, rng: Generator, rise: float) -> Course:
    flight = replace(Flight.draw(rng, 1), rise=sign * rise)
    return straight_stairs("stairs", rng, flight, open_risers=False)


@dataclass(frozen=True)
class Feature:
    build: Callable[[Generator, float], Course]
    sizes: list[float]  # In rising order.
    unit: str = "m"


def _ladder(first: float, last: float, rung: float) -> list[float]:
    return np.arange(first, last + rung / 2, rung).round(3).tolist()


FEATURES = {
    "step": Feature(partial(_level, 1), _ladder(0.05, 0.6, 0.05)),
    "drop": Feature(partial(_level, -1), _ladder(0.05, 0.6, 0.05)),
    "gap": Feature(_gap, _ladder(0.1, 0.8, 0.05)),
    "slope": Feature(ramp_of, _ladder(5, 40, 5), "°"),
    "rise_up": Feature(partial(_stairs, 1), _ladder(0.07, 0.29, 0.02)),
    "rise_down": Feature(partial(_stairs, -1), _ladder(0.07, 0.29, 0.02)),
}


def largest(success: dict[float, float]) -> float | None:
    """The last size before the first that fails too often, of sizes in rising order."""
    best = None
    for size, percent in success.items():
        if percent < ENOUGH:
            break
        best = size
    return best


def _courses(name: str, size: float, episodes: int, seed: int) -> list[Course]:
    label = f"{name} {size}"
    rng = np.random.default_rng([seed, zlib.crc32(label.encode())])
    return [replace(FEATURES[name].build(rng, size), terrain=label) for _ in range(episodes)]


def climb(
    trial: Trial, names: list[str], episodes: int, on_progress: Callable[[float], None]
) -> Iterator[dict[str, dict[float, float]]]:
    """So far: each feature's success in percent by size, up to the first that fails too often."""
    success: dict[str, dict[float, float]] = {name: {} for name in names}
    waiting = {name: list(FEATURES[name].sizes) for name in names}
    rungs = sum(map(len, waiting.values()))
    while waiting:
        at_once = max(len(os.sched_getaffinity(0)) // len(waiting), 1)
        tried = [(name, size) for name, sizes in waiting.items() for size in sizes[:at_once]]
        courses = [course for rung in tried for course in _courses(*rung, episodes, trial.seed)]
        scores = evaluate(trial, episodes, courses).values()
        for (name, size), score in zip(tried, scores, strict=True):
            if name in waiting:
                success[name][size] = score.success
                waiting[name].remove(size)
                if score.success < ENOUGH or not waiting[name]:
                    del waiting[name]
        on_progress(1 - sum(map(len, waiting.values())) / rungs)
        yield success
