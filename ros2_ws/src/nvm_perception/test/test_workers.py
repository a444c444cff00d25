from contextlib import closing

import fatal_jobs
import pytest

from nvm_perception.errors import InputError
from nvm_perception.files.workers import Workers


def test_a_killed_worker_s_job_is_run_again(tmp_path):
    (tmp_path / "harmless").touch()
    jobs = dict(enumerate(tmp_path / name for name in ("harmless", "fatal", "harmless")))
    with closing(Workers(2)) as workers:
        done = sorted(workers.run(fatal_jobs.die_once, jobs))
    assert done == [(0, "harmless"), (1, "fatal"), (2, "harmless")]


def test_workers_that_keep_dying_end_the_run():
    with closing(Workers(1)) as workers, pytest.raises(InputError, match="keep dying"):
        list(workers.run(fatal_jobs.die, {0: None}))
