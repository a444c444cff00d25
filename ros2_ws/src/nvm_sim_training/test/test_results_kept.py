"""A long command keeps what it has finished, whatever ends it."""

import csv
import errno
import json
import os
import signal
import subprocess
import sys

import programs
import pytest

from nvm_perception.errors import InputError
from nvm_perception.files import command_line
from nvm_sim_training.commands.evaluate import Evaluate
from nvm_sim_training.evaluation import report

BRINK = {"format": 2, "boxes": [[-1, -1, -1, 0.45, 1, 0]], "finish_x": 2, "speed": 1}
FLOOR = {"format": 2, "boxes": [[-1, -9, -1, 60, 9, 0]], "finish_x": 0.3}


def courses(folder, *contents):
    (folder := folder / "courses").mkdir()
    for number, content in enumerate(contents):
        (folder / f"{number}.json").write_text(json.dumps({"terrain": "lab"} | content))
    return folder


def test_every_file_is_scored_and_a_full_disk_costs_only_the_clips(tmp_path, monkeypatch, capfd):
    def fill_the_disk(path, *_):
        path.write_bytes(b"cut off")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    out, files = tmp_path / "out", courses(tmp_path, FLOOR, BRINK)
    words = f"nvm evaluate --json --no-guard --episodes 1 --courses {files} --report {out}"
    monkeypatch.setattr(sys, "argv", words.split())
    monkeypatch.setattr(report, "write_clip", fill_the_disk)
    monkeypatch.setattr(command_line, "on_stop_signals", lambda _: None)
    monkeypatch.setattr(command_line, "_LINE_INTERVAL", 0.0)
    with pytest.raises(SystemExit, match="No space left"):
        command_line.run_command("nvm", "nvm.commands")
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # Or a later test's dead worker ends pytest.
    printed, progress = capfd.readouterr()
    assert "evaluating: 100% after" in progress
    score = json.loads(printed)["terrains"]["lab"]
    assert (score["episodes"], score["success"]) == (2, 50)
    assert json.loads((out / "scores.json").read_text()) == {"terrains": {"lab": score}}
    with (out / "episodes.csv").open() as file:
        rows = [(row["course"], row["clip"]) for row in csv.DictReader(file)]
    assert rows == [("", ""), ("failures/lab-1.json", "")]
    assert sorted(file.name for file in (out / "failures").iterdir()) == ["lab-1.json", "lab-1.npz"]


def test_a_folder_in_use_is_refused_before_any_episode(tmp_path):
    with report.claimed(tmp_path), pytest.raises(InputError, match="another process"):
        next(Evaluate(report=tmp_path).run())


@pytest.mark.slow
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the short course must end first")
def test_ctrl_c_prints_and_keeps_the_finished_terrains_and_allows_a_rerun(tmp_path):
    endless = FLOOR | {"terrain": "endless", "finish_x": 50, "speed": 0.05}
    out, files = tmp_path / "out", courses(tmp_path, FLOOR, endless)
    words = ["evaluate", "--episodes", "1", "--courses", files, "--report", out]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*programs.NVM, *words], start_new_session=True, **pipes) as process:
        while not (out / "scores.json").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        os.killpg(process.pid, signal.SIGINT)
        printed, errors = process.communicate()
    assert process.returncode == 130
    assert "stopped at 50%" in errors and "Traceback" not in errors
    assert "Cut short" in printed and "lab" in printed and "endless" not in printed
    with report.claimed(out):
        assert json.loads((out / "scores.old-1.json").read_text())["unfinished"]
