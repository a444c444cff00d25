"""Where a view lies on a taught submap, by trying every pose near a guess.

A pose's cost is what it contradicts: outline in view that is not on the taught one, and taught
outline on ground that is now clear. A thing that has moved costs the same at every pose, and so
does sliding along a blank wall. Least squares would follow the first and invent the second.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nvm_perception.geometry import Array
from nvm_perception.mapping.submap import CELL, Submap

_ON, _OFF = 0.04, 0.15  # m from an outline: within this is on it, and from this on is off it.
_UNTAUGHT = 0.3  # The cost of a cell of outline where nothing was taught. On clear ground it is 1.
_SLACK, _SLACK_SHARE = 1.0, 0.05  # Cost above the least, and a share of that, which tells nothing.
_TEMPERATURE = 1.0  # Of cost beyond that, which makes a pose e times less likely.
_SEARCHED = 3.0  # Standard deviations of the guess
_FARTHEST, _TURN_STEP = 2.0, np.radians(1.25)  # m and rad
_MARGIN = round(_OFF / CELL) + 1


@dataclass(frozen=True)
class Match:
    """The three amounts are metres of outline, at the likeliest pose."""

    offset: Array  # (3,) x, y and yaw from the guess: the mean of the poses, by their likelihood
    covariance: Array  # (3, 3)
    shared: float
    new: float  # In view, on what was clear ground.
    gone: float  # Taught, on what is now clear ground.
    new_places: Array  # A cell each, on the taught submap.


def match(
    view: Submap, trunk: complex, taught: Submap, place: complex, turn: float, doubt: Array
) -> Match:
    """The guess is that `trunk` in the view is `place` on the taught submap, and that the view
    must be turned by `turn` about it. `doubt` is that guess's (3, 3) covariance.
    """
    spread = _SEARCHED * np.sqrt(np.diag(doubt))
    reach = np.ceil(np.minimum(spread[:2], _FARTHEST) / CELL).astype(int)
    steps = int(np.ceil(spread[2] / _TURN_STEP))
    turns = _TURN_STEP * np.arange(-steps, steps + 1)
    view, taught = view.padded(_MARGIN), taught.padded(_MARGIN)
    (seen, seen_trust), (known, known_trust) = view.outline, taught.outline
    misplaced = _off(taught) * np.maximum(taught.clear, np.float32(_UNTAUGHT))
    windows, emptied = _windows(misplaced, reach, _UNTAUGHT), _off(view) * view.clear
    costs = np.empty((len(turns), *2 * reach + 1), "f4")
    for cost, rotation in zip(costs, np.exp(1j * (turn + turns)), strict=True):
        cells = taught.cells_of(place + rotation * (seen - trunk))
        cost[:] = _sums(windows, cells, seen_trust, reach)
        turned, first = _turned(emptied, CELL * complex(*view.first) - trunk, rotation)
        cells = _cells(known - place - first)
        # As the view moves one way over the taught outline, that moves the other way over it.
        cost += _sums(_windows(turned, reach, 0), cells, known_trust, reach)[::-1, ::-1]

    yaw, x, y = np.meshgrid(turns, *(CELL * np.arange(-r, r + 1) for r in reach), indexing="ij")
    poses = np.stack([x, y, yaw], -1).reshape(-1, 3)
    surprise = 0.5 * ((poses @ np.linalg.inv(doubt)) * poses).sum(1)
    costs = costs.ravel() / _TEMPERATURE
    best = int(np.argmin(costs + surprise))
    surprise += np.maximum(costs - costs[best] * (1 + _SLACK_SHARE) - _SLACK, 0)
    likelihood = np.exp(surprise.min() - surprise)
    likelihood /= likelihood.sum()
    offset = likelihood @ poses
    covariance = (likelihood[:, None] * (poses - offset)).T @ (poses - offset)

    place, rotation = place + complex(*poses[best, :2]), np.exp(1j * (turn + poses[best, 2]))
    on_taught = taught.cells_of(placed := place + rotation * (seen - trunk))
    in_view = view.cells_of(trunk + (known - place) / rotation)
    shared = seen_trust @ _at(1 - _off(taught), on_taught)
    new = seen_trust * _at(_off(taught) * taught.clear, on_taught)
    gone = known_trust @ _at(emptied, in_view)
    metres = CELL * float(shared), CELL * float(new.sum()), CELL * float(gone)
    return Match(offset, covariance, *metres, placed[new > 0.5])


def _off(submap: Submap) -> Array:
    return ((submap.distances - _ON) / (_OFF - _ON)).clip(0, 1)


def _cells(places: Array) -> tuple[Array, Array]:
    return np.rint(places.real / CELL).astype(np.intp), np.rint(places.imag / CELL).astype(np.intp)


def _at(image: Array, cells: tuple[Array, Array]) -> Array:
    """Outside it, the values of its margin."""
    return image[cells[0].clip(0, image.shape[0] - 1), cells[1].clip(0, image.shape[1] - 1)]


def _windows(image: Array, reach: Array, outside: float) -> Array:
    """For each cell of the image and all around it, the cells within (2,) `reach` of that one."""
    x, y = (2 * reach + 1).tolist()
    padded = cv2.copyMakeBorder(image, x, x, y, y, cv2.BORDER_CONSTANT, value=[outside])
    return sliding_window_view(padded, (x, y))


def _sums(windows: Array, cells: tuple[Array, Array], weights: Array, reach: Array) -> Array:
    around = _at(windows, (cells[0] + reach[0] + 1, cells[1] + reach[1] + 1))
    return np.tensordot(weights, around, 1)


def _turned(image: Array, first: complex, rotation: complex) -> tuple[Array, complex]:
    """An image whose first cell is at `first`, turned about the origin; and its new first cell."""
    corners = rotation * (np.array([0, 1]) * len(image) + np.array([[0], [1j]]) * image.shape[1])
    low = complex(corners.real.min(), corners.imag.min())
    size = round(np.ptp(corners.imag)) + 1, round(np.ptp(corners.real)) + 1
    cos, sin = rotation.real, rotation.imag
    # OpenCV's x is our second index.
    matrix = np.array([[cos, sin, -low.imag], [-sin, cos, -low.real]])
    return cv2.warpAffine(image, matrix, size), rotation * first + CELL * low
