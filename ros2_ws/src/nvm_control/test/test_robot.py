import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.policy.policy import SHIPPED_POLICY, Policy
from nvm_control.robot import urdf
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_jacobians, foot_positions
from nvm_control.robot.spec import A1
from nvm_control.ros.messages import TargetTag, joints_of
from nvm_perception.errors import InputError


def test_the_masses_add_up_to_the_vendor_s():
    assert sum(link.mass for link in A1.links) == pytest.approx(13.741, abs=0.002)


def test_the_shipped_urdf_is_the_generated_one():
    assert urdf.URDF_PATH.read_text() == urdf.build_urdf(A1)


@given(st.integers(0, 1000))
def test_jacobians_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    pose, step = rng.uniform(A1.joint_lower, A1.joint_upper, (1, 12)), rng.normal(0, 1e-6, (1, 12))
    predicted = (foot_jacobians(pose, A1) @ step.reshape(1, 4, 3, 1))[..., 0]
    np.testing.assert_allclose(
        foot_positions(pose + step, A1) - foot_positions(pose, A1), predicted, atol=1e-10
    )


@given(st.permutations(range(12)))
def test_joints_are_matched_by_name(order):
    message = SimpleNamespace(name=[JOINT_NAMES[i] for i in order], position=order)
    assert joints_of(message, "position").tolist() == list(range(12))
    message.name[order.index(4)] = "tail_joint"
    with pytest.raises(InputError, match="lack FL_thigh_joint"):
        joints_of(message, "position")


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_a_tag_keeps_its_command_exactly(speed, turn):
    tag = TargetTag("abc", 3, 1_700_000_000_123_456_789, speed, turn)
    assert TargetTag.parse(str(tag)) == tag


@pytest.mark.parametrize(
    ("files", "old", "new", "cause"),
    [
        ("policy.onnx", b'"kp": 30.0', b'"kp": 90.0', "different exports"),
        ("*.onnx", b'["FR_hip_joint"', b'["FL_hip_joint"', "expects joint_names"),
        ("*.onnx", b'{"format": 4, "joint', b'{"format": 7, "joint', "this release reads 1"),
        ("memory.onnx", b"\x08", b"\xff", "not a usable ONNX"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(tmp_path, files, old, new, cause):
    folder = shutil.copytree(SHIPPED_POLICY, tmp_path / "policy")
    for file in folder.glob(files):
        file.write_bytes(file.read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        Policy(folder)
