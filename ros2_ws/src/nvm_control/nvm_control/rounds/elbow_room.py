"""Keeping the whole body clear. A path is planned for a point, but the hips swing out in a turn.

The guard would only stop the robot, a few centimetres short. Here a command is bent long before.
"""

from itertools import product

import numpy as np

from nvm_control.rounds.nearby import Nearby
from nvm_control.rounds.senses import Moment
from nvm_control.rounds.steering import CREEP, SHIFT, Command

_SPINE, _WANTED = np.array([-0.26, -0.04, 0.18]), 0.35  # m along the trunk, and m of room from it
_SECONDS = np.array([0.35, 0.7])[:, None]
_ASIDE = [0, -0.12, 0.12, -0.24, 0.24]
# Changes to try: m/s forward and leftward, a share of the turn, and rad/s more.
_UNDER_WAY = np.array([*product([0], _ASIDE, [1, 0.4], [0, -0.28, 0.28])]).T
_ON_THE_SPOT = np.array([*product([0, -0.15, 0.15], _ASIDE, [1, 0.5], [0])]).T
_TURN_COST, _CRAMPED_COST = 0.25, 9.0  # In m/s: for a rad/s, and for a metre of room too little.


def with_elbow_room(command: Command, nearby: Nearby, moment: Moment) -> Command:
    """The command itself where it has room. Else one that steers or moves aside as it goes."""
    forward, turn, leftward = command
    if not any(command):
        return command
    onward, aside, share, more = _UNDER_WAY if abs(forward) >= CREEP else _ON_THE_SPOT
    velocity = forward + onward + 1j * np.clip(leftward + aside, -SHIFT, SHIFT)
    turns = turn * share + more
    turned = np.exp(1j * turns * _SECONDS)
    spines = (velocity * _SECONDS * np.sqrt(turned))[..., None] + turned[..., None] * _SPINE
    lacking = (_WANTED - nearby.room(moment.trunk + np.exp(1j * moment.yaw) * spines)).clip(0)
    change = np.abs(velocity - complex(forward, leftward)) + _TURN_COST * np.abs(turns - turn)
    best = np.argmin(change + _CRAMPED_COST * lacking.max(2).mean(0))
    return float(velocity[best].real), float(turns[best]), float(velocity[best].imag)
