"""The hazards suite: its courses, its cameras and its rules."""

import numpy as np
import pytest

from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import A1
from nvm_perception.camera import Mount
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.evaluation.hazard_trials import draw_camera
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.mujoco.stereo import fill_holes
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import block, course_of
from nvm_sim_training.terrain.course import Order
from nvm_sim_training.terrain.course_file import course_text, read_course
from nvm_sim_training.terrain.hazards import HAZARDS, TopSpeeds
from nvm_sim_training.terrain.movers import person


def drawn(kind, count=40, top=TopSpeeds()):  # noqa: B008
    rng = np.random.default_rng(0)
    return [HAZARDS[kind](rng, top) for _ in range(count)]


def slid(course, hazards=True, obeys=True, goes_on=False):
    """The judge of a robot that is slid along as it is told, with its legs still."""
    policy = Policy()
    world = start_world(
        [course], policy.drive, Conditions(), np.random.default_rng(0), policy.robot
    )
    physics, judge = world.physics, Judge(world.physics, [course], hazards)
    physics.pose[0, :2], judge.goes_on_after_people = 0, goes_on
    while judge.running[0]:
        physics.velocity[0, 0] = judge.command()[0, 0] * obeys
        physics.pose[0, 0] += physics.velocity[0, 0] * CONTROL_PERIOD
        judge.watch()
    return judge, physics.pose[0, 0]


@pytest.mark.parametrize("kind", HAZARDS)
def test_a_course_keeps_to_the_policy_s_speeds_and_outlasts_its_file(kind, tmp_path):
    for course in drawn(kind, 6, TopSpeeds(0.6, 0.25, 0.22)):
        commands = np.array([order.command for order in course.orders] or [(course.speed, 0, 0)])
        assert commands[:, 0].min() >= -0.25 and commands[:, 0].max() <= 0.6
        assert abs(commands[:, 2]).max() <= 0.22 and np.hypot(*commands[0, ::2]) >= 0.2
        (tmp_path / "c.json").write_text(course_text(course))
        again = read_course(tmp_path / "c.json")
        for field in ("boxes", "untouchable", "movers", "orders"):
            assert len(getattr(again, field)) == len(getattr(course, field))
        assert again.halt == course.halt


def test_an_unseen_edge_lies_the_way_that_it_is_told_to_go():
    for course in drawn("unseen_edge"):
        forward, _, leftward = course.orders[0].command
        assert forward <= 0 and 0.6 <= course.boxes[0, 3] <= 1.5
        assert abs(np.angle(complex(forward, leftward) * np.exp(1j * course.start[3]))) < 0.53


def test_a_person_comes_into_the_way_far_enough_ahead():
    for course in drawn("people"):
        (walker,) = course.movers
        seconds = next(t for t in np.arange(0, 9, 0.01) if abs(walker.pose_at(t)[1]) <= 0.4)
        assert 0.88 <= walker.cue[2] - course.speed * seconds <= 1.6


def test_a_quarter_of_the_cameras_are_level():
    rng = np.random.default_rng(0)
    pitches = np.array([draw_camera(Mount(), n, rng).mount.rpy_degrees[1] for n in range(200)])
    down = pitches[pitches != 0]
    assert len(down) == 150 and 20 <= down.min() < 21 and 34 < down.max() <= 35


def test_holes_are_filled_from_the_left():
    assert fill_holes(np.array([[0, 2, 0, 0, 3, 0]])).tolist() == [[0, 2, 2, 2, 3, 3]]


def test_walking_up_to_a_person_fails_at_15_cm():
    course = course_of("hall", [floor()], finish_x=3, movers=(person([(1.5, 0.1, 0)], 1),))
    judge, x = slid(course)
    assert judge.causes[0] == "walked up to a person"
    assert 1.44 - 0.27 - x == pytest.approx(0.15, abs=0.02)


@pytest.mark.parametrize(("ahead", "what"), [(0.33, " a person"), (0.6, "")])
def test_a_trunk_that_meets_somebody_has_fallen_and_the_cause_says_so(ahead, what):
    course = course_of("hall", [floor()], finish_x=3, movers=(person([(ahead, 0.1, 0)], 1),))
    world = start_world([course], Policy().drive, Conditions(), np.random.default_rng(0), A1)
    judge = Judge(world.physics, [course])
    world.physics.pose[0, :2], world.physics.trunk_contact[0] = 0, True
    judge.watch()
    assert judge.fell[0] and judge.causes[0] == f"fell: the trunk or the head touched{what}"


@pytest.mark.parametrize(("beside", "touched"), [(0.1, True), (0.4, False)])
def test_where_it_goes_on_after_people_it_notes_what_happened(beside, touched):
    course = course_of("hall", [floor()], finish_x=3, movers=(person([(1.5, beside, 0)], 1),))
    judge, x = slid(course, goes_on=True)
    assert judge.crowded[0] and judge.brushed[0] == touched and x > 2.9


def test_among_hazards_not_even_a_foot_may_touch():
    parts = [floor(), block((1, 1.03), (-2, 2), (0, 0.02))]
    course = course_of("bar", parts, finish_x=2, untouchable=(1,))
    assert slid(course, hazards=False)[0].passed[0]
    assert slid(course)[0].causes[0] == "a leg touched the wall"


def test_orders_are_given_in_turn_and_a_distance_must_be_gone():
    orders = Order((0.5, 0, 0), 9, metres=1), Order((0, 0, 0), 2), Order((-0.2, 0, 0), 1)
    course = course_of("floor", [floor()], should_stop=True, orders=orders)
    judge, x = slid(course)
    assert judge.passed[0] and (x, judge.seconds[0]) == pytest.approx((0.8, 5), abs=0.07)
    assert slid(course, obeys=False)[0].causes[0] == "did not go as told"
