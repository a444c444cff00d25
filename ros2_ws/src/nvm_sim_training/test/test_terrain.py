import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_perception.errors import InputError
from nvm_sim_training.mujoco.single import SCENES
from nvm_sim_training.terrain.course import MAX_BOXES
from nvm_sim_training.terrain.course_file import read_course, read_courses
from nvm_sim_training.terrain.generators import generate

rngs = st.integers(0, 10**6).map(np.random.default_rng)
GROUND = [-1, -1.5, -1, 1, 1.5, 0]
COURSE = {
    "format": 1,
    "terrain": "Prüfung",
    "finish_x": 2,
    "boxes": [GROUND, [1.2, -1, -1, 3, 1, 0]],
}


def within(values, low, high):
    return (np.asarray(values) >= low - 1e-9).all() and (np.asarray(values) <= high + 1e-9).all()


@given(rngs)
def test_stages_follow_the_benchmark(rng):
    boxes = generate("stages", rng).boxes
    assert within(boxes[1:-1, 3] - boxes[1:-1, 0], 0.8, 1.2)
    gaps = boxes[1:, 0] - boxes[:-1, 3]
    np.testing.assert_allclose(gaps, np.interp(boxes[:-1, 3], [1, 7], [0.1, 0.3]))
    assert boxes[-3, 3] < 7.5 <= boxes[-2, 3]


@given(rngs)
def test_stairs_follow_the_benchmark(rng):
    boxes = generate("stairs", rng).boxes
    treads, rises = boxes[1:-1], np.diff(boxes[:-1, 5])
    assert within(treads[:, 3] - treads[:, 0], 0.3, 0.6)
    assert within(rises[treads[:, 0] < 4.5], 0.05, 0.15)
    assert within(-rises[(treads[:, 0] >= 4.5) & (treads[:, 5] > 0)], 0.05, 0.15)
    assert treads[:, 5].min() >= 0


@given(rngs)
def test_stones_follow_the_benchmark(rng):
    boxes = generate("stones", rng).boxes
    stones, same_row = boxes[1:-1], np.diff(boxes[1:-1, 0]) == 0
    assert len(boxes) <= MAX_BOXES
    assert within(stones[:, 3:5] - stones[:, :2], 0.2, 0.35)
    assert within((stones[1:, 1] - stones[:-1, 4])[same_row], 0.05, 0.1)
    starts, ends = np.unique(boxes[:, 0])[1:], np.unique(boxes[:, 3])[:-1]
    np.testing.assert_allclose(starts - ends, np.interp(ends, [1, 7], [0.05, 0.15]))


@given(rngs)
def test_obstacles_follow_the_benchmark(rng):
    pillars = generate("obstacles", rng).boxes[4:]
    x, y = (pillars[:, :2] + pillars[:, 3:5]).T / 2
    assert len(pillars) == 10
    assert within(x, 2, 7.5) and within(y, -1.3, 1.3)
    assert (np.hypot(x - x[:, None], y - y[:, None]) + 2 * np.eye(10)).min() >= 1.1
    assert ((np.abs(y) <= 0.1) & (x >= 2.5) & (x <= 6.5)).any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_course_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = json.dumps(COURSE, indent=2, ensure_ascii=False)
    (tmp_path / "Lab 1.JSON").write_text(text, encoding, newline="\r\n")
    (tmp_path / "._Lab 1.json").write_bytes(b"\0\5")
    (course,) = read_courses(tmp_path)
    assert (course.terrain, course.boxes.tolist()) == (COURSE["terrain"], COURSE["boxes"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"boxes": [GROUND, [3, -1, -1, 2, 1, 0]]}, r"box 2: x_min \(3\) must be less than x_max"),
        ({"boxes": [GROUND, [1, 2, 3]]}, "box 2: must be six numbers"),
        ({"boxes": [GROUND, [1, -1, -1, 2, "1", 0]]}, "box 2: y_max has '1'"),
        ({"boxes": [GROUND, [0, -1, 0, 2, 1, 1]]}, "box 2: it is where the robot starts"),
        ({"boxes": [[1, -1, -1, 2, 1, 0]]}, "under its feet"),
        ({"boxes": [GROUND] * 401}, "1 to 400"),
        ({"finish": 3}, "unknown key 'finish'"),
        ({"format": 4}, "this release reads 1 to 3"),
        ({"speed": 0.2}, 'needs "format": 2'),
    ],
)
def test_a_bad_course_names_the_box_and_the_cause(tmp_path, changes, cause):
    (tmp_path / "c.json").write_text(json.dumps(COURSE | changes))
    with pytest.raises(InputError, match=cause):
        read_course(tmp_path / "c.json")


def test_the_paper_s_scenes_have_its_dimensions():
    stages, steps = (read_course(SCENES[name]).boxes for name in ("four_stages", "three_steps"))
    stages = stages[stages[:, 5] == 0]
    np.testing.assert_allclose(stages[1:, 0] - stages[:-1, 3], [0.15, 0.2, 0.3])
    np.testing.assert_allclose(np.diff(steps[:, 5]), [0.03, 0.06, 0.1])
