"""`attention-nav train` and `attention-nav sweep`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.files.tables import markdown_table


@dataclass(frozen=True, kw_only=True)
class _Evolving(Command):
    config: Path | None = None
    """A YAML file of the settings to change."""
    maze: Path | None = None
    """A layout to train on. By default each episode generates one."""
    seed: int | None = None
    workers: int | None = None
    """Local processes; by default one for each core. The result does not depend on it."""
    ray: str | None = None
    """Play the episodes on the Ray cluster at this address, or `auto`."""

    def check_flags(self) -> None:
        check_range("--workers", self.workers, 1, 1024)
        check_range("--seed", self.seed, 0, 2**31 - 1)


@dataclass(frozen=True, kw_only=True)
class Train(_Evolving):
    """Evolve an agent by CMA-ES.

    The agent and a checkpoint are saved every 30 s, and on Ctrl-C.
    """

    out: Path = Path("runs/attention")
    """The run's folder, for agent.json, its checkpoint and TensorBoard curves."""
    preset: str | None = None
    """maze (the default), a1, goal, goal-mirrored, paper, or a row of its Table 1, such as C3."""
    minutes: float | None = None
    """Stop after this long, and not only after the config's `generations`."""
    resume: bool = False
    """Go on with the run in the folder."""
    start: Annotated[str | None, tyro.conf.arg(name="from", metavar="AGENT")] = None
    """Fine-tune this agent: a file, a run, or a shipped one's name."""

    def run(self) -> Result:
        self.check_flags()
        check_range("--minutes", self.minutes, 0.001, 1e6)
        from attention_nav.evolution.run import Job, evolve, open_evolution
        from attention_nav.evolution.workers import open_queue

        job = Job(self.out, self.preset, self.config, self.maze, self.start, self.resume, self.seed)
        evolution = open_evolution(job)
        if evolution.generation >= evolution.config.generations:
            raise InputError("the run has had all its generations: raise `generations` by --config")
        with open_queue(self.workers, self.ray) as queue:
            evolve(evolution, self.out, queue, self.minutes)
        return {"run": str(self.out), "generations": evolution.generation, "steps": evolution.steps}

    def describe(self, result: Result) -> str:
        spent = f"{result['generations']} generations, {result['steps']:,} steps"
        return f"{self.out}: {spent}. Score it by `attention-nav evaluate --agent {self.out}`."


@dataclass(frozen=True, kw_only=True)
class Sweep(_Evolving):
    """Evolve several presets in turn, and compare their scores. Run it again to resume."""

    out: Path = Path("runs/sweep")
    """It holds one run for each preset, and table.md."""
    presets: tuple[str, ...] = ()
    """By default all of the paper's Table 1."""
    test: tuple[Path, ...] = ()
    """Layouts to score on. By default the one trained on."""
    episodes: int = 200

    def run(self) -> Iterator[Result]:
        self.check_flags()
        check_range("--episodes", self.episodes, 1, 100_000)
        from attention_nav.evaluation import scores_of
        from attention_nav.evolution.config import TABLE_1
        from attention_nav.evolution.evolution import CHECKPOINT
        from attention_nav.evolution.run import Job, evolve, open_evolution
        from attention_nav.evolution.workers import open_queue
        from attention_nav.maze.layout import read_maze

        tests = {
            p.stem if p else "generated": read_maze(p) if p else None
            for p in self.test or [self.maze]
        }
        evolutions, rows = {}, {}
        for preset in self.presets or TABLE_1:
            resume = (self.out / preset / CHECKPOINT).exists()
            job = Job(self.out / preset, preset, self.config, self.maze, None, resume, self.seed)
            evolutions[preset] = open_evolution(job)
        with open_queue(self.workers, self.ray) as queue:
            for preset, evolution in evolutions.items():
                if not evolve(evolution, self.out / preset, queue, None):
                    raise KeyboardInterrupt
                agent = evolution.agent()
                scores = {n: scores_of(agent, m, self.episodes, queue) for n, m in tests.items()}
                rows[preset] = {
                    "parameters": agent.shape.parameters,
                    "steps": evolution.steps,
                    "mazes": {n: {"mean": np.mean(s), "std": np.std(s)} for n, s in scores.items()},
                }
                yield (result := {"presets": rows})
                (self.out / "table.md").write_text(self.describe(result) + "\n", "utf-8")

    def describe(self, result: Result) -> str:
        rows = [
            [name, row["parameters"], f"{row['steps'] / 1e6:.1f} M"]
            + [f"{score['mean']:.1f} ± {score['std']:.1f}" for score in row["mazes"].values()]
            for name, row in result["presets"].items()
        ]
        mazes = next(iter(result["presets"].values()))["mazes"]
        return markdown_table(["Preset", "Parameters", "Steps", *mazes], rows)
