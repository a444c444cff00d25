"""An agent's hyperparameters, and where each tensor lies in its flat weights."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

Inputs = Literal["depth", "grey_depth", "colour", "colour_depth"]

CHANNELS = {"depth": 1, "grey_depth": 2, "colour": 3, "colour_depth": 4}  # Depth comes last.
SIDE = 64  # Pixels, of the square image that an agent steers by.
CELLS = 16  # Of the LSTM.
ACTIONS = 3  # Look right, strafe right and move forward, each from -1 to 1.
GOAL_CELLS = 3  # More, which come first, in an agent with a goal.
GOAL_INPUTS = 3  # See `senses.goal_inputs`.


@dataclass(frozen=True)
class Shape:
    """The paper's C, M, S, d and K. The defaults are its baseline, C3."""

    inputs: Inputs = "colour"
    patch: int = 7
    stride: int = 4
    latent: int = 4
    top: int = 10
    goal: bool = False  # Whether the controller also gets a goal's bearing and distance.

    def __post_init__(self) -> None:
        if not isinstance(self.inputs, str) or self.inputs not in CHANNELS:
            raise InputError(f"inputs is {self.inputs!r:.40} (valid: {', '.join(CHANNELS)})")
        for name, low, high in (("patch", 1, 32), ("stride", 2, 32), ("latent", 1, 64)):
            if type(getattr(self, name)) is not int or not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be a whole number from {low} to {high}")
        if type(self.top) is not int or not 1 <= self.top <= self.across**2:
            raise InputError(f"top must be a whole number from 1 to {self.across**2}")
        if type(self.goal) is not bool:
            raise InputError("goal must be true or false")

    @property
    def channels(self) -> int:
        return CHANNELS[self.inputs]

    @property
    def cells(self) -> int:
        return CELLS + GOAL_CELLS * self.goal

    @property
    def sees_colour(self) -> bool:
        return self.inputs != "depth"

    @property
    def sees_depth(self) -> bool:
        return self.inputs != "colour"

    @property
    def across(self) -> int:
        """Patches along a side of the image."""
        return (SIDE - self.patch) // self.stride + 1

    @property
    def patch_size(self) -> int:
        return self.patch**2 * self.channels

    @property
    def tensors(self) -> dict[str, tuple[int, ...]]:
        """In the order of Tang et al. A patch runs by row, column and channel; gates i, f, g, o."""
        return {
            "query_bias": (self.latent,),
            "query": (self.latent, self.patch_size),
            "key_bias": (self.latent,),
            "key": (self.latent, self.patch_size),
            "hidden_bias": (4 * self.cells,),
            "input_bias": (4 * self.cells,),
            "hidden": (4 * self.cells, self.cells),
            "input": (4 * self.cells, 2 * self.top),
            "output_bias": (ACTIONS,),
            "output": (ACTIONS, self.cells),
            **({"goal": (4 * self.cells, GOAL_INPUTS)} if self.goal else {}),
        }

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.tensors.values()))


def split(flat: Array, sizes: dict[str, tuple[int, ...]]) -> dict[str, Array]:
    """Views of a flat vector, by name."""
    ends = np.cumsum([math.prod(size) for size in sizes.values()])
    parts = zip(sizes.items(), np.split(flat, ends[:-1]), strict=True)
    return {name: part.reshape(size) for (name, size), part in parts}
