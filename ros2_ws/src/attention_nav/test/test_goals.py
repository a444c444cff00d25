from dataclasses import replace

import numpy as np
import pytest
from programs import ATTENTION_NAV, error_of, result_of

from attention_nav.agent.body import BODIES
from attention_nav.agent.compiled import act, make_brain, make_layout
from attention_nav.agent.file import read_agent, write_agent
from attention_nav.agent.reference import Agent, Mind
from attention_nav.agent.senses import goal_inputs
from attention_nav.agent.shape import Shape, split
from attention_nav.evolution.config import Search
from attention_nav.evolution.run import Job, open_evolution
from attention_nav.evolution.search_space import SearchSpace
from attention_nav.maze.episode import Episode, play
from attention_nav.maze.errand import ARRIVED, STRAIGHT, TIME_LEFT, Errand, draw_errand, run_errand
from attention_nav.maze.layout import parse_maze
from attention_nav.maze.render import render
from attention_nav.maze.rules import new_player

SHAPE, BODY = Shape("depth", stride=8, goal=True), BODIES["a1"]
WEIGHTS = np.random.default_rng(0).normal(0, 0.4, SHAPE.parameters).astype(np.float32)
CORRIDOR = "*********\n*      G*\n*********"
HAIRPIN = "*******\n*G    *\n***** *\n*     *\n*******"


def test_the_compiled_agent_reads_a_goal_as_the_reference_does(tmp_path):
    write_agent(tmp_path / "agent.json", Agent(SHAPE, "a1", WEIGHTS))
    rng, mind, ignorant = np.random.default_rng(1), *(Mind(read_agent(tmp_path)) for _ in "ab")
    layout, brain = make_layout(SHAPE), make_brain(SHAPE, WEIGHTS)
    for image in rng.random((5, 64, 64, 1), np.float32):
        brain.goal[:] = goal = goal_inputs(*rng.normal(0, 3, 2))
        act(layout, brain, image.reshape(1, -1))
        np.testing.assert_allclose(brain.actions, mind.act(image, goal), atol=1e-4)
        assert np.abs(brain.actions - ignorant.act(image)).max() > 1e-3


def test_an_explorer_that_is_given_a_goal_faces_it_and_then_explores_as_before(tmp_path):
    agent = open_evolution(Job(tmp_path, "goal", start="a1")).agent()
    images = np.random.default_rng(0).random((12, 64, 64, 1))
    for left in (-1, 1):
        look_right, _, forward = Mind(agent).act(images[0], goal_inputs(-1, left))
        assert (np.sign(look_right), forward < 0) == (-left, True)
    mind, explorer = Mind(agent), Mind(read_agent("a1"))
    differences = [mind.act(image, goal_inputs(3, 0)) - explorer.act(image) for image in images]
    assert np.abs(differences[-4:]).max() < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_mirrored_search_gives_agents_that_favour_neither_side(seed):
    rng, space = np.random.default_rng(seed), SearchSpace(SHAPE, Search(cells=8, mirrored=True))
    agent = Agent(SHAPE, "a1", space.weights(rng.normal(0, 0.25, space.size)))
    one, other = Mind(agent), Mind(agent)
    for image in 0.4 * rng.random((6, 64, 64, 1)):
        ahead, left = rng.normal(0, 3, 2)
        actions = one.act(image, goal_inputs(ahead, left))
        flipped = np.roll(image[:, ::-1], -1, 1)  # No patch holds the last column.
        np.testing.assert_allclose(
            other.act(flipped, goal_inputs(ahead, -left)), actions * (-1, -1, 1), atol=1e-6
        )
        assert abs(actions[0]) > 1e-3


def test_the_mirrored_preset_first_attends_to_a_near_wall(tmp_path):
    agent = open_evolution(Job(tmp_path, "goal-mirrored")).agent()
    level, camera, _ = Episode(SHAPE, "a1", parse_maze(CORRIDOR), (0,)).draw()
    player = new_player(level)
    player.state[:3] = 0.5, 0.7, 0  # 0.45 m from the wall on its left.
    render(level, player, camera, 0)
    rows, columns = agent.attend(camera.image.reshape(64, 64, 1)).corners[:5].T
    assert max(rows) < 48
    assert max(columns) < 24


def test_waking_more_cells_leaves_an_agent_s_actions_as_they_were():
    rng = np.random.default_rng(0)
    few, more = (SearchSpace(SHAPE, Search(cells=cells, mirrored=True)) for cells in (4, 8))
    before = few.first_weights(rng)
    after = more.awakened(before, rng)
    listening = split(after, SHAPE.tensors)["input"].reshape(4, SHAPE.cells, -1).any((0, 2))
    assert listening.sum() == 8
    minds = [Mind(Agent(SHAPE, "a1", weights)) for weights in (before, after)]
    for image in rng.random((4, 64, 64, 1)):
        np.testing.assert_allclose(*(mind.act(image, goal_inputs(1, 2)) for mind in minds))


def test_errands_follow_the_benchmark_s_rules():
    lengths = set()
    for seed in range(100):
        level = Episode(SHAPE, "a1", (5, 5), (seed,)).draw()[0]
        level, goal, steps = draw_errand(Errand(), level, BODY, np.random.default_rng(seed))
        (x, y), (goal_x, goal_y) = level.starts[0, :2].astype(int), goal.place.astype(int)
        lengths.add(cells := level.to_goal[y, x])
        assert level.to_goal[goal_y, goal_x] == 0
        assert steps * 0.2 == pytest.approx(3 * cells * 1.5 / 0.45)
        assert np.hypot(*goal.drift) == pytest.approx(0.02)
    assert min(lengths) == 3
    assert max(lengths) > 15


def test_the_agent_is_told_where_its_drifting_odometry_puts_the_goal():
    level, camera, _ = Episode(SHAPE, "a1", parse_maze(CORRIDOR), (0,)).draw()
    level, goal, _ = draw_errand(Errand(), level, BODY, np.random.default_rng(0))
    level.starts[0], goal.drift[:] = (0.5, 0.5, 0), (0, 0.02)
    forward = np.zeros(SHAPE.parameters, np.float32)
    split(forward, SHAPE.tensors)["output_bias"][2] = 9
    player, brain = new_player(level), make_brain(SHAPE, forward)
    run_errand(level, player, camera, make_layout(SHAPE), brain, goal, 1000)
    assert player.state[0] == pytest.approx(3.0, abs=0.06)  # Half a cell from the goal.
    told = goal_inputs(1.5 * 0.53, -1.5 * 0.02 * 2.47)
    np.testing.assert_allclose(brain.goal, told, atol=0.02)


def test_heading_straight_works_in_a_corridor_and_not_through_a_wall():
    episode = Episode(SHAPE, "a1", parse_maze(CORRIDOR), (0,), errand=Errand(STRAIGHT))
    tally = play(episode, WEIGHTS[None])[0][0]
    assert tally[ARRIVED]
    assert 0.4 < tally[TIME_LEFT] < 0.75
    for seed in range(5):
        behind = replace(episode, maze=parse_maze(HAIRPIN), seed=(seed,))
        assert not play(behind, WEIGHTS[None])[0][0, ARRIVED]


def test_the_shipped_agent_beats_both_baselines_by_twenty_points():
    result = result_of("evaluate", "--goals", "--episodes", 100, program=ATTENTION_NAV)
    assert result["success"] == sum(result["arrived"])
    assert result["success"] >= 20 + max(result["straight"], result["blank"])
    assert "--goals" in error_of("evaluate", "--agent", "goal", program=ATTENTION_NAV)
