import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from programs import ATTENTION_NAV, result_of

from attention_nav.agent.body import BODIES, NEAREST
from attention_nav.agent.shape import Shape
from attention_nav.maze.env import MazeEnv
from attention_nav.maze.episode import Episode
from attention_nav.maze.generator import generate_maze
from attention_nav.maze.layout import parse_maze, read_maze
from attention_nav.maze.render import render
from attention_nav.maze.rules import POINTS, YAW, X, Y, advance, new_player
from attention_nav.maze.variety import Variety
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import compose, yaw_quat
from nvm_sim_training.demo.places import maze_boxes
from nvm_sim_training.mujoco.reference import MultiRayCamera

CORRIDOR = "***************\n*P A         G*\n***************\n"
FORWARD = np.array([0, 0, 1], np.float32)


def in_the_corridor():
    level, _, _ = Episode(Shape(), "lab", parse_maze(CORRIDOR), (0,)).draw()
    player = new_player(level)
    player.state[[X, Y, YAW]] = 0.5, 0.5, 0
    return level, player


@pytest.mark.filterwarnings("ignore:.*alternative render modes")
def test_the_mazes_are_a_gymnasium_environment():
    check_env(MazeEnv())


def test_motion_has_lab_s_figures():
    level, player = in_the_corridor()
    for _ in range(10):
        before = player.state[X]
        advance(level, player, FORWARD)
    assert 100 * (player.state[X] - before) == pytest.approx(20.8, abs=0.4)
    advance(level, player, np.array([20 / 48, 0, 0], np.float32))
    assert np.degrees(player.state[YAW]) == pytest.approx(-20 * 0.4224)


def test_a_goal_gives_ten_and_brings_the_apples_back():
    level, player = in_the_corridor()
    scores = set()
    while player.tally[0] == 0:
        advance(level, player, FORWARD)
        scores.add(player.tally @ POINTS)
    assert scores == {0, 1, 11}
    assert player.state[X] < 2
    np.testing.assert_array_equal(player.items, level.items)


@given(st.integers(0, 10**6))
def test_no_walk_passes_through_a_wall(seed):
    rng = np.random.default_rng(seed)
    maze = generate_maze(rng, 6, 4)
    assert maze.distances((0, 0)).min() == 0
    level = Episode(Shape(), "lab", maze, (seed,)).draw()[0]
    player = new_player(level)
    for actions in rng.uniform(-1, 1, (30, 3)).repeat(5, 0).astype(np.float32):
        (x, y), goals = player.state[:2].astype(int), player.tally[0]
        advance(level, player, actions)
        new_x, new_y = player.state[:2].astype(int)
        assert goals < player.tally[0] or maze.distances((y, x))[new_y, new_x] <= 2


def test_depth_equals_mujoco_s_own_rays():
    maze, body = generate_maze(np.random.default_rng(0), 5, 5), BODIES["a1"]
    level, camera, _ = Episode(Shape("depth"), "a1", maze, (0,), Variety()).draw()
    reference = MultiRayCamera(maze_boxes(maze), Intrinsics.from_fov(64, 64), 100.0)
    player = new_player(level)
    for start in level.starts[:10]:
        player.state[:3] = start
        render(level, player, camera, 0)
        trunk = np.array([*(start[:2] - 2.5) * body.cell, 0.29, *yaw_quat(start[2])])
        depth = reference.render(compose(trunk, Mount().optical_pose())).clip(NEAREST, body.reach)
        assert np.percentile(np.abs(NEAREST / camera.image.reshape(64, 64) / depth - 1), 95) < 0.03


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CORRIDOR.replace("A", "x"), "line 2, column 4: 'x' is not one of"),
        (CORRIDOR.replace("A ", "A*"), "walled off from the goal"),
        (CORRIDOR.replace("A ", " A"), "between cells"),
        (CORRIDOR.replace("A", "G"), "second goal"),
        (CORRIDOR.replace("G*", "G**"), "line 2 has 16 characters"),
        ("format: 2\n" + CORRIDOR, "this release reads 1"),
        ("\n", "empty"),
    ],
)
def test_a_bad_maze_names_the_place_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_maze(text)


def test_a_maze_reads_the_same_from_a_windows_editor(tmp_path):
    (tmp_path / "m.txt").write_text(CORRIDOR.replace("\n", " \n"), "utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(read_maze(tmp_path / "m.txt").marks, parse_maze(CORRIDOR).marks)


@pytest.mark.parametrize("header", ["\nformat: 1\n", "\n\n  Format : 1\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_maze_s_format_line_may_follow_blank_ones(tmp_path, header, encoding):
    (tmp_path / "m.txt").write_text(header + CORRIDOR, encoding)
    np.testing.assert_array_equal(read_maze(tmp_path / "m.txt").walls, parse_maze(CORRIDOR).walls)


def test_a_user_s_maze_that_begins_with_a_blank_line(shared_data):
    assert read_maze(shared_data / "user-files/maze_blank_first.txt").marks.shape == (2, 3)


def mean_score(*options):
    return result_of("evaluate", "--episodes", 30, *options, program=ATTENTION_NAV)["mean"]


def test_the_shipped_agent_beats_chance_in_generated_mazes():
    assert mean_score() > 4 * mean_score("--agent", "random")


def test_the_shipped_agent_solves_the_paper_s_maze_and_survives_a_poor_camera(shared_data):
    maze = ("--maze", shared_data / "mazes/nav_maze_static_01.txt")
    assert (plain := mean_score(*maze)) > 55
    assert mean_score(*maze, "--disturbed") > 0.8 * plain


@pytest.mark.slow
def test_an_agent_plays_in_vizdoom():
    pytest.importorskip("vizdoom", reason="needs the extra `doom`")
    from attention_nav.engines.doom import Doom

    options = ("evaluate", "--engine", "vizdoom", "--episodes", 2)
    assert set(result_of(*options, program=ATTENTION_NAV)["scores"]) <= {0, 10}
    doom = Doom()
    doom.start(0)
    before = doom.look()[1]
    doom.step(np.array([0.5, 0, 0]))
    after = doom.look()[1]
    doom.close()
    # Looking right moves the view left: 10° is 14 of its columns.
    errors = [
        np.abs(before[60, 60 + shift : 100 + shift] - after[60, 60:100]).mean()
        for shift in (14, -14)
    ]
    assert errors[0] < errors[1]
