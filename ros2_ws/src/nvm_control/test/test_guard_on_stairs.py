"""What the guard makes of flights."""

from dataclasses import replace

import numpy as np
import pytest
from drawn_maps import drawn_patch
from hypothesis import given, settings
from hypothesis import strategies as st

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.footing import beneath_treads
from nvm_control.guard.steepness import measure
from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Hazard
from nvm_perception.mapping.patch import CELL, NONE

ENVELOPE = Envelope(step=0.25, gap=0.35, rise=0.19, tread=0.26, slope_degrees=20)


def hazards_near(surroundings, patch):
    surroundings.update(0, patch)
    return set(surroundings.hazards[0, 38:62, 40:56].ravel().tolist()) - {Hazard.NONE}


@settings(max_examples=40)
@given(st.floats(0.1, 0.26), st.floats(0.2, 0.3), st.floats(-np.pi, np.pi), st.booleans())
def test_a_flight_is_measured_to_a_centimetre_at_any_heading(rise, tread, heading, down):
    way, noise = np.exp(1j * heading), np.random.default_rng(0).normal(0, 0.005, (96, 96))

    def ground(places):
        steps = ((places / way).real - 0.4) / tread
        heights = rise * np.ceil(steps).clip(0) * (-1 if down else 1) + noise
        return np.where(down & (steps > 0) & (steps % 1 < 0.5), np.nan, heights)  # In its shadow.

    places = way * (np.arange(0.24, 1.6, CELL / 2)[:, None] + 1j * np.linspace(-0.24, 0.24, 13))
    flight = measure(drawn_patch(ground).ground, places)
    assert flight.rise == pytest.approx(rise, abs=0.005)
    assert flight.tread == pytest.approx(tread, abs=0.014)


@pytest.mark.parametrize("rise", [-0.23, 0.23])
def test_a_steep_flight_is_refused_before_it_and_nowhere_on_it(rise):
    def seen_from(x):
        def ground(places):
            return rise * np.ceil((places.real + x) / 0.31).clip(0, 6)

        return drawn_patch(lambda places: ground(places) - ground(np.array([-0.18, 0.18])).mean())

    surroundings = Surroundings(1, ENVELOPE, 0.42)
    assert hazards_near(surroundings, seen_from(-0.45))
    for x in np.arange(0.3, 1.75, 0.03):
        assert not hazards_near(surroundings, seen_from(x)), x
    assert hazards_near(surroundings, seen_from(1.9))  # From its end, the way back is refused.


def test_a_flight_is_no_steeper_for_a_riser_whose_top_was_drawn_too_high():
    x = np.broadcast_to(CELL * (np.arange(96)[:, None] - 47.5), (96, 96))
    heights = np.select([x < 0.5, x < 0.76, x < 0.84], [0, 0.19, 0.43], NONE)
    places = np.arange(0.3, 1.4, CELL / 2)[:, None] + 1j * np.arange(-0.2, 0.2, CELL)
    assert measure(heights, places).rise == pytest.approx(0.19)


def test_on_a_flight_its_nosings_are_no_shelves_but_a_person_still_counts():
    def ground(places):
        return 0.18 * np.round(places.real / 0.26) + 0.05

    surroundings = Surroundings(1, ENVELOPE, 0.42)
    nosing = drawn_patch(ground, lambda places: abs(places.real - 0.32) < 0.03, span=(0.37, 0.41))
    assert not hazards_near(surroundings, nosing)
    legs = drawn_patch(ground, lambda places: abs(places - 0.52) < 0.07, span=(0.45, 0.9))
    assert Hazard.WALL in hazards_near(surroundings, legs)


@pytest.mark.parametrize("first", [0.16, 0.19, 0.22, 0.24])
def test_a_second_step_is_no_shelf_though_the_first_riser_does_not_show(first):
    def ground(places):
        return first * (places.real > 0.4) + 0.17 * (places.real > 0.68)

    surroundings = Surroundings(1, replace(ENVELOPE, rise=0.22), 0.44)
    surroundings.update(0, drawn_patch(ground))
    assert not surroundings.hazards[0, 48:75, 40:56].any()


@pytest.mark.parametrize(("height", "refused"), [(0.33, False), (-0.33, True)])
def test_trusted_ground_may_hide_a_step_up_but_never_excuses_a_drop(height, refused):
    patch = drawn_patch(lambda places: height * (places.real > 0.4))
    patch = replace(patch, trusted=patch.ground == 0)
    assert bool(hazards_near(Surroundings(1, ENVELOPE, 0.42), patch)) == refused


@pytest.mark.parametrize(("underside", "refused"), [(0.405, True), (0.435, False)])
def test_the_room_under_a_table_is_not_that_of_its_noisiest_cell(underside, refused):
    patch = drawn_patch(solid=lambda places: abs(places.real - 0.4) < 0.05, span=(underside, 0.6))
    noise = np.random.default_rng(0).normal(0, 0.012, patch.low.shape).astype("f4")
    patch = replace(patch, low=patch.low + noise * (patch.low > 0))
    assert bool(hazards_near(Surroundings(1, ENVELOPE, 0.42), patch)) == refused


def test_the_floor_beneath_an_open_flight_is_no_ground_but_the_treads_of_one_going_down_are():
    def treads(places):
        return 0.2 * np.ceil(places.real / 0.24)

    down = drawn_patch(lambda places: 0.1 - treads(places))
    smeared = np.roll(down.ground, 2, 0)  # A stereo camera draws each edge over the next tread.
    assert not beneath_treads(replace(down, low=smeared, top=smeared), 0.29).any()

    up = drawn_patch(lambda places: np.where(places.real % 0.24 < 0.1, treads(places), -0.6))
    assert (beneath_treads(up, 0.29) == (up.ground < -0.5))[48:64].all()
