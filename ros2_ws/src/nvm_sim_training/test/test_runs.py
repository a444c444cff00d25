"""A run's folder: what is saved, what is said, and what survives."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import torch
from programs import NVM
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_runs import TINY, tiny

from nvm_control.guard.envelope import Envelope
from nvm_control.policy.policy import Policy
from nvm_perception.errors import InputError
from nvm_sim_training.config.sections import Updates
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.formats.checkpoint import (
    Checkpoint,
    load_checkpoint,
    save_checkpoint,
    shipped_run,
)
from nvm_sim_training.formats.export import export_student
from nvm_sim_training.learning.curves import open_curves
from nvm_sim_training.learning.job import train
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.learning.run import RunningMean, run
from nvm_sim_training.learning.settings import Job

SMALL = TINY | {"hidden": [4]}
FIRST_LAYER = "actor.mlp.0.weight"


def test_a_teacher_trains_resumes_and_is_never_overwritten(tmp_path, capsys):
    def job(steps, **flags):
        return Job("teacher", tmp_path, changes=SMALL | {"steps": steps}, **flags)

    before = train(job(800), None)
    assert not before.averaged[FIRST_LAYER].equal(before.weights[FIRST_LAYER])
    with pytest.raises(InputError, match="--resume"):
        train(job(800), None)
    assert train(job(880, resume=True), None).effort.steps == 880
    after, kept = (load_checkpoint(path, "teacher") for path in (tmp_path, tmp_path / "at-800.pt"))
    assert 0 < (after.weights[FIRST_LAYER] - before.weights[FIRST_LAYER]).abs().max() < 0.1
    assert kept.result[FIRST_LAYER].equal(before.averaged[FIRST_LAYER])
    said = capsys.readouterr().err
    assert "It resumes at step 800" in said and "Each line has" in said
    assert re.search(r"M steps \| reward .* value \S+, surrogate .* left\n", said)


def test_curves_past_a_resumed_step_are_dropped(tmp_path):
    for first, steps in ((0, (1, 2, 3)), (1, (2,))):
        with open_curves(tmp_path, first) as plot:
            for step in steps:
                plot(step, {"a": first})
    points = EventAccumulator(str(tmp_path)).Reload().Scalars("a")
    assert [(point.step, point.value) for point in points] == [(1, 0), (2, 1)]


def test_the_running_mean_drops_noise_and_forgets_where_it_began():
    networks = torch.nn.ModuleDict({"memory": torch.nn.Linear(1, 500, bias=False)})
    live = networks["memory"].weight.data.fill_(100)
    mean = RunningMean(networks, Checkpoint("student", TrainingConfig()))
    torch.manual_seed(0)
    for steps in range(1000, 200_000, 1000):
        live.normal_(1, 1)
        mean.update(steps)
    assert (mean.weights["memory.weight"] - 1).square().mean().sqrt() < 0.2


def test_a_replay_too_large_for_the_machine_is_refused():
    learner = Learner(torch.nn.Linear(1, 1), None, Updates(1, 1, 1e-3, 20_000_000), "cpu")
    with pytest.raises(InputError, match="needs 80000 GB"):
        learner.add(torch.zeros(1, 10**6))


def test_weights_that_diverge_do_not_replace_the_checkpoint(tmp_path):
    start, trainer = tiny("teacher", SMALL)
    save_checkpoint(tmp_path / "checkpoint.pt", replace(start, levels={"good": 1}))
    trainer.iterate = lambda _: (
        trainer.networks.critic.mlp[0].bias.data.fill_(torch.nan) is None or {}
    )
    with pytest.raises(InputError, match="no longer finite"):
        run(trainer, start, tmp_path, None)
    assert load_checkpoint(tmp_path, "teacher").levels == {"good": 1}


@pytest.mark.slow
def test_a_full_disk_is_named_and_keeps_the_last_checkpoint(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (tmp_path / "c.yaml").write_text(json.dumps(TINY | {"steps": 160}))
    words = f"{' '.join(NVM)} train teacher --workers 1 --config c.yaml --out disk/run"
    script = f"mount -t tmpfs -o size=5m none {disk} || exit 77; {words}; cp -r disk/run ."
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, capture_output=True)
    if not (tmp_path / "run").exists():
        pytest.skip("needs leave to mount a small disk in a namespace")
    assert b"No space left" in done.stderr and b"Traceback" not in done.stderr
    assert load_checkpoint(tmp_path / "run", "teacher").effort.steps == 80


@pytest.mark.slow
def test_the_shipped_student_fine_tunes_on_a_course_and_exports(tmp_path):
    shipped = load_checkpoint(shipped_run("student", "a1"), "student")
    (tmp_path / "c.json").write_text(
        '{"format": 1, "terrain": "mine", "finish_x": 2, "boxes": [[-1, -1, -1, 3, 1, 0]]}'
    )
    changes = TINY | {"courses": str(tmp_path), "terrains": {"others": 0, "own": 1}}
    train(Job("student", tmp_path / "run", start="shipped", changes=changes), minutes=1e-6)
    tuned = load_checkpoint(tmp_path / "run", "student")
    assert (tuned.began_at, tuned.effort.steps) == (shipped.effort.steps, shipped.effort.steps + 80)
    assert list(tuned.levels) == ["own"]
    moved = {k.split(".")[0] for k, v in tuned.result.items() if (v != shipped.result[k]).any()}
    assert moved == {"memory", "odometry", "actor", "critic"}
    shutil.copytree(Policy().folder, tmp_path / "policy")
    policy_id = export_student(tuned, tmp_path / "policy", Envelope(0.2, 0.3, 0.2, 0.25, 22))
    assert Policy(tmp_path / "policy" / "old-1").id == Policy().id
    policy = Policy(tmp_path / "policy")
    assert policy.id == policy_id != Policy().id and policy.envelope.slope_degrees == 22
    for key in ("catch_speed", "heights", "command_limits", "vision", "any_pitch"):
        assert policy.memory.description[key] == Policy().memory.description[key]
    assert not any(
        b"site-packages" in file.read_bytes() for file in (tmp_path / "policy").glob("*.onnx")
    )


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"format": 1, "kind": "teacher", "ppo": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(InputError, match="not an NVM checkpoint"):
        load_checkpoint(tmp_path / "trap.pt", "teacher")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [([1], "not an NVM"), ({"format": 2}, "not an NVM"), ({"format": 6}, "reads 1 to 5")],
)
def test_another_file_is_not_taken_for_a_checkpoint(tmp_path, content, cause):
    torch.save(content, tmp_path / "other.pt")
    with pytest.raises(InputError, match=cause):
        load_checkpoint(tmp_path / "other.pt", None)
