"""The paper's queue of episodes, over local processes or a Ray cluster.

A task's result follows from the task alone, so one that a dead worker held is simply run again.
"""

import logging
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress

from attention_nav.maze.episode import Episode, play
from nvm_perception.errors import InputError
from nvm_perception.files.runs import end_with_parent, leave_stopping_to_parent
from nvm_perception.geometry import Array

Task = tuple[Episode, Array]  # And the (k, parameters) weights that play it.
Outcome = tuple[Array, int]
Queue = Callable[[Sequence[Task]], list[Outcome]]

_MAX_RESTARTS = 5  # Within one generation.


def _start_worker() -> None:
    end_with_parent()
    leave_stopping_to_parent()


class _Processes:
    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._new_pool = lambda: ProcessPoolExecutor(count, context, _start_worker)
        self._pool = self._new_pool()

    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        done: dict[int, Outcome] = {}
        for _ in range(_MAX_RESTARTS):
            with suppress(BrokenExecutor):
                left = [index for index in range(len(tasks)) if index not in done]
                for index, future in [(i, self._pool.submit(play, *tasks[i])) for i in left]:
                    done[index] = future.result()
                return [done[index] for index in range(len(tasks))]
            self.close()
            self._pool = self._new_pool()
        raise InputError("the workers keep dying: is the machine out of memory?")

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def _ray_queue(address: str) -> Iterator[Queue]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    remote = ray.remote(max_retries=_MAX_RESTARTS)(play)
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
        with closing(_Processes(workers)) as processes:
            yield processes.run
