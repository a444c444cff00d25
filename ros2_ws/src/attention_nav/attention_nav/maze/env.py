"""The mazes behind the Gymnasium interface."""

from typing import Any

import gymnasium
import numpy as np

from attention_nav.agent.body import BodyName
from attention_nav.agent.shape import ACTIONS, SIDE, Inputs, Shape
from attention_nav.maze.episode import Episode
from attention_nav.maze.layout import Maze
from attention_nav.maze.render import render
from attention_nav.maze.rules import POINTS, advance, new_player
from attention_nav.maze.variety import Variety
from nvm_perception.geometry import Array


class MazeEnv(gymnasium.Env[Array, Array]):
    """Observations are (64, 64, C) in 0..1, with disparity last. Rewards are the benchmark's.

    Actions are look right, strafe right and move forward, each from -1 to 1.
    """

    def __init__(
        self,
        maze: Maze | tuple[int, int] = (10, 5),
        inputs: Inputs = "colour_depth",
        body: BodyName = "lab",
        variety: Variety = Variety(),
        seconds: float | None = None,
    ) -> None:
        """`maze` is a layout, or the columns and rows of a new one for each episode."""
        shape = Shape(inputs)
        self._episode = lambda seed: Episode(shape, body, maze, (seed,), variety, seconds)
        self.observation_space = gymnasium.spaces.Box(0, 1, (SIDE, SIDE, shape.channels))
        self.action_space = gymnasium.spaces.Box(-1, 1, (ACTIONS,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        episode = self._episode(int(self.np_random.integers(2**63)))
        self._level, self._camera, self._steps = episode.draw()
        self._player, self._step = new_player(self._level), 0
        return self._observe()

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        before = self._player.tally @ POINTS
        actions = np.nan_to_num(np.float32(action)).clip(-1, 1).reshape(ACTIONS)
        advance(self._level, self._player, actions)
        self._step += 1
        image, info = self._observe()
        return (
            image,
            float(self._player.tally @ POINTS - before),
            False,
            self._step >= self._steps,
            info,
        )

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        """The info's `pose` is x and y in cells, and yaw in rad."""
        render(self._level, self._player, self._camera, self._step)
        image = self._camera.image.T.reshape(SIDE, SIDE, -1).copy()
        return image, {"pose": self._player.state[:3].copy()}
