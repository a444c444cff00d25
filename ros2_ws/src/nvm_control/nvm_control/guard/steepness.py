"""Flights and slopes past a policy's envelope.

One edge's measure is rough, so a flight is measured in profile, over all the steps that show.
"""

from typing import NamedTuple

import numpy as np

from nvm_control.guard import grids
from nvm_control.guard.envelope import Envelope
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE

LEAST_STEP = 0.07  # m
NEXT_STEP = 0.32  # m within which a second step makes a flight.

# By how much the map may make things look steeper than they are.
_RISE_ERROR, _TREAD_ERROR, _SLOPE_ERROR = 0.012, 0.02, 6.0  # m, m and degrees
_TRIES = 3  # Edges that are measured from, nearest first. A landing has two flights.
_LEAST_EDGE = 0.15  # Of the cells around one, that are of an edge too.
_SQUARE_ON = 0.4  # m around an edge's cell, whose slopes tell the way across it.
_ALONG, _ACROSS = np.arange(-0.16, 1.2, CELL / 2), np.arange(-0.24, 0.25, CELL)  # m of a profile
_LEAST_LANES = 4  # That must know a height.
_RISER = 4  # Samples along a profile over which the map may smear one.


class Flight(NamedTuple):
    rise: float  # m
    tread: float


def steep_flights(shape: Array, heights: Array, edges: Array, envelope: Envelope) -> Array:
    """Those of the `edges` that begin a flight whose steps are too high or too close.

    `shape` is the bridged ground, and `heights` are as seen, with the tops of risers.
    """
    x, y = CELL * (np.indices(edges.shape) - (len(edges) - 1) / 2)
    places, steep = x + 1j * y, np.zeros_like(edges)
    whole = edges & ~grids.near(shape == NONE, CELL)
    slopes = (grids.slope(shape, 0) + 1j * grids.slope(shape, 1))[whole]
    left = edges & (grids.mean(edges, 3 * CELL) > _LEAST_EDGE)
    steepest = envelope.rise / max(envelope.tread - _TREAD_ERROR, CELL)
    for _ in range(_TRIES):
        if not left.any():
            break
        first = places[left][np.abs(places[left]).argmin()]
        way = np.exp(
            0.5j * np.angle((slopes[np.abs(places[whole] - first) < _SQUARE_ON] ** 2).sum())
        )
        way *= 1 if (first / way).real >= 0 else -1  # Away from the robot.
        across = (places - first) / way
        flight = measure(heights, first + way * (_ALONG[:, None] + 1j * _ACROSS))
        if flight and flight.rise > min(envelope.rise + _RISE_ERROR, steepest * flight.tread):
            steep |= edges & (np.abs(across.real) < NEXT_STEP) & (np.abs(across.imag) < 1)
        measured = (across.real > _ALONG[0]) & (across.real < (np.inf if flight else -_ALONG[0]))
        left &= ~measured | (np.abs(across.imag) > 2 * _SQUARE_ON)
    return steep


def measure(heights: Array, places: Array) -> Flight | None:
    """The flight, if any, that (along, across) places around the trunk lead up or down."""
    cells = np.array([places.real, places.imag]) / CELL + len(heights) / 2
    lanes = np.sort(heights[tuple(cells.astype(np.intp).clip(0, len(heights) - 1))], 1)
    known = (lanes > NONE).sum(1)
    middles = lanes[np.arange(len(lanes)), -1 - known // 2]
    along = np.flatnonzero(known >= _LEAST_LANES)
    if len(along) < _RISER:
        return None
    profile = np.where(known >= _LEAST_LANES, middles, NONE)[along[0] : along[-1] + 1]
    descends = profile.max() < profile[0] + LEAST_STEP
    # An edge hides only lower ground, so each tread is carried on to the next one up.
    profile = np.maximum.accumulate(profile[::-1] if descends else profile)
    rising = np.r_[False, profile[_RISER:] - profile[:-_RISER] > LEAST_STEP, False]
    begins, ends = np.flatnonzero(np.diff(rising)).reshape(-1, 2).T
    below, above = profile[begins], profile[ends - 1 + _RISER]
    risers = CELL / 2 * np.searchsorted(profile, (below + above) / 2)
    risers, levels = (
        (risers[::-1], np.r_[above[::-1], below[:1]])
        if descends
        else (risers, np.r_[below[:1], above])
    )
    steps = 1 + int(np.cumprod(np.abs(np.diff(risers)) < NEXT_STEP + CELL).sum())
    if steps < 2:
        return None
    whole = max(steps - 1, 2)  # The view may cut off the last riser.
    rises, run = np.abs(np.diff(levels[: whole + 1])), abs(risers[steps - 1] - risers[0])
    # Going up, only the first tread shows. A riser's top gathers every sway of the camera.
    rise = rises.mean() if descends else min(rises.mean(), rises[0])
    return Flight(float(rise), float(run) / (steps - 1)) if np.ptp(rises) < LEAST_STEP else None


def steep_slopes(ground: Array, rise: Array, envelope: Envelope) -> Array:
    limit = np.tan(np.radians(envelope.slope_degrees + _SLOPE_ERROR))
    sloping = grids.slope(ground, 0) ** 2 + grids.slope(ground, 1) ** 2 > limit**2
    return grids.mean(sloping & (rise > 0) & (rise < 2 * LEAST_STEP), NEXT_STEP / 2) > 0.75
