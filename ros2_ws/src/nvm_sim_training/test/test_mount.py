"""Measuring the camera's mount from the floor, and walking with it or refusing."""

import sys

import numpy as np
import pytest
from programs import error_of
from scripted_walk import FLOOR, STONES, Walk

from nvm_control.policy.observation import COMMAND_LIMITS, CommandLimits
from nvm_perception.camera import Mount
from nvm_perception.files.calibration import Calibration, write_calibration
from nvm_perception.pose.locator import KNOCKED
from nvm_sim_training.api import Policy
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.terrain.generators import generate


def turns_of(walk):
    return np.degrees(walk.found().turns[0])


def stairs(x, rise):
    steps = [[x + 0.28 * n, -2, -3, x + 0.28 * (n + 1), 2, rise * (n + 1)] for n in range(9)]
    return np.array([[-3, -2, -3, x, 2, 0], *steps])


@pytest.mark.parametrize(("roll", "pitch"), [(0, -30), (0, -12), (0, 25), (6, 8), (-20, 0)])
def test_the_first_frame_measures_the_mount_and_the_memory_uses_it(roll, pitch):
    walk = Walk(STONES, pitch_error=pitch, roll_error=roll, true=np.array([-0.8, 0, 0.312, 0]))
    assert turns_of(walk.go(0.2)) == pytest.approx((roll - 1.5 * np.sign(roll), pitch), abs=1)
    assert walk.go(3, 0.4).worst() < 0.025
    assert "mount" in walk.found().warning()
    assert not walk.losses


@pytest.mark.parametrize("ahead", [0.55, 0.62, 0.8, 1.2])
@pytest.mark.parametrize("kind", ["wall", "up", "down"])
def test_it_is_not_fooled_by_standing_up_before_a_wall_or_stairs(kind, ahead):
    wall = np.vstack([FLOOR, [0.3 + ahead, -3, 0, 3, 3, 2]])
    boxes = {"wall": wall, "up": stairs(ahead, 0.17), "down": stairs(ahead, -0.17)}[kind]
    assert np.abs(turns_of(Walk(boxes).go(0.6))).max() < 1


@pytest.mark.parametrize("slope", [5, 10, 20, -5, -15])
def test_it_is_not_fooled_by_walking_up_to_a_ramp_and_halting_at_its_foot(slope):
    walk = Walk(np.array([[-3, -5, -1, 1.5, 5, 0]]), ramp=(1.5, slope))
    assert np.abs(turns_of(walk.go(2.4, 0.4).go(1.5))).max() < 1
    assert not walk.losses


def test_a_robot_that_saw_no_floor_at_first_does_not_take_the_first_ramp_for_one():
    walk = Walk(np.array([[-9, -9, -1, 9, 9, -0.2]]))
    assert not walk.go(2.2, 0.4).keeper.has_measured_mount[0]
    walk.ramp, walk.boxes = (1.5, 12), FLOOR
    assert not turns_of(walk.go(0.2, 0.4).go(1)).any()


@pytest.mark.parametrize("speed", [0, 0.4])
def test_a_knock_is_measured_and_ends_the_walk(speed):
    walk = Walk(FLOOR).go(1, 0.4).go(1, speed)
    walk.pitch_error = -15
    assert turns_of(walk.go(1.6, speed)) == pytest.approx((0, -15), abs=1)
    assert walk.losses[-1] == KNOCKED


def test_it_walks_with_a_mount_that_it_was_trained_for_and_else_refuses_by_name():
    rng, everyone = np.random.default_rng(0), np.arange(3)
    world, driver = student_start(Trial(), [generate("flat", rng)] * 3, rng)
    driver.cameras.knock(np.array([-28, 20, -85]))
    robots, start = WholeRobots(world, driver), world.physics.pose[:, 0].copy()
    for step in range(150):
        robots.step(step, np.tile([0.4, 0, 0], (3, 1)), everyone)
    walked = world.physics.pose[:, 0] - start
    assert walked[0] > 0.6 and np.abs(walked[1:]).max() < 0.15
    assert "mount looks" in robots.remark(1) and "trained for -3° to 38°" in robots.remark(1)
    assert "mount" in robots.remark(2)


def test_a_policy_keeps_to_the_mounts_and_the_commands_of_its_training():
    paper, default = Policy("paper"), Policy()
    assert paper.mounts.unfit(0) and not paper.mounts.unfit(33) and not default.mounts.unfit(0)
    level, rolled = np.radians([[0, -30]]), np.radians([[12, 0]])
    assert paper.mounts.refusals(level)[0] and not default.mounts.refusals(level)[0]
    assert "rolled 12°" in default.mounts.refusals(rolled)[0]
    assert paper.limits == CommandLimits((0, -1, 0), (0.55, 1, 0))
    assert default.limits == COMMAND_LIMITS


def test_a_bridge_does_not_start_with_a_calibration_that_the_policy_never_trained_for(tmp_path):
    write_calibration(tmp_path / "level.yaml", Calibration(Mount(rpy_degrees=(0, 0, 0))))
    given = "policy:=paper", f"calibration:={tmp_path}/level.yaml", "robot_address:=127.0.0.1"
    bridge = [sys.executable, "-m", "nvm_control.nodes.a1_bridge", "--ros-args"]
    said = error_of(*(word for value in given for word in ("-p", value)), program=bridge)
    assert "mount looks 0° down, and the policy was trained for 25° to 35°" in said
