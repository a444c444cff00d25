"""The learned odometry: its two ways of running, how it trains, and how true it is on stairs."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from recorded_walk import SAMPLES

from nvm_control.odometry.odometry import DISPLACEMENT_UNIT, FEATURES, HISTORY
from nvm_control.robot.spec import robot_named
from nvm_perception.geometry import rotate_z, yaw_of
from nvm_sim_training.config.conditions import FIELD_CONDITIONS
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.formats.checkpoint import load_checkpoint, shipped_run
from nvm_sim_training.networks.odometry import CARRIED_SIZE, OdometryNetwork, odometry_loss
from nvm_sim_training.networks.student import part_of
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import course_of, moved, stairs


def network_of(run):
    network = OdometryNetwork().requires_grad_(False)
    network.load_state_dict(part_of(load_checkpoint(run, "student").result, "odometry"))
    return network


@pytest.fixture
def histories():
    torch.manual_seed(0)
    return torch.randn(5, 12, HISTORY, FEATURES)


def test_a_run_of_steps_is_one_step_after_another(histories):
    network, carried = network_of(shipped_run("student", "a1")), torch.zeros(5, CARRIED_SIZE)
    steps, last = network.run(histories, carried)
    for history, step in zip(histories.unbind(1), steps.unbind(1), strict=True):
        one, carried = network(history, carried).split([3, CARRIED_SIZE], 1)
        torch.testing.assert_close(one, step, atol=1e-5, rtol=0)
    torch.testing.assert_close(carried, last, atol=1e-3, rtol=0)


def test_planted_feet_stop_it_whatever_it_carried_and_the_accelerometer_says(histories):
    histories[..., :12] = 0
    network = network_of(shipped_run("student", "a1"))
    assert not network.run(histories, torch.ones(5, CARRIED_SIZE))[0].any()


def test_the_next_episode_in_a_run_is_not_learned_from(histories):
    network, carried = network_of(shipped_run("student", "a1")), torch.zeros(5, CARRIED_SIZE)
    true, fresh = network.run(histories, carried)[0], torch.zeros(5, 12, dtype=torch.bool)
    true[0, 7:] += 1
    assert odometry_loss(network, carried, histories, true, fresh)[0] > 1
    fresh[0, 7] = True
    assert odometry_loss(network, carried, histories, true, fresh)[0] == 0


def test_one_of_an_older_checkpoint_gives_what_it_gave(histories):
    run, history = SAMPLES / "1/student", histories[:, 0]
    old = part_of(torch.load(run / "checkpoint.pt")["student"], "odometry.mlp")
    out = history.flatten(1)
    for layer in "024":
        out = (out if layer == "0" else out.relu()) @ old[f"{layer}.weight"].T + old[
            f"{layer}.bias"
        ]
    trust = out[:, :12].view(5, 4, 3) + 3 * history[:, 0, 14:24:3, None].clamp(-1, 2)
    step = (trust.softmax(1) * history[:, 0, :12].view(5, 4, 3)).sum(1) + 0.4 * out[:, 12:].tanh()
    found = network_of(run)(history, torch.ones(5, CARRIED_SIZE))[:, :3]
    torch.testing.assert_close(found, DISPLACEMENT_UNIT * step)


@pytest.mark.slow
@pytest.mark.parametrize("robot", ["a1", "go2"])
def test_up_a_house_s_stairs_half_a_second_of_it_errs_by_about_a_centimetre(robot):
    flight = moved(stairs(12, 0.195, 0.25, (-2, 2), 0.04, landing=3), 0.7)
    courses, everyone = [course_of("house", [floor(), flight], finish_x=9)] * 8, np.arange(8)
    conditions = replace(FIELD_CONDITIONS, leg_length_error=0.0)
    trial = Trial(robot=robot_named(robot), conditions=conditions, guard=False)
    world, driver = student_start(trial, courses, np.random.default_rng(0))
    last, errors = world.physics.pose.copy(), []
    for step in range(350):
        pose = world.physics.pose.copy()
        world.step(driver.targets(step, np.tile([0.4, 0], (8, 1)), everyone), everyone)
        true, last = rotate_z((pose - last)[:, :3], -yaw_of(pose[:, 3:])), pose
        errors.append(driver.pilot.controller.odometry.moved - true)
    climbed = last[:, 2] > 1
    summed = np.cumsum(errors, 0)[75:, climbed]
    assert climbed.sum() >= 7
    assert np.sqrt(np.mean((summed[25:] - summed[:-25]) ** 2)) < 0.011
