"""Whole robots that are asked to lie down in mid-walk."""

import numpy as np
import pytest

from nvm_control.robot.spec import robot_named
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import quat_to_matrix
from nvm_sim_training.config.conditions import FIELD_CONDITIONS
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.terrain.builders import block, course_of

pytestmark = pytest.mark.slow


def lie_down(robot, parts, places, has_map=True):
    """One robot at each x. Returns them, and the most degrees that each tilted as it lay down."""
    count, course = len(places), course_of("own", parts, finish_x=5)
    trial = Trial(robot=robot_named(robot), conditions=FIELD_CONDITIONS)
    world, driver = student_start(trial, [course] * count, np.random.default_rng(0))
    robots, asked_at, tilts = WholeRobots(world, driver), np.full(count, np.inf), np.zeros(count)
    if not has_map:
        driver.pilot.controller.guard.heights = None
    for step in range(1000):
        due = np.isinf(asked_at) & (world.physics.pose[:, 0] > places)
        asked_at[due] = step
        robots.request("lie_down", np.flatnonzero(due))
        robots.sighted = step < asked_at + 100
        robots.step(step, np.tile([0.4, 0, 0], (count, 1)), np.arange(count))
        tilt = np.degrees(np.arccos(quat_to_matrix(world.physics.pose[:, 3:])[:, 2, 2].clip(max=1)))
        tilts = np.maximum(tilts, tilt * robots.in_mode(Mode.LYING_DOWN, Mode.LIMP))
        if step > asked_at.max() + 350:
            break
    return robots, tilts


@pytest.mark.parametrize("robot", ["a1", "go2"])
def test_on_a_floor_it_sinks_without_a_lurch_and_goes_limp(robot):
    robots, tilts = lie_down(robot, [block((-1, 9), (-3, 3), (-1, 0))], np.linspace(0.3, 0.5, 8))
    assert robots.in_mode(Mode.LIMP).all()
    assert tilts.max() < 10


def test_on_a_staircase_it_stays_on_its_feet_and_says_why():
    steps = [block((0.6 + 0.3 * n, 9), (-2, 2), (-1, 0.16 * (n + 1))) for n in range(8)]
    robots, _ = lie_down("a1", [block((-1, 9), (-3, 3), (-1, 0)), *steps], np.linspace(0.9, 1.2, 6))
    stayed = ["on stairs" in supervisor.stays_up for supervisor in robots.supervisors]
    assert (stayed & ~robots.world.physics.trunk_contact).sum() >= 5  # Any halt there can fail.


@pytest.mark.parametrize(("has_map", "cause"), [(True, "among gaps"), (False, "tips")])
def test_over_a_gap_it_stays_up_or_rises_again_where_it_would_topple_in(has_map, cause):
    banks = [block((-1, 0.8), (-3, 3), (-1, 0)), block((1.05, 9), (-3, 3), (-1, 0))]
    robots, tilts = lie_down("a1", banks, np.linspace(0.6, 0.9, 12), has_map)
    caught = np.array([cause in supervisor.stays_up for supervisor in robots.supervisors])
    touches = robots.world.physics.trunk_contact
    # A halt at a gap can fail, before it lies down.
    failed = (touches & robots.in_mode(Mode.HALTING) & (tilts == 0)) | (~caught & (tilts > 20))
    caught &= ~failed
    assert caught.sum() >= 3 and failed.sum() <= 1
    assert tilts[caught].max() < 25 and not touches[caught].any()
