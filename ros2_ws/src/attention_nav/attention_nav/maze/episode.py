"""Whole episodes of compiled agents: the unit of work in evolution and in evaluation."""

from dataclasses import dataclass

import numpy as np

from attention_nav.agent.body import BODIES, BodyName
from attention_nav.agent.compiled import Brain, Layout, act, kernel, make_brain, make_layout
from attention_nav.agent.shape import Shape
from attention_nav.maze.camera import Camera, draw_camera
from attention_nav.maze.errand import Errand, draw_errand, opened, run_errand
from attention_nav.maze.generator import generate_maze
from attention_nav.maze.layout import Maze
from attention_nav.maze.level import Level, draw_level
from attention_nav.maze.render import render
from attention_nav.maze.rules import Player, advance, new_player
from attention_nav.maze.variety import Variety
from nvm_perception.geometry import Array


@dataclass(frozen=True)
class Episode:
    """All that it draws follows from `seed`, so it is the same wherever it runs."""

    shape: Shape
    body: BodyName
    maze: Maze | tuple[int, int]  # Or the columns and rows of one to generate.
    seed: tuple[int, ...]
    variety: Variety = Variety()
    seconds: float | None = None  # By default the maze's own.
    errand: Errand | None = None  # With one, it is the goal trial, which sets its own time.

    def draw(self) -> tuple[Level, Camera, int]:
        """Its level, its camera and its number of steps."""
        rng, body = np.random.default_rng(self.seed), BODIES[self.body]
        maze = self.maze if isinstance(self.maze, Maze) else generate_maze(rng, *self.maze)
        if self.errand and self.errand.opened:
            maze = opened(maze, self.errand.opened, rng)
        steps = max(round((self.seconds or maze.seconds) / body.period), 1)
        level = draw_level(maze, body, self.variety, rng)
        return level, draw_camera(self.shape, body, self.variety, rng), steps


@kernel
def _play(
    level: Level, player: Player, camera: Camera, layout: Layout, brain: Brain, steps: int
) -> None:
    for step in range(steps):
        render(level, player, camera, step)
        act(layout, brain, camera.image)
        advance(level, player, brain.actions)


def _play_errand(episode: Episode, errand: Errand, weights: Array) -> tuple[Array, int]:
    (level, camera, _), layout = episode.draw(), make_layout(episode.shape)
    rng = np.random.default_rng([*episode.seed, 2])
    level, goal, steps = draw_errand(errand, level, BODIES[episode.body], rng)
    players = [new_player(level) for _ in weights]
    taken = [
        run_errand(level, player, camera, layout, make_brain(episode.shape, own), goal, steps)
        for player, own in zip(players, weights, strict=True)
    ]
    return np.array([player.tally for player in players]), round(np.mean(taken))


def play(episode: Episode, weights: Array) -> tuple[Array, int]:
    """The (k, 5) tallies of k agents' (k, parameters) weights, and the mean steps taken."""
    if episode.errand:
        return _play_errand(episode, episode.errand, weights)
    (level, camera, steps), layout, tallies = episode.draw(), make_layout(episode.shape), []
    for own in weights:
        player = new_player(level)
        _play(level, player, camera, layout, make_brain(episode.shape, own), steps)
        tallies.append(player.tally)
    return np.array(tallies), steps


def play_at_random(episode: Episode) -> Array:
    """The tally of uniform actions."""
    (level, camera, steps), rng = episode.draw(), np.random.default_rng([*episode.seed, 1])
    player = new_player(level)
    for step, actions in enumerate(rng.uniform(-1, 1, (steps, 3)).astype(np.float32)):
        if level.walks:
            render(level, player, camera, step)
        advance(level, player, actions)
    return player.tally
