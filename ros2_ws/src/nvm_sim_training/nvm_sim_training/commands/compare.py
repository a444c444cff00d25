"""`nvm compare`."""

import math
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.files.runs import replacing
from nvm_perception.files.tables import markdown_table

if TYPE_CHECKING:
    from nvm_sim_training.plans.plan import Plan


def _cell(score: Result) -> str:
    def rate(key: str) -> str:
        if f"{key}_spread" in score:
            spread = score[f"{key}_spread"]
            return f"{score[key]:.1f}" + ("" if spread is None else f" ± {spread:.1f}")
        low, high = score[f"{key}_interval"]
        return f"{score[key]:.1f} ({low:.0f}-{high:.0f})"

    return f"{rate('traversing')} / {rate('success')}"


def _results(plan: "Plan", out: Path) -> Result:
    from nvm_sim_training.plans.comparison import current_figures, over_seeds

    runs, unfinished = {}, []
    for name in plan.runs:
        found = {seed: current_figures(plan, name, out, seed) for seed in plan.each_seed()}
        done = {seed or 0: figures for seed, figures in found.items() if figures}
        if done:
            runs[name] = over_seeds(done) if plan.seeds else done[0]
        if len(done) < len(found):
            unfinished.append(name)
    return {"runs": runs, "unfinished": unfinished}


def _forecast(left: Result) -> str:
    from nvm_sim_training.learning.cost import in_words

    rows = [
        [name, f"{run['steps'] / 1e6:.2f} M", in_words(run["cpu_seconds"], "core-")]
        for name, run in left.items()
    ]
    total = in_words(sum(run["cpu_seconds"] for run in left.values()), "core-")
    table = markdown_table(["Run", "Steps left", "On a CPU, about"], rows)
    return f"{table}\n\nAbout {total} in all, and then the scoring."


@dataclass(frozen=True, kw_only=True)
class Compare(Command):
    """Train, export and score several runs, and write their table. Run it again to resume."""

    plan: tyro.conf.Positional[str]
    """recipe, short, further, field, maps, memories, ablations, teachers, paper, or a YAML file."""
    out: Path | None = None
    """It holds a folder for each run, and table.md. By default runs/PLAN."""
    only: tuple[str, ...] = ()
    """Train only these runs, so that machines can share a plan. The table keeps the others."""
    device: Literal["cpu", "cuda"] = "cpu"
    workers: int | None = None
    """Processes that share each run's robots. By default one for each core."""
    minutes: float | None = None
    """Stop training after this long in all."""
    dry_run: bool = False
    """Check the plan, say what is left of it and what that will cost, and train nothing."""

    def run(self) -> Result:
        check_range("--minutes", self.minutes, 0.001, 1e6)
        check_range("--workers", self.workers, 1, 256)
        from nvm_sim_training.plans.comparison import check_needs, complete, work_left
        from nvm_sim_training.plans.plan import read_plan, run_folder

        plan, out = read_plan(self.plan), self.out or Path("runs", Path(self.plan).stem)
        if unknown := [name for name in self.only if name not in plan.runs]:
            raise InputError(f"there is no run {unknown[0]!r} (valid: {', '.join(plan.runs)})")
        names = [name for name in plan.runs if name in (self.only or plan.runs)]
        check_needs(plan, names, out)
        runs, left = list(product(names, plan.each_seed())), {}
        for name, seed in runs:
            steps, seconds = work_left(plan, name, out, seed)
            left[run_folder(out, name, seed).name] = {"steps": steps, "cpu_seconds": round(seconds)}
        if self.dry_run:
            return {"left": left}
        print(_forecast(left), flush=True)
        deadline = time.monotonic() + 60 * (self.minutes or math.inf)
        for name, seed in runs:
            minutes = (deadline - time.monotonic()) / 60 if self.minutes else None
            if minutes is not None and minutes <= 0:
                break
            print(f"\nRun {name}" + ("" if seed is None else f", seed {seed}"), flush=True)
            finished = complete(plan, name, out, seed, self.device, self.workers, minutes)
            result = _results(plan, out)  # Other machines may have finished other runs.
            with replacing(out / "table.md") as table:
                table.write(f"{self.describe(result)}\n".encode())
            if not finished and time.monotonic() < deadline:
                print(self.describe(result))
                raise KeyboardInterrupt
        return _results(plan, out)

    def describe(self, result: Result) -> str:
        if "left" in result:
            return _forecast(result["left"])
        if not result["runs"]:
            return "No run is finished. The same command goes on with them."
        first = next(iter(result["runs"].values()))
        seeded = "seeds" in first
        rows = [
            [
                name,
                *[len(run.get("seeds", ()))] * seeded,
                f"{run['steps'] / 1e6:.2f} M",
                f"{run['cpu_seconds'] / 60:.0f}",
                *map(_cell, run["terrains"].values()),
            ]
            for name, run in result["runs"].items()
        ]
        header = ["Run", *["Seeds"] * seeded, "Steps", "Core-minutes", *first["terrains"]]
        error = "mean ± standard deviation over the seeds" if seeded else "95% interval"
        notes = f"Traversing / success in % ({error}), {first['episodes']} episodes."
        if waiting := result.get("unfinished"):
            notes += f" Not finished: {', '.join(waiting)}."
        return f"{markdown_table(header, rows)}\n\n{notes}"
