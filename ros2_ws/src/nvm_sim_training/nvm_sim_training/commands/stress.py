"""`nvm stress`."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from nvm_control.robot.spec import robot_named
from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range, progress_bar
from nvm_perception.files.tables import markdown_table
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions

STRESSES: dict[str, dict[str, Any]] = {
    "none": {},
    **{
        f"depth {ms} ms late": {"conditions": Conditions(depth_delay=(ms / 1000,) * 2)}
        for ms in (100, 200, 300)
    },
    **{f"camera pitch off by {degrees}°": {"pitch_error": degrees} for degrees in (3, 5)},
    **{f"payload of {kg} kg": {"conditions": Conditions(payload=(kg, kg))} for kg in (2, 3)},
    **{f"friction {mu}": {"conditions": Conditions(friction=(mu, mu))} for mu in (0.3, 0.4)},
    "odometry 10% off": {"odometry_error": 0.1},
    "other physics": {"engine": "cross_check"},
    "field conditions": {"conditions": FIELD_CONDITIONS},
}


def _chosen(names: list[str], words: tuple[str, ...]) -> list[str]:
    for word in words:
        if not any(word.lower() in name for name in names):
            raise InputError(f"no row has {word!r} in its name (rows: {'; '.join(names)})")
    return [n for n in names if n == "none" or not words or any(w.lower() in n for w in words)]


def _on_top(base: Conditions, changes: dict[str, Any]) -> dict[str, Any]:
    """A row's `conditions` change only what they themselves change of the defaults."""
    plain, own = asdict(Conditions()), asdict(changes.get("conditions", Conditions()))
    differences = {key: value for key, value in own.items() if value != plain[key]}
    return {**changes, "conditions": replace(base, **differences)}


@dataclass(frozen=True, kw_only=True)
class Stress(Command):
    """Score the whole robot under bad sensors, bad clocks, restarts and other troubles in turn."""

    policy: Path | None = None
    """An exported policy. By default the one shipped for the robot."""
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the policy's own, or an A1."""
    rows: tuple[str, ...] = ()
    """Only the rows with one of these words in their names, beside `none`."""
    terrains: tuple[str, ...] = ()
    """Of either suite. By default the paper's four."""
    field: bool = False
    """Put every row on top of the field conditions."""
    episodes: int = 32
    """For each terrain under each stress."""
    seed: int = 0

    def run(self) -> Iterator[Result]:
        check_range("--episodes", self.episodes, 1, 100_000)
        check_range("--seed", self.seed, 0, 2**31 - 1)
        from nvm_sim_training.evaluation.benchmark import Trial
        from nvm_sim_training.stress.rows import ROBOT_ROWS, Row, score_rows
        from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, kinds

        if unknown := [name for name in self.terrains if name not in kinds()]:
            raise InputError(f"there is no terrain {unknown[0]!r} (valid: {', '.join(kinds())})")
        base = FIELD_CONDITIONS if self.field else Conditions()
        rows = {name: Row(_on_top(base, changes)) for name, changes in STRESSES.items()}
        rows |= ROBOT_ROWS
        names = _chosen(list(rows), self.rows)
        robot = robot_named(self.robot) if self.robot else None
        trial = Trial(policy=self.policy, conditions=base, seed=self.seed, robot=robot)
        trial.load_policy()  # A fault in it is told before any worker starts.
        terrains = tuple(dict.fromkeys(self.terrains or BENCHMARK_TERRAINS))
        # As many rows at a time as there are cores: each is kept busy, and little work is at stake.
        at_once, done = len(os.sched_getaffinity(0)), dict[str, Result]()
        with progress_bar("evaluating") as advance:

            def advance_by(share: float) -> None:
                advance((len(done) + share * len(some)) / len(names))

            for first in range(0, len(names), at_once):
                some = {name: rows[name] for name in names[first : first + at_once]}
                scores = score_rows(trial, some, terrains, self.episodes, advance_by)
                done |= {n: {t: asdict(s) for t, s in row.items()} for n, row in scores.items()}
                yield {"stresses": done}

    def describe(self, result: Result) -> str:
        def cell(score: Result) -> str:
            falls = 100 * score["falls"] / score["episodes"]
            return f"{score['traversing']:.0f} / {score['success']:.0f} / {falls:.0f}"

        rows, halts = [], []
        for name, scores in result["stresses"].items():
            mean = fmean(score["traversing"] for score in scores.values())
            rows.append([name, *map(cell, scores.values()), f"{mean:.1f}"])
            causes = [cause for score in scores.values() for cause in score["failures"]]
            halts += [f"{name}: {cause}" for cause in causes if cause.startswith("halted")][:1]
        table = markdown_table(["Stress", *result["stresses"]["none"], "Mean traversing"], rows)
        return "\n".join([table, "", "Cells are traversing / success / falls, in percent.", *halts])
