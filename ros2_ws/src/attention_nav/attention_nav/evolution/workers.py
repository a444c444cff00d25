"""The paper's queue of episodes, over local processes or a Ray cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from attention_nav.maze.episode import Episode, play
from nvm_perception.errors import InputError
from nvm_perception.files.workers import MAX_RESTARTS, Workers
from nvm_perception.geometry import Array

Task = tuple[Episode, Array]  # And the (k, parameters) weights that play it.
Outcome = tuple[Array, int]
Queue = Callable[[Sequence[Task]], list[Outcome]]


def _play(task: Task) -> Outcome:
    return play(*task)


def _in_order(workers: Workers, tasks: Sequence[Task]) -> list[Outcome]:
    return [outcome for _, outcome in sorted(workers.run(_play, dict(enumerate(tasks))))]


@contextmanager
def _ray_queue(address: str) -> Iterator[Queue]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    remote = ray.remote(max_retries=MAX_RESTARTS)(play)
    try:
        yield lambda tasks: ray.get([remote.remote(*task) for task in tasks])
    finally:
        ray.shutdown()


@contextmanager
def open_queue(workers: int | None = None, ray_address: str | None = None) -> Iterator[Queue]:
    """By default, one worker for each core."""
    workers = workers or len(os.sched_getaffinity(0))
    if ray_address:
        with _ray_queue(ray_address) as queue:
            yield queue
    elif workers == 1:
        yield lambda tasks: [play(*task) for task in tasks]
    else:
        with closing(Workers(workers)) as processes:
            yield partial(_in_order, processes)
