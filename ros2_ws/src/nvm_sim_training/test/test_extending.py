"""The API, the environment and the registries, as `docs/research.md` tells a user to use them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from programs import NVM
from tiny_runs import TINY

from nvm_control.policy.observation import TERMS
from nvm_control.policy.policy import Policy
from nvm_perception.errors import InputError
from nvm_sim_training.config import registry
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.networks.voxel_memory import VoxelMemory
from nvm_sim_training.terrain.generators import GENERATORS

EXAMPLES = Path(__file__).parents[4] / "examples"
OF_A_TASK = {"terrains", "rewards", "hidden"}
WALK = "nvm_sim_training.gym:nvm/Walk-v0"
FLAT = {"terrains": "flat", "config": {"variants": 1}}


def printed_by(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_policy_climbs_a_step_in_another_simulator():
    _, x, _, z = printed_by(sys.executable, EXAMPLES / "own_simulator.py").split()
    assert float(x) > 1.4
    assert 0.34 < float(z) < 0.52


@pytest.mark.slow
def test_a_course_is_built_and_scored():
    assert float(printed_by(sys.executable, EXAMPLES / "own_course.py").split()[-1]) >= 75


@pytest.mark.slow
def test_the_vector_environment_s_example():
    assert "depth (8, 64, 64)" in printed_by(sys.executable, EXAMPLES / "gymnasium_walk.py")


def test_the_api_needs_no_torch():
    code = "import sys, nvm_sim_training.api; print('torch' in sys.modules)"
    assert printed_by(sys.executable, "-c", code) == "False\n"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("depth", [pytest.param(False, marks=pytest.mark.slow), True])
def test_gymnasium_s_checker_passes(depth):
    check_env(gymnasium.make(WALK, depth=depth, **FLAT).unwrapped)


def test_a_fall_is_shown_and_the_robot_restarts_on_the_next_step():
    env = gymnasium.make_vec(WALK, 2, depth=True, **FLAT)
    callers = torch.get_rng_state()
    env.reset(seed=0)
    actions = np.zeros((2, 12), "f4")
    actions[0, 2::3], actions[0, 1::3] = -1, 0.5  # The first robot folds its legs.
    for _ in range(100):
        seen, rewards, fell, ended, _ = env.step(actions)
        assert seen in env.observation_space
        if fell.any():
            break
    assert (fell.tolist(), ended.tolist()) == ([True, False], [False, False])
    assert rewards[0] < -1
    assert seen["body"][0, TERMS["joint_pos"]][2::3].max() < -0.5
    seen, rewards, fell, _, _ = env.step(actions)
    assert (rewards[0], fell[0]) == (0, False)
    assert np.abs(seen["body"][0, TERMS["joint_pos"]]).max() < 0.2
    assert torch.equal(torch.get_rng_state(), callers)


def test_the_environment_mirrors_nothing():
    """The trainer swaps left and right in the second half of each stride."""
    env = gymnasium.make_vec(WALK, 4, **FLAT)
    env.reset(seed=0)
    actions, phases = np.zeros((4, 12), "f4"), []
    actions[:, 1] = 0.03
    for _ in range(24):
        body = env.step(actions)[0]["body"]
        np.testing.assert_allclose(
            body[:, TERMS["last_action"]][:, [1, 4]], [[0.09, 0]] * 4, atol=0.03
        )
        phases.append(body[:, TERMS["clock"]][:, 0])
    assert np.min(phases) < -0.5


def test_ours_are_registered_as_a_user_s_are():
    assert registry.MEMORIES["field"] is VoxelMemory
    assert registry.REWARDS.keys() >= TrainingConfig().rewards.keys()
    assert registry.TERRAINS.items() >= GENERATORS.items()
    with pytest.raises(InputError, match=r"no memory 'papre' \(valid: .*paper-maps"):
        registry.MEMORIES.named("papre")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("speed = os:getcwd", "both .* give the reward 'speed'"), ("mine = os:no", "does not load")],
)
def test_a_faulty_package_is_named(tmp_path, monkeypatch, line, cause):
    (folder := tmp_path / "faulty-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: faulty\nVersion: 1")
    (folder / "entry_points.txt").write_text(f"[nvm.rewards]\n{line}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=cause):
        registry.Registry("nvm.rewards", "reward").named("speed")


@pytest.fixture(scope="module")
def with_my_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my_lab")
    source = shutil.copytree(EXAMPLES / "my_lab", folder / "source")
    offline = "--no-index", "--no-build-isolation", "--target", folder / "site"
    printed_by(sys.executable, "-m", "pip", "install", *offline, source)
    return os.environ | {"PYTHONPATH": str(folder / "site")}


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "memory"), [("default", "glance"), ("paper", "NaiveCNN")])
def test_a_package_s_reward_and_terrain_serve_any_teacher_and_student(
    tmp_path, with_my_lab, preset, memory
):
    config = TINY | {"steps": 1, "hidden": [4], "rewards": {"soft_steps": -0.1}}
    (tmp_path / "t.yaml").write_text(json.dumps(config | {"terrains": {"others": 0, "bars": 1}}))
    (tmp_path / "s.yaml").write_text(json.dumps({k: config[k] for k in config.keys() - OF_A_TASK}))
    place = {"cwd": tmp_path, "env": with_my_lab}
    printed_by(*NVM, "train", "teacher", "--preset", preset, "--config", "t.yaml", **place)
    printed_by(*NVM, "train", "student", "--memory", memory, "--config", "s.yaml", **place)
    for run in tmp_path.glob("runs/*"):
        assert list(load_checkpoint(run, None).levels) == ["bars"]
        assert b"reward/soft_steps" in next(run.glob("events.*")).read_bytes()
    if memory == "glance":
        printed_by(*NVM, "export", "runs/student", "--out", "policy", **place)
        assert Policy(tmp_path / "policy").memory.vision.frames == 2  # It needs no package.
