"""Matching a view with a taught submap, on drawn plans."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.mapping.localiser import Localiser
from nvm_perception.mapping.matching import match
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.mapping.submap import CELL, Submap

DOUBT = np.diag([0.25, 0.25, 0.15]) ** 2
GRID = CELL * (np.arange(-100, 101)[:, None] + 1j * np.arange(-100, 101))


def seen(free, place=0j, turn=0.0, reach=5.0):
    """`free` gives the m from places to the walls, negative inside them."""
    room, near = free(place + GRID * np.exp(1j * turn)), np.abs(GRID) < reach
    return Submap((-100, -100), np.array([np.abs(room) < 0.03, room > 0.05], "f4") * near)


def corridor(places):
    return 0.8 - np.abs(places.imag)


def dead_end(places):
    return np.minimum(corridor(places), 1.8 - places.real)


@given(st.complex_numbers(max_magnitude=0.35), st.floats(-0.27, 0.27), st.floats(-3, 3))
@settings(max_examples=8, derandomize=True, deadline=None)
def test_a_corner_fixes_the_whole_pose_at_any_heading(place, error, turn):
    found = match(seen(dead_end, place, turn + error, 2.6), 0j, seen(dead_end), 0j, turn, DOUBT)
    assert found.offset == pytest.approx([place.real, place.imag, error], abs=0.04)
    assert found.new + found.gone < 0.1 * found.shared


@pytest.mark.parametrize("angle", [0, 0.03, 0.4, np.pi / 4])
def test_a_corridor_fixes_nothing_along_it_however_often_it_is_seen(angle):
    way = np.exp(1j * angle)
    localiser, taught = (
        Localiser(0j, 0.0, 0.2j * way, 0.0, DOUBT),
        seen(lambda p: corridor(p / way)),
    )
    view = seen(lambda p: corridor(p / way), reach=2.6)
    for step in range(12):
        localiser.move(0j, 0.2 * (step % 2))
        while not localiser.see(view):
            pass
        localiser.correct(taught)
    assert abs(localiser.place) < 0.06
    assert localiser.spread_along(1j * way) < 0.05 < 0.23 < localiser.spread_along(way)


def test_a_new_thing_counts_as_new_and_pulls_nothing():
    def with_crate(places):
        off = places - (1.0 + 0.2j)
        return np.minimum(dead_end(places), np.maximum(np.abs(off.real), np.abs(off.imag)) - 0.25)

    found = match(seen(with_crate, reach=2.6), 0j, seen(dead_end), 0j, 0.0, DOUBT)
    assert found.offset == pytest.approx([0, 0, 0], abs=0.03)
    assert found.new == pytest.approx(2, abs=0.4) and found.gone < 0.1


def test_a_placed_frame_survives_its_topic():
    rng, lens = np.random.default_rng(0), Intrinsics.from_fov(141, 80)
    frame = PlacedFrame(rng.random((80, 141), "f4"), lens, rng.random((3, 4)), rng.random(4))
    again = PlacedFrame.from_rows(frame.rows())
    assert np.array_equal(again.depth, frame.depth) and again.lens.fx == pytest.approx(lens.fx)
    assert again.camera == pytest.approx(frame.camera) and again.stance == pytest.approx(
        frame.stance
    )
    with pytest.raises(InputError):
        PlacedFrame.from_rows(frame.rows()[:, :10])
