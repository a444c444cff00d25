"""Files as each release wrote or read them. These samples never change."""

import shutil
from pathlib import Path

import numpy as np
import programs
import pytest
import torch

from attention_nav.agent.file import read_agent
from attention_nav.evolution.config import PRESETS
from attention_nav.evolution.evolution import Evolution
from attention_nav.evolution.workers import open_queue
from attention_nav.maze.layout import read_maze
from nvm_control.policy.policy import Policy
from nvm_perception.files.calibration import read_calibration
from nvm_perception.files.configs import read_config
from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.evaluation.comparison import read_plan
from nvm_sim_training.student.student import load_student
from nvm_sim_training.teacher.clips import read_clips
from nvm_sim_training.terrain.course_file import read_course
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.job import Job, train

SAMPLES = Path(programs.__file__).parent / "samples" / "1"


def test_the_files_that_users_write():
    assert read_course(SAMPLES / "course.json").boxes[1].tolist() == [1.2, -1, -1, 6, 1, 0.1]
    calibration = read_calibration(SAMPLES / "calibration.yaml")
    assert (calibration.mount.rpy_degrees, calibration.intrinsics.cy) == ((0.5, 32, 0), 119.5)
    assert read_maze(SAMPLES / "maze.txt").marks.tolist() == [["P", " ", "G"], ["P", "A", " "]]
    assert read_plan(str(SAMPLES / "plan.yaml")).runs["student"].teacher == "soft"
    assert read_clips(SAMPLES / "clip.json")[0].shape == (5, 12)
    assert read_config(PRESETS["maze"], SAMPLES / "evolution.yaml").shape.top == 2


@pytest.mark.parametrize(("kind", "steps"), [("teacher", 192), ("student", 160)])
def test_a_run_resumes_under_its_config(tmp_path, kind, steps):
    folder = shutil.copytree(SAMPLES / kind, tmp_path / kind)
    job = Job(kind, folder, SAMPLES / f"{kind}.yaml", resume=True, changes={"steps": 2 * steps})
    assert train(job, None).steps == 2 * steps


def test_the_field_trainer_s_plan_config_and_checkpoint(tmp_path):
    samples = SAMPLES.with_name("2")
    assert read_plan(str(samples / "plan.yaml")).each_seed() == [0, 5]
    folder = shutil.copytree(samples / "field_teacher", tmp_path / "run")
    job = Job("teacher", folder, samples / "field.yaml", resume=True, changes={"steps": 80})
    assert train(job, None).steps == 80
    assert load_checkpoint(folder, "teacher")["robot"]["name"] == "go2"


@pytest.mark.slow
def test_a_policy_runs_and_equals_its_checkpoint():
    policy = Policy(SAMPLES / "policy")
    student = load_student(load_checkpoint(SAMPLES / "student", "student"))
    rng = np.random.default_rng(0)
    inputs = [rng.normal(0, 0.1, (2, size)).astype("f4") for size in (62, 6720, 4)]
    expected = student.policy(*map(torch.from_numpy, inputs)).detach()
    np.testing.assert_allclose(policy.actor(*inputs), expected, atol=1e-4)
    scores = evaluate(Trial(policy=policy.folder), 1, [read_course(SAMPLES / "course.json")])
    assert scores["my_lab"].episodes == 1


def test_an_evolution_holds_its_agent_and_goes_on():
    evolution = Evolution.load(SAMPLES / "evolution" / "checkpoint.npz")
    stored = read_agent(SAMPLES / "agent.json").weights
    np.testing.assert_allclose(evolution.agent().weights, stored, atol=1e-6)
    with open_queue(1) as queue:
        evolution.advance(queue)
    assert (evolution.generation, evolution.steps) == (3, 3 * 4 * 30)
