"""Our maze against DeepMind Lab: by figures measured there, and against a build of it."""

import numpy as np
import pytest

from attention_nav.agent.body import NEAREST
from attention_nav.agent.file import read_agent
from attention_nav.agent.reference import Mind
from attention_nav.agent.shape import SIDE, Shape
from attention_nav.engines.lab import FRAMES, SETTINGS, controls
from attention_nav.maze.episode import Episode
from attention_nav.maze.layout import parse_maze, read_maze
from attention_nav.maze.render import render
from attention_nav.maze.rules import VX, YAW, X, Y, advance, new_player
from attention_nav.maze.variety import LAB_DEPTH_STEP, Variety

HALL = "\n".join(["*" * 13, *["*P         G*"] * 11, "*" * 13])
UNITS = 100  # Lab's, to a cell.


def drawn(maze):
    level, camera, _ = Episode(Shape("depth"), "lab", maze, (0,), Variety(stepped_share=0)).draw()
    return level, new_player(level), camera


def test_the_view_rolls_to_both_sides_under_a_ceiling_nearer_than_the_floor():
    level, player, camera = drawn(parse_maze(HALL.replace("G", " ", 10).replace("P", " ", 10)))
    player.state[[X, Y, YAW]], player.items[:], rolls, rooms = (2.5, 3, 0), 0, [], []
    for frame in range(200):
        render(level, player, camera, frame)
        top, bottom = camera.image.reshape(SIDE, SIDE)[[0, -1]]
        rolls.append(np.degrees((bottom[-1] - bottom[0]) / (bottom[-1] + bottom[0])))
        rooms.append(UNITS / 2 * NEAREST * (1 - 1 / SIDE) / np.array([top.mean(), bottom.mean()]))
    assert np.percentile(rolls, [10, 50, 90]) == pytest.approx([-0.62, 0, 0.62], abs=0.05)
    assert np.median(rooms, 0) == pytest.approx([47.5, 50.5], abs=0.8)


def test_the_same_actions_lead_to_the_same_places_and_depths_in_lab(shared_data):
    module = pytest.importorskip("deepmind_lab", reason="needs a build of DeepMind Lab")
    names = ["RGBD_INTERLEAVED", "DEBUG.POS.TRANS", "DEBUG.POS.ROT", "VEL.TRANS"]
    lab = module.Lab("nav_maze_static_01", names, config=SETTINGS)
    level, player, camera = drawn(read_maze(shared_data / "mazes/nav_maze_static_01.txt"))
    mind, strays, errors = Mind(read_agent("maze")), [], []
    lab.reset(seed=0)
    for step in range(400):
        image, place, angles, velocity = (lab.observations()[name] for name in names)
        strays.append(np.linalg.norm(UNITS * player.state[:2] - place[:2]))
        if step % 5 == 0:
            way = complex(*velocity[:2]) * np.exp(1j * np.radians(angles[1])) / UNITS
            player.state[:2], player.state[YAW] = place[:2] / UNITS, np.radians(angles[1])
            player.state[VX : VX + 2] = way.real, way.imag
        render(level, player, camera, step)
        # The byte of infinity moves with Lab's far plane.
        infinity = image[..., 3] + camera.image.reshape(SIDE, SIDE) / LAB_DEPTH_STEP
        errors.append(np.abs(infinity - np.median(infinity)).mean())
        actions = mind.act(camera.image.reshape(SIDE, SIDE, 1)).astype(np.float32)
        lab.step(controls(actions), num_steps=FRAMES)
        advance(level, player, actions)
    assert np.percentile(strays, 90) < 3
    assert np.median(errors) < 0.6  # Levels of its depth buffer.
