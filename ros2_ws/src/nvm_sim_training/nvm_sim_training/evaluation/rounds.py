"""The rounds suite: each building is taught once, and repeated from the saved file."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nvm_control.rounds.round import Round
from nvm_perception.errors import InputError
from nvm_perception.files.runs import replacing
from nvm_sim_training.evaluation.benchmark import Trial
from nvm_sim_training.evaluation.judge import BRUSHED
from nvm_sim_training.evaluation.report import as_text
from nvm_sim_training.evaluation.round_trials import STOPPED, WRONG_ARRIVAL, Outing, repeat, teach
from nvm_sim_training.evaluation.scores import wilson
from nvm_sim_training.evaluation.worker import as_finished
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.course_file import course_text
from nvm_sim_training.terrain.offices import Errand, office_errand

BUILDINGS = 40

_BATCH = 10  # Robots that walk side by side.
_STREAM = 0x20D5


@dataclass(frozen=True)
class Attempt:
    course: Course  # Of the last walk.
    lesson: Outing
    repeat: Outing | None  # None if the teaching failed, which fails the round.

    @property
    def last(self) -> Outing:
        return self.repeat or self.lesson

    @property
    def cause(self) -> str:
        return self.repeat.cause if self.repeat else f"while it was taught, {self.lesson.cause}"


@dataclass(frozen=True)
class _Batch:
    trial: Trial
    numbers: range
    courses: list[Course]  # One for each, or none to generate them.


def _from_its_file(taught: Round) -> Round:
    with TemporaryDirectory() as folder:
        taught.save(Path(folder, "round"))
        return Round.load(Path(folder, "round"))


def _run(batch: _Batch) -> list[Attempt]:
    seed = batch.trial.seed
    errands = [Errand.on(course) for course in batch.courses]
    errands = errands or [
        office_errand(np.random.default_rng([seed, n, _STREAM])) for n in batch.numbers
    ]
    rng = np.random.default_rng([seed, batch.numbers.start, _STREAM, 1])
    lessons = teach(batch.trial, errands, rng)
    rounds = {n: _from_its_file(one.round) for n, one in enumerate(lessons) if one.round}
    courses, taught = [errands[n].changed for n in rounds], [lessons[n] for n in rounds]
    outings = repeat(batch.trial, courses, [*rounds.values()], rng, taught) if rounds else []
    repeats = dict(zip(rounds, outings, strict=True))
    return [
        Attempt(e.changed if n in repeats else e.taught, replace(one, round=None), repeats.get(n))
        for n, (e, one) in enumerate(zip(errands, lessons, strict=True))
    ]


def attempts_of(
    trial: Trial,
    episodes: int,
    courses: Sequence[Course] = (),
    on_progress: Callable[[float], None] = lambda _share: None,
) -> Iterator[list[Attempt]]:
    """After each batch, all so far: along the routes of `courses`, or in generated buildings."""
    if unrouted := [course.terrain for course in courses if course.route is None]:
        raise InputError(f"a round is taught along a route, and {unrouted[0]!r} has none")
    count, batches = max(episodes, len(courses)), []
    for start in range(0, count, _BATCH):
        numbers = range(start, min(start + _BATCH, count))
        own = [courses[number % len(courses)] for number in numbers] if courses else []
        batches.append(_Batch(trial, numbers, own))
    for done in as_finished(_run, batches, on_progress):
        yield [attempt for _, attempts in done for attempt in attempts]


def score_rounds(attempts: Sequence[Attempt]) -> dict[str, Any]:
    """Falls and touches are those of both walks. The distance from the path is of the repeats."""
    count, causes = len(attempts), Counter(one.cause for one in attempts if one.cause)
    share = 1 - sum(causes.values()) / count
    walks = [walk for one in attempts for walk in (one.lesson, one.repeat) if walk]
    falls, metres = sum(walk.fell for walk in walks), sum(walk.metres for walk in walks)
    strayed = [one.lesson.distances(np.array(one.repeat.path)) for one in attempts if one.repeat]
    off = np.concatenate([np.zeros(0), *strayed])
    off = off[np.isfinite(off)]  # After a fall, it may be on no storey of the round.
    return {
        "success": round(100 * share, 1),
        "success_interval": wilson(share, count),
        "episodes": count,
        "taught": len(strayed),
        "finished": sum(one.cause in ("", BRUSHED) for one in attempts),
        "falls": falls,
        "touches": sum(w.brushed or (not w.fell and "touched" in w.cause) for w in walks),
        "close_passes": sum(walk.crowded for walk in walks),
        "stops": sum(walk.cause == STOPPED for walk in walks),
        "wrong_arrivals": causes[WRONG_ARRIVAL],
        "path_error_rms": round(float(np.sqrt(np.mean(off**2))), 3) if len(off) else None,
        "metres": round(metres),
        "metres_between_falls": round(metres / falls) if falls else None,
        "failures": dict(causes.most_common()),
    }


def write_attempts(folder: Path, attempts: Sequence[Attempt]) -> None:
    """A row for each, and the course of each that failed."""
    table = csv.writer(text := io.StringIO())
    table.writerow(["episode", "passed", "seconds", "x", "y", "z", "cause", "robot_said", "course"])
    for number, one in enumerate(attempts):
        name = f"failures/round_{number}.json" * bool(one.cause)
        ending = one.last.seconds, *one.last.path[-1].round(2), one.cause, as_text(one.last.remark)
        table.writerow([number, int(not one.cause), *ending, name])
        if name:
            (folder / "failures").mkdir(exist_ok=True)
            with replacing(folder / name) as file:
                file.write(course_text(one.course).encode())
    with replacing(folder / "episodes.csv") as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))
