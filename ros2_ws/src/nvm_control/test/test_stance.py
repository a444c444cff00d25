"""The spring that keeps a standing robot's feet where they landed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nvm_control.policy.observation import TERMS, Observer
from nvm_control.policy.stance import Stance
from nvm_control.robot.drive import Drive
from nvm_control.robot.kinematics import foot_jacobians, foot_positions
from nvm_control.robot.spec import A1
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import rotate_z

STAND = np.array([Drive().stand_pose])
FEET, UPRIGHT = foot_positions(STAND, A1), np.eye(3)[None]
WEIGHT = 9.81 * A1.mass


def pulls_after(feet, tilt=UPRIGHT, strides=0):
    """(4, 3) N in the level frame, once the feet have moved from `FEET`."""
    stance = Stance(1, A1)
    for now, steps, stepping in ((FEET, 30, False), (feet, 200, False), (feet, strides, True)):
        for _ in range(steps):
            torques = stance.torques(STAND, tilt, now, np.array([stepping]))
    transposed = foot_jacobians(STAND, A1)[0].swapaxes(1, 2)
    return np.linalg.solve(transposed, torques.reshape(4, 3, 1))[..., 0] @ tilt[0].T


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.floats(-0.6, 0.6), st.floats(0.001, 0.05))
def test_it_pulls_feet_back_on_the_level_and_never_moves_the_trunk(seed, pitch, far):
    crept = far * np.random.default_rng(seed).normal(size=(1, 4, 3))
    cos, sin = np.cos(pitch), np.sin(pitch)
    pulls = pulls_after(FEET + crept, np.array([[[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]]))
    assert (pulls * crept).sum() < 0
    assert np.linalg.norm(pulls, axis=1).max() < 0.201 * WEIGHT
    np.testing.assert_allclose(pulls[:, 2], 0, atol=1e-9)
    np.testing.assert_allclose(pulls.sum(0), 0, atol=1e-9)
    assert np.cross((FEET + crept)[0], pulls).sum(0)[2] == pytest.approx(0, abs=1e-9)


def test_a_trunk_that_sways_or_turns_over_feet_that_stick_is_left_alone():
    np.testing.assert_allclose(pulls_after(rotate_z(FEET, 0.2) + 0.05), 0, atol=1e-9)


def test_a_millimetre_of_play_is_answered_by_a_few_newtons():
    played = FEET + 0.001 * np.sign(FEET) * (1, 0, 0)
    assert 1 < np.abs(pulls_after(played)).max() < 3


def test_it_lets_go_within_the_first_swing():
    assert np.abs(pulls_after(1.1 * FEET)).max() > 0.1 * WEIGHT
    assert np.abs(pulls_after(1.1 * FEET, strides=8)).max() < 0.005 * WEIGHT


def test_the_motors_get_the_pull_and_the_policy_is_not_told():
    observer, zeros = Observer(1, Drive(), A1, holds_stance=True), np.zeros((1, 12))
    splay = 0.05 * np.array([-1, 0, 0, 1, 0, 0] * 2)
    for step in range(100):
        joints, level = STAND + splay * (step > 20), np.array([[1.0, 0, 0, 0]])
        state = RobotState(joints, zeros, zeros, level, zeros[:, :3], zeros[:, :3])
        observed = observer.observe(state, zeros[:, :3], zeros[:, :3])
        targets = observer.act(zeros, state)
    assert ((targets - STAND) * splay).sum() < -0.01
    np.testing.assert_allclose(observed[:, TERMS["last_action"]], 0, atol=1e-6)
