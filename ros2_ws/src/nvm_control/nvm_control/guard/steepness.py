"""Flights and slopes past a policy's envelope. One cell's measure is rough, so a stretch votes."""

import numpy as np

from nvm_control.guard import grids
from nvm_control.guard.envelope import Envelope
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE

LEAST_STEP = 0.07  # m
NEXT_STEP = 0.32  # m within which a second step makes a flight.

# By how much the map may make things look steeper than they are.
_RISE_ERROR, _TREAD_ERROR, _SLOPE_ERROR = 0.014, 0.05, 6.0  # m, m and degrees
_QUORUM = 0.04  # Of the cells in a stretch.
_PROFILE = np.r_[-NEXT_STEP : NEXT_STEP + CELL / 2 : CELL]  # m uphill from an edge


def steep_flights(
    ground: Array, shape: Array, rise: Array, middle: Array, envelope: Envelope
) -> Array:
    """Edges with a second step beyond them, where the two are too high or too close.

    `shape` is the ground with the risers whose treads have not shown yet. `rise` and `middle` are
    those of the edges to judge.
    """
    edge = rise > LEAST_STEP
    in_flight, against = np.zeros((2, *edge.shape), bool)
    if not edge.any():
        return against
    whole = edge & ~grids.near(ground == NONE, CELL)
    uphill = [grids.mean(grids.slope(ground, axis) * whole, 2 * CELL)[edge] for axis in (0, 1)]
    way = np.array(uphill) / (np.hypot(*uphill) + 1e-9)
    cells = np.array(np.nonzero(edge))[..., None] + np.rint(way[..., None] * _PROFILE / CELL)
    rows, columns = cells.astype(np.intp).clip(0, len(edge) - 1)
    heights = shape[rows, columns]
    beyond = (heights - middle[edge, None]) * np.sign(_PROFILE) - rise[edge, None] / 2
    treads = np.where((beyond > LEAST_STEP) & (heights > NONE), np.abs(_PROFILE), np.inf).min(1)
    in_flight[edge] = np.isfinite(treads)
    steepest = envelope.rise / max(envelope.tread - _TREAD_ERROR, CELL)
    against[edge] = rise[edge] > np.minimum(steepest * treads, envelope.rise + _RISE_ERROR)
    votes = np.where(against, 1, -1) * in_flight
    return in_flight & (grids.mean(votes, NEXT_STEP) > _QUORUM)


def steep_slopes(ground: Array, rise: Array, envelope: Envelope) -> Array:
    limit = np.tan(np.radians(envelope.slope_degrees + _SLOPE_ERROR))
    sloping = grids.slope(ground, 0) ** 2 + grids.slope(ground, 1) ** 2 > limit**2
    return grids.mean(sloping & (rise > 0) & (rise < 2 * LEAST_STEP), NEXT_STEP / 2) > 0.75
