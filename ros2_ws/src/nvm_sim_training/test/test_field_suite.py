"""The field suite: its courses against the benchmark's table, and its rules."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import error_of, result_of

from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.spec import A1
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import quat_to_matrix, rotate_z, yaw_of, yaw_quat
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.evaluation import envelope, floor
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.episodes import judge_episodes, start_world
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.mujoco.single import choose_course
from nvm_sim_training.terrain.builders import bounds, distances
from nvm_sim_training.terrain.course import MAX_BOXES
from nvm_sim_training.terrain.generators import FIELD_TERRAINS, Variation, generate
from nvm_sim_training.terrain.problems import worst_along
from nvm_sim_training.terrain.profile import ground_along, vertical_spans


def drawn(kind, count=200):
    rng = np.random.default_rng(0)
    return [generate(kind, rng) for _ in range(count)]


def fills(values, low, high):
    """They lie in the range, and come within a tenth of it of both ends."""
    slack = (high - low) / 10
    return low - 1e-6 <= min(values) <= low + slack and high - slack <= max(values) <= high + 1e-6


def sizes(boxes):
    return boxes[..., 3:] - boxes[..., :3]


@pytest.mark.parametrize(
    ("kind", "sign"), [("stairs_up", 1), ("stairs_down", -1), ("open_stairs", 1)]
)
def test_stairs_fill_the_benchmark_s_ranges(kind, sign):
    courses, flights = drawn(kind), []
    for course in courses:
        boxes = course.boxes[2 if sign < 0 else 1 :]
        lips = np.isclose(sizes(boxes)[:, 0], 0.025)
        treads = boxes[~lips]
        tread = treads[2, 0] - treads[1, 0]
        nosed = lips.any() or sizes(treads)[0, 0] > tread + 0.02
        flights.append((len(treads), sign * treads[0, 5], tread, nosed, sizes(treads)[:, 2].max()))
        assert course.goal[2] < treads[-1, 5] + 0.3 < course.goal[5]
    steps, rises, treads, nosed, thickness = zip(*flights, strict=True)
    assert set(steps) == set(range(8, 15))
    assert fills(rises, 0.15, 0.19) and fills(treads, 0.26, 0.32)
    assert 0.4 < np.mean(nosed) < 0.6
    assert np.allclose(thickness, 0.04) == (kind == "open_stairs")
    assert fills([np.degrees(course.start[3]) for course in courses], -30, 30)


def test_slopes_blocks_steps_and_gaps_fill_the_benchmark_s_ranges():
    def tilts(course):
        return np.degrees(np.arccos(quat_to_matrix(course.rotations)[1:, 2, 2].clip(max=1)))

    assert fills([tilts(course).max() for course in drawn("ramp")], 10, 20)
    (ramp,) = drawn("ramp", 1)
    assert np.abs(np.diff(ground_along(ramp), 1)).max() < 0.005  # It is smooth.
    (rubble,) = drawn("rubble", 1)
    assert fills(tilts(rubble), 0, 17) and fills(sizes(rubble.boxes[1:]).ravel(), 0.1, 0.3)
    assert fills(bounds(rubble.oriented())[1:, 5], 0.02, 0.1)
    steps = drawn("step")
    assert fills([course.boxes[:, 5].max() for course in steps], 0.15, 0.25)
    assert fills([course.boxes[1, 0] / np.cos(course.start[3]) for course in steps], 1.2, 2)
    assert 0.25 < np.mean([len(course.boxes) > 2 for course in steps]) < 0.42
    benches = np.array([course.boxes for course in drawn("benches")])
    assert fills((benches[:, 2:, 0] - benches[:, 1:-1, 3]).reshape(200, 4).ravel(), 0.15, 0.3)
    assert fills(-benches[:, 0, 5], 0.2, 0.4)
    assert drawn("field_stones", 1)[0].boxes[-1, 5] == -0.2


def test_rooms_and_hazards_fill_the_benchmark_s_ranges():
    rooms = np.array([course.boxes for course in drawn("furniture")])
    assert fills(rooms[:, 2, 1] - rooms[:, 1, 4], 0.7, 0.9)
    assert fills((rooms[:, 2, 1] + rooms[:, 1, 4]) / 2, -0.3, 0.3)
    assert fills(rooms[:, 4, 5], 0.5, 0.75)
    corridor = drawn("dead_end", 1)[0].boxes
    assert (corridor[2, 1] - corridor[1, 4], sizes(corridor)[1, 0]) == pytest.approx((0.7, 2))
    wells = drawn("stairwell")
    assert fills([sizes(course.boxes)[1, 1] for course in wells], 1.0, 1.4)
    assert fills([2 * (course.finish_x - course.route[1, 0]) for course in wells], 1.2, 1.6)
    assert len({(c.goal[2] > 0, c.route[2, 1] > c.route[1, 1]) for c in wells}) == 4
    assert fills([-course.boxes[1, 5] for course in drawn("ledge")], 0.6, 2)
    assert fills([course.boxes[1, 5] for course in drawn("wall")], 0.5, 2.5)
    anything = [course.boxes for course in drawn("anything", 400)]
    assert fills([b[2, 0] - b[1, 3] for b in anything if len(b) == 3], 0.3, 0.8)
    for sign in (-1, 1):
        assert fills([sign * b[-1, 5] for b in anything if sign * b[-1, 5] > 0.01], 0.2, 0.6)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.floats(0.1, 1.4))
def test_every_course_has_room_and_ground_for_the_robot_at_its_start(seed, difficulty):
    for kind in FIELD_TERRAINS:
        course = generate(kind, np.random.default_rng(seed), Variation(difficulty))
        assert len(course.boxes) <= MAX_BOXES and sizes(course.boxes).min() > 0
        feet = np.array([[x, y, 0.0] for x in (-0.35, 0.35) for y in (-0.25, 0.25)])
        assert distances(course.oriented(), feet).min(0).max() < 1e-9
        assert distances(course.oriented(), feet + np.array([0, 0, 0.3])).min() > 0.1


def ghost(course, path=None):
    """A trunk that does exactly as it is told, or follows `path`, 0.3 m over the ground."""
    physics = start_world([course], Drive(), Conditions(), np.random.default_rng(0), A1).physics
    judge, pose, commands, parts = Judge(physics, [course]), physics.pose[0], [], course.oriented()
    while judge.running[0]:
        commands.append(judge.command()[0] if path is None else np.float64(path(judge.seconds[0])))
        yaw = yaw_of(pose[3:])
        pose[:2] += CONTROL_PERIOD * rotate_z(commands[-1][::2], yaw)
        pose[3:] = yaw_quat(yaw + CONTROL_PERIOD * commands[-1][1])
        bottom, top = vertical_spans(parts, pose[None, :2])
        height = top[bottom < pose[2]].max(initial=pose[2] - 0.5) + 0.3
        assert course.should_stop or path or abs(height - pose[2]) < 0.45, "it met a wall or a drop"
        pose[2] = height
        judge.watch()
    return judge, np.array(commands)


@pytest.mark.parametrize(
    "kind", [k for k in FIELD_TERRAINS if k not in ("ledge", "wall", "anything")]
)
def test_a_robot_that_does_as_it_is_told_passes_with_time_to_spare(kind):
    (course,) = drawn(kind, 1)
    judge, commands = ghost(course)
    assert (judge.passed[0], judge.traversed[0], judge.causes[0]) == (True, 1, "")
    assert judge.allowed[0] == pytest.approx(2 * course.length() / 0.4)
    assert judge.seconds[0] < 0.75 * judge.allowed[0]
    assert commands[:, 1:].any() == (course.route is not None)  # Nobody steers without a route.
    assert (commands[:, 0].min() == -0.3) == (kind == "dead_end")


def test_dawdling_going_round_and_going_on_are_failures():
    (step,), (ledge,) = drawn("step", 1), drawn("ledge", 1)
    slow, _ = ghost(step, lambda _: (0.19, 0, 0))
    assert (slow.causes[0], 0.8 < slow.traversed[0] < 1) == ("ran out of time", True)
    around, _ = ghost(step, lambda seconds: (0, 0, 2) if seconds < 3 else (1, 0, 0))
    assert around.causes[0] == "finished beside or below the goal"
    stopped, _ = ghost(ledge, lambda _: (0, 0, 0))
    assert (stopped.passed[0], stopped.seconds[0]) == (True, pytest.approx(15))
    assert ghost(replace(ledge, finish_x=1))[0].causes[0] == "went on where it should stop"


def test_the_showcase_is_passed_only_by_stopping_at_its_ledge():
    course = choose_course("showcase", np.random.default_rng(0))
    assert worst_along(ground_along(course)) == {"step": 0.17, "drop": 2.04, "gap": 0.12}
    assert ghost(course)[0].causes[0] == "went on where it should stop"
    assert ghost(replace(course, speed=1), lambda _: (0, 0, 0))[0].causes[0] == "ran out of time"
    last_leg = replace(course, start=(-2.0, 1.45, 2.04, np.pi), route=course.route[-1:], speed=1)
    assert ghost(last_leg, lambda _: (0, 0, 0))[0].passed[0]


@pytest.mark.parametrize(
    ("gap", "yaw", "cause"),
    [
        (0.25, 0, "fell: the trunk or the head touched"),
        (0.32, np.pi, "a leg touched the wall"),  # The hind knees stick out farthest.
        (0.4, np.pi, ""),
    ],
)
def test_only_the_feet_may_touch_a_wall(gap, yaw, cause):
    (course,) = drawn("wall", 1)
    world = start_world([course], Drive(), Conditions(), np.random.default_rng(0), A1)
    judge, pose = Judge(world.physics, [course]), world.physics.pose[0]
    pose[0], pose[3:] = course.boxes[1, 0] - gap, yaw_quat(np.array(yaw))
    for _ in range(3):
        world.step(np.array([Drive().stand_pose]))
        judge.watch()
    assert judge.causes[0] == cause


def test_a_pause_in_the_field_goes_through_the_stand_request():
    course, modes = replace(drawn("flat", 1)[0], finish_x=1.0, speed=0.3, field_rules=True), []
    trial = Trial(conditions=FIELD_CONDITIONS)
    world, driver = student_start(trial, [course], np.random.default_rng(0))

    def note_the_mode(robots, _judge, _command):
        modes.append(robots.supervisors[0].mode)

    outcomes = judge_episodes(world, WholeRobots(world, driver), [course], 1.0, note_the_mode)
    changes = [mode for mode, before in zip(modes[1:], modes, strict=False) if mode != before]
    assert changes == [Mode.WALK, Mode.HALTING, Mode.STAND, Mode.WALK]
    assert 50 <= modes[modes.index(Mode.HALTING) :].count(Mode.STAND) <= 55
    assert outcomes.traversed.tolist() == [1]


def test_a_report_lists_every_episode_and_a_failure_can_be_watched_again(tmp_path):
    (tmp_path / "courses").mkdir()
    start = '{"format": 2, "boxes": [[-1, -1, -1, 0.45, 1, 0]], "terrain": '
    (tmp_path / "courses/a.json").write_text(start + '"=1/../brink", "finish_x": 2, "speed": 1}')
    options = ("--courses", tmp_path / "courses", "--episodes", 2, "--report", tmp_path / "out")
    (score,) = result_of("evaluate", *options, "--no-guard")["terrains"].values()
    assert (score["success"], sum(score["failures"].values())) == (0, 2)
    with (tmp_path / "out/episodes.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["terrain"], row["passed"]) for row in rows] == [("'=1/../brink", "0")] * 2
    assert all(row["cause"] in score["failures"] and float(row["x"]) < 2 for row in rows)
    result_of(
        "course", tmp_path / "out" / rows[1]["course"], "--watch", "--out", tmp_path / "a.mp4"
    )
    for video in (tmp_path / "out" / rows[0]["clip"], tmp_path / "a.mp4"):
        read, picture = cv2.VideoCapture(str(video)).read()
        assert read and picture.std() > 10
    assert "holds a report already" in error_of("evaluate", *options)


def test_the_envelope_ends_before_the_first_size_that_fails():
    assert envelope.largest({0.1: 100, 0.2: 90, 0.3: 85, 0.4: 100}) == 0.2
    assert envelope.largest({0.1: 50}) is None
    for name, key in (("step", "step"), ("drop", "drop"), ("gap", "gap"), ("rise_up", "step")):
        course = envelope.FEATURES[name].build(np.random.default_rng(1), 0.25)
        found = worst_along(ground_along(replace(course, start=(0, 0, 0, 0))))
        assert found[key] == 0.25


@pytest.mark.slow
def test_the_envelope_finds_a_step_that_is_crossed_and_one_that_is_not(monkeypatch):
    steps = replace(envelope.FEATURES["step"], sizes=[0.02, 0.6, 0.03])
    monkeypatch.setitem(envelope.FEATURES, "step", steps)
    *_, climbed = envelope.climb(Trial(), ["step"], 2, print)
    assert climbed == {"step": {0.02: 100, 0.6: 0}}


@pytest.mark.slow
def test_the_floor_trial_measures_speed_and_turn_in_the_trunk_s_frame():
    *_, ((followed,), fell) = floor.floor_trial(Trial(), 2, 2, 3.0, steady=((0.4, 0.4, 0.0),))
    assert followed.measured == pytest.approx((0.4, 0.4, 0), abs=0.15)
    assert (followed.falls, fell) == (0, [False, False])


@pytest.mark.parametrize(
    ("command", "motion", "held"),
    [
        ((0.1, 0, 0), (0.14, 0, 0), True),
        ((0.1, 0, 0), (0.17, 0, 0), False),
        ((1, 0, 0), (0.91, 0, 0), True),
        ((0, 1, 0), (0.02, 1, 0.01), True),
        ((0, 1, 0), (0.04, 1, 0), False),
        ((0, 1, 0), (0, 0, 0), False),
    ],
)
def test_what_counts_as_holding_a_command(command, motion, held):
    assert floor.following(command, np.array([motion], float), np.array([False])).held == held
