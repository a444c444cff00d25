import os
import pickle
import shutil

import pytest
import torch

from nvm_control.policy.policy import Policy
from nvm_perception.errors import InputError
from nvm_perception.files.configs import read_config
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.checkpoint import load_checkpoint, save_checkpoint
from nvm_sim_training.training.exporting import export_student
from nvm_sim_training.training.job import Job, train
from nvm_sim_training.training.learner import Learner, Updates
from nvm_sim_training.training.run import Effort
from nvm_sim_training.training.run import run as run_trainer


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
        ("ppo: {target_kl: 20}", "less than or equal to 0.5"),
        ("hidden: [1e9]", "less than or equal to 4096"),
        ("rewards: {speed: 1e30}", "rewards.speed is 1e"),
        ("{robots: 1, ppo: {rollout_steps: 2}}", "too few samples for 6 minibatches"),
        ("format: 2", "format"),
        ("seed: 1\nseed: 2", "duplicate"),
        ("- 1", "key: value"),
    ],
)
def test_a_bad_config_names_the_key(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_config(TeacherConfig(), config(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("memory_updates: {rate: 2e3}", "memory_updates.rate: .*0.05"),
        ("mount: {position: [27, 0, 3]}", "metres"),
        ("mount: {rpy_degrees: [0, 0.52, 0]}", "radians"),
    ],
)
def test_a_student_s_slip_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        train(Job("student", tmp_path / "run", config(tmp_path, text)), 0.001)
    assert not (tmp_path / "run").exists()


def test_a_replay_too_large_for_the_machine_is_refused():
    learner = Learner(torch.nn.Linear(1, 1), None, Updates(1, 1, 1e-3, 20_000_000), "cpu")
    with pytest.raises(InputError, match="needs 80000 GB"):
        learner.add(torch.zeros(1, 10**6))


def test_weights_that_diverge_do_not_replace_the_checkpoint(tmp_path):
    class Diverging:
        kind, config = "teacher", TeacherConfig(steps=1)

        def iterate(self, _steps):
            return 1, {}

        def state(self):
            return {"ppo": {"weights": [torch.tensor([1.0, torch.nan])]}}

    save_checkpoint(tmp_path / "checkpoint.pt", "teacher", {"good": True})
    with pytest.raises(InputError, match="no longer finite"):
        run_trainer(Diverging(), tmp_path, Effort(), None)
    assert load_checkpoint(tmp_path, "teacher")["good"]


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
    assert torch.equal(actor_weights(run / "at-192.pt"), before)
    assert list(run.glob("events.out.tfevents.*"))


@pytest.mark.slow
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
    shutil.copytree(
        Policy().folder,
        tmp_path / "policy",
        ignore=lambda _, names: [n for n in names if ".onnx" not in n],
    )
    policy_id = export_student(tuned, tmp_path / "policy")
    assert Policy(tmp_path / "policy" / "old-1").id == Policy().id
    assert Policy(tmp_path / "policy").id == policy_id != Policy().id
    assert not any(
        b"site-packages" in file.read_bytes() for file in (tmp_path / "policy").glob("*.onnx")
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
