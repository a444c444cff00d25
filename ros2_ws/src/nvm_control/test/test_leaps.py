"""A stop that waits for a pair of feet to cross a gap, on drawn near maps."""

import numpy as np
import pytest
from drawn_maps import drawn_patch, void

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.leaps import MOST_OVERRUN, Leaps
from nvm_control.guard.surroundings import Surroundings
from nvm_control.robot.spec import A1

ENVELOPE = Envelope(step=0.25, gap=0.35, rise=0.19, tread=0.26, slope_degrees=20)


def gap(places):
    return (places.real > 1) & (places.real < 1.28)


def leaps_over(holes):
    around = Surroundings(1, ENVELOPE, 0.4)
    around.update(0, drawn_patch(middle=0.6 + 0j, ground=void(holes)))
    return Leaps(1, A1, around)


def overrun(holes, x, speed=0.4, command=(0, 0, 0), yaw=0.0):
    """m that a robot at x goes on before it follows the command."""
    leaps, command = leaps_over(holes), np.array([command], float)
    for gone in np.arange(0, 1, 0.02 * speed):
        pose = np.array([[x + gone * np.cos(yaw), 0, yaw]])
        if (leaps.finish(command, np.array([speed]), pose) == command).all():
            return gone


@pytest.mark.parametrize("hip", [A1.hip_x, -A1.hip_x])
@pytest.mark.parametrize("short", [0.06, 0, -0.06])
def test_with_a_hip_at_the_brink_it_goes_on_until_that_hip_is_well_over(hip, short):
    assert overrun(gap, 1 - short - hip) == pytest.approx(short + 0.16, abs=0.04)


@pytest.mark.parametrize("x", [0.6, 1.02, 1.5])
def test_before_astride_and_beyond_a_gap_it_stops_at_once(x):
    assert overrun(gap, x) == 0


@pytest.mark.parametrize("how", [{"speed": 0.15}, {"command": (0.2, 0, 0)}, {"yaw": np.pi}])
def test_a_creep_a_slower_walk_and_a_walk_away_wait_for_nothing(how):
    assert overrun(gap, 0.8, **how) == 0


def test_it_never_goes_on_towards_a_ledge():
    assert overrun(lambda places: places.real > 1, 0.8) == 0


@pytest.mark.parametrize(("x", "near"), [(0.6, False), (0.76, True), (1.57, True), (1.7, False)])
def test_a_robot_with_its_feet_by_a_gap_is_known(x, near):
    assert leaps_over(gap).is_by_gap(np.array([True]), np.array([[x, 0, 0]])) == [near]


def test_among_stones_it_does_not_go_on_for_ever():
    gone = overrun(lambda places: (places.real > 0.3) & (places.real % 0.32 > 0.18), 0.5)
    assert gone == pytest.approx(MOST_OVERRUN, abs=0.01)
