"""Giving way, on drawn maps. The robot stands at the origin, and its way runs along x."""

import numpy as np
import pytest

from nvm_control.guard.verdict import Hazard
from nvm_control.rounds.courtesy import Courtesy
from nvm_control.rounds.nearby import Nearby
from nvm_control.rounds.senses import Footing, Moment
from nvm_perception.mapping.patch import CELL, SIDE

CORNER = -CELL * SIDE / 2 * (1 + 1j)
PLACES = CORNER + CELL * (np.arange(SIDE)[:, None] + 1j * np.arange(SIDE))


def command_of(courtesy, person=None, wall=-9.0, trunk=0j, yaw=0.0):
    hazards = np.where(PLACES.imag < wall, Hazard.WALL, Hazard.NONE)
    if person is not None:
        hazards[np.abs(PLACES - person) < 0.1] = Hazard.MOVER
    moment = Moment(0.0, trunk, 0.3, yaw, None, False)
    nearby = Nearby(Footing(CORNER, hazards, np.zeros(hazards.shape)), moment)
    return courtesy.command(nearby, moment, 1 + 0j, 0.1)


@pytest.mark.parametrize(
    ("last_seen", "looks"), [(0.7 + 0.6j, 1), (0.7 - 0.6j, -1), (1.8 + 0.6j, 0)]
)
def test_it_looks_after_somebody_who_left_the_view_close_by(last_seen, looks):
    command_of(courtesy := Courtesy(), last_seen)
    commands = [command_of(courtesy) for _ in range(80)]
    assert commands[-1] is None
    assert {np.sign(one[1]) for one in commands if one} == {0, looks}
    assert not any(one[0] for one in commands if one)


@pytest.mark.parametrize("yaw", [0, 0.9])
def test_making_way_it_stops_short_of_a_wall(yaw):
    courtesy, trunk = Courtesy(), 0j
    for _ in range(40):
        forward, _, leftward = command_of(courtesy, trunk + 0.95 + 0.2j, -0.7, trunk, yaw)
        trunk += 0.1 * complex(forward, leftward) * np.exp(1j * yaw)
        tail = trunk + np.exp(1j * yaw) * (-0.34 - 0.16j)
        assert tail.imag > -0.7 + 0.15
    assert trunk.imag < -0.1
