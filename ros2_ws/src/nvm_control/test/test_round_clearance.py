"""A round keeps the whole body clear, and looks before it turns into unseen ground."""

import numpy as np
import pytest

from nvm_control.guard.verdict import Hazard
from nvm_control.rounds.elbow_room import with_elbow_room
from nvm_control.rounds.manoeuvres import look_ahead
from nvm_control.rounds.nearby import Nearby
from nvm_control.rounds.senses import Footing, Moment
from nvm_perception.mapping.patch import CELL, SIDE

AXIS = CELL * (np.arange(SIDE) + 0.5 - SIDE / 2)
PLACES = AXIS[:, None] + 1j * AXIS
CORNERS = np.array([-0.35 + 0.16j, -0.35 - 0.16j, 0.22 + 0.16j, 0.22 - 0.16j, 0.33])


def moment(trunk=0j, yaw=0.0):
    return Moment(0.0, trunk, 0.3, yaw, None, False)


def nearby(walls=False, unknown=False):
    hazards = np.zeros((SIDE, SIDE), np.uint8)
    hazards[unknown], hazards[walls] = Hazard.UNKNOWN, Hazard.WALL
    footing = Footing(-CELL * SIDE / 2 * (1 + 1j), hazards, np.zeros((SIDE, SIDE)))
    return Nearby(footing, moment())


def swept(command, around, seconds):
    trunk, yaw, corners = 0j, 0.0, []
    for _ in range(round(seconds / 0.02)):
        forward, turn, leftward = with_elbow_room(command, around, moment(trunk, yaw))
        trunk += 0.02 * complex(forward, leftward) * np.exp(1j * yaw)
        yaw += 0.02 * turn
        corners.append(trunk + np.exp(1j * yaw) * CORNERS)
    return np.array(corners), yaw


@pytest.mark.parametrize("command", [(0.5, 0.2, 0.05), (0, -0.8, 0), (-0.3, 0, 0.3), (0, 0, 0)])
def test_with_room_a_command_is_left_as_it_is(command):
    assert with_elbow_room(command, nearby(PLACES.imag > 1), moment()) == command


@pytest.mark.parametrize("side", [1, -1])
def test_turning_beside_a_wall_it_moves_its_hips_away_and_still_turns(side):
    corners, yaw = swept((0, -0.8 * side, 0), nearby(side * PLACES.imag > 0.36), 3)
    assert (side * corners.imag).max() < 0.29  # On the spot they would swing out to 0.38.
    assert -side * yaw > 1.5


def test_it_goes_straight_through_a_narrow_door_and_a_halt_stays_a_halt():
    door = nearby((abs(PLACES.real - 0.6) < 0.08) & (abs(PLACES.imag) > 0.36))
    corners, yaw = swept((0.4, 0, 0), door, 3)
    assert corners[-1].real.min() > 0.8 and abs(yaw) < 0.05
    assert with_elbow_room((0, 0, 0), door, moment(0.6 + 0.15j)) == (0, 0, 0)


def test_it_looks_into_a_bend_that_it_has_not_seen_and_not_behind_a_wall():
    bend, left = 0.5j - 0.5j * np.exp(1j * np.linspace(0, 1.6, 20)), PLACES.imag > 0.4
    turn, _ = look_ahead(nearby(unknown=left), moment(), bend)
    assert 0.5 < turn.yaw < 1.5
    assert not look_ahead(nearby(), moment(), bend)
    straight, behind = np.linspace(0, 1, 20) + 0j, PLACES.imag > 0.3
    assert not look_ahead(nearby(unknown=left), moment(), straight)
    assert not look_ahead(nearby(abs(PLACES.imag - 0.28) < 0.03, behind), moment(), straight)
