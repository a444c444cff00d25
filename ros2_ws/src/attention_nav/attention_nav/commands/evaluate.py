"""`attention-nav evaluate`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range, progress_bar
from nvm_perception.files.tables import markdown_table

if TYPE_CHECKING:
    from attention_nav.agent.reference import Agent
    from attention_nav.evolution.workers import Queue
    from attention_nav.maze.layout import Maze
    from attention_nav.maze.variety import Variety

_ROUND = 25  # Episodes for each worker, between results.
_DRIVERS = {
    "success": "The agent",
    "straight": "Heading straight for the goal",
    "blank": "The agent, with a blank image",
}


@dataclass(frozen=True, kw_only=True)
class Evaluate(Command):
    """Score an agent: 10 for a goal and 1 for an apple, or with --goals, the share reached."""

    agent: str = ""
    """A shipped agent's name, a file, a run's folder, or `random`. By default `maze`, or `goal`."""
    goals: bool = False
    """The goal trial, beside a controller that heads straight there and the agent with no image."""
    maze: Path | None = None
    """A layout. By default each episode generates one of 10 by 5 cells, or 5 by 5 with --goals."""
    seconds: float | None = None
    """Of an episode. By default 60, 150 or 300, by the size of the maze."""
    episodes: int = 200
    seed: int = 0
    disturbed: bool = False
    """Add depth and colour noise, 2° of tilt, and colours that no training shows."""
    engine: Literal["own", "lab", "vizdoom"] = "own"
    """lab is DeepMind Lab, and vizdoom is ViZDoom's my_way_home."""
    level: str = "nav_maze_static_01"
    """For --engine lab."""

    def run(self) -> Iterator[Result]:
        check_range("--episodes", self.episodes, 1, 100_000)
        check_range("--seconds", self.seconds, 0.1, 3600)
        check_range("--seed", self.seed, 0, 2**31 - 1)
        from attention_nav.agent.file import read_agent

        name = self.agent or ("goal" if self.goals else "maze")
        agent = None if name == "random" else read_agent(name)
        if agent and agent.shape.goal and not self.goals:
            raise InputError(f"{name} needs a goal's bearing and distance: add --goals")
        with progress_bar("evaluating") as advance:
            for result in self._with_goals(agent) if self.goals else self._scored(agent):
                advance(len(result["arrived" if self.goals else "scores"]) / self.episodes)
                yield result

    def describe(self, result: Result) -> str:
        if self.goals:
            rows = [(who, f"{result[key]:.1f}") for key, who in _DRIVERS.items()]
            reached = f"Of {len(result['arrived'])} goals reached, %"
            return markdown_table(["Steered by", reached], rows)
        spread = f"{result['mean']:.1f} ± {result['std']:.1f} (mean and standard deviation)"
        return f"Score {spread} over {len(result['scores'])} episodes."

    def _rounds(self) -> Iterator[tuple["Queue", int, int]]:
        """The queue, the first episode and the count of each."""
        from attention_nav.evolution.workers import open_queue

        workers = 1 if self.episodes <= 200 else len(os.sched_getaffinity(0))
        with open_queue(workers) as queue:
            for first in range(0, self.episodes, _ROUND * workers):
                yield queue, first, min(_ROUND * workers, self.episodes - first)

    def _with_goals(self, agent: "Agent | None") -> Iterator[Result]:
        from attention_nav.evaluation import arrivals_of

        if agent is None or self.engine != "own" or self.seconds:
            raise InputError("--goals takes no --engine, --seconds or random agent")
        (maze, variety), arrivals = self._setting(), dict[str, list[bool]]()
        for queue, first, count in self._rounds():
            more = arrivals_of(agent, maze, count, queue, self.seed, variety, first)
            arrivals = {name: arrivals.get(name, []) + own for name, own in more.items()}
            shares = {name: 100 * sum(own) / len(own) for name, own in arrivals.items()}
            yield {"success": shares.pop("agent"), **shares, "arrived": arrivals["agent"]}

    def _scored(self, agent: "Agent | None") -> Iterator[Result]:
        scores: list[float] = []
        for more in self._in_own(agent) if self.engine == "own" else self._elsewhere(agent):
            scores = scores + more
            yield {"mean": float(np.mean(scores)), "std": float(np.std(scores)), "scores": scores}

    def _setting(self) -> tuple["Maze | None", "Variety"]:
        from attention_nav.maze.layout import read_maze
        from attention_nav.maze.variety import DISTURBED, Variety

        maze = read_maze(self.maze) if self.maze else None
        return maze, DISTURBED if self.disturbed else Variety()

    def _in_own(self, agent: "Agent | None") -> Iterator[list[float]]:
        from attention_nav.evaluation import scores_of

        maze, variety = self._setting()
        for queue, first, count in self._rounds():
            yield scores_of(agent, maze, count, queue, self.seed, variety, self.seconds, first)

    def _elsewhere(self, agent: "Agent | None") -> Iterator[list[float]]:
        from contextlib import closing

        from attention_nav.engines.engine import Engine, play

        if self.maze or self.seconds or self.disturbed:
            raise InputError("--maze, --seconds and --disturbed are for our own engine")
        engine: Engine
        if self.engine == "lab":
            from attention_nav.engines.lab import Lab

            engine = Lab(self.level)
        else:
            from attention_nav.engines.doom import Doom

            engine = Doom()
        with closing(engine):
            for seed in np.random.default_rng(self.seed).integers(2**31, size=self.episodes):
                yield [play(engine, agent, int(seed))]
