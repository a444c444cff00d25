import json
import pickle
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.robot import spec, urdf
from nvm_control.robot.drive import Drive
from nvm_control.robot.kinematics import bent_leg, foot_jacobians, foot_positions, leg_length
from nvm_control.robot.spec import A1, ROBOTS, RobotSpec, robot_named
from nvm_perception.errors import InputError

GO2 = robot_named("go2")
GO2_TEXT = Path(spec.__file__).with_name("go2.yaml").read_text(encoding="utf-8")


def test_a_drive_is_checked_against_the_robot_that_it_is_for():
    drive = Drive((1.0, 0.8, -1.5) * 4)
    drive.check_fits(GO2)
    with pytest.raises(InputError, match="FR_hip_joint, and the a1's range"):
        drive.check_fits(A1)


def test_the_go2_has_the_vendor_s_mass_and_height():
    assert GO2.mass == pytest.approx(15.02, abs=0.005)
    soles = foot_positions(np.array([GO2.stand_pose]), GO2)[..., 2] - GO2.foot_radius
    np.testing.assert_allclose(soles, -0.33, atol=0.005)


@pytest.mark.parametrize("name", ROBOTS)
def test_a_shipped_robot_has_its_urdf_and_a_head_that_reaches_its_camera(name):
    robot = robot_named(name)
    text = urdf.URDF_PATH.with_stem(name).read_text()
    assert text == urdf.build_urdf(robot)
    limit = ElementTree.fromstring(text).find("joint[@name='RL_thigh_joint']/limit")
    assert float(limit.get("lower")) == {"a1": -1.05, "go2": -0.5236}[name]
    assert robot.head.centre[0] + robot.head.half_sizes[0] >= robot.mount.position[0] - 1e-9


@given(st.integers(0, 1000))
def test_unequal_legs_have_their_jacobians_and_their_inverse(seed):
    rng = np.random.default_rng(seed)
    robot = replace(GO2, calf_length=rng.uniform(0.15, 0.3))
    pose = rng.uniform(GO2.joint_lower, GO2.joint_upper, (1, 12))
    step = rng.normal(0, 1e-6, (1, 12))
    predicted = (foot_jacobians(pose, robot) @ step.reshape(1, 4, 3, 1))[..., 0]
    moved = foot_positions(pose + step, robot) - foot_positions(pose, robot)
    np.testing.assert_allclose(moved, predicted, atol=1e-10)
    pose[:, 0::3], pose[:, 1::3] = 0, rng.uniform(0, 1.5, 4)
    x, _, z = (foot_positions(pose, robot)[0] - robot.hip_positions).T
    np.testing.assert_allclose(bent_leg(x, -z, robot), pose.reshape(4, 3).T[1:], atol=1e-9)
    np.testing.assert_allclose(leg_length(pose[0, 2::3], robot), np.hypot(x, z))


@pytest.mark.parametrize(("speed", "driving"), [(1, 20.2), (13.5, 20.2), (21.8, 10.1), (40, 0)])
def test_a_motor_drives_less_as_it_speeds_up_and_always_brakes(speed, driving):
    for sign in (1, -1):
        braking, forwards = GO2.torque_range(np.full(12, sign * speed))[::sign]
        assert (braking[0], forwards[0]) == pytest.approx((-sign * 23.7, sign * driving))


def test_a_robot_survives_json_and_pickle_as_the_same_value():
    copies = RobotSpec.from_values(json.loads(json.dumps(GO2.to_values()))), pickle.dumps(GO2)
    assert {copies[0], pickle.loads(copies[1]), GO2} == {GO2} != {A1}


def test_a_file_changes_only_what_it_names_of_the_robot_that_it_is_based_on(tmp_path):
    file = tmp_path / "docked.yaml"
    file.write_text("format: 1\nname: docked\nbased_on: go2\ntrunk: {mass: 8}\nkp: 35")
    robot = robot_named(file)
    assert (robot.name, robot.kp, robot.trunk.size) == ("docked", 35, GO2.trunk.size)
    assert robot.mass == pytest.approx(GO2.mass + 8 - 6.921)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 2", "format: 3", "this release reads 2"),
        ("format: 2", "", "'format' is missing"),
        ("format: 2", "format: 2\nbased_on: b2", "based_on must be a1 or go2"),
        ("name: go2", "name: ../go2", "name must be"),
        ("kp: 30", "kp: 31", "rename it"),
        ("hip_x: 0.1934", "hip_x: 193.4", "hip_x has 193.4"),
        ("[0, 30, 0]", "[0, 0.52, 0]", "looks like radians: write 30"),
        ("[0, 30, 0]", "[-120, 0, -90]", "optical frame"),
        ("hip_x:", "hipx:", "hipx"),
        ("mass: 6.921", "mass: .nan", "trunk.mass has nan"),
        ("0.02448, 0.000122", "0.000122, 0.02448", "no body has trunk.inertia"),
        (
            "stand_pose: [0, 0.8, -1.5]",
            "stand_pose: [0, 0.8, 1.5]",
            "above joint_upper for FR_calf",
        ),
        ("armature: [0.01, 0.01, 0.02]", "armature: [0.01, 0.02]", "one number, three"),
        ("safe_torque: [21.2,", "safe_torque: [30,", "safe_torque is above max_torque"),
    ],
)
def test_a_wrong_description_is_refused_with_its_cause(tmp_path, old, new, cause):
    file = tmp_path / "robot.yaml"
    file.write_text(GO2_TEXT.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        robot_named(file)


def test_an_unknown_robot_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="a1, go2 or a description file"):
        robot_named("go1")
