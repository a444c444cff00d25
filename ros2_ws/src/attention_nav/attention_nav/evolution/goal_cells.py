"""How an explorer becomes the first agent of an evolution towards goals.

It gains three cells, wired so that it turns to face the goal before it explores as it did. From
random weights, evolution hardly finds a reflex that needs two cells at once.
"""

from dataclasses import replace

import numpy as np

from attention_nav.agent.shape import CELLS, GOAL_CELLS, Shape, split
from nvm_perception.geometry import Array

_FACED, _TURN, _BRAKE = range(GOAL_CELLS)
_ADMIT, _KEEP, _VALUE, _SHOW = range(4)
_COSINE, _SINE = 0, 1
_LOOK, _FORWARD = 0, 2


def with_goal_cells(shape: Shape, weights: Array) -> Array:
    """The weights of a `shape` without a goal, as those of the same shape with one."""
    grown = replace(shape, goal=True)
    result = np.zeros(grown.parameters)
    old, new = split(weights, shape.tensors), split(result, grown.tensors)
    for name in ("query", "query_bias", "key", "key_bias", "output_bias"):
        new[name][:] = old[name]
    gates = {
        name: new[name].reshape(4, grown.cells, -1)
        for name in ("input", "input_bias", "hidden", "hidden_bias", "goal")
    }
    for name in ("input", "input_bias", "hidden_bias"):
        gates[name][:, GOAL_CELLS:] = old[name].reshape(4, CELLS, -1)
    gates["hidden"][:, GOAL_CELLS:, GOAL_CELLS:] = old["hidden"].reshape(4, CELLS, CELLS)
    new["output"][:, GOAL_CELLS:] = old["output"]

    bias, goal = gates["hidden_bias"][..., 0], gates["goal"]
    # One cell fills once the goal is ahead, and then shuts the other two.
    bias[:, _FACED], goal[_ADMIT, _FACED, _COSINE] = (-14, 5, 2, 3), 15
    gates["hidden"][_SHOW, [_TURN, _BRAKE], _FACED] = -6
    bias[:, _TURN], goal[_VALUE, _TURN, _SINE] = (3, -3, 0, 3), 4
    bias[:, _BRAKE], goal[_ADMIT, _BRAKE, _COSINE] = (3, -3, 2, 3), -5
    new["output"][[_LOOK, _FORWARD], [_TURN, _BRAKE]] = -8
    return result
