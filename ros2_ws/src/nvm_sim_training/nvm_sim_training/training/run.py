"""The training loop: progress, curves, checkpoints and a clean stop."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from rich.console import Console
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from nvm_perception.errors import InputError, printable
from nvm_perception.files.configs import config_values
from nvm_perception.files.runs import SAVE_INTERVAL, stop_requests
from nvm_sim_training.training.checkpoint import FILE_NAME, Checkpoint, is_finite, save_checkpoint
from nvm_sim_training.training.ranks import rank, summed


@dataclass
class Effort:
    steps: int = 0
    cpu_seconds: float = 0.0


class Schedule(Protocol):
    """A trainer's config."""

    @property
    def steps(self) -> int: ...


class Trainer(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def config(self) -> Schedule: ...

    def iterate(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        """Collect and learn once. Returns the control steps taken, and values to plot."""

    def state(self) -> Checkpoint: ...


def _summary(effort: Effort, values: dict[str, float]) -> str:
    terrains = sorted(key.split("/")[1] for key in values if key.startswith("traversing/"))
    scores = [
        f"{name} {values[f'traversing/{name}']:.0f}% at {values[f'difficulty/{name}']:.2f}"
        for name in terrains
    ]
    spent = f"{effort.steps / 1e6:.2f} M steps, {effort.cpu_seconds / 60:.1f} core-min"
    return " | ".join([spent, *scores])


def _iterations(
    trainer: Trainer, effort: Effort, minutes: float | None
) -> Iterator[tuple[float, dict[str, float]]]:
    """Yields the share of the job that is done, and the values to plot. All ranks stop together."""
    started, cpu, done = time.monotonic(), time.process_time(), 0.0
    with stop_requests() as stop:
        while done < 1:
            steps, values = trainer.iterate(effort.steps)
            timed = (time.monotonic() - started) / (60 * minutes) if minutes else 0.0
            last_cpu, cpu = cpu, time.process_time()
            totals = summed(steps, cpu - last_cpu, stop.is_set() or timed >= 1)
            effort.steps += int(totals[0])
            effort.cpu_seconds += totals[1]
            done = max(effort.steps / trainer.config.steps, totals[2], min(timed, 0.999))
            yield done, values


def _save(trainer: Trainer, folder: Path, effort: Effort) -> None:
    if not is_finite(state := trainer.state()):
        raise InputError(
            f"the weights are no longer finite at step {effort.steps}, so they were not saved: "
            "lower the rates, or check the rewards"
        )
    content = {"config": config_values(trainer.config), "effort": asdict(effort)}
    save_checkpoint(folder / FILE_NAME, trainer.kind, content | state)


def run(trainer: Trainer, folder: Path, effort: Effort, minutes: float | None) -> None:
    """Train until the config's steps, the time limit or a signal, and save as it goes."""
    iterations = _iterations(trainer, effort, minutes)
    if rank() > 0:
        for _ in iterations:
            pass
        return
    folder.mkdir(parents=True, exist_ok=True)
    console, reported = Console(stderr=True, soft_wrap=True, highlight=False), time.monotonic()
    with (
        SummaryWriter(folder, purge_step=effort.steps + 1) as curves,
        Progress(console=console, transient=True) as progress,
    ):
        bar = progress.add_task(trainer.kind, total=1)
        for done, values in iterations:
            for name, value in values.items():
                curves.add_scalar(name, value, effort.steps)
            progress.update(bar, completed=done)
            if done >= 1 or time.monotonic() - reported >= SAVE_INTERVAL:
                _save(trainer, folder, effort)
                console.print(printable(_summary(effort, values)), markup=False)
                reported = time.monotonic()
