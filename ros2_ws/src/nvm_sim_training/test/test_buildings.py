"""Courses of any size and any storeys: in the file, the simulator, the judge and the trainer."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from programs import run
from two_storeys import UPSTAIRS

from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import A1
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import compose, yaw_quat
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.demo.outing import Outing, run_unconnected
from nvm_sim_training.demo.places import Place
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.terrain.builders import block, course_of, turned_box
from nvm_sim_training.terrain.course import MAX_BOXES
from nvm_sim_training.terrain.course_file import course_of_text, course_text, read_course
from nvm_sim_training.terrain.problems import problems_along
from nvm_sim_training.terrain.profile import profile_of
from nvm_sim_training.terrain.routes import Router
from nvm_sim_training.terrain.stretches import at_the_origin, stretches_of
from nvm_sim_training.terrain.walkable import Gait, Walkable

LENS, ONLY = Intrinsics.from_fov(48, 32), np.array([0])
HALL = {"format": 3, "terrain": "hall", "boxes": [[-1, -2, -1, 6, 2, 0]], "route": [[5, 0]]}
DOOR = [3, -0.45, 0, 3.05, 0.45, 2.05]


def course_with(content, **changes):
    return course_of_text(json.dumps(content | changes))


def physics_on(course):
    return start_world([course], Drive(), Conditions(), np.random.default_rng(0), A1).physics


def depth_ahead(physics):
    eye = compose(physics.pose, Mount((0.3, 0, 0), (0, 0, 0)).optical_pose())
    return physics.render(ONLY, eye, LENS, 4.0)[0, 12, 24]


def test_a_large_course_shows_and_holds_what_the_whole_of_it_would():
    rng, count = np.random.default_rng(0), 6000
    centres, sizes = (
        rng.uniform((2, -6, 0), (300, 6, 2), (count, 3)),
        rng.uniform(0.1, 0.4, (count, 3)),
    )
    clutter = turned_box(centres, sizes, rng.uniform(-1, 1, (count, 3)))
    tiles = [block((x, x + 1), (-8, 8), (-1, 0)) for x in range(-1, 300)]
    course = course_of("long", [*tiles, clutter], route=np.array([[299.0, 7]]))
    course = course_of_text(course_text(course))
    physics, whole = physics_on(course), (course.boxes[None], np.array([len(course.boxes)]), ONLY)
    for x in (0, 0.4, 1.3, 150, 150.45, 20):
        pose = np.array([[x, 7, 0.32, *yaw_quat(np.array(rng.uniform(-2, -1)))]])
        eye = compose(pose, Mount().optical_pose())
        expected = render_depth(*whole, eye, LENS, 4.0, course.rotations[None])
        np.testing.assert_array_equal(physics.render(ONLY, eye, LENS, 4.0), expected)
        physics.place(ONLY, pose + 2 * np.eye(7)[0], A1.stand_pose)
        for _ in range(10):
            physics.step(np.array([A1.stand_pose]), 60, 2)
        assert physics.foot_contact.all() and physics.around.counts[0] < count / 15


def test_glass_stops_the_robot_and_shows_what_is_behind_it():
    wall, pane = (
        [3, -2, 0, 3.1, 2, 2],
        {"centre": [1, 0, 1], "size": [0.01, 4, 2], "rpy_degrees": [0, 0, 5]},
    )
    course = course_of_text(course_text(course_with(HALL, walls=[wall], glass=[pane])))
    physics = physics_on(course)
    assert depth_ahead(physics) == pytest.approx(2.7 - physics.pose[0, 0], abs=0.02)
    physics.pose[0, 0], physics.velocity[0, 0] = 0.65, 1.5
    touched = [
        physics.step(np.array([A1.stand_pose]), 60, 2) or physics.fallen()[0] for _ in range(10)
    ]
    assert any(touched) and physics.pose[0, 0] < 0.8


def test_a_door_opens_and_shuts_on_time_in_a_large_course_too():
    door = {"at": [2, -0.5, 0], "width": 1, "heading_degrees": 90, "swing_degrees": -90}
    far = [[50 + x, 0, 0, 51 + x, 1, 1] for x in range(MAX_BOXES)]
    content = HALL | {"doors": [door | {"moves_at": [0.2, 2.6]}], "boxes": HALL["boxes"] + far}
    physics, seen = physics_on(course_of_text(course_text(course_with(content)))), []
    for steps in (1, 120, 120):
        for _ in range(steps):
            physics.step(np.array([A1.stand_pose]), 60, 2)
        seen.append(bool(1.5 < depth_ahead(physics) < 1.9))
    assert seen == [True, False, True]


@pytest.mark.parametrize(
    ("height", "cause"), [(0, ""), (3, "came to a waypoint on another storey")]
)
def test_a_waypoint_is_reached_only_on_its_own_storey(height, cause):
    course = course_of_text(course_text(course_with(HALL, route=[[2, 0, height], [5, 0]])))
    judge = Judge(physics := physics_on(course), [course])
    for x in (1, 2, 5):
        physics.pose[0, 0] = x
        judge.watch()
    assert (judge.passed[0], judge.causes[0]) == (not cause, cause)


@pytest.mark.parametrize(
    ("content", "changes", "found"),
    [
        (UPSTAIRS, {}, []),
        (UPSTAIRS, {"walls": [*UPSTAIRS["walls"], DOOR]}, [("wall", 3, 0)]),
        (UPSTAIRS, {"route": [[8, 0], [1, 0]]}, [("storey", 1, 0)]),
        (UPSTAIRS, {"format": 3, "glass": [[2, -2, 3.06, 2.01, 2, 5]]}, [("glass", 2, 3.06)]),
        (HALL, {"route": [[5, 0, 3]]}, [("storey", 5, 0)]),
        (HALL, {"walls": [[2, -2, 0.3, 2.2, 2, 0.5]]}, [("headroom", 2, 0)]),
        (HALL, {"walls": [[2, 0.15, 0, 3, 2, 2]]}, [("side", 2, 0)]),
        (HALL, {"walls": [[2, -2, 0, 3, 2, 0.4]]}, [("step", 2, 0), ("drop", 3, 0.4)]),
        (HALL, {"boxes": [[-1, -2, -1, 2, 2, 0], [2.5, -2, -1, 6, 2, 0]]}, [("gap", 2, 0)]),
        (
            HALL,
            {"doors": {"at": [2.2, -0.5, 0], "width": 1, "heading_degrees": 90}},
            [("mover", 2, 0)],
        ),
    ],
)
def test_each_problem_is_named_where_it_is(content, changes, found):
    course = course_with(content, **changes)
    problems = problems_along(course, profile_of(course))
    assert [(one.kind, round(one.at[0], 1), one.at[2]) for one in problems] == found


def test_nvm_course_draws_each_storey_and_fails_a_goal_on_another(tmp_path):
    (file := tmp_path / "c.json").write_text(json.dumps(UPSTAIRS | {"route": [[8, 0], [1, 0]]}))
    done = run("course", file, "--out", tmp_path / "c.png")
    assert done.returncode == 1 and "storeys at z = 0, 3.06" in done.stdout
    assert "1. After 15.0 m, at [1.01, 0.0, 0.0]: the goal is at z = 3.06" in done.stdout
    with pytest.raises(InputError, match="run `nvm course import"):
        read_course(tmp_path / "scan.ply")


def routed(content, *places):
    course = course_with(content)
    router = Router(Walkable(course.oriented(), Gait.of(A1)), np.zeros(3))
    route = router.route(np.zeros(3), np.array(places, float))
    return replace(course, route=route[1:, :2], heights=route[1:, 2], goal=None)


def test_a_way_is_found_upstairs_and_back_with_nothing_in_it():
    course = routed(UPSTAIRS, (1, 0, 3), (0, -1, 0))
    assert problems_along(course, profile_of(course)) == []
    assert [1, 0] in course.route[course.heights > 3].tolist() and course.heights[-1] == 0
    assert 45 < course.length() < 52 and len(course.route) < 30


def test_a_place_at_a_wall_is_moved_to_where_the_guard_lets_the_robot_come():
    assert routed(UPSTAIRS, (-1.95, 0, 0)).route[-1] == pytest.approx((-1.3, 0), abs=0.08)


@pytest.mark.parametrize(
    ("wall", "place", "cause"),
    [
        (DOOR, (1, 0, 3), r"no way leads .* nearest at \[2.9\d*, -?0\.\d+, 0\] and \[3\.[01]"),
        (
            [3, -0.1, 0, 3.1, 0.45, 2],
            (6, 0, 0),
            r"at \[\d\.\d+, -0.\d+, 0\] it is about 0.[23] m wide",
        ),
        (DOOR, (1, 0, 1.6), r"place 1, \[1, 0, 1.6\], has no floor .* fits at z = 0, 3.1"),
    ],
)
def test_where_there_is_no_way_the_place_is_named(wall, place, cause):
    closed = [wall, [3, -2.1, 0, 3.1, -2, 2.7], [3, 2, 0, 3.1, 2.1, 2.7]]
    with pytest.raises(InputError, match=cause):
        routed(UPSTAIRS | {"walls": UPSTAIRS["walls"] + closed}, place)


def test_training_reads_the_ground_of_the_storey_that_the_route_is_on():
    course = course_with(UPSTAIRS)
    stretches = stretches_of(course)
    assert {round(one.start[2], 2) for one in stretches} >= {0, 3.06}
    assert stretches[-1].route[-1].tolist() == course.route[-1].tolist()
    local = [at_the_origin(one) for one in stretches]
    bank, walked = Bank(local, "cpu"), set()
    for number, (stretch, moved) in enumerate(zip(stretches, local, strict=True)):
        truth = profile_of(replace(course, start=stretch.start, route=stretch.route))
        points = torch.tensor(truth.points - stretch.start[:2]).float()[None]
        ground = bank.sample(torch.tensor([number]), torch.zeros(1, 3), torch.zeros(1), points)[0]
        wrong = np.abs(ground[:, 0].numpy() + stretch.start[2] - truth.heights) > 0.002
        assert wrong.mean() < 0.03 and ground[:, 3].min() > 0.3  # But at edges; and no wall.
        assert moved.start[:3] == (0, 0, 0)
        walked |= set(truth.heights.round(2))
    assert len(walked) == 19  # Every tread.


def test_a_plain_course_is_trained_on_whole_and_a_shut_door_is_not_walked_into():
    assert stretches_of(plain := course_with(HALL))[0] is plain
    first = stretches_of(course_with(UPSTAIRS, walls=[*UPSTAIRS["walls"], DOOR]))[0]
    assert first.route[-1, 0] == pytest.approx(2.4, abs=0.02)


@pytest.mark.slow
def test_the_attention_agent_finds_its_goal_from_a_turned_start_upstairs():
    start = {"at": [0, -1, 3.06], "heading_degrees": 90}
    log = run_unconnected(
        Outing(Place(course_with(UPSTAIRS, start=start), (2, 0)), seconds=30), 0, Policy()
    )
    assert log.result()["arrived"] and log.trail[-1][1] > 0.2
