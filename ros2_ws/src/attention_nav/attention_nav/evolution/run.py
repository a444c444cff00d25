"""From a user's flags to a finished run: progress, curves, checkpoints and a clean stop."""

import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tensorboard.summary import Writer

from attention_nav.agent.file import FILE_NAME, read_agent, write_agent
from attention_nav.evolution.config import PRESETS, EvolutionConfig
from attention_nav.evolution.evolution import CHECKPOINT, Evolution
from attention_nav.evolution.workers import Queue
from attention_nav.maze.layout import read_maze
from nvm_perception.errors import InputError
from nvm_perception.files.command_line import progress_bar
from nvm_perception.files.configs import read_config, with_changes
from nvm_perception.files.runs import SAVE_INTERVAL, keep_copy, sole_writer, stop_requests

_FINE_TUNING_SIGMA = 0.1


@dataclass(frozen=True)
class Job:
    folder: Path
    preset: str | None = None
    config: Path | None = None
    maze: Path | None = None
    start: str | None = None  # An agent to fine-tune.
    resume: bool = False
    seed: int | None = None


def _changed(config: EvolutionConfig, job: Job, fixed: tuple[str, ...]) -> EvolutionConfig:
    changed = read_config(config, job.config) if job.config else config
    changed = changed if job.seed is None else replace(changed, seed=job.seed)
    for key in fixed:
        if getattr(changed, key) != getattr(config, key):
            raise InputError(f"`{key}` cannot change once a run or an agent exists")
    return changed


def open_evolution(job: Job) -> Evolution:
    if job.preset and job.preset not in PRESETS:
        raise InputError(f"there is no preset {job.preset!r} (valid: {', '.join(PRESETS)})")
    if job.resume:
        evolution = Evolution.load(job.folder / CHECKPOINT)
        fixed = ("shape", "body", "population", "search", "seed")
        evolution.config = _changed(evolution.config, job, fixed)
        evolution.maze = read_maze(job.maze) if job.maze else evolution.maze
        return evolution
    if (job.folder / CHECKPOINT).exists():
        raise InputError(f"{job.folder} already holds a run: pass --resume, or another --out")
    maze, config = read_maze(job.maze) if job.maze else None, PRESETS[job.preset or "maze"]
    if not job.start:
        return Evolution(_changed(config, job, ()), maze)
    start = read_agent(job.start)
    if not job.preset:
        config = with_changes(config, start.run.get("config", {}), job.start)
    search = replace(config.search, sigma=_FINE_TUNING_SIGMA)
    shape = replace(start.shape, goal=start.shape.goal or config.shape.goal)
    config = replace(config, shape=shape, body=start.body, search=search)
    return Evolution(_changed(config, job, ("shape", "body")), maze, start)


def evolve(evolution: Evolution, folder: Path, queue: Queue, minutes: float | None) -> bool:
    """Until the config's generations, the time limit or a signal. Returns False on a signal."""
    started = saved = time.monotonic()
    recent, total = [], evolution.config.generations
    with sole_writer(folder), stop_requests() as stop, progress_bar("evolving") as advance:
        if not (folder / CHECKPOINT).exists():  # The agent there is not this run's.
            keep_copy(folder / FILE_NAME)
        curves, done = Writer(str(folder)), evolution.generation / total
        while done < 1:
            recent.append(evolution.advance(queue))
            for name, value in recent[-1].items():
                curves.add_scalar(name, value, evolution.steps)
            timed = (time.monotonic() - started) / (60 * minutes) if minutes else 0.0
            advance(done := max(evolution.generation / total, timed, stop.is_set()))
            if done >= 1 or time.monotonic() - saved >= SAVE_INTERVAL:
                evolution.save(folder / CHECKPOINT)
                write_agent(folder / FILE_NAME, evolution.agent())
                curves.flush()
                means = (f"{name} {np.mean([r[name] for r in recent]):.3g}" for name in recent[0])
                spent = f"generation {evolution.generation}, {evolution.steps / 1e6:.1f} M steps"
                print(spent, *means, sep=" | ", file=sys.stderr)
                recent, saved = [], time.monotonic()
        curves.close()
        return not stop.is_set()
