"""Left-right symmetry, at no cost in training.

The second half of a trot is the mirror image of the first. The network is shown only first
halves: in the second, its inputs and its actions are mirrored.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nvm_control.policy.observation import LAYOUT, SLICES
from nvm_perception.geometry import Array
from nvm_sim_training.teacher import probes

Signed = tuple[Array, Array]  # Mirrored[i] = signs[i] * original[sources[i]].

_OTHER_LEG = np.array([1, 0, 3, 2])


def _signs(*signs: float) -> Signed:
    return np.arange(len(signs)), np.array(signs, float)


def _per_leg(leg: Signed) -> Signed:
    sources, signs = leg
    return (_OTHER_LEG[:, None] * len(sources) + sources).ravel(), np.tile(signs, 4)


def _pattern(points: Sequence[tuple[float, float]]) -> Signed:
    return np.array([points.index((x, -y)) for x, y in points]), np.ones(len(points))


def _join(parts: Sequence[Signed]) -> Signed:
    starts = np.cumsum([0, *(len(sources) for sources, _ in parts[:-1])])
    sources = [sources + start for (sources, _), start in zip(parts, starts, strict=True)]
    return np.concatenate(sources), np.concatenate([signs for _, signs in parts])


_VECTOR, _JOINTS = _signs(1, -1, 1), _per_leg(_signs(-1, 1, 1))
_OBSERVATION = {
    "up": _VECTOR,
    "gyro": _signs(-1, 1, -1),
    "joint_pos": _JOINTS,
    "joint_vel": _JOINTS,
    "last_action": _JOINTS,
    "feet": _per_leg(_VECTOR),
    "velocity": _VECTOR,
    "command": _signs(1, -1),
    "heading_error": _signs(-1),
    "clock": _signs(-1, -1),
}
_INPUTS = _join(
    [
        *(_OBSERVATION[name] for name, _, _ in LAYOUT),
        _per_leg(_pattern(probes.FOOT_PATTERN)),
        _pattern(probes.TRUNK_PATTERN),
        *[_per_leg(_signs(1, -1))] * 2,
        _pattern(probes.OBSTACLE_PATTERN),
    ]
)
# What only the critic sees: true velocity, foot contacts, friction and action delay.
_SECRETS = _join([_VECTOR, _per_leg(_signs(1)), _signs(1, 1)])


class Mirror(nn.Module):
    sources: Tensor
    signs: Tensor

    def __init__(self, signed: Signed) -> None:
        super().__init__()
        self.register_buffer("sources", torch.tensor(signed[0]), persistent=False)
        self.register_buffer("signs", torch.tensor(signed[1]).float(), persistent=False)

    def forward(self, values: Tensor, chosen: Tensor) -> Tensor:
        """Mirror the rows of (n, k) `values` where (n, 1) `chosen` holds."""
        return torch.where(chosen, values.index_select(1, self.sources) * self.signs, values)


def input_mirror() -> Mirror:
    return Mirror(_INPUTS)


def secret_mirror() -> Mirror:
    return Mirror(_SECRETS)


def action_mirror() -> Mirror:
    return Mirror(_JOINTS)


def in_second_half(observation: Tensor) -> Tensor:
    """(n, 1) bool. A standing robot is in neither half and is never mirrored."""
    return observation[:, SLICES["clock"]][:, :1] < 0
