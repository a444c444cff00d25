"""Course format 2, and `nvm course`."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from programs import error_of, result_of

from nvm_perception.errors import InputError
from nvm_sim_training.terrain.builders import corners, course_of, turned_box
from nvm_sim_training.terrain.course_file import course_text, read_course
from nvm_sim_training.terrain.generators import FIELD_TERRAINS, generate
from nvm_sim_training.terrain.profile import SPACING, ground_along

SAMPLE = Path(__file__).parents[3] / "test_support/samples/2/course.json"
PLAIN = {"format": 2, "terrain": "lab", "finish_x": 4, "boxes": [[-1, -2, -1, 6, 2, 0]]}
STAIRS = {"at": [1, 0, 0], "steps": 3, "rise": 0.17, "tread": 0.28, "width": 1}


def course_from(tmp_path, text):
    (tmp_path / "c.json").write_text(text if isinstance(text, str) else json.dumps(text))
    return read_course(tmp_path / "c.json")


def test_the_sample_s_ground_is_where_its_measures_say():
    course = read_course(SAMPLE)
    heights = ground_along(course)[(np.array([1, 1.6, 1.9, 2.2, 6]) / SPACING).astype(int)]
    np.testing.assert_allclose(
        heights, [0.5, 0.33, 0.16, -0.01, np.tan(np.radians(10)) - 0.01], 0, 2e-3
    )
    assert (course.speed, course.backwards, course.length()) == (0.3, (2,), 8.5)
    assert course.boxes[list(course.untouchable)].round(6).tolist() == [[-1, 4.5, 0, 6, 4.6, 2]]
    assert course.field_rules and course.start == (0, 0, 0.5, np.pi / 2)


@pytest.mark.parametrize("kind", FIELD_TERRAINS)
def test_a_saved_course_is_the_same_course(tmp_path, kind):
    course = generate(kind, np.random.default_rng(2))
    again = course_from(tmp_path, course_text(course))
    ours, theirs = (corners(each.oriented()).reshape(-1, 24) for each in (course, again))
    assert ours.shape == theirs.shape
    assert np.abs(ours[:, None] - theirs).max(2).min(1).max() < 1e-5
    np.testing.assert_allclose(again.path(), course.path(), atol=1e-5)
    assert (again.backwards, again.should_stop) == (course.backwards, course.should_stop)
    assert (again.goal is None, len(again.untouchable)) == (course.goal is None, kind == "wall")


def test_a_box_stood_on_its_end_is_saved_as_it_stands(tmp_path):
    parts = [turned_box((0, 0, -0.5), (1, 2, 3), (0.3, np.pi / 2, 0.7))]
    again = course_from(tmp_path, course_text(course_of("end", parts)))
    np.testing.assert_allclose(corners(again.oriented()), corners(parts[0]), atol=1e-5)


def test_one_flight_needs_no_list_and_a_route_may_begin_at_the_start(tmp_path):
    content = PLAIN | {"stairs": STAIRS, "route": [[0, 0], [1.7, 0]]}
    del content["finish_x"]
    course = course_from(tmp_path, content)
    assert course.route.tolist() == [[1.7, 0]]
    assert ground_along(course)[-1] == pytest.approx(0.51)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"stairs": [STAIRS | {"rise": 17}]},
            "stairs 1: rise is 17, and must be from -1 to 1 metres",
        ),
        ({"stairs": [STAIRS, STAIRS | {"steps": 2.5}]}, "stairs 2: steps is 2.5"),
        ({"stairs": [STAIRS | {"riser": 1}]}, "stairs 1: unknown key 'riser'"),
        ({"stairs": [STAIRS | {"at": [1, 0]}]}, r"at must be 3 numbers, \[x, y, z\]"),
        ({"stairs": [STAIRS | {"at": [0.1, 0, 0]}]}, "stairs 1: it is where the robot starts"),
        ({"boxes": [[-1, -2, -1, 6, 2, 0]] * 200_001}, "at most 200,000"),
        ({"boxes": [[-1, -2, -1, 6, 2, 0], [1, 1, 1, 2, 2, True]]}, "box 2: z_max has True"),
        ({"glass": [[1, 1, 0, 2, 2, 1]]}, 'needs "format": 3'),
        ({"format": 3, "doors": {"at": [2, 0, 0], "width": 1, "every": 9}}, "door 1: to repeat"),
        ({"finish_x": None, "route": [[3, 0, 0, 0]]}, "waypoint 1: it must be 2 or 3 numbers"),
        ({"ramp": {"at": [1, 0, 0], "length": 2, "width": 1}}, "either rise or slope_degrees"),
        ({"turned_boxes": [{"centre": [2, 0, 0], "size": [1, 0, 1]}]}, "turned box 1: every size"),
        ({"start": {"at": [0, 0, 1]}}, r"starts at \[0, 0, 1\], with no ground"),
        ({"start": [0, 0, 0]}, "start must be like"),
        ({"start": {"heading_degrees": 180}}, "give a route"),
        ({"route": [[3, 0]]}, "drop finish_x"),
        ({"finish_x": None, "route": [[3, 0], [3, 0]]}, "from the one before"),
        ({"finish_x": None, "route": [[1500, 0], [0, 0]]}, "the route is 3000 metres"),
        ({"finish_x": None}, "give a finish_x or a route"),
        ({"speed": 0}, "speed is 0"),
        ({"should_stop": "no"}, "true or false"),
        ({"goal": [0, 0, 0, 1, 1, 1]}, "the finish is outside the goal"),
        ({"format": "2"}, "without quotes"),
    ],
)
def test_a_bad_course_names_the_part_and_the_cause(tmp_path, changes, cause):
    content = {key: value for key, value in (PLAIN | changes).items() if value is not None}
    with pytest.raises(InputError, match=cause):
        course_from(tmp_path, content)


def test_nvm_course_measures_draws_and_saves_a_course(tmp_path):
    down = [[-1, -1, -1, 1, 1, 0], [1.25, -1, -1, 2, 1, 0], [2, -1, -1, 5, 1, -0.3]]
    course_from(tmp_path, PLAIN | {"format": 1, "boxes": down})
    options = ("course", tmp_path / "c.json", "--out", tmp_path / "c.png")
    found = result_of(*options, "--save", tmp_path / "c.json")
    assert (found["step"], found["drop"], found["gap"]) == (0, 0.3, 0.25)
    assert "--suite field" in found["warnings"][0]
    assert cv2.imread(str(tmp_path / "c.png")).std() > 10
    assert read_course(tmp_path / "c.json").field_rules
    assert not read_course(tmp_path / "c.old-1.json").field_rules
    assert "c.npz is missing" in error_of(*options[:2], "--watch", "--out", tmp_path / "c.mp4")
