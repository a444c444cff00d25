"""A made-up robot, which exists only as a description file."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import robot_named
from nvm_control.robot.urdf import build_urdf
from nvm_sim_training.commands.train import Train
from nvm_sim_training.formats.checkpoint import load_checkpoint
from nvm_sim_training.mujoco.single import SingleRobot

DESCRIPTION = """
format: 1
name: stork
based_on: go2
hip_x: 0.24
segment_length: 0.27
trunk: {mass: 9, size: [0.46, 0.12, 0.12]}
thigh: {size: [0.034, 0.025, 0.27]}
calf: {size: [0.024, 0.024, 0.27]}
head: {centre: [0.33, 0, 0]}
mount: {position: [0.38, 0, 0.08]}
stand_pose: [0, 0.7, -1.4]
kp: 45
stand_kp: 120
"""


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "stork.yaml").write_text(DESCRIPTION)
    return file


def test_it_has_a_urdf_and_stands_in_the_simulator_at_its_own_height(file):
    robot = robot_named(file)
    knee = ElementTree.fromstring(build_urdf(robot)).find("joint[@name='RL_calf_joint']/origin")
    assert knee.get("xyz") == "0 0 -0.27"
    physics = SingleRobot("flat", 0, Drive(robot.stand_pose), robot.mount, robot=robot).physics
    for _ in range(50):
        physics.step(np.array([robot.stand_pose]), robot.stand_kp, robot.stand_kd)
    assert physics.pose[0, 2] == pytest.approx(2 * 0.27 * np.cos(0.7) + 0.022, abs=0.03)


@pytest.mark.slow
def test_it_trains_for_a_few_steps_with_its_own_pose_and_gains(file, tmp_path):
    robot, terrains = robot_named(file), {"others": 0, "room": 1}
    config = {"robots": 8, "steps": 160, "variants": 1, "terrains": terrains, "hidden": [16]}
    config |= {"head_start": 80, "ppo": {"rollout_steps": 10, "minibatches": 1}}
    (tiny := tmp_path / "tiny.yaml").write_text(json.dumps(config))
    train = Train(kind="teacher", out=tmp_path / "run", config=tiny, workers=1, robot=str(file))
    assert train.run()["steps"] >= 160
    trained = load_checkpoint(tmp_path / "run", "teacher").config
    assert (trained.spec, trained.drive.stand_pose, trained.drive.kp) == (
        robot,
        robot.stand_pose,
        45,
    )
