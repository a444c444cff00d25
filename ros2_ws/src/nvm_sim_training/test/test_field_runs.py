"""The field trainer behind `nvm train`, and which of the two trainers a command means."""

import json
from pathlib import Path

import programs
import pytest
import torch

from nvm_control.robot.spec import robot_named
from nvm_perception.errors import InputError
from nvm_sim_training.commands.compare import Compare
from nvm_sim_training.commands.train import Train
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.training import checkpoint
from nvm_sim_training.training import job as jobs
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.run import Effort

SAMPLES = Path(programs.__file__).parent / "samples"
TINY = {
    "robots": 8,
    "variants": 1,
    "head_start": 0,
    "terrains": dict.fromkeys(FieldConfig().terrains, 0) | {"flat": 1},
    "ppo": {"rollout_steps": 5, "minibatches": 1},
    "memory_updates": {"count": 1, "batch": 2, "replay": 8},
}


@pytest.fixture
def config_of(tmp_path, monkeypatch):
    """The settings that a command would train under, where field runs are shipped."""
    monkeypatch.setattr(checkpoint, "_FIELD_RUNS", tmp_path)
    sample = load_checkpoint(SAMPLES / "2" / "field_teacher", "teacher")
    for kind in ("teacher", "student"):  # No weights are read.
        torch.save(sample | {"kind": kind}, tmp_path / f"{kind}.pt")

    def run(kind, text=None, **flags):
        found = []

        def resolve(job, *_):
            start = jobs._starting_point(job)
            found.append(jobs.job_config(job, start, jobs.named_teacher(job, start)))
            return Effort()

        monkeypatch.setattr(jobs, "train", resolve)
        if text:
            flags["config"] = tmp_path / "c.yaml"
            flags["config"].write_text(text)
        Train(kind=kind, **{"out": tmp_path / "run"} | flags).run()
        return found[0]

    return run


@pytest.mark.parametrize(
    ("kind", "text", "flags", "chosen"),
    [
        ("student", None, {"memory": "field"}, "FieldConfig"),
        ("student", None, {"memory": "field", "start": "shipped"}, "FieldConfig"),
        ("student", None, {"teacher": SAMPLES / "2" / "field_teacher"}, "FieldConfig"),
        ("teacher", "{format: 2, steps: 99}", {}, "FieldConfig"),
        ("teacher", "steps: 99", {"preset": "field"}, "FieldConfig"),
        ("teacher", "steps: 99", {"robot": "go2"}, "FieldConfig"),
        ("student", "memory: paper-maps", {}, "FieldConfig"),
        ("teacher", None, {}, "TeacherConfig"),
        ("student", None, {}, "StudentConfig"),
        ("student", None, {"start": "shipped"}, "StudentConfig"),
        ("teacher", "steps: 99", {}, "TeacherConfig"),
        ("teacher", "format: 1", {}, "TeacherConfig"),
        ("teacher", None, {"preset": "default"}, "TeacherConfig"),
        ("teacher", None, {"physics": "warp"}, "TeacherConfig"),
        ("student", None, {"memory": "paper"}, "StudentConfig"),
        ("student", None, {"memory": "metric", "start": "shipped"}, "StudentConfig"),
        ("student", None, {"teacher": SAMPLES / "1" / "teacher"}, "StudentConfig"),
        ("student", None, {"start": str(SAMPLES / "1" / "student")}, "StudentConfig"),
    ],
)
def test_a_command_gets_the_field_trainer_only_by_asking(config_of, kind, text, flags, chosen):
    assert type(config_of(kind, text, **flags)).__name__ == chosen


@pytest.mark.parametrize(
    ("kind", "text", "flags", "cause"),
    [
        (
            "teacher",
            "{format: 2, rewards: {stumbel: 1}}",
            {},
            r"no reward 'stumbel' \(valid: .*stumble",
        ),
        (
            "teacher",
            "{format: 2, terrains: {stone: 1}}",
            {},
            r"no terrain 'stone' \(valid: .*stones",
        ),
        ("teacher", "{inputs: papre}", {}, "inputs: .*'probes' or 'paper'"),
        ("teacher", None, {"preset": "paper", "robot": "go2"}, "`robot` is for the field"),
        ("teacher", None, {"preset": "field", "physics": "warp"}, "`physics` is for the classic"),
        ("student", None, {"memory": "papre"}, "no memory 'papre'"),
        ("student", "{format: 2, hidden: [3]}", {}, "must be the teacher's"),
        ("student", "{format: 2, mount: {position: [27, 0, 3]}}", {}, "metres"),
        ("student", "{format: 2, memory_updates: {rate: 2e3}}", {}, "rate"),
        ("student", None, {"memory": "field", "teacher": SAMPLES / "1" / "teacher"}, "classic"),
    ],
)
def test_a_slip_is_named(config_of, kind, text, flags, cause):
    with pytest.raises(InputError, match=cause):
        config_of(kind, text, **flags)


def test_a_missing_shipped_teacher_is_named(config_of, tmp_path):
    for path in tmp_path.glob("*.pt"):
        path.unlink()
    with pytest.raises(InputError, match="no field teacher is shipped: train one"):
        config_of("student", memory="paper-maps")


def test_the_shipped_student_fine_tunes_at_a_cpu_s_size(config_of):
    config = config_of("student", start="shipped", robot="go2")
    assert (config.robots, config.robot) == (FieldConfig().robots, "go2")
    assert config.rate_share(config.anneal_from) == 1
    assert config.handover == (0, 1)


def test_a_robot_s_file_is_kept_by_value_and_gives_the_gains(config_of, tmp_path):
    (tmp_path / "mine.yaml").write_text("format: 1\nname: mine\nbased_on: go2\nkp: 45\nkd: 1\n")
    config = config_of("teacher", "drive: {kd: 2}", robot=str(tmp_path / "mine.yaml"))
    (tmp_path / "mine.yaml").unlink()
    assert (config.spec.name, config.spec.hip_x) == ("mine", robot_named("go2").hip_x)
    assert (config.drive.kp, config.drive.kd) == (45, 2)


@pytest.mark.slow
def test_a_plan_trains_resumes_and_scores_a_teacher_and_its_student(tmp_path):
    teacher = {"preset": "field", "config": TINY | {"hidden": [8], "steps": 40, "drive": {"kp": 2}}}
    student = {"memory": "field", "teacher": "t", "config": TINY | {"steps": 40}}
    plan = {"episodes": 1, "terrains": ["stages"], "runs": {"t": teacher, "s": student}}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    runs = Compare(plan=str(tmp_path / "plan.yaml"), out=tmp_path).run()["runs"]
    assert [run["terrains"]["stages"]["falls"] for run in runs.values()] == [1, 1]

    before = load_checkpoint(tmp_path / "s", "student")
    assert (before["format"], before["config"]["drive"]["kp"]) == (2, 2)
    (tmp_path / "c.yaml").write_text("steps: 80")
    Train(kind="student", out=tmp_path / "s", resume=True, config=tmp_path / "c.yaml").run()
    after = load_checkpoint(tmp_path / "s", "student")
    assert after["effort"]["steps"] == 80
    name = "memory.middle.0.weight"
    assert 0 < (after["perception"][name] - before["perception"][name]).abs().max() < 0.01
    assert torch.equal(
        load_checkpoint(tmp_path / "s/at-40.pt", None)["perception"][name],
        before["perception"][name],
    )
