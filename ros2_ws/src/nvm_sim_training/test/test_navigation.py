"""What a navigation stack is told, against the simulator's truth."""

from types import SimpleNamespace

import numpy as np
import pytest

from nvm_control.guard.verdict import Hazard
from nvm_control.odometry.cross_check import OdometryCrossCheck
from nvm_control.odometry.odometry import TWIST_COVARIANCE
from nvm_control.policy.policy import Policy
from nvm_perception.geometry import in_level_frame, quat_to_matrix, tilt_matrix, wrap_angle, yaw_of
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.terrain.generators import generate

CHI_SQUARED_95 = 9.49  # With four degrees of freedom: x, y, z and yaw.


def test_a_ledge_and_a_wall_are_in_the_scan_and_stop_the_robot_and_a_staircase_is_not():
    rng, policy, robots = np.random.default_rng(0), Policy(), np.arange(3)
    courses = [generate(kind, rng) for kind in ("ledge", "wall", "stairs_up")]
    edges = np.array([min(x for x in c.boxes[:, [0, 3]].ravel() if x > 0.5) for c in courses])
    world = start_world(courses, policy.drive, FIELD_CONDITIONS, rng, policy.robot)
    driver, physics = StudentDriver(world, policy.pilot(3)), world.physics
    controller, ranges = driver.pilot.controller, []
    for step in range(400):
        apart = edges - physics.pose[:, 0]
        going = (robots < 2) | (apart > 0.7)  # The third waits before its stairs.
        world.step(driver.targets(step, np.outer(going, [0.4, 0]), robots))
        if step == 349:
            before = apart
        if step >= 350:
            square_on = -yaw_of(physics.pose[:, None, 3:])
            scan = controller.guard.surroundings.scan
            ranges.append([*map(scan, robots, controller.place, square_on)])
    assert ((apart > 0.33) & (apart < 0.9)).all()
    ranges = np.nan_to_num(ranges, nan=np.inf, posinf=np.inf)[..., 0]
    np.testing.assert_allclose(np.median(ranges[:, :2], 0), apart[:2], atol=0.1)
    assert np.median(ranges[:, 2]) > apart[2] + 0.25
    assert [controller.guard.ruling(n).hazard for n in (0, 1)] == [Hazard.DROP, Hazard.WALL]
    assert (before - apart)[:2].max() < 0.05  # m in the last second


@pytest.mark.parametrize(("terrain", "speed"), [("flat", 0.8), ("stairs", 0.4)])
@pytest.mark.parametrize(("friction", "doubted"), [(0.8, False), (0.1, True)])
def test_the_odometry_is_doubted_on_ice_and_not_on_an_ordinary_walk(
    terrain, speed, friction, doubted
):
    rng, policy, robots = np.random.default_rng(0), Policy(), np.arange(6)
    conditions = Conditions(friction=(friction, friction))
    world = start_world(
        [generate(terrain, rng) for _ in robots], policy.drive, conditions, rng, policy.robot
    )
    driver, warned = StudentDriver(world, policy.pilot(len(robots))), np.zeros(len(robots), bool)
    odometry, checks = driver.pilot.controller.odometry, [OdometryCrossCheck() for _ in robots]
    for step in range(300):
        world.step(driver.targets(step, np.tile([speed, 0], (len(robots), 1)), robots))
        for n in robots[~warned]:
            checks[n].add(SimpleNamespace(moved=odometry.moved[[n]], history=odometry.history[[n]]))
            warned[n] = bool(checks[n].warning())
        if warned.all():
            break
    assert (warned == doubted).sum() >= 5  # A stumble can raise it too.


@pytest.mark.slow
def test_the_covariance_covers_the_odometry_s_error_in_nine_walks_of_ten():
    rng, policy = np.random.default_rng(0), Policy()
    courses = [generate(kind, rng) for kind in ("flat", "flat", "stairs", "stages") * 5]
    world = start_world(courses, policy.drive, FIELD_CONDITIONS, rng, policy.robot)
    driver, physics, robots = StudentDriver(world, policy.pilot(20)), world.physics, np.arange(20)
    odometry = driver.pilot.controller.odometry
    turns = rng.uniform(-0.4, 0.4, 20) * [course.terrain == "flat" for course in courses]
    command, fell, velocity_errors = np.column_stack([0 * turns + 0.4, turns]), robots < 0, []
    for step in range(500):
        targets = driver.targets(step, command, robots)
        truth = physics.pose.copy()
        if step == 0:
            starts = truth, odometry.pose.copy()
        believed = odometry.velocity[:, None] @ tilt_matrix(odometry.pose[:, 3:])
        real = physics.velocity[:, None] @ quat_to_matrix(truth[:, 3:])
        velocity_errors.append((believed - real)[:, 0])
        world.step(targets)
        fell |= physics.fallen()

    real, believed = in_level_frame(truth, starts[0]), in_level_frame(odometry.pose, starts[1])
    turned = wrap_angle(yaw_of(believed[:, 3:]) - yaw_of(real[:, 3:]))
    errors, axes = np.column_stack([(believed - real)[:, :3], turned]), [0, 1, 2, 5]
    covariances = driver.pilot.pose_covariance[:, axes][..., axes]
    distances = (errors * np.linalg.solve(covariances, errors[..., None])[..., 0]).sum(1)[~fell]
    assert len(distances) >= 14
    assert (distances < CHI_SQUARED_95).mean() >= 0.9
    assert np.median(distances) > 0.5  # A huge covariance would cover anything.
    stated = np.sqrt(np.diag(TWIST_COVARIANCE)[:3])
    assert 0.9 <= (np.abs(velocity_errors)[:, ~fell] < 2 * stated).mean() < 0.999
