"""The agent in plain NumPy. The node and `view` run this, and the compiled path is held to it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from attention_nav.agent.body import BodyName
from attention_nav.agent.shape import Shape, split
from nvm_perception.geometry import Array

_QUERIES_AT_ONCE = 256  # So that memory grows with the patches, and not with their square.


@dataclass(frozen=True)
class Attention:
    """The chosen patches, the most important first."""

    corners: Array  # (K, 2) row and column of each one's first pixel
    votes: Array  # (K,) its importance; the mean over all patches is one.


@dataclass(frozen=True)
class Agent:
    shape: Shape
    body: BodyName
    weights: Array  # (shape.parameters,) float32
    run: dict[str, Any] = field(default_factory=dict)  # What made it.

    def votes(self, image: Array, stride: int) -> Array:
        """(rows, columns) importance of the patches of an (h, w, C) image with values in 0..1."""
        size, tensors = self.shape.patch, split(self.weights, self.shape.tensors)
        windows = sliding_window_view(image.astype(float), (size, size), (0, 1))[::stride, ::stride]
        patches = windows.transpose(0, 1, 3, 4, 2).reshape(-1, self.shape.patch_size)
        queries, keys = (patches @ tensors[n].T + tensors[f"{n}_bias"] for n in ("query", "key"))
        votes = np.zeros(len(patches))
        for first in range(0, len(patches), _QUERIES_AT_ONCE):
            scores = queries[first : first + _QUERIES_AT_ONCE] @ keys.T / self.shape.patch_size**0.5
            shares = np.exp(scores - scores.max(1, keepdims=True))
            votes += (shares / shares.sum(1, keepdims=True)).sum(0)
        return votes.astype(np.float32).reshape(windows.shape[:2])

    def attend(self, image: Array, top: int | None = None, stride: int | None = None) -> Attention:
        """Votes are compared as float32. Of equals, the patch that is earlier row by row wins."""
        stride = stride or self.shape.stride
        votes = self.votes(image, stride)
        chosen = np.argsort(-votes.ravel(), kind="stable")[: top or self.shape.top]
        corners = stride * np.stack(np.unravel_index(chosen, votes.shape), 1)
        return Attention(corners, votes.ravel()[chosen])


class Mind:
    """An agent within one episode."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self._tensors = agent, split(agent.weights, agent.shape.tensors)
        self._hidden, self._cell = np.zeros((2, agent.shape.cells))

    def act(self, image: Array, goal: tuple[float, float, float] | None = None) -> Array:
        """(3,) actions for a (64, 64, C) image and `senses.goal_inputs`. Also sets `attention`."""
        tensors, self.attention = self._tensors, self.agent.attend(image)
        centres = (self.attention.corners + self.agent.shape.patch // 2).ravel() / len(image)
        gates = tensors["input"] @ centres + tensors["hidden"] @ self._hidden
        if goal and self.agent.shape.goal:
            gates += tensors["goal"] @ goal
        gates = (gates + tensors["input_bias"] + tensors["hidden_bias"]).reshape(4, -1)
        admit, keep, _, show = (1 + np.tanh(gates / 2)) / 2
        self._cell = keep * self._cell + admit * np.tanh(gates[2])
        self._hidden = show * np.tanh(self._cell)
        return np.tanh(tensors["output"] @ self._hidden + tensors["output_bias"])
