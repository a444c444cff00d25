"""`nvm robot`. A model is checked against MuJoCo's own kinematics and masses."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest

from nvm_control.robot.drive import Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import robot_named
from nvm_control.robot.urdf import build_urdf
from nvm_perception.errors import InputError
from nvm_sim_training.commands.robot import DescribeRobot
from nvm_sim_training.importing.robots.model import read_model
from nvm_sim_training.mujoco.single import SingleRobot

VENDORS = Path(__file__).parents[5] / "shared/data/robots"
GO2 = robot_named("go2")
HERON = replace(GO2, name="heron", thigh_length=0.19, calf_length=0.25)


def described(file, tmp_path):
    result = DescribeRobot(file=file, out=tmp_path / "robot.yaml").run()
    return robot_named(result["out"]), result


def herons_urdf(tmp_path):
    """Its thighs and knees turn backwards, its knees' zero is bent, and no name is ours."""
    root = ElementTree.fromstring(build_urdf(HERON))
    for number, joint in enumerate(root.findall("joint[@type='revolute']")):
        if "hip" not in joint.get("name"):
            zero, limit = -1.0 * ("calf" in joint.get("name")), joint.find("limit")
            lower, upper = (float(limit.get(side)) for side in ("lower", "upper"))
            limit.attrib.update(lower=str(zero - upper), upper=str(zero - lower))
            joint.find("axis").set("xyz", "0 -1 0")
            joint.find("origin").set("rpy", f"0 {zero} 0")
        joint.set("name", f"motor{number}")
    (file := tmp_path / "heron.urdf").write_bytes(ElementTree.tostring(root, "utf-16"))
    return file


def test_unequal_legs_with_reversed_axes_and_other_zeros_come_back_as_they_were(tmp_path):
    robot, result = described(herons_urdf(tmp_path), tmp_path)
    assert robot.has_legs_of(HERON) and result["legs_of"] is None
    assert result["joints"]["FL_calf_joint"] == {"name": "motor5", "sign": -1, "offset": -1}
    for key in ("joint_lower", "joint_upper", "max_torque", "max_joint_speed", "mass"):
        np.testing.assert_allclose(getattr(robot, key), getattr(HERON, key), atol=0.01)
    for part in ("hip", "thigh", "calf"):
        ours, theirs = getattr(robot, part), getattr(HERON, part)
        np.testing.assert_allclose(ours.inertia, theirs.inertia, atol=1e-6)
        np.testing.assert_allclose(ours.centre_of_mass, theirs.centre_of_mass, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "kin"),
    [("go2.urdf", "go2"), ("unitree_mujoco/scene.xml", "go2"), ("Lite3.urdf", None)],
)
def test_a_vendor_s_model_has_its_feet_where_ours_are_and_stands(name, kin, tmp_path):
    if not VENDORS.is_dir():
        pytest.skip("needs ../shared/data/robots")
    (robot, result), model = described(VENDORS / name, tmp_path), read_model(VENDORS / name)
    assert result["legs_of"] == kin
    assert robot.mass == pytest.approx(model.body_mass.sum(), abs=0.01)
    pose = np.random.default_rng(0).uniform(robot.joint_lower, robot.joint_upper)
    data = mujoco.MjData(model)
    for angle, joint in zip(pose, result["joints"].values(), strict=True):
        theirs = data.joint(joint["name"]).qpos[0] = (angle - joint["offset"]) * joint["sign"]
        lower, upper = model.joint(joint["name"]).range
        assert lower <= theirs <= upper
    mujoco.mj_kinematics(model, data)
    balls = data.geom_xpos[model.geom_size[:, 0] == robot.foot_radius] - data.xpos[1]
    apart = np.linalg.norm(foot_positions(pose[None], robot)[0, :, None] - balls, axis=2)
    assert apart.min(1).max() < 0.003

    physics = SingleRobot("flat", 0, Drive(robot.stand_pose), robot.mount, robot=robot).physics
    for _ in range(100):
        physics.step(np.array([robot.stand_pose]), robot.stand_kp, robot.stand_kd)
    assert 0.29 < physics.pose[0, 2] < 0.34 and np.abs(physics.velocity).max() < 0.05


def test_a_model_given_as_a_robot_is_told_what_to_do(tmp_path):
    for file in (urdf := herons_urdf(tmp_path), tmp_path / "description"):
        file.write_bytes(urdf.read_bytes())
        with pytest.raises(InputError, match=r"run `nvm robot .* --out robot.yaml`"):
            robot_named(file)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('type="revolute"', 'type="fixed"', "four legs of three joints, and has limbs of 2, 3"),
        ('xyz="1 0 0"', 'xyz="0 0 1"', "FR_hip_joint, in the FR leg, must turn about x"),
        ('xyz="0 1 0"', 'xyz="0 1 0', "urdf: it is not a URDF or an MJCF"),
        ('"0 0 -0.19" /', '"0 0 -0.22" /', "must mirror each other, and thigh_length"),
        ("<link", '<x:macro xmlns:x="http://www.ros.org/wiki/xacro"/><link', "expand its macros"),
        ('link="trunk"', 'link="body"', "MuJoCo cannot read it"),
    ],
)
def test_a_model_that_we_cannot_describe_is_refused_with_the_cause(tmp_path, old, new, cause):
    (file := tmp_path / "wrong.urdf").write_text(build_urdf(HERON).replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        described(file, tmp_path)
