"""Training's own physics and depth, against MuJoCo's."""

import numpy as np
import pytest
import torch

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import robot_named
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import compose, quat_from_rpy, quat_to_matrix
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.boxes import packed
from nvm_sim_training.engine.rays import FAR, Rays
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.builders import block, course_of, turned_box
from nvm_sim_training.terrain.generators import generate

pytestmark = pytest.mark.slow  # The kernels take half a minute to compile.

STAND = np.array(Drive().stand_pose)
FIRST = np.array([0])


def both_engines(parts, pose, name="a1", friction=1.0):
    robot = robot_named(name)
    course = parts if hasattr(parts, "boxes") else course_of("test", parts)
    ours = Robots(1, robot, torch.from_numpy(packed(course.oriented())))
    ours.spans[:, 1] = len(course.boxes)
    ours.traits[:, [at.LINK_MASS, at.LEG_SCALE, at.ARMATURE]] = 1
    contact = [at.FRICTION, at.STIFFNESS, at.CONTACT_TIME, at.CREEP]
    ours.traits[:, contact] = torch.tensor([friction, 1e4, 0.02, 0.0005])
    ours.traits[:, at.KP : at.DRY_FRICTION] = torch.tensor([30, 0.75, 1]).repeat_interleave(12)
    ours.position[:] = torch.tensor(pose[:3])
    ours.rotation[:] = torch.tensor(quat_to_matrix(np.array(pose[3:], float)))
    ours.joint_pos[:] = ours.targets[:] = torch.tensor(STAND)
    theirs = Physics(1, robot, 1)
    theirs.set_course(0, course)
    theirs.batch.expand("geom_friction")[..., 0] = friction
    theirs.place(FIRST, np.array([pose], float), STAND)
    return ours, theirs


def run(ours, theirs, steps, swing=0.0):
    phases = np.random.default_rng(0).uniform(0, 6, 12)
    for step in range(steps):
        targets = (STAND + swing * np.sin(0.26 * step + phases))[None]
        ours.step(torch.tensor(targets).float())
        theirs.step(targets, 30, 0.75)


@pytest.mark.parametrize("name", ["a1", "go2"])
def test_free_flight_is_mujocos(name):
    ours, theirs = both_engines([block((-1, 1), (-1, 1), (-9, -8))], [0, 0, 0, 1, 0, 0, 0], name)
    run(ours, theirs, 25, swing=0.4)
    assert np.ptp(theirs.joint_pos - STAND) > 0.3
    np.testing.assert_allclose(ours.joint_pos, theirs.joint_pos, atol=1e-4)
    np.testing.assert_allclose(ours.position, theirs.pose[:, :3], atol=1e-4)
    np.testing.assert_allclose(ours.rotation, quat_to_matrix(theirs.pose[:, 3:]), atol=1e-4)


@pytest.mark.parametrize(("friction", "slides"), [(0.9, False), (0.12, True)])
def test_a_robot_stands_on_a_slope_or_slides_as_in_mujoco(friction, slides):
    slope = turned_box((0, 0, 0), (20, 4, 0.2), (0, 0.2, 0))
    pose = compose(np.r_[0, 0, 0, slope[0, 6:]], np.array([0, 0, 0.413, 1, 0, 0, 0]))
    ours, theirs = both_engines([slope], pose, friction=friction)
    run(ours, theirs, 50)
    assert (theirs.pose[0, 0] - pose[0] > 0.25) == slides
    np.testing.assert_allclose(ours.position, theirs.pose[:, :3], atol=0.03)
    if not slides:
        weight = 9.81 * robot_named("a1").mass
        assert ours.foot_forces[0, :, 2].sum() == pytest.approx(weight, rel=0.1)


def test_a_shin_rests_on_an_edge_and_the_head_strikes_a_wall():
    floor = block((-2, 2), (-2, 2), (-1, 0))
    under_the_knees = block((-0.4, -0.26), (-1, 1), (0, 0.085))
    ours, theirs = both_engines([floor, under_the_knees], [0, 0, 0.33, 1, 0, 0, 0])
    run(ours, theirs, 20)
    assert ours.leg_contacts == theirs.leg_contacts[0] == 2
    np.testing.assert_allclose(ours.position, theirs.pose[:, :3], atol=0.015)
    assert ours.hull_gap > 0
    for wall, struck in ((0.265, True), (0.3, False)):
        parts = [floor, block((wall, 1), (-1, 1), (0.2, 1))]
        ours, theirs = both_engines(parts, [0, 0, 0.312, 1, 0, 0, 0])
        run(ours, theirs, 1)
        assert bool(ours.hull_gap <= 0) == theirs.fallen()[0] == struck


@pytest.mark.parametrize("kind", ["stones", "rubble", "open_stairs", "ramp", "furniture"])
def test_depth_is_the_evaluators(kind):
    course, lens = generate(kind, np.random.default_rng(0)), Intrinsics.from_fov(64, 64)
    pose = np.r_[0.8, 0.1, 0.3, quat_from_rpy([0.1, -0.1, 0.2])]
    ours, theirs = both_engines(course, pose)
    eye = compose(pose, Mount().optical_pose())[None]
    place = torch.tensor(eye[:, :3]).float(), torch.tensor(quat_to_matrix(eye[:, 3:])).float()
    depth, expected = Rays(ours, lens).render(*place).numpy(), theirs.render(FIRST, eye, lens, FAR)
    assert (expected > 0).mean() > 0.5
    assert (np.abs(depth * (depth < FAR) - expected) > 1e-3).mean() < 0.003


def test_the_softest_foot_does_not_sink_into_a_crack():
    front, rear = 0.1805 - 0.0146, -0.1805 - 0.0146
    spans = [(-1, rear - 0.01), (rear + 0.01, front - 0.01), (front + 0.01, 1)]
    ours, _ = both_engines([block(x, (-1, 1), (-1, 0)) for x in spans], [0, 0, 0.38, 1, 0, 0, 0])
    ours.traits[:, at.STIFFNESS] = 3000
    for _ in range(25):
        ours.step(torch.tensor(STAND[None]).float())
        assert ours.feet[..., 2].min() > 0
    assert ours.foot_forces[..., 2].sum() > 60
