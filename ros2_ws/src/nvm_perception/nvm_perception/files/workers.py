"""A pool of processes that outlives a killed worker, and ends at once when it is closed."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import TypeVar

from nvm_perception.errors import InputError
from nvm_perception.files.runs import end_with_parent, leave_stopping_to_parent

Job = TypeVar("Job")
Done = TypeVar("Done")

MAX_RESTARTS = 5  # Within one set of jobs.


def prepare_worker() -> None:
    leave_stopping_to_parent()
    end_with_parent()


class Workers:
    def __init__(self, count: int, prepare: Callable[[], None] = prepare_worker) -> None:
        context = multiprocessing.get_context("spawn")
        self._new_pool = partial(ProcessPoolExecutor, count, context, prepare)
        self._others, self._pool = set(multiprocessing.active_children()), self._new_pool()

    def run(
        self, work: Callable[[Job], Done], jobs: Mapping[int, Job]
    ) -> Iterator[tuple[int, Done]]:
        """Each job's number and result, as it finishes. Jobs start in the order given.

        A result must follow from its job alone, as one that a dead worker held is run again.
        """
        left = dict(jobs)
        for _ in range(MAX_RESTARTS):
            with suppress(BrokenExecutor):
                futures = {self._pool.submit(work, job): number for number, job in left.items()}
                for future in as_completed(futures):
                    yield futures[future], future.result()
                    del left[futures[future]]
                return
            self.close()
            self._pool = self._new_pool()
        raise InputError("the workers keep dying: is the machine out of memory?")

    def close(self) -> None:
        for worker in set(multiprocessing.active_children()) - self._others:
            worker.terminate()  # The pool would wait for its job.
        self._pool.shutdown()
