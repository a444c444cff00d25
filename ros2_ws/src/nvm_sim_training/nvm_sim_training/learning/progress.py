"""What a run tells its user: where it begins, what it will cost, and how it goes."""

import sys
import time

from nvm_perception.errors import printable
from nvm_sim_training.formats.checkpoint import SHIPPED, Checkpoint, Effort
from nvm_sim_training.learning.cost import core_seconds, in_words
from nvm_sim_training.learning.settings import Job
from nvm_sim_training.networks.student import draws_maps, part_of

_LEGEND = """\
Each line has this run's own steps; a robot's reward a second and its falls a minute, on courses
whose difficulty is 1 at the benchmark's; the losses; and the time left.
`tensorboard --logdir {folder}` has each terrain and each reward."""


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _run_called(name: str | None) -> str:
    return "the shipped one" if name in (None, SHIPPED) else str(name)


def _first_weights(job: Job, start: Checkpoint) -> str:
    if job.resume:
        return f"It resumes at step {start.effort.steps - start.began_at:,} of its own."
    if job.start:
        policy = f", with the teacher {_run_called(job.teacher)}" if job.teacher else ""
        return f"It fine-tunes {_run_called(job.start)}, of {start.effort.steps:,} steps{policy}."
    if job.kind == "teacher":
        trot = f", and imitates a trot for {start.config.head_start:,} steps"
        return f"It begins from nothing{trot * bool(start.config.head_start)}."
    memory = "the shipped one" if part_of(start.weights, "memory") else "nothing"
    return f"Its teacher is {_run_called(job.teacher)}. Its memory begins from {memory}."


def announce(job: Job, start: Checkpoint, minutes: float | None, device: str) -> None:
    config, left = start.config, start.config.steps - start.effort.steps
    memory = f" with the memory {config.memory}" * (job.kind == "student")
    _say(f"Training a {job.kind} for the {config.spec.name}{memory}, in {job.folder}.")
    _say(_first_weights(job, start))
    if job.kind == "student" and draws_maps(config.memory):
        if config.handover and config.handover[0] < config.steps:
            _say(f"From step {config.handover[0]:,} on, its policy practises on its own senses.")
        else:
            _say("Its policy stays as it is: only the memory and the odometry learn.")
    cost = core_seconds(job.kind, config, start.effort.steps)
    forecast = f": about {in_words(cost, 'core-')}" if device == "cpu" else ""
    limit = f" This stretch ends after {minutes:g} minutes." if minutes else ""
    _say(f"{left:,} steps are left{forecast}.{limit}")
    _say(_LEGEND.format(folder=job.folder))


class Progress:
    def __init__(self, start: Checkpoint, minutes: float | None) -> None:
        self._start, self._last = start, (time.monotonic(), start.effort.steps)
        self._deadline = time.monotonic() + 60 * minutes if minutes else float("inf")

    def report(self, effort: Effort, values: dict[str, float]) -> None:
        (then, steps), now = self._last, time.monotonic()
        self._last, config, first = (now, effort.steps), self._start.config, self._start.began_at
        left = (config.steps - effort.steps) * (now - then) / (effort.steps - steps)
        parts = [
            f"{(effort.steps - first) / 1e6:.2f} of {(config.steps - first) / 1e6:.2f} M steps",
            *(f"{k} {values[f'episodes/{k}']:.2f}" for k in ("reward", "falls", "difficulty")),
        ]
        losses = (f"{k[5:]} {v:.3g}" for k, v in values.items() if k.startswith("loss/"))
        parts += [", ".join(losses), f"{in_words(max(min(left, self._deadline - now), 0))} left"]
        _say(" | ".join(filter(None, parts)))
