"""From what CMA-ES searches to an agent's weights.

The map is linear, so the agent stays exactly the paper's. A smooth search sees a patch through a
few cosines, and the chosen places through a few cosines over their rank, all centred and scaled.
That leaves fewer unknowns, of equal effect, and none that can lean on one noisy pixel or on the
order of two nearly equal patches.

A mirrored search has half the unknowns again. It also rules out following one wall for ever, which
is so easy to find that a search for goals otherwise ends there.
"""

import math

import numpy as np
from numpy.random import Generator

from attention_nav.agent.shape import ACTIONS, GOAL_INPUTS, Shape, split
from attention_nav.evolution.config import Search
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

_COLOUR, _DISPARITY = (0.5, 0.3), (0.2, 0.12)  # The usual mean and spread of a channel.
_EDGE_GAIN = 2.0  # A patch varies less within itself than from place to place.
_PLACE_GAIN = 8.0
_GOAL_GAIN = np.array([1.5, 1.5, 3.0])
_FORWARD_BIAS = 1.5
_WALL_ATTENTION = 0.8, 0.7, 1.4  # A query's bias; a key's nearness, and its fall down the patch.
_ADMIT, _KEEP = 0, 1  # Gates
_WAKING_SPREAD, _WAKING_MEMORY = 0.3, (-2.0, 5.0)  # The second is the bias of the gate that keeps.

# What a mirror does to a patch's row and column, to the goal's inputs, and to the actions.
_MIRRORED_PLACE, _MIRRORED_GOAL = np.array([1, -1]), np.array([1, -1, 1])
_MIRRORED_ACTIONS = np.array([-1, -1, 1])
_ODD_EVERY = 4  # One latent dimension in so many tells a left edge from a right one.


def _cosines(count: int, length: int) -> Array:
    """(count, length). Mode 0 takes the mean."""
    return np.cos(np.pi * np.outer(np.arange(count), np.arange(length) + 0.5) / length) / length


class SearchSpace:
    def __init__(self, shape: Shape, search: Search) -> None:
        self._shape, self._search = shape, search
        if search.first_walls and not (shape.sees_depth and shape.patch > 1):
            raise InputError("first_walls needs an agent that sees depth, in patches of 2 or more")
        if search.mirrored and search.cells > shape.cells:
            raise InputError(
                f"a mirrored search has {search.cells} cells, and the agent {shape.cells}"
            )
        along = _cosines(min(search.filter_modes, shape.patch), shape.patch)
        along[1:] *= _EDGE_GAIN
        down = np.vstack([along[:1], search.upright_gain * along[1:]])
        usual = [_COLOUR] * (shape.channels - shape.sees_depth) + [_DISPARITY] * shape.sees_depth
        means, spreads = np.transpose(usual)
        # The agent divides scores by the root of a patch's size, which this undoes.
        self._filters = np.kron(np.kron(down, along), np.diag(1 / spreads)) * shape.patch_size**0.25
        self._mean_patch = np.tile(means, shape.patch**2)
        ranks = _cosines(min(search.rank_modes, shape.top), shape.top)
        self._places = _PLACE_GAIN * np.kron(ranks, np.eye(2))
        self._mean_place = (shape.patch // 2 + (shape.across - 1) * shape.stride / 2) / 64
        self._cells = cells = min(search.cells, shape.cells)
        # By the cells that are searched.
        self._heard = shape.cells if shape.goal and not search.mirrored else cells
        cells //= 1 + search.mirrored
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
        genome = rng.normal(0, self._search.sigma, self.size)
        if self._search.first_walls:
            genes, channels = split(genome, self._sizes), self._shape.channels
            genes["filters"][:] = genes["query_bias"][:] = 0
            depth = genes["filters"][1, 0, channels - 1 :: channels]
            genes["query_bias"][0], depth[0], depth[math.isqrt(len(depth))] = _WALL_ATTENTION
        weights = self.weights(genome)
        split(weights, self._shape.tensors)["output_bias"][:] = (
            0,
            self._search.first_strafe,
            _FORWARD_BIAS,
        )
        return weights

    def awakened(self, weights: Array, rng: Generator) -> Array:
        """An agent's weights, in which the searched cells that were unused listen and remember.

        They are not yet heard. From all zeros a search must find a cell's input and output at once.
        """
        genes = split(genome := rng.normal(0, _WAKING_SPREAD, self.size), self._sizes)
        genes["bias"][_KEEP] += np.linspace(*_WAKING_MEMORY, genes["bias"].shape[1])
        genes["bias"][_ADMIT] -= genes["bias"][_KEEP] / 2
        result, drawn = weights.copy(), split(self.weights(genome), self._shape.tensors)
        own, count = split(result, self._shape.tensors), self._shape.cells
        unused = ~own["input"].reshape(4, count, -1).any((0, 2)) & ~own["output"].any(0)
        for name in own.keys() & {"input", "input_bias", "hidden", "hidden_bias", "goal"}:
            rows = np.tile(unused, 4)
            own[name][rows] = drawn[name][rows]
        return result

    def weights(self, genome: Array) -> Array:
        if not self._search.smooth:
            return genome.copy()
        weights, cells = np.zeros(self._shape.parameters), self._cells
        count = self._shape.cells
        own, genes = split(weights, self._shape.tensors), split(genome, self._sizes)
        if self._search.mirrored:
            genes = self._with_mirror_images(genes)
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

    def _with_mirror_images(self, genes: dict[str, Array]) -> dict[str, Array]:
        """The genes of all the cells, from those of the first in each pair."""
        twins = {
            "input": genes["input"] * np.resize(_MIRRORED_PLACE, len(self._places)),
            "hidden": genes["hidden"][..., np.arange(self._cells) ^ 1],
            "bias": genes["bias"],
            "output": genes["output"] * _MIRRORED_ACTIONS[:, None],
            "goal": genes["goal"] * _MIRRORED_GOAL[: genes["goal"].shape[2]],
        }
        whole = {name: genes[name].repeat(2, 1) for name in twins}
        for name, twin in twins.items():
            whole[name][:, 1::2] = twin
        # A vote stays as it is if a query and its key are both even across the patch, or both odd.
        filters = self._filters.reshape(
            -1, self._shape.patch, self._shape.patch, self._shape.channels
        )
        is_even = np.isclose(filters, filters[:, :, ::-1]).all((1, 2, 3))
        stays_even = np.arange(len(genes["query_bias"])) % _ODD_EVERY < _ODD_EVERY - 1
        return whole | {
            "filters": genes["filters"] * (is_even == stays_even[:, None]),
            "query_bias": genes["query_bias"] * stays_even,
            "output_bias": genes["output_bias"] * (_MIRRORED_ACTIONS > 0),
        }
