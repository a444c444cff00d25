"""The default policy of each robot."""

import numpy as np
import pytest
import torch
from programs import result_of

from nvm_control.policy.policy import Policy
from nvm_control.robot.kinematics import foot_jacobians
from nvm_control.robot.spec import robot_named
from nvm_control.robot.state import RobotState
from nvm_control.safety.modes import Mode
from nvm_perception.camera import Mount
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.config.conditions import FIELD_CONDITIONS
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.formats.checkpoint import load_checkpoint, shipped_run
from nvm_sim_training.networks.odometry import CARRIED_SIZE
from nvm_sim_training.networks.student import Student
from nvm_sim_training.terrain.builders import block, course_of

pytestmark = pytest.mark.parametrize("robot", ["a1", "go2"])


def test_its_onnx_files_equal_the_checkpoint_that_users_fine_tune(robot):
    policy = Policy(robot=robot)
    checkpoint = load_checkpoint(shipped_run("student", robot), "student")
    student = Student(checkpoint.config).load(checkpoint.result)
    torch.manual_seed(0)
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (1, 10, 1))
    stack = 2 * torch.rand(1, 10, 64, 64), torch.tensor(camera_transforms(poses, Mount()))

    def noise(network):
        return [0.3 * torch.randn(4, *shape[1:]) for shape in network.inputs.values()]

    for exported, trained, inputs in (
        (policy.memory, student.memory, stack),
        (policy.odometry, student.odometry, noise(policy.odometry)),
        (policy.actor, student.policy, noise(policy.actor)),
    ):
        ours, theirs = exported(*(x.numpy() for x in inputs)), trained(*inputs).detach().numpy()
        assert np.quantile(np.abs(ours - theirs), 0.99) < 1e-3 * np.abs(theirs).max()


@pytest.mark.slow
def test_it_takes_an_ordinary_staircase_both_ways_and_stops_at_a_ledge(robot):
    options = ("--episodes", 4, "--terrains", "stairs_up", "stairs_down", "ledge")
    scores = result_of("evaluate", "--robot", robot, *options)["terrains"]
    assert scores["ledge"]["success"] == 100
    assert min(scores[kind]["success"] for kind in ("stairs_up", "stairs_down")) >= 50


def test_with_no_frames_the_remembered_ground_stays_under_a_standing_robot(robot):
    policy, one, contexts = Policy(robot=robot), np.array([0]), []
    controller = policy.controller()
    drift = np.full((1, 3), 3e-4)  # 1.5 cm/s
    controller.odometry.network = lambda _history, carried: np.hstack([drift, carried])
    controller._policy = lambda *inputs: contexts.append(inputs[2]) or policy.actor(*inputs)
    joints, still = np.array([policy.drive.stand_pose]), np.zeros((1, 12))
    torque = -30 * foot_jacobians(joints, policy.robot)[:, :, 2].reshape(1, 12)  # N on each foot
    inertial = np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), np.array([[0, 0, 9.81]])
    for step in range(500):
        controller.sense(step / 50, RobotState(joints, still, torque, *inertial))
        if step == 5:
            controller.remember(one, controller.latents.copy(), np.array([0.1]), 0.1)
    controller.act(np.zeros((1, 3)), 10)
    assert np.abs(controller.odometry.pose[0, :3]).max() < 0.02  # The steps sum to 0.15.
    assert np.abs(contexts[0][0, :3]).max() < 0.02


@pytest.mark.slow
def test_blinded_in_any_phase_of_its_stride_it_stops_stepping_within_two_seconds(robot):
    count, floor = 12, course_of("floor", [block((-1, 9), (-3, 3), (-1, 0))], finish_x=5)
    world, driver = student_start(
        Trial(robot=robot_named(robot)), [floor] * count, np.random.default_rng(0)
    )
    robots, everyone, history = WholeRobots(world, driver), np.arange(count), []
    blinded = 100 + 2 * everyone
    for step in range(blinded.max() + 101):
        robots.sighted = step < blinded
        robots.step(step, np.tile([0.4, 0, 0], (count, 1)), everyone)
        history.append([world.physics.pose[:, 0].copy(), robots.pilot.controller.observer.stepping])
    x, stepping = np.array(history).transpose(1, 0, 2)
    assert stepping[blinded, everyone].all()
    assert stepping[blinded + 100, everyone].sum() <= 1  # It may be catching itself.
    assert (x.max(0) - x[blinded, everyone]).max() < 0.5


@pytest.mark.slow
def test_marking_time_at_a_deep_ledge_keeps_its_height_and_its_place(robot):
    ledge = course_of("ledge", [block((-2, 1.5), (-0.9, 0.9), (-3, 0))], finish_x=5)
    world, driver = student_start(
        Trial(robot=robot_named(robot)), [ledge], np.random.default_rng(0)
    )
    robots, odometry, errors = WholeRobots(world, driver), driver.pilot.controller.odometry, []
    learned, sinking = odometry.network, 4e-4 * np.eye(3 + CARRIED_SIZE)[2]  # 2 cm/s
    odometry.network = lambda *inputs: learned(*inputs) - sinking
    for step in range(1000):
        turn = 0.35 * np.sign(np.sin(step / 6)) * (step > 200)
        robots.step(step, np.array([[0.4, turn, 0]]), np.array([0]))
        errors.append(odometry.pose[0, 2] - world.physics.pose[0, 2])
    assert robots.in_mode(Mode.WALK).all()
    assert np.ptp(errors[300:]) < 0.14  # Summed steps alone would err by 0.28 m.
    assert 0.8 < world.physics.pose[0, 0] < 1.3


@pytest.mark.slow
def test_held_at_a_ledge_for_half_a_minute_it_neither_sags_nor_stays_leaning(robot):
    ledge = course_of("ledge", [block((-2, 1.5), (-0.9, 0.9), (-3, 0))], finish_x=5)
    trial = Trial(robot=robot_named(robot), conditions=FIELD_CONDITIONS)
    world, driver = student_start(trial, [ledge] * 4, np.random.default_rng(0))
    robots, poses = WholeRobots(world, driver), []
    for step in range(1750):
        robots.step(step, np.tile([0.4, 0, 0], (4, 1)), np.arange(4))
        poses.append(world.physics.pose.copy())
    assert robots.in_mode(Mode.WALK).all()  # Its blank depth is no outage.
    held = np.array(poses[250:])
    assert (held[0, :, 2] - held[..., 2]).max() < 0.02
    lean = np.degrees(2 * np.arcsin(np.abs(held[..., 4:6])))
    assert np.median(lean, 0).max() < 11.5
    assert lean.max() < 20  # It leans farther just before a step that catches it.


@pytest.mark.slow
def test_it_stops_at_a_drop_that_lies_behind_a_step_up(robot):
    heights = {(-2, 1.0): 0, (1.0, 2.3): 0.15, (2.3, 8): -0.8}
    parts = [block(x, (-2, 2), (-3, top)) for x, top in heights.items()]
    courses = [course_of("brink", parts, finish_x=5)] * 4
    world, driver = student_start(
        Trial(robot=robot_named(robot)), courses, np.random.default_rng(0)
    )
    robots = WholeRobots(world, driver)
    for step in range(600):
        robots.step(step, np.tile([0.4, 0, 0], (4, 1)), np.arange(4))
    assert world.physics.pose[:, 2].min() > 0.35  # On the step, and on its feet.
    assert world.physics.pose[:, 0].max() < 2.15
