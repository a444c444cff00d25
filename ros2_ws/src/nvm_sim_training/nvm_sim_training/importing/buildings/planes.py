"""The floors, treads and ramps of a scan: planes grown over the tops of its columns."""

import cv2
import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.rectangles import rectangles
from nvm_sim_training.importing.buildings.sheets import Sheets, plane_axes
from nvm_sim_training.importing.buildings.spans import Scan, Stacks, spans_at, stacks_of

_STEEPEST = 0.65  # Of a plane, as rise over run.
_TOLERANCE = 0.008  # m from its plane, however clean the scan.
_SMALLEST, _NARROWEST = 0.03, 0.025  # m², and m of standard deviation across it
_PINHOLE = 0.1  # m²


@cached(numba.njit)
def _add(sums: Array, i: int, j: int, height: float) -> None:
    x, y, z = np.float64(i), np.float64(j), np.float64(height)
    for index, value in enumerate((1.0, x, y, z, x * x, x * y, y * y, x * z, y * z)):
        sums[index] += value


@cached(numba.njit)
def _fit(sums: Array) -> tuple[float, float, float]:
    """The least-squares plane: its height at the origin, and its rise for a cell in x and in y."""
    n, x, y, z, xx, xy, yy, xz, yz = sums
    xx, xy, yy = xx - x * x / n + 0.1, xy - x * y / n, yy - y * y / n + 0.1
    xz, yz, det = xz - x * z / n, yz - y * z / n, xx * yy - xy * xy
    along, across = (xz * yy - yz * xy) / det, (yz * xx - xz * xy) / det
    return (z - along * x - across * y) / n, along, across


@cached(numba.njit)
def _local_planes(stacks: Stacks, cells: Array, cell: float, noise: float) -> tuple[Array, Array]:
    """(s, 3) the plane through the surfaces about each span, and how ill they fit it."""
    _, bottom, top, _, width = stacks
    planes, misfits = np.zeros((len(top), 3), np.float32), np.full(len(top), np.inf, np.float32)
    sums, near = np.empty(9), np.empty((50, 3))
    for span in range(len(top)):
        (i, j), count, sums[:], planes[span, 0] = divmod(cells[span], width), 0, 0, top[span]
        for di in range(-2, 3 if bottom[span] == top[span] else -2):
            for dj in range(-2, 3):
                reach = 3 * noise + 0.003 + 0.5 * cell * max(abs(di), abs(dj))
                for other in spans_at(stacks, i + di, j + dj):
                    if bottom[other] == top[other] and abs(top[other] - top[span]) < reach:
                        _add(sums, di, dj, top[other])
                        near[count % 50, 0], near[count % 50, 1] = di, dj
                        near[count % 50, 2], count = top[other], count + 1
        if count >= 6:
            (height, along, across), squares = _fit(sums), 0.0
            for x, y, z in near[:count]:
                squares += (z - height - along * x - across * y) ** 2
            planes[span, 0], planes[span, 1], planes[span, 2] = height, along, across
            if np.hypot(along, across) < _STEEPEST * cell:
                misfits[span] = np.sqrt(squares / count) + 0.001 * (25 - count)
    return planes, misfits


@cached(numba.njit)
def _grow(stacks: Stacks, cells: Array, local: Array, seeds: Array, limits: tuple) -> Array:
    """Each span's plane, or -1. A plane grows from the flattest seed left, refitted as it goes."""
    (tolerance, noise, fewest, narrowest), top, width = limits, stacks[2], stacks[4]
    labels, tried = np.full(len(top), -1, np.int32), np.zeros(len(top), np.bool_)
    members, sums, count = np.empty(len(top), np.int32), np.empty(9), 0
    for seed in seeds:
        if tried[seed]:
            continue
        (i0, j0), (height, along, across) = (
            divmod(cells[seed], width),
            local[seed].astype(np.float64),
        )
        members[0], labels[seed], size, done, sums[:] = seed, count, 1, 0, 0
        _add(sums, 0, 0, height)
        while done < size:
            (i, j), done = divmod(cells[members[done]], width), done + 1
            for x in range(i - i0 - 1, i - i0 + 2):
                for y in range(j - j0 - 1, j - j0 + 2):
                    level = height + along * x + across * y
                    for other in spans_at(stacks, i0 + x, j0 + y):
                        near = abs(local[other, 0] - level) < tolerance
                        if labels[other] < 0 and (near or abs(top[other] - level) < 2 * noise):
                            members[size], labels[other], size = other, count, size + 1
                            _add(sums, x, y, local[other, 0] if near else top[other])
            if size >= 20:
                height, along, across = _fit(sums)
        n, x, y, _, xx, xy, yy = sums[:7]
        xx, xy, yy = xx / n - (x / n) ** 2, xy / n - x * y / n**2, yy / n - (y / n) ** 2
        wide = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy) >= narrowest**2
        tried[members[:size]] = True
        if size >= fewest and wide:
            count += 1
        else:
            labels[members[:size]] = -1
    return labels


def _sheets(points: Array, surface: Array, cell: float, noise: float) -> Sheets:
    """Rectangles over (k, 3) middles of cells, in the plane of those that are only a `surface`."""
    fitted = points[surface] if surface.sum() > 10 else points
    origin = fitted.mean(0)
    slopes = np.linalg.lstsq((fitted - origin)[:, :2], fitted[:, 2] - origin[2], rcond=None)[0]
    if np.abs((points - origin)[:, :2] @ slopes).max() < max(noise, 0.002):
        slopes[:] = 0
    normal = np.r_[-slopes, 1] / np.hypot(1, np.hypot(*slopes))
    flat = ((points - origin) @ plane_axes(normal)[:, :2]).astype(np.float32)
    _, sides, degrees = cv2.minAreaRect(flat)
    turned = np.prod(np.add(sides, cell)) < 0.95 * (np.ptp(flat, axis=0) + cell).prod()
    axes = plane_axes(normal, np.radians(degrees) * turned)
    flat = (points - origin) @ axes[:, :2]
    corner = flat.min(0) - 3.5 * cell
    places = ((flat - corner) / cell).astype(int)
    marked, square = np.zeros(places.max(0) + 4, np.uint8), np.ones((3, 3), np.uint8)
    marked[tuple(places.T)] = 1
    marked = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    _, holes, measures, _ = cv2.connectedComponentsWithStats(1 - marked, connectivity=4)
    small = measures[:, cv2.CC_STAT_AREA] * cell**2 < _PINHOLE
    small[holes[0, 0]] = False
    whole = (marked > 0) | small[holes.astype(int)]
    found = rectangles(whole, cv2.dilate(whole.view(np.uint8), square) > 0)
    return Sheets.in_plane(origin, axes, np.tile(corner, 2) + cell * found)


def planes_of(scan: Scan) -> tuple[Sheets, Array]:
    """Also (s,) which spans have their tops in these sheets."""
    columns, noise, cell = scan.columns, scan.noise, scan.columns.cell
    stacks, cells = stacks_of(columns), columns.cells()
    local, misfits = _local_planes(stacks, cells, cell, noise)
    seeds = misfits.argsort(kind="stable")[: np.isfinite(misfits).sum()]
    limits = max(_TOLERANCE, 1.5 * noise), noise, max(_SMALLEST / cell**2, 9), _NARROWEST / cell
    labels = _grow(stacks, cells, local, seeds, limits)
    ends = np.bincount(labels + 1).cumsum()
    members, surface = (
        np.split(labels.argsort(kind="stable"), ends)[1:-1],
        columns.bottom == columns.top,
    )
    sheets = [_sheets(columns.places(own), surface[own], cell, noise) for own in members]
    return Sheets.joined(sheets), labels >= 0
