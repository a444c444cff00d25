"""Standing up and lying down."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safety_bench import DRIVE, FOLDED, LEVEL, STAND, STEP, Bench, changed

from nvm_control.robot.kinematics import foot_positions, knee_positions, shoulder_positions
from nvm_control.robot.legs import leg_points
from nvm_control.robot.spec import A1
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import is_folded
from nvm_control.safety.modes import LIMP, Mode
from nvm_control.safety.postures import legs_reaching
from nvm_perception.geometry import quat_from_rpy


def test_standing_ramps_from_the_measured_pose_and_lying_down_ends_limp():
    bench = Bench().walking()
    assert (bench.sent[-1].kp, bench.sent[-1].kd) == (DRIVE.kp, DRIVE.kd)
    assert not bench.ask("lie_down")
    bench.run(1)
    assert bench.supervisor.mode == Mode.HALTING
    bench.run(3.2)
    stiff = [command for command in bench.sent if command.kp]
    np.testing.assert_allclose(stiff[0].targets, FOLDED.clip(A1.joint_lower), atol=1e-3)
    assert stiff[0].kp < 1
    assert np.abs(np.diff([command.targets for command in stiff], axis=0)).max() < 0.03
    assert np.abs(np.diff([command.kp for command in stiff])).max() < 5
    assert bench.sent[-1] is LIMP


@pytest.mark.parametrize("carried", [False, True])
def test_it_lies_down_and_rises_over_the_footholds_of_its_halt_unless_it_was_carried(carried):
    bench, stride = Bench().walking(), STAND + np.outer([1, -1, -1, 1], [0.05, 0.3, 0]).ravel()
    bench.targets = stride
    bench.ask("lie_down")
    bench.run(7)
    lying, halted = foot_positions(np.array([bench.pose, stride]), A1)
    assert np.ptp(lying - halted, axis=0).max() < 1e-3
    assert is_folded(RobotState(bench.pose[None], *np.zeros((2, 1, 12)), *LEVEL), A1)
    bench.run(0.1, lambda it: changed(it, orientation=quat_from_rpy([[0.3 * carried, 0, 0]])))
    bench.run(0.1)
    assert not bench.ask("stand")
    bench.run(3.1)
    np.testing.assert_allclose(bench.pose, STAND if carried else stride)


def test_from_an_even_stance_the_belly_is_down_before_the_legs_go_limp():
    bench = Bench().walking()
    bench.ask("lie_down")
    bench.run(6)
    soles = foot_positions(bench.pose[None], A1)[0, :, 2] - A1.foot_radius
    np.testing.assert_allclose(soles, -A1.trunk.size[2] / 2, atol=1e-3)


def pitched(degrees):
    return lambda it: changed(it, orientation=quat_from_rpy([[0, np.radians(degrees), 0]]))


@pytest.mark.parametrize(
    ("sinking", "degrees", "cause"), [(0, -20, "on a step"), (1.5, 11, "tips"), (3, -11, "tips")]
)
def test_where_it_cannot_rest_it_stands_again_and_lies_down_only_if_asked_twice(
    sinking, degrees, cause
):
    bench = Bench().walking()
    bench.ask("stand")
    bench.run(2)
    bench.sent.clear()
    assert not bench.ask("lie_down")
    bench.run(sinking)
    bench.run(2, pitched(degrees))
    assert bench.supervisor.mode == Mode.STAND
    assert cause in bench.supervisor.stays_up
    np.testing.assert_allclose(bench.pose, STAND)
    poses = [sent.targets for sent in bench.sent if sent.kp]
    assert np.abs(np.diff(poses, axis=0)).max() < 0.06
    assert not bench.ask("lie_down")
    bench.run(2.6, pitched(degrees))
    assert (bench.supervisor.mode, bench.supervisor.stays_up) == (Mode.LIMP, "")


@pytest.mark.parametrize(("degrees", "mode"), [(12, Mode.LIMP), (16, Mode.STAND)])
def test_where_its_map_shows_a_floor_rocking_as_it_lands_is_no_tipping(degrees, mode):
    bench = Bench()
    bench.about = {"level": True}
    bench.walking().ask("stand")
    bench.run(2)
    bench.ask("lie_down")
    bench.run(2.6)
    bench.run(0.1, pitched(degrees))
    bench.run(2)
    assert bench.supervisor.mode == mode


def test_asked_to_stand_just_after_it_gave_up_lying_down_it_does_not_fold():
    bench = Bench().walking()
    bench.ask("lie_down")
    bench.run(2, pitched(-20))
    assert bench.supervisor.mode == Mode.LYING_DOWN
    bench.sent.clear()
    assert not bench.ask("stand")
    bench.run(3.1, pitched(-20))
    assert bench.supervisor.mode == Mode.STAND
    assert np.abs([sent.targets - STAND for sent in bench.sent]).max() < 0.01


def test_a_leaning_trunk_that_settles_level_is_not_taken_for_tipping():
    bench = Bench().walking()
    bench.ask("lie_down")
    bench.run(3, pitched(12))
    bench.run(2.2)
    assert bench.supervisor.mode == Mode.LIMP


def test_asked_to_stand_just_after_its_legs_let_go_it_starts_from_where_they_are():
    bench = Bench().walking()
    bench.ask("lie_down")
    bench.run(4.5)
    assert (bench.supervisor.mode, bench.sent[-1]) == (Mode.LYING_DOWN, LIMP)
    bench.pose = sprawled = np.tile([0.3, 1.5, -2.5], 4)
    bench.run(STEP)
    assert not bench.ask("stand")
    bench.run(STEP)
    np.testing.assert_allclose(bench.sent[-1].targets, sprawled, atol=0.01)


def test_feet_behind_their_hips_keep_their_places_all_the_way_down_and_up():
    bench, leaning = Bench().walking(), STAND + np.tile([0, 0.25, 0], 4)
    bench.targets = leaning
    bench.ask("stand")
    bench.run(2)
    bench.sent.clear()
    bench.ask("lie_down")
    bench.run(3)
    assert not bench.ask("stand")
    bench.run(3.1)
    poses = np.array([sent.targets for sent in bench.sent if sent.kp])
    feet = foot_positions(poses, A1)
    assert np.ptp(feet[..., 2]) > 0.15
    assert np.ptp(feet - feet[:, :1], axis=0).max() < 0.005
    assert np.ptp(feet[..., 0], axis=0).max() < 0.05
    assert np.abs(np.diff(poses, axis=0)).max() < 0.05


@given(st.integers(0, 10_000))
def test_the_legs_reach_where_the_kinematics_put_the_feet(seed):
    pose = STAND + np.random.default_rng(seed).uniform(-0.5, 0.5, 12)
    np.testing.assert_allclose(
        legs_reaching(foot_positions(pose[None], A1)[0], A1), pose, atol=1e-9
    )


@given(st.integers(0, 10_000))
def test_the_legs_points_at_once_equal_each_alone(seed):
    poses = STAND + np.random.default_rng(seed).uniform(-1, 1, (2, 12))
    alone = [part(poses, A1) for part in (shoulder_positions, knee_positions, foot_positions)]
    np.testing.assert_array_equal(leg_points(poses, A1), np.stack(alone, 2))
