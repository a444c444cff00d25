"""Teaching and repeating, on a robot that glides: the camera, near map and guard are real."""

from dataclasses import replace

import numpy as np
import pytest
from gliding_robot import GlidingRobot, repeat, teach

from nvm_control.rounds.follower import RoundFollower
from nvm_control.rounds.status import State, told
from nvm_perception.errors import InputError
from nvm_sim_training.terrain.builders import block, course_of, moved, stairs
from nvm_sim_training.terrain.movers import person

HIGH, FLOOR = (0, 2), block((-3, 30), (-8, 8), (-0.1, 0))


def walled(x, y):
    sides = [block((x[0] - 0.1, x[1] + 0.1), (v, v + 0.1), HIGH) for v in (y[0] - 0.1, y[1])]
    return sides + [block((u, u + 0.1), y, HIGH) for u in (x[0] - 0.1, x[1])]


def partition(x, y, door):
    return [block((x, x + 0.12), span, HIGH) for span in ((y[0], door - 0.45), (door + 0.45, y[1]))]


def building(solids, route, ground=(FLOOR,), **task):
    touchable = tuple(range(len(solids)))
    return course_of(
        "test", [*solids, *ground], route=np.array(route), untouchable=touchable, **task
    )


ROOMS = [*walled((-1, 6.5), (-1.3, 1.3)), *partition(1.5, (-1.3, 1.3), 0)]
OUT_AND_BACK, PLACES = [(2.3, 0), (5.5, 0), (0, 0)], {0: "door", 1: "küche"}


def rooms(*more, **task):
    return building([*ROOMS, *more], OUT_AND_BACK, **task)


@pytest.fixture(scope="module")
def lesson():
    return teach(rooms(), PLACES, scale=1.03)


def test_it_comes_to_a_place_from_a_poor_start_and_goes_round_a_crate(lesson):
    taught, places, _ = lesson
    crate = block((3.6, 4.0), (-0.35, 0.2), (0, 0.5))
    robot = GlidingRobot(rooms(crate), 1, (-0.15, 0.25, 0.26), scale=0.96)
    follower = RoundFollower(robot, taught, to="küche", pause=2)
    walked, visits = repeat(robot, follower, 40)
    assert follower.status == "arrived at küche"
    assert [visit.name for visit in follower.visits if visit.sure] == taught.places == [*places]
    for (here, _), (place, _) in zip(visits, places.values(), strict=True):
        assert abs(here - place) < 0.2
    assert robot.nearest > 0.08
    assert 0.4 < walked[:, 0].imag.max() < 1
    lines = "\n".join(told(follower.report()))
    assert "left the path" in lines and "s at küche" in lines
    assert follower.visits[0].picture.any()


def test_a_shut_door_blocks_it_and_it_retraces_on_request_and_later_goes_on(lesson):
    robot = GlidingRobot(rooms(block((5, 5.05), (-1.3, 1.3), HIGH)), 2)
    follower = RoundFollower(robot, lesson[0], to="küche", patience=5)
    repeat(robot, follower, 30)
    assert follower.status.startswith("blocked ") and "m after door: " in follower.status
    assert not follower.command(robot.now).any() and robot.nearest > 0.08
    follower.retrace()
    repeat(robot, follower, 30)
    assert follower.status == "arrived back at door"
    assert abs(robot.place - lesson[1]["door"][0]) < 0.25
    robot.set_course(rooms())
    follower.go_to("küche")
    repeat(robot, follower, 40)
    assert follower.status == "arrived at küche"
    assert abs(robot.place - lesson[1]["küche"][0]) < 0.2


@pytest.mark.parametrize("start", [(0, 0, 0, np.pi / 2), (4.4, 0.1, 0, 0), (3, 0, 0, np.pi)])
def test_started_elsewhere_it_stops_and_claims_nothing(lesson, start):
    robot = GlidingRobot(rooms(start=start), 3, guarded=False)
    follower = RoundFollower(robot, lesson[0], to="door")
    repeat(robot, follower, 30)
    assert follower.state == State.LOST, follower.status
    assert not any(visit.sure for visit in follower.visits)


def test_stopped_before_it_has_recognised_anything_it_is_lost_and_not_blocked():
    taught = teach(building([block((7, 7.1), (-2, 2), HIGH)], [(5, 0)]), {0: "desk"})[0]
    robot = GlidingRobot(building([block((0.8, 0.85), (-3, 3), (0, 0.3))], [(5, 0)]))
    follower = RoundFollower(robot, taught, patience=3)
    repeat(robot, follower, 30)
    assert follower.state == State.LOST and follower.status.endswith("recognised nothing yet")


def test_a_room_with_the_same_walls_and_other_furniture_is_not_claimed():
    here, there = (block((5.6, 6.5), y, HIGH) for y in ((0.7, 1.3), (-1.3, -0.7)))
    taught = teach(building([*ROOMS, here], [(5, 0)]), {0: "desk"})[0]
    robot = GlidingRobot(building([*ROOMS, there], [(5, 0)]), guarded=False)
    follower = RoundFollower(robot, taught, to="desk")
    repeat(robot, follower, 40)
    assert follower.status.endswith(
        "cannot be sure that this is desk, as the things in view differ"
    )
    assert follower.state == State.LOST and not follower.visits


def test_it_waits_for_a_person_and_while_it_may_not_walk(lesson):
    passing = person([(3.9, -1.1, 0), (3.9, 1.1, 0)], 0.6, cue=(2.2, 0, 0.2))
    robot = GlidingRobot(rooms(movers=(passing,)), 4)
    follower, robot.walking = RoundFollower(robot, lesson[0], to="küche", patience=6), "stand"
    repeat(robot, follower, 7)
    assert follower.status == "waiting while the robot is not in the mode `walk`"
    robot.walking = "walk"
    repeat(robot, follower, 40)
    assert follower.status == "arrived at küche" and robot.nearest > 0.15
    assert "for somebody to pass" in [wait["why"] for wait in follower.report()["waits"]]


def test_it_does_not_begin_what_the_battery_cannot_finish(lesson):
    robot = GlidingRobot(rooms(), guarded=False)
    robot.battery = 15
    follower = RoundFollower(robot, lesson[0])
    repeat(robot, follower, 1)
    assert follower.status.startswith("blocked at the start: the battery is at 15%")
    robot.battery = 30
    follower.go_to()
    repeat(robot, follower, 3)
    assert follower.state == State.GOING


def test_a_restart_of_the_odometry_loses_it(lesson):
    robot = GlidingRobot(rooms(), guarded=False)
    follower = RoundFollower(robot, lesson[0])
    repeat(robot, follower, 4)
    robot.odom = 0j
    assert not follower.command(robot.now).any()
    assert follower.status == "lost 1 m after the start: the odometry started again"


def test_what_cannot_be_asked_is_refused(lesson):
    robot, open_round = (
        GlidingRobot(rooms(), guarded=False),
        teach(building(ROOMS, [(1, 0)]), {})[0],
    )
    for taught, options, cause in (
        (lesson[0], {"to": "attic"}, "valid: door, küche"),
        (lesson[0], {"laps": 0}, "laps must be"),
        (lesson[0], {"pause": np.nan}, "pause must be"),
        (lesson[0], {"home": True, "to": "door"}, "no places"),
        (open_round, {"laps": 2}, "does not end where it began"),
        ("round.nvm", {}, "Round.load"),
    ):
        with pytest.raises(InputError, match=cause):
            RoundFollower(robot, taught, **options)


def test_in_a_blank_corridor_its_doubt_grows_along_it_alone_and_the_door_ends_that():
    y = (-0.8, 0.8)
    corridor = building([*walled((-1, 15), y), *partition(13, y, 0)], [(9, 0), (14, 0)])
    taught, places, _ = teach(corridor, {0: "middle", 1: "beyond"}, scale=1.03)
    robot = GlidingRobot(corridor, 5, scale=0.97, guarded=False)
    follower = RoundFollower(robot, taught)
    _, visits = repeat(robot, follower, 60)
    errors = [here - place for (here, _), (place, _) in zip(visits, places.values(), strict=True)]
    middle, beyond = follower.visits
    assert 0.3 < errors[0].real < 2 * middle.doubt and not middle.sure
    assert abs(errors[0].imag) < 0.08
    assert abs(errors[1]) < 0.15 and beyond.doubt < 0.1 and beyond.sure


@pytest.mark.slow
def test_ten_laps_end_no_further_off_than_one(lesson):
    robot = GlidingRobot(rooms(), 6, scale=0.96, guarded=False)
    follower = RoundFollower(robot, lesson[0], laps=10)
    _, visits = repeat(robot, follower, 600)
    assert follower.status == "arrived at the end" and follower.visits[-1].lap == 10
    errors = [abs(here - lesson[1]["küche"][0]) for here, _ in visits[1::2]]
    assert len(errors) == 10 and max(errors) < 0.15
    assert abs(robot.place - lesson[2][-1, 0]) < 0.15


@pytest.mark.slow
def test_it_comes_home_up_the_stairs_that_it_was_driven_down():
    ground = [
        block((-1, 2.5), (-1, 1), (-1.1, 0)),
        moved(stairs(6, -0.17, 0.28, (-1, 1), landing=4), 2.5),
    ]
    walls = [moved(wall, z=-1.1) for wall in walled((-1, 7), (-0.7, 0.7))]
    course = building(walls, [(6, 0)], ground)
    taught, _, walked = teach(course, {})
    robot = GlidingRobot(
        replace(course, start=(walked[-1, 0].real, 0.1, -1.02, 0.1)), 7, scale=0.97
    )
    follower = RoundFollower(robot, taught, home=True)
    repeat(robot, follower, 50)
    assert follower.status == "arrived at the start"
    assert abs(robot.place) < 0.3 and robot.ground == 0


@pytest.mark.slow
def test_it_backs_out_where_it_was_backed_out():
    course = building(walled((-1, 3), (-0.38, 0.38)), [(2.2, 0), (0, 0)], backwards=(1,))
    robot = GlidingRobot(course, 8)
    follower = RoundFollower(robot, teach(course, {0: "end"})[0])
    repeat(robot, follower, 40)
    assert follower.status == "arrived at the end"
    assert abs(robot.place) < 0.3 and abs(robot.yaw) < 0.2
