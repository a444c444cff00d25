import json
import sys

import numpy as np
import pytest
import torch
from programs import error_of
from tiny_runs import TINY

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import A1
from nvm_perception.errors import InputError
from nvm_sim_training.commands.compare import Compare
from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.learning.clips import read_clips, synthesised_trots
from nvm_sim_training.learning.motion_prior import MotionPrior
from nvm_sim_training.learning.trot import trot
from nvm_sim_training.networks.student import part_of
from nvm_sim_training.plans.plan import read_plan

CYCLE = np.arange(49) / 48


def test_the_trot_keeps_two_diagonal_feet_planted():
    feet = foot_positions(trot(A1, CYCLE, np.array([0.4, 0]), 0.27, 0.08), A1)[:25]
    np.testing.assert_allclose(feet[:, [1, 2], 2], A1.foot_radius - 0.27)
    np.testing.assert_allclose(np.diff(feet[:, [1, 2], 0], axis=0), -0.4 * 0.01)
    np.testing.assert_allclose(np.ptp(feet[:, [0, 3], 2], axis=0), 0.08)


def test_the_style_reward_learns_to_prefer_a_trot():
    torch.manual_seed(0)
    prior = MotionPrior(synthesised_trots(A1, 0.29), "cpu")
    unseen = torch.tensor(trot(A1, CYCLE[::2], np.array([0.37, 0]), 0.27, 0.08)).float()
    bound = unseen[:, [0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5]]
    motions = [torch.cat([gait[:-1], gait[1:]], 1) for gait in (unseen, bound)]
    for _ in range(40):
        prior.learner.add(motions[1] + 0.02 * torch.randn_like(motions[1]))
        prior.learner.learn("prior", 3.0)
    trotting, bounding = (prior(motion).mean() for motion in motions)
    assert 0 <= bounding < trotting - 0.2 < 0.8


def test_a_clip_is_read_by_joint_name_at_the_control_rate(tmp_path):
    angles = trot(A1, CYCLE, np.array([0.4, 0]), 0.27, 0.08)
    clip = {"format": 1, "period": 0.01, "joint_names": JOINT_NAMES[::-1]}
    (tmp_path / "c.json").write_text(json.dumps(clip | {"frames": angles[:, ::-1].tolist()}))
    np.testing.assert_allclose(read_clips(tmp_path, A1)[0], angles[::2])
    (tmp_path / "c.json").write_text(json.dumps(clip | {"frames": np.degrees(angles).tolist()}))
    with pytest.raises(InputError, match=r"frame 1 .* radians"):
        read_clips(tmp_path, A1)


@pytest.mark.slow
def test_the_paper_s_pipeline_runs_resumes_and_stays_off_the_robot(tmp_path):
    teacher = {"preset": "paper", "config": TINY | {"steps": 80}}
    student = {"memory": "NaiveCNN", "teacher": "t", "config": TINY | {"steps": 240}}
    plan = {"episodes": 1, "terrains": ["stages"], "runs": {"t": teacher, "s": student}}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    command = Compare(plan=str(tmp_path / "plan.yaml"), out=tmp_path)
    first, written = command.run(), (tmp_path / "s/scores.json").stat().st_mtime_ns
    assert (command.run(), (tmp_path / "s/scores.json").stat().st_mtime_ns) == (
        json.loads(json.dumps(first)),
        written,
    )
    assert "| s | 0.00 M |" in (tmp_path / "table.md").read_text()
    teacher = load_checkpoint(tmp_path / "t", "teacher")
    shapes = [w.shape for name, w in part_of(teacher.weights, "actor").items() if "weight" in name]
    assert shapes == [
        (256, 63 + 14 + 21 * 26 + 10 * 19),
        (128, 256),
        (128, 128),
        (64, 128),
        (12, 64),
    ]
    assert part_of(teacher.weights, "prior")
    assert b"loss/discriminator" in next(tmp_path.glob("t/events.*")).read_bytes()
    parameters = ("-p", f"policy:={tmp_path}/s/policy", "-p", "robot_address:=127.0.0.1")
    bridge = [sys.executable, "-m", "nvm_control.nodes.a1_bridge", "--ros-args"]
    assert "for simulation only" in error_of(*parameters, program=bridge)


def test_a_plan_is_checked_before_anything_trains(tmp_path):
    (tmp_path / "plan.yaml").write_text("runs: {a: {}, b: {memory: paper, config: {frame: 3}}}")
    with pytest.raises(InputError, match=r"run b: .*unknown key frame"):
        read_plan(str(tmp_path / "plan.yaml"))
