"""Left-right symmetry, at no cost in training.

The second half of a trot is the mirror image of the first. The network is shown only first
halves: in the second, its inputs and its actions are mirrored.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nvm_perception.geometry import Array

Reflection = tuple[Array, Array]  # Sources and signs: mirrored[i] = signs[i] * values[sources[i]].

_OTHER_LEG = np.array([1, 0, 3, 2])


def signs(*each: float) -> Reflection:
    return np.arange(len(each)), np.array(each, float)


def per_leg(leg: Reflection) -> Reflection:
    sources, factors = leg
    return (_OTHER_LEG[:, None] * len(sources) + sources).ravel(), np.tile(factors, 4)


def pattern(points: Sequence[tuple[float, float]]) -> Reflection:
    """One value at each of some points, which are symmetric in y."""
    return np.array([points.index((x, -y)) for x, y in points]), np.ones(len(points))


def joined(*parts: Reflection) -> Reflection:
    starts = np.cumsum([0, *(len(sources) for sources, _ in parts[:-1])])
    sources = [sources + start for (sources, _), start in zip(parts, starts, strict=True)]
    return np.concatenate(sources), np.concatenate([factors for _, factors in parts])


VECTOR, JOINTS = signs(1, -1, 1), per_leg(signs(-1, 1, 1))
OBSERVATION = {
    "up": VECTOR,
    "gyro": signs(-1, 1, -1),
    "joint_pos": JOINTS,
    "joint_vel": JOINTS,
    "last_action": JOINTS,
    "feet": per_leg(VECTOR),
    "velocity": VECTOR,
    "command": signs(1, -1, -1),
    "heading_error": signs(-1),
    "clock": signs(-1, -1),
}


class Mirror(nn.Module):
    sources: Tensor
    signs: Tensor

    def __init__(self, reflection: Reflection) -> None:
        super().__init__()
        self.register_buffer("sources", torch.tensor(reflection[0]), persistent=False)
        self.register_buffer("signs", torch.tensor(reflection[1]).float(), persistent=False)

    def forward(self, values: Tensor, chosen: Tensor) -> Tensor:
        """Mirror the rows of (n, k) `values` where (n, 1) `chosen` holds."""
        return torch.where(chosen, values.index_select(1, self.sources) * self.signs, values)
