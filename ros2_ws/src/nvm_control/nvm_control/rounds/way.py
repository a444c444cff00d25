"""A taught path as it is walked again: without the driver's fidgets, and with its stops."""

from dataclasses import dataclass

import numpy as np

from nvm_control.rounds.file import Mark
from nvm_control.rounds.round import Round
from nvm_perception.geometry import Array

SPACING = 0.05  # m between points

_FIDGET, _SAME = 0.6, 0.1  # m. A shorter loop back to within this much is cut out.
_BACKING, _LEAST_BACKED = -0.5, 4  # The cosine from the heading, and the points that it must last.
_CHORD = 6  # Points before and after a corner, by which its angle is measured.
_CORNER, _ABOUT_TURN = 0.9, 2.2  # rad
_UNEVEN, _SLOPE_SPAN = 0.2, 4  # The slope of the trunk's path, over so many points each way.


@dataclass(frozen=True)
class Way:
    """Each array has a value for each point, and stops are the numbers of points."""

    places: Array  # x + iy in metres, in the round's frame
    heights: Array
    metres: Array  # Along the taught path.
    backwards: Array  # Whether the robot comes to it in reverse.
    uneven: Array  # Whether it is on a step, a flight or a steep ramp.
    marks: list[Mark]
    corners: Array  # Where it turns on the spot. A detour may cut them.
    firm: Array  # Where it must come: the places, the about-turns and the end.

    @classmethod
    def of(cls, taught: Round, reverse: bool = False) -> "Way":
        """In `reverse` it leads from the end to the start, and is walked facing that way."""
        order = np.arange(len(taught.path))[:: -1 if reverse else 1]
        marks = [] if reverse else taught.marks
        x, y, z, yaw = taught.path[order].T
        kept = _without_fidgets(x + 1j * y, [point for _, point in marks])
        places, order = (x + 1j * y)[kept], order[kept]
        strides = np.diff(places, prepend=places[0])
        backed = (strides * np.exp(-1j * yaw[kept])).real < _BACKING * np.abs(strides)
        backed = _lasting(backed & (not reverse), _LEAST_BACKED)

        along = np.cumsum(np.abs(strides))
        even = np.linspace(0, along[-1], round(along[-1] / SPACING) + 1)
        places, heights, metres = (
            np.interp(even, along, values) for values in (places, z[kept], taught.metres[order])
        )
        backwards = backed[np.searchsorted(along, even).clip(max=len(along) - 1)]
        marks = [
            (name, int(np.abs(even - along[np.searchsorted(kept, point)]).argmin()))
            for name, point in marks
        ]
        firm = [*(point for _, point in marks), *np.flatnonzero(np.diff(backwards)), len(even) - 1]
        corners, angles = _corners(places, firm)
        firm += corners[angles > _ABOUT_TURN].tolist()
        uneven = _uneven(heights)
        return cls(places, heights, metres, backwards, uneven, marks, corners, np.unique(firm))


def _without_fidgets(places: Array, marked: list[int]) -> Array:
    """The numbers of the points that are kept. The `marked` ones are."""
    along, kept = np.r_[0, np.cumsum(np.abs(np.diff(places)))], [0]
    ends = np.unique([*marked, len(places) - 1])
    while (here := kept[-1]) < len(places) - 1:
        last = min(np.searchsorted(along, along[here] + _FIDGET), ends[ends > here][0])
        again = np.flatnonzero(np.abs(places[here + 1 : last + 1] - places[here]) < _SAME)
        kept.append(here + 1 + int(again.max(initial=0)))
    return np.array(kept)


def _around(values: Array, reach: int) -> Array:
    """(n, 2 * reach + 1) each value among its neighbours."""
    numbers = np.arange(len(values))[:, None] + np.arange(-reach, reach + 1)
    return values[numbers.clip(0, len(values) - 1)]


def _lasting(mask: Array, least: int) -> Array:
    runs = np.cumsum(np.diff(mask, prepend=mask[0]))
    return mask & (np.bincount(runs)[runs] >= least)


def _corners(places: Array, firm: list[int]) -> tuple[Array, Array]:
    """Their points, and their angles. None is within a chord of another stop."""
    near = _around(places, _CHORD)
    angles = np.abs(np.angle((near[:, -1] - places) * (places - near[:, 0]).conj()))
    stops, corners = [0, *firm], []
    for point in np.argsort(-angles)[: (angles > _CORNER).sum()].tolist():
        if np.abs(np.subtract(stops, point)).min() > _CHORD:
            stops.append(point)
            corners.append(point)
    points = np.sort(np.array(corners, int))
    return points, angles[points]


def _uneven(heights: Array) -> Array:
    near = _around(heights, _SLOPE_SPAN)
    steep = np.abs(near[:, -1] - near[:, 0]) > _UNEVEN * 2 * _SLOPE_SPAN * SPACING
    return _around(steep, _SLOPE_SPAN).max(1)
