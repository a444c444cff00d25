"""People and other movers: in course files, in the physics and in the camera."""

import json

import numpy as np
import pytest

from nvm_control.policy.policy import Policy
from nvm_perception.errors import InputError
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot
from nvm_sim_training.terrain.builders import distances
from nvm_sim_training.terrain.course_file import course_text, read_course

FLOOR = {"format": 3, "terrain": "hall", "should_stop": True, "boxes": [[-4, -4, -1, 6, 4, 0]]}
DOOR = {"boxes": [[0, 0, 0, 0.04, 0.9, 2]], "poses": [[1, 3, 0, 0, 0], [3, 3, 0, 0, -90]]}
CROSSING = {"path": [[1.2, -2], {"to": [1.2, 0], "wait": 1}, [1.2, 2]], "speed": 2}


def saved(folder, **keys):
    (path := folder / "course.json").write_text(json.dumps(FLOOR | keys))
    return path


def standing_robot(path):
    policy = Policy()
    return SingleRobot(str(path), 0, policy.drive, policy.robot.mount, policy.robot)


def stand(robot, seconds):
    for _ in range(round(50 * seconds)):
        robot.physics.step(np.array([robot.world.drive.stand_pose]), 60, 2)


def test_a_file_with_movers_and_orders_is_written_back_whole(tmp_path):
    orders = [{"turn": 0.5, "degrees": 90, "seconds": 5}, {"leftward": 0.2, "seconds": 2}]
    cued = CROSSING | {"cue": {"near": [1, 0], "within": 0.5}, "repeat": True}
    halt = {"after_metres": 1, "seconds": 3}
    first = read_course(saved(tmp_path, people=[cued], movers=[DOOR], orders=orders, halt=halt))
    (tmp_path / "again.json").write_text(course_text(first))
    again = read_course(tmp_path / "again.json")
    assert (again.orders, again.halt) == (first.orders, (1, 3))
    for one, other in zip(first.movers, again.movers, strict=True):
        assert (one.cue, one.repeat, one.person) == (other.cue, other.repeat, other.person)
        for seconds in (0, 0.7, 2.2, 40):
            assert one.at(seconds) == pytest.approx(other.at(seconds), abs=1e-4)
    assert first.movers[1].at(9)[0, :2] == pytest.approx([3.45, -0.02])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format": 2, "people": [CROSSING]}, 'needs "format": 3'),
        ({"people": [{"path": []}]}, "person 1: path must list"),
        ({"people": [CROSSING | {"speed": 0}]}, "speed is 0"),
        ({"people": [CROSSING] * 21}, "at most 20"),
        ({"movers": [DOOR | {"poses": DOOR["poses"][::-1]}]}, "more than the last"),
        ({"orders": [{"seconds": 1}], "route": [[1, 0]]}, "give no route"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        read_course(saved(tmp_path, **keys))


def test_the_camera_sees_a_person_come_and_go(tmp_path):
    robot, nearest = standing_robot(saved(tmp_path, people=[CROSSING])), []
    for seconds in (0.1, 1.4, 1.6):
        stand(robot, seconds)
        skyline = robot.camera.capture(ROBOT)[0, :20]
        nearest.append(skyline[skyline > 0].min(initial=9))
    assert nearest[1] < 1 < 2 < min(nearest[::2])


def test_a_person_waits_for_the_cue_and_never_walks_into_the_robot(tmp_path):
    cued = CROSSING | {"cue": {"near": [3, 0], "within": 1}}
    robot = standing_robot(saved(tmp_path, people=[cued, {"path": [[0, -1], [0, 1]]}]))
    stand(robot, 3)
    moving = robot.physics.moving[0]
    assert moving.clocks[0] == 0 and moving.clocks[1] > 0.5
    assert 0.04 < distances(moving.parts[1], robot.physics.outline(ROBOT)[0]).min() < 0.1
