"""Files as each release wrote or read them. These samples never change."""

import shutil

import numpy as np
import pytest
import torch
from recorded_walk import RELEASED_TARGETS, targets_of
from recorded_walk import SAMPLES as ALL_SAMPLES
from tiny_runs import TINY

from attention_nav.agent.file import read_agent
from attention_nav.evolution.config import PRESETS
from attention_nav.evolution.evolution import Evolution
from attention_nav.evolution.workers import open_queue
from attention_nav.maze.layout import read_maze
from nvm_control.policy.policy import Policy
from nvm_control.robot.spec import A1, robot_named
from nvm_perception.files.calibration import read_calibration
from nvm_perception.files.configs import read_config
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.curriculum import terrain_shares
from nvm_sim_training.evaluation.benchmark import Trial, teacher_start
from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.formats.export import export_student
from nvm_sim_training.learning.clips import read_clips
from nvm_sim_training.learning.job import train
from nvm_sim_training.learning.settings import Job
from nvm_sim_training.plans.plan import read_plan
from nvm_sim_training.terrain.course_file import read_course

SAMPLES = ALL_SAMPLES / "1"
RUNS = sorted(str(path.parent.relative_to(ALL_SAMPLES)) for path in ALL_SAMPLES.glob("*/*/*.pt"))


def tensors_in(content):
    if isinstance(content, torch.Tensor):
        yield content
    elif isinstance(content, list):  # A motion prior, and then its optimiser.
        yield from tensors_in(content[:1][0]) if content else ()
    elif isinstance(content, dict):
        for key, part in content.items():
            if not str(key).startswith("optimi") and key != "teacher":
                yield from tensors_in(part)


def test_the_files_that_users_write():
    assert read_course(SAMPLES / "course.json").boxes[1].tolist() == [1.2, -1, -1, 6, 1, 0.1]
    calibration = read_calibration(SAMPLES / "calibration.yaml")
    assert (calibration.mount.rpy_degrees, calibration.intrinsics.cy) == ((0.5, 32, 0), 119.5)
    assert read_maze(SAMPLES / "maze.txt").marks.tolist() == [["P", " ", "G"], ["P", "A", " "]]
    assert read_plan(str(SAMPLES / "plan.yaml")).runs["student"].teacher == "soft"
    assert read_clips(SAMPLES / "clip.json", A1)[0].shape == (5, 12)
    assert read_config(PRESETS["maze"], SAMPLES / "evolution.yaml").shape.top == 2


def test_the_files_of_format_2():
    assert read_plan(str(ALL_SAMPLES / "2/plan.yaml")).each_seed() == [0, 5]
    assert read_agent(ALL_SAMPLES / "2/agent.json").shape.goal
    assert robot_named(ALL_SAMPLES / "2/robot.yaml").calf_length == 0.25


def test_a_course_of_format_3():
    course = read_course(ALL_SAMPLES / "3/course.json")
    assert (course.glass, course.heights[1], len(course.movers)) == ((0, 1), 0, 2)
    assert course.movers[1].pose_at(45)[3] == pytest.approx(3.1416, abs=1e-3)  # Open again.


def test_a_config_keeps_its_meaning(tmp_path, capsys):
    def config(sample):
        return Job("student", tmp_path, ALL_SAMPLES / sample).applied_to(TrainingConfig())

    shares = {"stages": 0.18, "stairs": 0.22, "stones": 0.6, "obstacles": 0.1, "flat": 0.06}
    assert terrain_shares(config("1/teacher.yaml")) == shares
    assert config("1/student.yaml").memory_updates.batch == 2
    assert "`policy_updates` no longer has any effect" in capsys.readouterr().err
    assert config("1/paper_student.yaml").handover == (0, 100)
    teacher = config("1/paper_teacher.yaml")
    assert (teacher.commands.walk_seconds, teacher.rewards["sideways"]) == ((3, 4), -0.5)
    assert config("2/field.yaml").spec.name == "go2"
    assert terrain_shares(config("3/teacher.yaml")) == {"stones": 3, "stairs_up": 1}
    assert config("2/field_student.yaml").handover == (0, 20)


@pytest.mark.parametrize("run", RUNS)
def test_a_checkpoint_opens_with_all_its_weights_and_resumes(tmp_path, run):
    folder = shutil.copytree(ALL_SAMPLES / run, tmp_path / "run")
    stored, opened = torch.load(folder / "checkpoint.pt"), load_checkpoint(folder, None)
    known = [weights[weights != 0] for weights in opened.weights.values()]
    for weights in tensors_in(stored):
        kept = weights[weights != 0]
        assert any(torch.equal(kept, one[: len(kept)]) for one in known)
    steps = opened.effort.steps + 80
    resumed = train(Job(opened.kind, folder, resume=True, changes=TINY | {"steps": steps}), None)
    assert resumed.effort.steps == steps
    for key in opened.weights.keys() & resumed.weights.keys() - {"actor.distribution.std_param"}:
        torch.testing.assert_close(resumed.weights[key], opened.weights[key], atol=0.02, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize("run", [run for run in RUNS if "teacher" not in run])
def test_a_student_exports_to_the_policy_that_it_gave_in_its_own_release(tmp_path, run):
    export_student(load_checkpoint(ALL_SAMPLES / run, "student"), tmp_path)
    # A walk now starts from the legs as they are, where format 1 took the stand pose.
    policy, released = Policy(tmp_path), RELEASED_TARGETS[run]
    errors = np.abs(targets_of(policy) - released)
    assert errors[0].max() < 0.02 and errors[1:7].max() < 2e-3  # Before the first frame.
    assert errors.mean() < 0.08 * released.std(0).mean()  # Frames are placed by another estimator.


@pytest.mark.parametrize("run", [run for run in RUNS if "teacher" in run])
def test_a_teacher_drives_in_mujoco(run):
    course, rng = read_course(SAMPLES / "course.json"), np.random.default_rng(0)
    world, driver = teacher_start(str(ALL_SAMPLES / run), Trial(), [course], rng)
    for step in range(25):
        world.step(driver.targets(step, np.array([[0.4, 0]]), np.array([0])))
    assert not world.physics.fallen()[0]  # Hardly trained, it stands.


def test_an_evolution_holds_its_agent_and_goes_on():
    evolution = Evolution.load(SAMPLES / "evolution" / "checkpoint.npz")
    stored = read_agent(SAMPLES / "agent.json").weights
    np.testing.assert_allclose(evolution.agent().weights, stored, atol=1e-6)
    with open_queue(1) as queue:
        evolution.advance(queue)
    assert (evolution.generation, evolution.steps) == (3, 3 * 4 * 30)
