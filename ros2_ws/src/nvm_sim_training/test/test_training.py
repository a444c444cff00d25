import os
import pickle

import pytest
import torch

from nvm_control.policy import Policy
from nvm_perception.configs import read_config
from nvm_perception.errors import InputError
from nvm_sim_training.student.export import export_policy
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.checkpoint import load_checkpoint, save_checkpoint
from nvm_sim_training.training.job import Job, train


def config(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_text(text, encoding)
    return tmp_path / "config.yaml"


def actor_weights(run):
    return load_checkpoint(run, "teacher")["ppo"]["actor_state_dict"]["mlp.0.weight"]


def test_a_config_changes_only_what_it_names(tmp_path):
    text = "steps: 1e6\nppo:\n  entropy: 1e-3  # Less noise.\nrewards:\n"
    read = read_config(TeacherConfig(), config(tmp_path, text, "utf-8-sig"))
    assert (read.steps, read.ppo.entropy, read.ppo.epochs) == (10**6, 0.001, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ppo: {entropie: 1}", r"unknown key ppo.entropie \(valid: .*entropy"),
        ("robots: 0", "robots: .*greater than or equal to 1"),
        ("conditions: {friction: [2, 1]}", "low end first"),
        ("commands: {halt_seconds: [4, 1]}", "lower end"),
        ("format: 2", "format"),
        ("seed: 1\nseed: 2", "duplicate"),
        ("- 1", "key: value"),
    ],
)
def test_a_bad_config_names_the_key(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_config(TeacherConfig(), config(tmp_path, text))


def test_a_teacher_trains_resumes_and_is_never_overwritten(tmp_path):
    run = tmp_path / "run"
    assert (
        train(Job("teacher", run, config(tmp_path, "{robots: 8, steps: 192}")), None).steps == 192
    )
    before = actor_weights(run)
    with pytest.raises(InputError, match="--resume"):
        train(Job("teacher", run), None)
    assert train(Job("teacher", run, config(tmp_path, "steps: 384"), True), None).steps == 384
    assert 0 < (actor_weights(run) - before).abs().max() < 0.1
    assert list(run.glob("events.out.tfevents.*"))


def test_the_shipped_student_fine_tunes_on_a_course_and_exports(tmp_path):
    shipped = load_checkpoint("shipped", "student")
    (tmp_path / "c.json").write_text(
        '{"format": 1, "terrain": "mine", "finish_x": 2, "boxes": [[-1, -1, -1, 3, 1, 0]]}'
    )
    updates = ", ".join(f"{n}_updates: {{count: 2, replay: 99}}" for n in ("memory", "policy"))
    settings = config(tmp_path, f"{{robots: 4, {updates}}}")
    job = Job("student", tmp_path / "run", settings, start="shipped", courses=tmp_path)
    assert train(job, minutes=0.001).steps == shipped["effort"]["steps"] + 160
    tuned = load_checkpoint(tmp_path / "run", "student")
    assert "own" in tuned["levels"]
    moved = {
        k.split(".")[0] for k, v in tuned["student"].items() if (v != shipped["student"][k]).any()
    }
    assert moved == {"memory", "odometry", "policy"}
    policy_id = export_policy(tuned, tmp_path / "policy")
    assert Policy(tmp_path / "policy").id == policy_id != Policy().id
    assert not any(
        b"site-packages" in file.read_bytes() for file in (tmp_path / "policy").iterdir()
    )


def test_a_save_that_dies_halfway_keeps_the_last_checkpoint(tmp_path):
    path = tmp_path / "checkpoint.pt"
    save_checkpoint(path, "teacher", {"weights": torch.ones(3)})
    with pytest.raises((pickle.PicklingError, AttributeError)):
        save_checkpoint(path, "teacher", {"weights": torch.zeros(3), "dies": lambda: None})
    assert load_checkpoint(path, "teacher")["weights"].tolist() == [1, 1, 1]


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"format": 1, "kind": "teacher", "ppo": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(InputError, match="not an NVM checkpoint"):
        load_checkpoint(tmp_path / "trap.pt", "teacher")
    assert not (tmp_path / "sprung").exists()
