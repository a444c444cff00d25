"""An evaluation's workers. They start here before MuJoCo is imported, so this imports little."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from nvm_perception.files import workers
from nvm_perception.files.threads import ONE_THREAD
from nvm_perception.files.workers import Done, Job


def prepare_worker() -> None:
    workers.prepare_worker()
    # Loading glfw starts a process, which prints a traceback if the pool ends the worker just then.
    os.environ["MUJOCO_GL"] = "disable"
    os.environ.update(ONE_THREAD, OMP_NUM_THREADS="1")  # Each worker has one core.


def as_finished(
    work: Callable[[Job], Done],
    jobs: Sequence[Job],
    on_progress: Callable[[float], None],
    costs: Sequence[float] = (),
) -> Iterator[list[tuple[Job, Done]]]:
    """After each job, those done so far with their results, in order. The costliest start first."""
    queue = dict(sorted(enumerate(jobs), key=lambda job: -costs[job[0]] if costs else 0))
    count, done = min(len(jobs), len(os.sched_getaffinity(0))), {}
    with closing(workers.Workers(count, prepare_worker)) as pool:
        for number, result in pool.run(work, queue):
            done[number] = result
            on_progress(len(done) / len(jobs))
            yield [(jobs[each], done[each]) for each in sorted(done)]


def spread(
    work: Callable[[Job], Done], jobs: Sequence[Job], on_progress: Callable[[float], None]
) -> list[Done]:
    """The jobs' results, in order, from a process on each core."""
    *_, done = as_finished(work, jobs, on_progress)
    return [result for _, result in done]
