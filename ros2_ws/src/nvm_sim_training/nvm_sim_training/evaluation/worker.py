"""An evaluation's workers. They start here before MuJoCo is imported, so this imports little."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from nvm_perception.files.runs import end_with_parent, leave_stopping_to_parent

Job = TypeVar("Job")
Done = TypeVar("Done")

# Each worker has one core. The libraries read these as they load.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def prepare_worker() -> None:
    leave_stopping_to_parent()
    end_with_parent()
    # Loading glfw starts a process, which prints a traceback if the pool ends the worker just then.
    os.environ["MUJOCO_GL"] = "disable"
    os.environ.update(_ONE_THREAD)


def _numbered(work: Callable[[Any], Done], job: tuple[int, Any]) -> tuple[int, Done]:
    return job[0], work(job[1])


def spread(
    work: Callable[[Job], Done],
    jobs: Sequence[Job],
    on_progress: Callable[[float], None],
    costs: Sequence[float] = (),
) -> list[Done]:
    """The jobs' results, in order, from a process on each core. The costliest start first."""
    queue = sorted(enumerate(jobs), key=lambda job: -costs[job[0]] if costs else 0)
    workers, done = min(len(jobs), len(os.sched_getaffinity(0))), {}
    with multiprocessing.get_context("spawn").Pool(workers, prepare_worker) as pool:
        for number, result in pool.imap_unordered(partial(_numbered, work), queue):
            done[number] = result
            on_progress(len(done) / len(jobs))
    return [done[number] for number in range(len(jobs))]
