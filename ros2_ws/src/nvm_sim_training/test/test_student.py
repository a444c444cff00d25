import os

import numpy as np
import pytest
import torch
from programs import error_of, result_of
from recorded_walk import SAMPLES

from nvm_control.policy.policy import Policy
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.evaluation.episodes import COMMAND, Outcomes, judge_episodes, start_world
from nvm_sim_training.evaluation.scores import score
from nvm_sim_training.evaluation.worker import spread
from nvm_sim_training.networks.maps import split_latent
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import generate

ROBOTS = np.arange(2)


def start(terrain="stages", policy=None):
    rng, policy = np.random.default_rng(3), Policy(policy)
    world = start_world(
        [generate(terrain, rng) for _ in ROBOTS], policy.drive, Conditions(), rng, policy.robot
    )
    return world, StudentDriver(world, policy.pilot(len(ROBOTS)))


def walk(world, driver, steps, command=COMMAND, first=0):
    targets = []
    for step in range(first, first + steps):
        targets.append(driver.targets(step, np.tile(command, (len(ROBOTS), 1)), ROBOTS))
        world.step(targets[-1])
    return np.array(targets)


def test_the_student_ignores_the_simulator_s_truth():
    """Given the same readings and frames, a ruined true state changes none of its targets."""
    world, driver = start()
    states, frames = [], []
    sense, tick = world.sense, driver.cameras.tick
    world.sense = lambda: states.append(sense()) or states[-1]
    driver.cameras.tick = lambda *when: frames.append(tick(*when)) or frames[-1]
    honest = walk(world, driver, 150)

    world, driver = start()
    world.sense, driver.cameras.tick = iter(states).__next__, lambda step, _: frames[step]
    physics, rng = world.physics, np.random.default_rng(0)

    def ruin(_targets):
        for truth in (
            physics.pose,
            physics.velocity,
            physics.angular_velocity,
            physics.around.boxes,
        ):
            truth[:] = rng.normal(size=truth.shape)
        physics.foot_contact[:], physics.trunk_contact[:] = rng.random((2, 4)) < 0.5, True

    world.step = ruin
    ruin(None)
    np.testing.assert_array_equal(walk(world, driver, 150), honest)
    assert np.ptp(honest, 0).max() > 0.3


def test_at_zero_command_the_robot_stands_and_its_memory_holds():
    world, driver = start()
    walk(world, driver, 130)
    walk(world, driver, 70, (0, 0), first=130)
    controller = driver.pilot.controller
    pose, heights = controller.odometry.pose.copy(), controller.latents.copy()
    targets = walk(world, driver, 250, (0, 0), first=200)
    assert (world.physics.foot_contact.sum(1) >= 3).all()  # One foot may wait above the gap.
    assert targets.std(0).max() < 0.08
    assert np.abs(controller.odometry.pose - pose)[:, :3].max() < 0.02
    before, after = (split_latent(torch.tensor(x))[0][:, 0] for x in (heights, controller.latents))
    assert before.min() < -1  # It remembers a gap.
    assert (after - before).abs().mean() < 0.15


@pytest.mark.parametrize("turn", [-0.5, 0.5])
def test_a_positive_turn_is_to_the_left(turn):
    world, driver = start("flat")
    walk(world, driver, 120, (0.3, turn))
    assert (world.physics.pose[:, 1] * np.sign(turn) > 0.15).all()
    assert (driver.pilot.pose[:, [1, 6]] * np.sign(turn) > 0.15).all()  # Its y, and the yaw's sine.


def test_an_episode_scores_the_farthest_x():
    world, driver = start("flat")
    outcomes = judge_episodes(world, driver, [Course("", np.empty((0, 6)), x) for x in (0.5, 1)])
    assert outcomes.traversed.tolist() == [1, 1]
    assert 1 <= world.physics.pose[1, 0] < 1.03
    mixed = score([Outcomes(np.array([1, 0.5, 0.25, 1]), np.zeros(4, bool), outcomes.loads)])
    assert (mixed.traversing, mixed.success, mixed.success_interval) == (68.8, 50, (15, 85))


@pytest.mark.slow
def test_the_shipped_student_needs_its_camera():
    options = ("evaluate", "--terrains", "stages", "--episodes", 6)
    seeing, blind = (result_of(*options, *more)["terrains"]["stages"] for more in ([], ["--blind"]))
    assert seeing["episodes"] == 6
    assert seeing["traversing"] >= max(60, blind["traversing"] + 20)


@pytest.mark.slow
def test_the_paper_s_exact_network_crosses_gaps():
    options = ("evaluate", "--policy", "paper-exact", "--terrains", "stages", "--episodes", 6)
    assert result_of(*options)["terrains"]["stages"]["traversing"] > 79.9  # The paper's.


def test_bad_options_get_a_message(tmp_path):
    assert "must be from 1" in error_of("evaluate", "--episodes", 0)
    assert "memory.onnx is missing" in error_of("evaluate", "--policy", tmp_path)


def test_an_evaluation_s_worker_gives_opencv_one_thread(monkeypatch):
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "16")  # As on a larger machine.
    assert spread(eval, ["__import__('cv2').getNumThreads()"], lambda _share: None) == [1]


def test_the_evaluation_s_workers_do_not_load_glfw(tmp_path):
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = error_of("evaluate", "--policy", tmp_path, env=traced)
    imported = [line.rpartition("|")[2].strip() for line in log.splitlines()]
    assert imported.count("mujoco") > 1
    assert imported.count("glfw") <= 1  # The parent's.


@pytest.mark.slow
@pytest.mark.parametrize("run", ["2/field_student", "1/paper_teacher"])
def test_a_run_is_scored_as_a_policy_is(run):
    options = ("--episodes", 1, "--courses", SAMPLES / "1/course.json")
    scores = result_of("evaluate", "--policy", SAMPLES / run, *options)["terrains"]["my_lab"]
    assert (scores["episodes"], scores["success"]) == (1, 0)  # The shipped policy would cross.
