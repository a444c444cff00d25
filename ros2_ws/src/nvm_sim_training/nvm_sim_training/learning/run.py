"""The training loop: curves, the running mean of the weights, checkpoints and a clean stop."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from torch import nn

from nvm_perception.errors import InputError
from nvm_perception.files.runs import SAVE_INTERVAL, stop_requests
from nvm_sim_training.formats.checkpoint import FILE_NAME, Checkpoint, Effort, save_checkpoint
from nvm_sim_training.learning.curves import open_curves
from nvm_sim_training.learning.progress import Progress
from nvm_sim_training.learning.ranks import rank, summed
from nvm_sim_training.learning.trainer import Trainer
from nvm_sim_training.networks.student import Weights

_AVERAGED = ("actor.mlp.", "memory.", "odometry.", "head.")
_AVERAGED_SHARE = 0.2  # Of a run's own steps, at most.


class RunningMean:
    """Each update moves the weights by some noise, which their mean is free of."""

    def __init__(self, networks: nn.Module, start: Checkpoint) -> None:
        self._live = {k: v for k, v in networks.named_parameters() if k.startswith(_AVERAGED)}
        self._start, self._steps = start, start.effort.steps
        self.weights: Weights = {
            key: start.averaged.get(key, live).detach().to(live.device, copy=True)
            for key, live in self._live.items()
        }

    def update(self, steps_taken: int) -> None:
        own_steps, new_steps = steps_taken - self._start.began_at, steps_taken - self._steps
        horizon = min(self._start.config.averaged_steps, _AVERAGED_SHARE * own_steps)
        for key, live in self._live.items():
            self.weights[key].lerp_(live.detach(), new_steps / max(horizon, new_steps))
        self._steps = steps_taken


def _iterations(
    trainer: Trainer, start: Checkpoint, minutes: float | None
) -> Iterator[tuple[Effort, dict[str, float], bool]]:
    """Yields the effort so far, the values to plot, and whether it ends. All ranks end together."""
    effort, started, cpu = start.effort, time.monotonic(), time.process_time()
    ending = False
    with stop_requests() as stop:
        while not ending:
            trainer.env.prepare_rollout(effort.steps)
            values = trainer.iterate(effort.steps) | trainer.env.statistics()
            late = minutes is not None and time.monotonic() - started >= 60 * minutes
            last_cpu, cpu = cpu, time.process_time()
            own_steps = trainer.env.count * start.config.ppo.rollout_steps
            steps, seconds, stops = summed(own_steps, cpu - last_cpu, stop.is_set() or late)
            effort = Effort(effort.steps + int(steps), effort.cpu_seconds + seconds)
            ending = bool(stops) or effort.steps >= start.config.steps
            yield effort, values, ending


def _save(folder: Path, checkpoint: Checkpoint) -> None:
    if not all(weights.isfinite().all() for weights in checkpoint.weights.values()):
        raise InputError(
            f"the weights are no longer finite at step {checkpoint.effort.steps}, so they were "
            "not saved: lower the rates, or check the rewards"
        )
    save_checkpoint(folder / FILE_NAME, checkpoint)


def run(trainer: Trainer, start: Checkpoint, folder: Path, minutes: float | None) -> Checkpoint:
    """Train until the config's steps, the time limit or a signal. The first rank saves."""
    iterations, last = _iterations(trainer, start, minutes), start
    if rank() > 0:
        return replace(start, effort=[effort for effort, _, _ in iterations][-1])
    mean, progress = RunningMean(trainer.networks, start), Progress(start, minutes)
    saved = -SAVE_INTERVAL
    with open_curves(folder, start.effort.steps) as plot:
        for effort, values, ending in iterations:
            mean.update(effort.steps)
            if ending or time.monotonic() - saved >= SAVE_INTERVAL:
                weights, levels = trainer.networks.state_dict(), trainer.env.curriculum.levels()
                last = replace(
                    start, effort=effort, weights=weights, averaged=mean.weights, levels=levels
                )
                _save(folder, last)
                progress.report(effort, values)
                saved = time.monotonic()
            plot(effort.steps, values)
    return last
