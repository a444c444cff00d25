"""The rows of `nvm stress`, and running them."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.episodes import Outcomes, judge_episodes
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.scores import Score, score
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.evaluation.worker import spread
from nvm_sim_training.stress import mishaps
from nvm_sim_training.stress.failing_robots import FailingRobots
from nvm_sim_training.stress.mishaps import Script, Situation
from nvm_sim_training.terrain.generators import generate

_BATCH = 16  # Episodes that meet their mishap at the same moment,
_WHEN = (0.25, 0.7)  # which is drawn from these shares of the time that a crossing takes.
_STREAM = 0x57E5


@dataclass(frozen=True)
class Row:
    changes: dict[str, Any] = field(default_factory=dict)  # To the `Trial`.
    stamp_errors: tuple[float, ...] = (0.0,)  # s, for the robots in turn
    mishap: Callable[[Situation], Script] | None = None


def _befalls(script: Callable[..., Script], **arguments: Any) -> Row:
    return Row(mishap=partial(script, **arguments))


ROBOT_ROWS = {
    "stamps 100 ms off": Row(stamp_errors=(0.1, -0.1)),
    "stamps 150 ms early": Row(stamp_errors=(-0.15,)),
    "clock steps back 0.1 s": _befalls(mishaps.step_clock, seconds=-0.1),
    "stall of 100 ms": _befalls(mishaps.stall, seconds=0.1),
    "a state in 10 is lost": _befalls(mishaps.lose_states, one_in=10),
    "targets 80 ms late": _befalls(mishaps.delay_targets, seconds=0.08),
    "depth_buffer restarts": _befalls(mishaps.restart, node="depth_buffer"),
    "nvm_inference restarts": _befalls(mishaps.restart, node="nvm_inference"),
    "policy restarts": _befalls(mishaps.restart, node="policy"),
    "memory lost": _befalls(mishaps.lose_memory),
    "halt of 60 s": _befalls(mishaps.halt, seconds=60.0),
    "lie down and stand up": _befalls(mishaps.lie_down, seconds=3.0),
    "turn of 115° and back": _befalls(mishaps.turn_and_back, degrees=115.0),
    "half turn and back": _befalls(mishaps.turn_and_back, degrees=180.0),
}


@dataclass(frozen=True)
class Batch:
    trial: Trial
    row: Row
    terrain: str
    episodes: range


class _Staging:
    """Plays a mishap from a given time on."""

    def __init__(
        self, robots: FailingRobots, mishap: Callable[[Situation], Script], at: float
    ) -> None:
        self._robots, self._mishap, self._at = robots, mishap, at
        self._playing: tuple[Situation, Script] | None = None

    def __call__(self, robots: WholeRobots, judge: Judge, command: Array) -> None:
        if robots.now < self._at:
            return
        if self._playing is None:
            situation = Situation(self._robots, judge, command)
            self._playing = situation, self._mishap(situation)
        situation, script = self._playing
        situation.command = command
        if next(script, "over"):
            situation.end_halted()


def run_batch(batch: Batch) -> Outcomes:
    """Every row meets the same courses and the same robots."""
    row, label = batch.row, zlib.crc32(ascii(batch.terrain).encode())
    trial = replace(batch.trial, **row.changes)
    rng = np.random.default_rng([trial.seed, label, batch.episodes.start, _STREAM])
    courses = [replace(generate(batch.terrain, rng), field_rules=True) for _ in batch.episodes]
    when = rng.uniform(*_WHEN) * min(course.length() / course.speed for course in courses)
    world, driver = student_start(trial, courses, rng)
    driver.cameras.shift_stamps(np.resize(row.stamp_errors, world.count))
    if row.mishap is None:
        return judge_episodes(world, WholeRobots(world, driver), courses)
    robots = FailingRobots(world, driver, trial.load_policy())
    return judge_episodes(world, robots, courses, trouble=_Staging(robots, row.mishap, when))


def batches(trial: Trial, row: Row, terrain: str, episodes: int) -> Iterator[Batch]:
    for start in range(0, episodes, _BATCH):
        yield Batch(trial, row, terrain, range(start, min(start + _BATCH, episodes)))


def score_rows(
    trial: Trial,
    rows: dict[str, Row],
    terrains: Sequence[str],
    episodes: int,
    on_progress: Callable[[float], None] = lambda _share: None,
) -> dict[str, dict[str, Score]]:
    """By row, and then by terrain."""
    cells = {(n, t): list(batches(trial, rows[n], t, episodes)) for n in rows for t in terrains}
    done = iter(spread(run_batch, [job for jobs in cells.values() for job in jobs], on_progress))
    return {n: {t: score([next(done) for _ in cells[n, t]]) for t in terrains} for n in rows}
