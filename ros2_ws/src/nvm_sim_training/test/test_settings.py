"""What `nvm train` trains, under which settings, and from which weights."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch
from recorded_walk import SAMPLES

from nvm_control.robot.spec import robot_named
from nvm_perception.errors import InputError
from nvm_sim_training.commands.train import Train
from nvm_sim_training.config.recipes import task_of
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.curriculum import terrain_shares
from nvm_sim_training.formats.checkpoint import load_checkpoint, save_checkpoint, shipped_run
from nvm_sim_training.learning import job as jobs
from nvm_sim_training.learning.progress import announce
from nvm_sim_training.learning.settings import beginning
from nvm_sim_training.networks.student import part_of
from nvm_sim_training.plans.plan import read_plan


def shipped(kind, robot="a1"):
    return load_checkpoint(shipped_run(kind, robot), kind)


def same(first, second, name):
    ours, theirs = (part_of(run.result, name) for run in (first, second))
    assert theirs
    return ours.keys() == theirs.keys() and all(torch.equal(ours[k], theirs[k]) for k in ours)


@pytest.fixture
def begin(tmp_path, monkeypatch):
    """The checkpoint that a command would begin as."""
    monkeypatch.chdir(tmp_path)

    def run(kind, text=None, **flags):
        found = []

        def resolve(job, minutes, device, _workers):
            found.append(beginning(job))
            announce(job, found[0], minutes, device)
            return found[0]

        monkeypatch.setattr(jobs, "train", resolve)
        if text:
            flags["config"] = Path("c.yaml")
            flags["config"].write_text(text, "utf-8-sig")
        Train(kind=kind, **flags).run()
        return found[0]

    return run


@pytest.mark.parametrize("robot", ["a1", "go2"])
def test_the_shipped_task_is_the_default_one_as_the_plan_practice_changes_it(begin, robot):
    changes = read_plan("practice").runs[f"{robot}_teacher"].config
    assert task_of(TrainingConfig().changed(changes, "")) == task_of(
        shipped("teacher", robot).config
    )
    assert begin("teacher", preset="field").config == TrainingConfig()


def test_the_commands_that_a_config_leaves_out_make_room_for_those_that_it_names():
    commands = TrainingConfig().changed({"commands": {"free": 0.7}}, "a file").commands
    assert commands.free == 0.7 and 0.25 < commands.halts < 0.3
    with pytest.raises(InputError, match="add up to 1 at most"):
        TrainingConfig().changed({"commands": {"free": 0.7, "halts": 0.4}}, "a file")


@pytest.mark.parametrize("robot", ["a1", "go2"])
@pytest.mark.parametrize("start", [None, "shipped"])
def test_with_no_flags_a_student_is_the_shipped_robot_s(begin, capsys, robot, start):
    student = begin("student", start=start, robot=robot)
    assert task_of(student.config) == task_of(shipped("teacher", robot).config)
    assert all(same(student, shipped("student", robot), n) for n in ("actor", "memory", "odometry"))
    assert student.config.handover is None
    shares = terrain_shares(student.config)
    assert shares["ledge"] > 0.05 * sum(shares.values())
    assert student.config.rate_share(student.effort.steps) == 1
    said = capsys.readouterr().err
    assert all(words in said for words in (f"for the {robot}", "the shipped one", "core-"))


@pytest.mark.parametrize("memory", [None, "paper-maps", "paper"])
def test_a_student_takes_the_whole_task_of_the_teacher_in_runs(begin, capsys, memory):
    changes = {"catch_speed": 0.3, "map_error": 0.02, "fall_cost": 3, "drive": {"kp": 25}}
    changes |= {"terrains": {"others": 0, "ramp": 1}, "rewards": {"others": 0, "energy": -1}}
    teacher = replace(shipped("teacher", "go2"), config=TrainingConfig().changed(changes, ""))
    Path("runs/teacher").mkdir(parents=True)
    save_checkpoint(Path("runs/teacher/checkpoint.pt"), teacher)
    student = begin("student", memory=memory)
    assert task_of(student.config) == task_of(teacher.config)
    assert same(student, teacher, "actor")
    assert "Its teacher is runs/teacher" in capsys.readouterr().err
    assert same(begin("student", teacher="shipped"), shipped("student"), "actor")
    with pytest.raises(InputError, match="runs/teacher is for the a1"):
        begin("student", robot="go2")


def test_a_new_teacher_replaces_a_student_s_policy_and_task_but_not_its_memory(begin):
    teacher = shipped("teacher", "go2")
    student = begin("student", start="shipped", teacher=str(shipped_run("teacher", "go2")))
    assert same(student, teacher, "actor") and same(student, shipped("student"), "memory")
    assert task_of(student.config) == task_of(teacher.config)


def test_a_student_practises_on_a_task_that_its_teacher_has_not_learned(begin, tmp_path):
    assert begin("student", start="shipped", courses=tmp_path).config.handover == (0, 1)
    from_nothing = begin("student", "{shipped_memory: false, rewards: {slip: -1}}")
    assert from_nothing.config.handover[0] > 0
    assert not part_of(from_nothing.weights, "memory")


def test_a_config_changes_only_what_it_names(begin):
    config = begin("teacher", "steps: 1e6\nppo:\n  entropy: 1e-3  # Less noise.\nrewards:\n").config
    default = TrainingConfig()
    assert config == replace(default, steps=10**6, ppo=replace(default.ppo, entropy=0.001))


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("teacher", "ppo: {entropie: 1}", r"unknown key ppo.entropie \(valid: .*entropy"),
        ("teacher", "rewards: {stumbel: 1}", r"no reward 'stumbel' \(valid: .*stumble"),
        ("teacher", "terrains: {stone: 1}", r"no terrain 'stone' \(valid: .*stones"),
        ("teacher", "terrains: {others: 0, own: 1}", "only with --courses"),
        ("teacher", "inputs: papre", "inputs: .*'paper'"),
        ("teacher", "robots: 0", "robots: .*greater than or equal to 1"),
        ("teacher", "conditions: {friction: [2, 1]}", "low end first"),
        ("teacher", "commands: {halt_seconds: [4, 1]}", "lower end"),
        ("teacher", "hidden: [1e9]", "less than or equal to 4096"),
        ("teacher", "rewards: {speed: 1e30}", "rewards.speed"),
        ("teacher", "{robots: 1, ppo: {rollout_steps: 2}}", "too few samples for 6 minibatches"),
        ("teacher", "drive: {stand_pose: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}", "a1's range"),
        ("teacher", "format: 6", "reads 1 to 5"),
        ("teacher", "seed: 1\nseed: 2", "duplicate"),
        ("teacher", "- 1", "key: value"),
        ("student", "memory: papre", "no memory 'papre'"),
        ("student", "hidden: [3]", r"the teacher has \[512, 256\]"),
        ("student", "mount: {position: [27, 0, 3]}", "metres"),
        ("student", "mount: {rpy_degrees: [0, 0.52, 0]}", "radians"),
        ("student", "memory_updates: {rate: 2e3}", "memory_updates.rate: .*0.05"),
    ],
)
def test_a_slip_is_named(begin, kind, text, cause):
    with pytest.raises(InputError, match=cause):
        begin(kind, text)


@pytest.mark.parametrize(
    ("kind", "flags", "cause"),
    [
        ("student", {"teacher": str(SAMPLES / "1/paper_teacher")}, "from a `paper` teacher"),
        ("student", {"start": "shipped", "memory": "paper"}, "memory paper is shipped"),
        ("student", {"start": str(SAMPLES / "1/student"), "memory": "field"}, "has metric"),
        ("teacher", {"start": "shipped", "preset": "paper"}, "not of the preset paper"),
    ],
)
def test_weights_that_do_not_fit_are_named(begin, kind, flags, cause):
    with pytest.raises(InputError, match=cause):
        begin(kind, **flags)


def test_a_robot_s_file_is_kept_by_value_and_gives_the_gains(begin, tmp_path):
    (tmp_path / "mine.yaml").write_text("format: 1\nname: mine\nbased_on: go2\nkp: 45\nkd: 1\n")
    config = begin("teacher", "drive: {kd: 2}", robot=str(tmp_path / "mine.yaml")).config
    (tmp_path / "mine.yaml").unlink()
    assert (config.spec.name, config.spec.hip_x) == ("mine", robot_named("go2").hip_x)
    assert (config.drive.kp, config.drive.kd) == (45, 2)
