"""The pose's estimator, on rendered depth along scripted paths, and in MuJoCo."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import result_of
from scripted_walk import FLOOR, ROBOT, EstimatedWalk, Walk

from nvm_perception.geometry import quat_from_rpy, wrap_angle, yaw_of
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.drift import YAW, DriftFilter
from nvm_perception.pose.heading import SteadyHeading
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.terrain.generators import generate

CORRIDOR = np.vstack([FLOOR, [-5, 0.8, 0, 30, 0.9, 2], [-5, -0.9, 0, 30, -0.8, 2]])
ROUND = Path(__file__).parents[5] / "shared/data/lab/round.json"


def person(start, velocity, halves=(-0.1, 0.1), width=0.12):
    def boxes(time):
        x, y = np.add(start, np.multiply(velocity, time))
        sides = np.add.outer(halves, [y - width / 2, y + width / 2])
        return np.array([[x, right, 0, x + 0.12, left, 1.0] for right, left in sides])

    return boxes


@pytest.mark.parametrize("sinking", [-0.025, 0.025])
def test_what_the_legs_miss_of_the_height_is_learned_for_when_no_ground_shows(sinking):
    walk = EstimatedWalk(CORRIDOR, drift=(0, 0, sinking, 0)).go(6, 0.4)
    walk.boxes = CORRIDOR[-2:]
    assert abs(walk.go(5, 0.4).pose_errors()[-1, 2]) < 0.03  # The legs have lost 0.125 m more.


def test_walls_and_a_floor_bound_the_drift_and_the_pose_stays_smooth():
    walk = EstimatedWalk(CORRIDOR, drift=(0, 0, -0.03, 0.006)).go(12, 0.4)
    errors = walk.pose_errors()
    assert (walk.believed - walk.true)[3] > 0.07 and walk.estimator.reckoned[0, 2] < -0.3
    assert (np.abs(errors[:, 1:]).max(0) < (0.03, 0.025, 0.015)).all()
    assert np.abs(np.diff(errors, axis=0)).max() < 0.004
    assert walk.estimator.gyro_bias[0] == pytest.approx(0.006, abs=0.002)


@pytest.mark.parametrize("degrees", [6, 20])
def test_a_wall_that_is_not_square_does_not_turn_the_heading(degrees):
    drift = DriftFilter(1)
    for tenth in range(200):
        drift.predict(np.array([[0.04, 0, 0]]), 0.1, np.zeros(1), np.ones(1, bool))
        drift.see_wall(ROBOT, np.radians([90 * (tenth % 2) + degrees * (tenth > 50)]), np.zeros(1))
    assert abs(drift.state[0, YAW]) < np.radians(0.2)


def test_one_wrong_sighting_of_a_wall_never_turns_the_heading():
    drift = DriftFilter(1)
    for tenth in range(150):
        drift.predict(np.array([[0.04, 0, 0]]), 0.1, np.zeros(1), np.ones(1, bool))
        if tenth % 5 == 0:
            drift.see_wall(ROBOT, np.radians([4.5 * (tenth == 0)]), np.zeros(1))
        assert abs(drift.state[0, YAW]) < np.radians(0.2)


def test_the_gyro_s_bias_is_learned_at_rest_and_taken_out_of_a_walk_with_no_walls():
    walk = EstimatedWalk(FLOOR, drift=(0.002, 0, 0, 0.01)).go(25)
    assert np.abs(walk.pose_errors()).max() < 0.01
    assert walk.estimator.gyro_bias[0] == pytest.approx(0.01, abs=0.0015)
    assert abs(walk.go(10, 0.4).pose_errors()[-1, 3]) < 0.02  # The IMU's has gained 0.35.


def test_what_is_learned_at_rest_does_not_move_the_ground_that_was_just_seen():
    walk = EstimatedWalk(FLOOR, drift=(0, 0, 0, 0.01)).go(10, 0.4).go(0.5)
    before = walk.estimator.pose.copy()
    np.testing.assert_allclose(walk.go(5).estimator.pose, before, atol=0.003)
    assert walk.estimator.gyro_bias[0] > 0.005


def test_without_landmarks_the_doubt_grows_and_walls_keep_it_small():
    bare, walled = (EstimatedWalk(boxes).go(8, 0.4).estimator for boxes in (FLOOR, CORRIDOR))
    (x, y, _, _, _, yaw), sure = (np.sqrt(np.diag(e.covariance()[0])) for e in (bare, walled))
    assert yaw > 2 * sure[5] and y > sure[1] and 0.05 < x < 0.15


@pytest.mark.parametrize(
    ("mover", "speed"),
    [
        (person((1.3, 0), (0.4, 0)), 0.4),
        (person((1.3, 0), (0.4, 0), (0,), 0.5), 0.4),
        (person((2.0, 0), (0.1, 0)), 0.4),
        (person((1.8, -1.2), (0.15, 0.5)), 0.4),
        (person((1.5, 0), (-0.2, 0), (0,), 0.5), 0),
    ],
    ids=["leads", "leads in a coat", "dawdles", "crosses", "comes up to a standing robot"],
)
def test_a_person_neither_drags_the_pose_nor_counts_as_being_carried(mover, speed):
    walk = EstimatedWalk(CORRIDOR, movers=mover).go(3.5, speed)
    assert np.abs(walk.pose_errors()).max() < 0.02
    assert walk.worst() < 0.015
    assert not walk.losses


def test_a_repeated_or_an_older_frame_is_not_counted_again():
    estimator = EstimatedWalk(FLOOR).go(1).estimator
    found, stamp = replace(Correction.none(1), step=np.array([[0.1, 0, 0]])), 101.0
    for age in (0, 0, 0.1):
        estimator.fuse(ROBOT, np.array([stamp - age]), found)
    assert estimator._drift.state[0, 0] == pytest.approx(0.1, abs=0.005)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-3, 3), st.floats(0.04, 6.2), st.floats(-0.6, 0.6))
def test_a_step_in_yaw_is_ignored_and_a_turn_that_the_gyro_shows_is_not(rate, jump, pitch):
    heading, gyro = SteadyHeading(1), rate * np.array([[-np.sin(pitch), 0, np.cos(pitch)]])
    for step in range(6):
        read = quat_from_rpy([[0, pitch, 0.02 * step * rate + jump * (step > 2)]])
        believed = yaw_of(heading.update(read, gyro, 0.02))[0]
        assert wrap_angle(believed - 0.02 * step * rate) == pytest.approx(0, abs=1e-6)


def test_a_turn_during_lost_states_is_believed():
    heading, gyro = SteadyHeading(1), np.array([[0, 0, 1.0]])
    heading.update(quat_from_rpy([[0, 0, 0]]), gyro, 0.02)
    assert yaw_of(heading.update(quat_from_rpy([[0, 0, 0.5]]), gyro, 0.5)) == pytest.approx(0.5)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_filter_s_covariance_stays_one_whatever_it_is_shown(seed):
    rng, drift, both = np.random.default_rng(seed), DriftFilter(2), np.arange(2)
    for _ in range(60):
        drift.predict(rng.normal(0, 0.05, (2, 3)), 0.1, np.zeros(2), rng.random(2) < 0.5)
        drift.see_slope(both, rng.normal(0, 0.03, (2, 2)))
        drift.see_floor(both, rng.choice([0, 0.17], 2))
        drift.see_wall(both, rng.uniform(-4, 4, 2), np.zeros(2))
    np.testing.assert_allclose(drift.covariance, drift.covariance.swapaxes(1, 2), atol=1e-12)
    assert np.linalg.eigvalsh(drift.covariance).min() > -1e-12


def test_a_walking_robot_keeps_its_line_through_a_step_in_the_imu_s_yaw():
    rng = np.random.default_rng(0)
    world, driver = student_start(Trial(), [generate("flat", rng)], rng)
    for step in range(175):
        world.sensors.yaw_error += 0.5 * (step == 75)
        world.step(driver.targets(step, np.array([[0.4, 0]]), ROBOT))
    assert world.physics.pose[0, 0] > 0.8
    assert np.abs(yaw_of(np.vstack([world.physics.pose, driver.pilot.pose])[:, 3:])).max() < 0.15


@pytest.mark.slow
@pytest.mark.skipif(not ROUND.exists(), reason="the lab's round is not in ../shared/data")
def test_over_two_storeys_and_back_it_keeps_its_height_and_its_place():
    options = ("--robot", "go2", "--courses", ROUND, "--suite", "field", "--episodes", 1)
    score = result_of("evaluate", *options)["terrains"]["building"]
    assert 0 < score["height_error_p90"] < 0.15
    assert 0 < score["position_error_p90"] < 2


@pytest.mark.slow
def test_up_a_stairwell_it_keeps_its_height_and_its_place():
    score = result_of("evaluate", "--terrains", "stairwell", "--episodes", 3)["terrains"]
    assert 0 < score["stairwell"]["height_error_p90"] < 0.12
    assert 0 < score["stairwell"]["position_error_p90"] < 4


@pytest.mark.parametrize("yaw", [0, 0.4])
def test_going_down_a_flight_its_edges_tell_how_far_the_feet_have_slid(yaw):
    treads = np.array([[0.3 * n, -9, -9, 0.3 * n + 0.3, 9, -0.17 * n] for n in range(20)])
    walk = Walk(treads, drift=(-0.05, 0, 0, 0), true=np.array([0.15, 0, 0.4, yaw]))
    walk.go(5, 0.4, up=-0.4 * np.cos(yaw) * 0.17 / 0.3)
    assert not walk.losses
    assert np.abs(walk.errors()[:5, 0]).max() < 0.03
