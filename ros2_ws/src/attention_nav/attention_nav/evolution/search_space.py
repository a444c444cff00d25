"""From what CMA-ES searches to an agent's weights.

The map is linear, so the agent stays exactly the paper's. A smooth search sees a patch through a
few cosines, and the chosen places through a few cosines over their rank, all centred and scaled.
That leaves fewer unknowns, of equal effect, and none that can lean on one noisy pixel or on the
order of two nearly equal patches.
"""

import math

import numpy as np
from numpy.random import Generator

from attention_nav.agent.shape import ACTIONS, GOAL_INPUTS, Shape, split
from attention_nav.evolution.config import Search
from nvm_perception.geometry import Array

_COLOUR, _DISPARITY = (0.5, 0.3), (0.2, 0.12)  # The usual mean and spread of a channel.
_EDGE_GAIN = 2.0  # A patch varies less within itself than from place to place.
_PLACE_GAIN = 8.0
_GOAL_GAIN = np.array([1.5, 1.5, 3.0])
_FORWARD_BIAS = 1.5


def _cosines(count: int, length: int) -> Array:
    """(count, length). Mode 0 takes the mean."""
    return np.cos(np.pi * np.outer(np.arange(count), np.arange(length) + 0.5) / length) / length


class SearchSpace:
    def __init__(self, shape: Shape, search: Search) -> None:
        self._shape, self._search = shape, search
        along = _cosines(min(search.filter_modes, shape.patch), shape.patch)
        along[1:] *= _EDGE_GAIN
        usual = [_COLOUR] * (shape.channels - shape.sees_depth) + [_DISPARITY] * shape.sees_depth
        means, spreads = np.transpose(usual)
        # The agent divides scores by the root of a patch's size, which this undoes.
        self._filters = (
            np.kron(np.kron(along, along), np.diag(1 / spreads)) * shape.patch_size**0.25
        )
        self._mean_patch = np.tile(means, shape.patch**2)
        ranks = _cosines(min(search.rank_modes, shape.top), shape.top)
        self._places = _PLACE_GAIN * np.kron(ranks, np.eye(2))
        self._mean_place = (shape.patch // 2 + (shape.across - 1) * shape.stride / 2) / 64
        self._cells = cells = min(search.cells, shape.cells)
        self._heard = shape.cells if shape.goal else cells  # By the cells that are searched.
        self._sizes = {
            "filters": (2, shape.latent * search.attention, len(self._filters)),
            "query_bias": (shape.latent * search.attention,),
            "input": (4, cells, len(self._places)),
            "hidden": (4, cells, self._heard),
            "bias": (4, cells),
            "output": (ACTIONS, cells),
            "output_bias": (ACTIONS,),
            "goal": (4, cells, GOAL_INPUTS * shape.goal),
        }
        self.size = sum(map(math.prod, self._sizes.values())) if search.smooth else shape.parameters

    def first_weights(self, rng: Generator) -> Array:
        """Small and random, with a wish to go forward."""
        weights = self.weights(rng.normal(0, self._search.sigma, self.size))
        split(weights, self._shape.tensors)["output_bias"][:] = (
            0,
            self._search.first_strafe,
            _FORWARD_BIAS,
        )
        return weights

    def weights(self, genome: Array) -> Array:
        if not self._search.smooth:
            return genome.copy()
        weights, cells = np.zeros(self._shape.parameters), self._cells
        count = self._shape.cells
        own, genes = split(weights, self._shape.tensors), split(genome, self._sizes)
        if self._search.attention:
            own["query"][:], own["key"][:] = genes["filters"] @ self._filters
            bias = 2 * self._shape.patch_size**0.25 * genes["query_bias"]
            own["query_bias"][:] = bias - own["query"] @ self._mean_patch
            own["key_bias"][:] = -own["key"] @ self._mean_patch
        own["input"].reshape(4, count, -1)[:, :cells] = genes["input"] @ self._places
        own["hidden"].reshape(4, count, count)[:, :cells, : self._heard] = genes["hidden"]
        own["hidden_bias"].reshape(4, count)[:, :cells] = genes["bias"]
        own["input_bias"][:] = -self._mean_place * own["input"].sum(1)
        own["output"][:, :cells], own["output_bias"][:] = genes["output"], genes["output_bias"] / 2
        if self._shape.goal:
            own["goal"].reshape(4, count, -1)[:, :cells] = _GOAL_GAIN * genes["goal"]
        return weights
