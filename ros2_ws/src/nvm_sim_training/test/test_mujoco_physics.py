"""MuJoCo's robots, under its usual contact model and the one that cross-checks it."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import A1, robot_named
from nvm_perception.geometry import yaw_of
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.evaluation.benchmark import Trial, teacher_start
from nvm_sim_training.evaluation.episodes import COMMAND, start_world
from nvm_sim_training.mujoco.model import build_model
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import block, course_of, moved, ramp, stairs
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import generate

DRIVE, FLOOR, VOID = Drive(), [[-5, -5, -1, 5, 5, 0]], [[5, 5, -1, 6, 6, 0]]
TILES = [
    [x, y, -1, x + 0.1, y + 0.1, 0] for x in np.arange(-5, 5) / 10 for y in np.arange(-5, 5) / 10
]


@pytest.fixture(params=["mujoco", "cross_check"])
def engine(request):
    return request.param


def world_on(engine, layouts, **conditions):
    courses = [Course("test", np.array(boxes, float)) for boxes in layouts]
    return field_world(engine, courses, **conditions)


def field_world(engine, courses, **conditions):
    return start_world(
        courses, DRIVE, Conditions(**conditions), np.random.default_rng(0), A1, engine
    )


def hold(world, steps, offset=0.0, robots=None):
    for _ in range(steps):
        world.step(np.tile(DRIVE.stand_pose, (world.count, 1)) + offset, robots)


def test_a_robot_stands_on_its_own_course_and_falls_by_the_rules(engine):
    world = world_on(engine, [TILES, VOID, [[-0.15, -0.02, -1, 0.15, 0.02, 0.2]]])
    physics, touched = world.physics, np.zeros(3, bool)
    for _ in range(30):
        hold(world, 1)
        touched |= physics.trunk_contact
    assert touched.tolist() == [False, False, True]
    assert physics.fallen()[:2].tolist() == [False, True]
    assert physics.foot_contact[:2].tolist() == [[True] * 4, [False] * 4]
    assert physics.velocity[1, 2] == pytest.approx(-9.81 * 0.6, rel=0.01)
    np.testing.assert_allclose(physics.accel[:2, 2], [9.81, 0], atol=1)


def test_payload_and_friction_act_on_each_robot_alone(engine):
    world, rng = world_on(engine, [FLOOR] * 3, friction=(1, 1)), np.random.default_rng(0)
    physics = world.physics
    physics.randomise(np.array([1]), Conditions(payload=(6, 6), friction=(1, 1)), rng)
    physics.randomise(np.array([2]), Conditions(friction=(0.15, 0.15)), rng)
    hold(world, 25)
    assert physics.pose[1, 2] < physics.pose[0, 2] - 0.01
    start = physics.pose[:, 1].copy()
    physics.velocity[:, 1] = 0.5
    hold(world, 25)
    moved = physics.pose[:, 1] - start
    assert moved[2] > 2 * moved[0] > 0


def test_targets_wait_for_their_delay_and_resting_robots_stay_put(engine):
    world = world_on(engine, [VOID] * 3)
    physics, resting = world.physics, world.physics.pose[2].copy()
    physics.delay_substeps[:] = 0, 4, 0
    hold(world, 1, 0.2, np.array([0, 1]))
    moved = physics.joint_pos - DRIVE.stand_pose
    assert moved[0].min() > 0.005
    assert np.abs(moved[1]).max() < 1e-4
    np.testing.assert_array_equal(physics.pose[2], resting)


def test_a_motion_follows_that_of_mujoco(engine):
    worlds = [world_on(name, [FLOOR]) for name in ("mujoco", engine)]
    for step in range(25):
        for world in worlds:
            hold(world, 1, np.tile([0, 0.15, -0.3], 4) * np.sin(step / 4))
    expected, found = (world.physics for world in worlds)
    tolerance = 0.03 if engine == "cross_check" else 0.003
    np.testing.assert_allclose(found.pose, expected.pose, atol=tolerance)
    np.testing.assert_allclose(found.joint_pos, expected.joint_pos, atol=2 * tolerance)
    np.testing.assert_allclose(found.joint_torque, expected.joint_torque, atol=100 * tolerance)


def test_sliding_feet_meet_the_forces_of_a_solver_that_runs_to_the_end():
    def exactly_solved(*arguments):
        built = build_model(*arguments)
        built.opt.iterations, built.opt.ls_iterations, built.opt.tolerance = 500, 100, 1e-12
        return built

    def start():
        slippery = replace(FIELD_CONDITIONS, friction=(0.35, 0.35))
        flight = moved(stairs(8, 0.18, 0.28, (-2, 2)), 0.4)
        courses = [course_of("stairs", [floor(), flight], finish_x=9)] * 8
        return teacher_start(
            "shipped", Trial(conditions=slippery), courses, np.random.default_rng(0)
        )

    (world, driver), exact = start(), start()[0]
    for step in range(150):
        exact.physics.batch.state[:] = world.physics.batch.state
        targets = driver.targets(step, np.tile(COMMAND, (8, 1)), np.arange(8))
        world.step(targets)
        with patch("nvm_sim_training.mujoco.model.build_model", exactly_solved):
            exact.step(targets)  # The first step builds the field's model.
        np.testing.assert_allclose(world.physics.velocity, exact.physics.velocity, atol=0.02)


def test_the_shipped_teacher_crosses_a_gap(engine):
    rng = np.random.default_rng(0)
    world, driver = teacher_start("shipped", Trial(engine=engine), [generate("stages", rng)], rng)
    world.physics.pose[:, 0] = 0.6
    for step in range(140):
        world.step(driver.targets(step, np.array([COMMAND]), np.array([0])))
        assert not world.physics.fallen()[0]
    assert world.physics.pose[0, 0] > 1.4


def test_a_robot_stands_on_a_turned_box_from_the_course_s_start(engine):
    slope = moved(ramp(4, 0.6, (-2, 2)), 1, 0, -2.3)
    world = field_world(engine, [course_of("slope", [slope], start=(3, 0, -1.96, np.pi))])
    hold(world, 30)
    feet = world.physics.leg_points(np.array([0]))[0, 2]
    np.testing.assert_allclose(feet[:, 2], -2 + 0.15 * (feet[:, 0] - 3) + 0.02, atol=0.003)
    assert abs(yaw_of(world.physics.pose[0, 3:])) > 3
    assert not world.physics.fallen()[0]  # Height alone is no fall.


def test_the_head_collides_by_the_field_s_rules_alone(engine):
    beam = block((0.25, 0.5), (-0.02, 0.02), (0.2, 0.3))
    course = course_of("beam", [floor(), beam])
    world = field_world(engine, [course, replace(course, field_rules=False)])
    world.physics.pose[:, :2] = 0
    hold(world, 1)
    assert world.physics.fallen().tolist() == [True, False]


def test_legs_are_as_long_and_feet_as_soft_as_drawn(engine):
    world = field_world(engine, [course_of("floor", [floor()])] * 2, leg_length_error=0.04)
    physics, both = world.physics, np.arange(2)
    physics.randomise(both[1:], Conditions(foot_give=(0.008, 0.008)), world.rng)
    hold(world, 50)
    assert abs(physics.leg_scale[0] - 1) > 0.01
    heights = physics.leg_points(both)[:, 2, :, 2].mean(1)
    np.testing.assert_allclose(heights, [0.02, 0.012], atol=0.0015)


@pytest.mark.parametrize(
    ("conditions", "offset", "moves"),
    [
        ({"joint_friction": (1, 1)}, 0.02, False),
        ({}, 0.02, True),
        ({"action_delay": (0.1, 0.1)}, 0.2, False),
        ({"action_delay": (0.03, 0.03)}, 0.2, True),
    ],
)
def test_dry_friction_and_long_delays_hold_a_joint_back(conditions, offset, moves):
    world = world_on("mujoco", [VOID], **conditions)
    hold(world, 5, offset)
    assert (np.abs(world.physics.joint_pos - DRIVE.stand_pose).mean() > offset / 4) == moves


def test_a_robot_stands_still_on_the_softest_feet():
    soft, rng = replace(FIELD_CONDITIONS, foot_give=(0.008, 0.008)), np.random.default_rng(0)
    physics, places = start_world([generate("flat", rng)] * 6, DRIVE, soft, rng, A1).physics, []
    for _ in range(300):
        physics.step(np.tile(DRIVE.stand_pose, (6, 1)), A1.stand_kp, A1.stand_kd)
        places.append(physics.pose[:, :3].copy())
    assert np.ptp(places[200:], axis=0).max() < 0.001


def test_a_motor_holds_its_target_by_its_own_zero():
    world = world_on("mujoco", [VOID], joint_zero_error=0.02)
    hold(world, 40)
    physics = world.physics
    assert 0.01 < np.abs(physics.joint_zero).max() <= 0.02
    np.testing.assert_allclose(
        (physics.joint_pos + physics.joint_zero)[0], DRIVE.stand_pose, 0, 1e-3
    )


def test_a_fast_weak_motor_gives_little_and_reports_what_was_asked():
    torques, weak = [], {"motor_strength": (0.8, 0.8), "action_delay": (0, 0)}
    for stage in ({}, {"torque_falls_with_speed": True}, {"reports_asked_torque": True}):
        physics = world_on("mujoco", [VOID], **weak, **stage).physics
        physics.joint_vel[0, 1] = 14
        physics.step(physics.joint_pos + np.eye(12)[1], 20, 0, substeps=1)
        torques.append(physics.joint_torque[0, 1])
    assert torques[:2] == pytest.approx([0.8 * 20, 0.8 * 33.5 * (1 - 14 / 21)])
    assert torques[2] == pytest.approx(20 * (1.8 - physics.joint_pos[0, 1]))


def test_a_go2_has_its_own_mass_and_stands():
    go2, rng = robot_named("go2"), np.random.default_rng(0)
    world = start_world([generate("ledge", rng)], DRIVE, FIELD_CONDITIONS, rng, robot=go2)
    hold(world, 40)
    assert world.physics.batch.model.body_mass.sum() == pytest.approx(go2.mass)
    assert world.physics.foot_contact.all()
    assert not world.physics.fallen()[0]
