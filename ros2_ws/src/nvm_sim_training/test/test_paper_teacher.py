import json
import sys

import numpy as np
import pytest
import torch
from programs import error_of

from nvm_control.robot import a1
from nvm_control.robot.kinematics import foot_positions
from nvm_perception.errors import InputError
from nvm_sim_training.commands.compare import Compare
from nvm_sim_training.evaluation.comparison import read_plan
from nvm_sim_training.teacher.clips import read_clips, synthesised_trots, trot
from nvm_sim_training.teacher.motion_prior import MotionPrior
from nvm_sim_training.training.checkpoint import load_checkpoint

CYCLE = np.arange(49) / 48


def test_the_trot_keeps_two_diagonal_feet_planted():
    feet = foot_positions(trot(0.4, 0.27, 0.08, CYCLE))[:25]
    np.testing.assert_allclose(feet[:, [1, 2], 2], a1.FOOT_RADIUS - 0.27)
    np.testing.assert_allclose(np.diff(feet[:, [1, 2], 0], axis=0), -0.4 * 0.01)
    np.testing.assert_allclose(np.ptp(feet[:, [0, 3], 2], axis=0), 0.08)


def test_the_style_reward_learns_to_prefer_a_trot():
    torch.manual_seed(0)
    prior, rng = MotionPrior(synthesised_trots()), np.random.default_rng(0)
    unseen = trot(0.37, 0.27, 0.08, CYCLE[::2])
    bound = unseen[:, [0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5]]
    for _ in range(40):
        noisy = rng.normal(bound, 0.02)
        prior.reward(noisy[:-1], noisy[1:])
        prior.learner.learn(3.0)
    trotting, bounding = (prior.reward(gait[:-1], gait[1:]).mean() for gait in (unseen, bound))
    assert 0 <= bounding < trotting - 0.2 < 0.8


def test_a_clip_is_read_by_joint_name_at_the_control_rate(tmp_path):
    angles = trot(0.4, 0.27, 0.08, CYCLE)
    clip = {"format": 1, "period": 0.01, "joint_names": a1.JOINT_NAMES[::-1]}
    (tmp_path / "c.json").write_text(json.dumps(clip | {"frames": angles[:, ::-1].tolist()}))
    np.testing.assert_allclose(read_clips(tmp_path)[0], angles[::2])
    (tmp_path / "c.json").write_text(json.dumps(clip | {"frames": np.degrees(angles).tolist()}))
    with pytest.raises(InputError, match=r"frame 1 .* radians"):
        read_clips(tmp_path)


@pytest.mark.slow
def test_the_paper_s_pipeline_runs_resumes_and_stays_off_the_robot(tmp_path):
    (tmp_path / "plan.yaml").write_text("""
        episodes: 1
        terrains: [stages]
        runs:
          t: {preset: paper, config: {robots: 8, steps: 192}}
          s: {memory: NaiveCNN, teacher: t, config: {robots: 4, steps: 160}}
    """)
    command = Compare(plan=str(tmp_path / "plan.yaml"), out=tmp_path)
    first, written = command.run(), (tmp_path / "s/scores.json").stat().st_mtime_ns
    assert (command.run(), (tmp_path / "s/scores.json").stat().st_mtime_ns) == (
        json.loads(json.dumps(first)),
        written,
    )
    assert "| s | 0.00 M |" in (tmp_path / "table.md").read_text()
    teacher = load_checkpoint(tmp_path / "t", "teacher")
    shapes = [w.shape for name, w in teacher["ppo"]["actor_state_dict"].items() if "weight" in name]
    assert shapes == [
        (256, 63 + 14 + 21 * 26 + 10 * 19),
        (128, 256),
        (128, 128),
        (64, 128),
        (12, 64),
    ]
    assert teacher["prior"][1]["state"][0]["step"] > 0
    parameters = ("-p", f"policy:={tmp_path}/s/policy", "-p", "robot_address:=127.0.0.1")
    bridge = [sys.executable, "-m", "nvm_control.nodes.a1_bridge", "--ros-args"]
    assert "for simulation only" in error_of(*parameters, program=bridge)


def test_a_plan_is_checked_before_anything_trains(tmp_path):
    (tmp_path / "plan.yaml").write_text("runs: {a: {}, b: {memory: paper, config: {frame: 3}}}")
    with pytest.raises(InputError, match=r"run b: .*unknown key frame"):
        read_plan(str(tmp_path / "plan.yaml"))
