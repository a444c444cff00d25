"""What a navigation stack is told, against the simulator's truth."""

import numpy as np
import pytest

from nvm_control.odometry_noise import TWIST_COVARIANCE, OdometryNoise
from nvm_control.policy import Policy
from nvm_perception.geometry import in_level_frame, quat_to_matrix, tilt_matrix, wrap_angle, yaw_of
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.sim.conditions import FIELD_CONDITIONS
from nvm_sim_training.terrain.generators import generate

CHI_SQUARED_95 = 9.49  # With four degrees of freedom: x, y, z and yaw.


@pytest.mark.slow
def test_the_covariance_covers_the_odometry_s_error_in_nine_walks_of_ten():
    rng, policy = np.random.default_rng(0), Policy()
    courses = [generate(kind, rng) for kind in ("flat", "flat", "stairs", "stages") * 5]
    world = start_world(courses, policy.drive, FIELD_CONDITIONS, rng)
    driver, physics, robots = StudentDriver(world, policy.pilot(20)), world.physics, np.arange(20)
    odometry, noises = driver.pilot.controller.odometry, [OdometryNoise() for _ in robots]
    turns = rng.uniform(-0.4, 0.4, 20) * [course.terrain == "flat" for course in courses]
    command, fell, velocity_errors = np.column_stack([0 * turns + 0.4, turns]), robots < 0, []
    for step in range(500):
        targets = driver.targets(step, command, robots)
        truth = physics.pose.copy()
        if step == 0:
            starts = truth, odometry.pose.copy()
        for noise, pose in zip(noises, in_level_frame(odometry.pose, starts[1]), strict=True):
            noise.add(pose[:3])
        believed = odometry.velocity[:, None] @ tilt_matrix(odometry.pose[:, 3:])
        real = physics.velocity[:, None] @ quat_to_matrix(truth[:, 3:])
        velocity_errors.append((believed - real)[:, 0])
        world.step(targets)
        fell |= physics.fallen()

    real, believed = in_level_frame(truth, starts[0]), in_level_frame(odometry.pose, starts[1])
    turned = wrap_angle(yaw_of(believed[:, 3:]) - yaw_of(real[:, 3:]))
    errors, axes = np.column_stack([(believed - real)[:, :3], turned]), [0, 1, 2, 5]
    covariances = np.array([noise.covariance()[axes][:, axes] for noise in noises])
    distances = (errors * np.linalg.solve(covariances, errors[..., None])[..., 0]).sum(1)[~fell]
    assert len(distances) >= 14
    assert (distances < CHI_SQUARED_95).mean() >= 0.9
    assert np.median(distances) > 0.5  # A huge covariance would cover anything.
    stated = np.sqrt(np.diag(TWIST_COVARIANCE)[:3])
    assert 0.9 <= (np.abs(velocity_errors)[:, ~fell] < 2 * stated).mean() < 0.999
