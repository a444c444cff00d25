import inspect
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import torch
from programs import NVM, result_of
from rank_probe import compare_ranks
from tiny_runs import TINY

from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.learning import ranks
from nvm_sim_training.nodes.rig import free_port


def children(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


@pytest.mark.parametrize(("count", "batch"), [(1, 24), (2, 12), (16, 12)])
def test_no_rank_learns_from_a_sliver(monkeypatch, count, batch):
    monkeypatch.setattr(ranks, "rank_count", lambda: count)
    assert (ranks.own_batch(24), ranks.own_batch(768), ranks.own_batch(4)) == (
        batch,
        768 / count,
        4,
    )


def test_workers_default_to_the_cores_that_the_robots_can_fill(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
    assert [ranks.default_workers("cpu", robots) for robots in (512, 32, 4)] == [16, 4, 1]
    assert ranks.default_workers("cuda", 512) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("teacher", {"hidden": [8], "head_start": 80, "rewards": {"style": 1}}),
        ("student", {"handover": [0, 1], "shipped_memory": False}),
        ("student", {"memory": "NaiveCNN", "ppo": {"rollout_steps": 20}}),
    ],
)
def test_two_ranks_learn_the_same_weights_from_different_robots(kind, changes):
    work = partial(compare_ranks, kind, changes)
    assert ranks.on_every_rank(work, "cpu", 2) == {"weights": True, "results": False}


@pytest.mark.slow
def test_no_thread_of_the_ranks_is_left_to_abort_the_process_as_it_exits():
    threads = subprocess.check_output([sys.executable, inspect.getfile(compare_ranks)], text=True)
    assert "python" in threads and "gloo" not in threads


@pytest.mark.slow
def test_torchrun_resumes_after_one_rank_is_killed(tmp_path):
    (tmp_path / "c.yaml").write_text(json.dumps(TINY | {"hidden": [8]}))
    words = ["train", "teacher", "--out", str(tmp_path), "--config", str(tmp_path / "c.yaml")]
    result_of(*words, "--workers", 2, "--minutes", 0.001)
    first = load_checkpoint(tmp_path, "teacher").effort.steps
    place = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    command = [sys.executable, "-m", "torch.distributed.run", *place, *NVM[1:], *words, "--resume"]
    options = {"env": os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, "stdout": subprocess.DEVNULL}

    with subprocess.Popen(command, **options) as launcher:
        while len(list(tmp_path.glob("events.*"))) < 2:  # Training has begun.
            assert launcher.poll() is None
            time.sleep(0.2)
        os.kill(children(launcher)[-1], signal.SIGKILL)
        assert launcher.wait(120) != 0
    subprocess.run([*command, "--minutes", "0.001"], check=True, timeout=300, **options)
    assert load_checkpoint(tmp_path, "teacher").effort.steps >= first + 80 == 160
