"""The flat faces of a mesh, each as rectangles in its own plane: exact at any heading or slope."""

import numba
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.rectangles import rectangles
from nvm_sim_training.importing.buildings.sheets import Sheets, plane_axes

_WELD = 1e-4  # m
_COPLANAR = np.cos(np.radians(0.5))
_FLAT = 0.003  # m from a facet's plane
_SMALLEST, _NARROWEST = 0.004, 0.018  # m² and m, for a rectangle
_SMALLEST_SHAPED = 0.05  # m², for any other shape
_SMALLEST_SCANNED = 1.0  # m², in a mesh that is mostly not flat
_FINEST, _SLANT = 0.002, 0.04  # m between cuts, and the steps of a slanting edge
_MOST_CUTS = 2000
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _unique_rows(rows: Array) -> tuple[Array, Array]:
    """Of (k, 3) integers: the first row of each kind, and each row's kind. By a 64-bit hash."""
    mixed = rows.astype(np.uint64) * _MIXERS
    mixed ^= mixed >> np.uint64(29)
    return np.unique(mixed @ _MIXERS, return_index=True, return_inverse=True)[1:]


def welded(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """With each place one vertex, and no triangle twice."""
    first, kinds = _unique_rows(np.rint(vertices / _WELD).astype(np.int64))
    faces = kinds.astype(np.int32)[faces]
    return vertices[first], faces[np.sort(_unique_rows(np.sort(faces))[0])]


def _edges(faces: Array) -> Array:
    """(3 k,) a number for each side of each face, which is the same for all that share it."""
    ends = faces.astype(np.int64), np.roll(faces, -1, 1)
    return (np.minimum(*ends) << 32 | np.maximum(*ends)).ravel()


def _labels(faces: Array, normals: Array) -> Array:
    """The same for faces that are joined in one plane."""
    edges, count = _edges(faces), len(faces)
    order = edges.argsort()
    edges, owners, pairs = edges[order], (order // 3).astype(np.int32), []
    for apart in (1, 2, 3):  # Where solids meet, an edge has more than two faces.
        shared = np.flatnonzero(edges[apart:] == edges[:-apart])
        one, other = owners[shared], owners[shared + apart]
        flat = np.abs(np.einsum("ki,ki->k", normals[one], normals[other])) > _COPLANAR
        pairs.append(np.array([one[flat], other[flat]]))
    one, other = np.hstack(pairs)
    graph = coo_array((np.ones(len(one), bool), (one, other)), (count, count))
    return connected_components(graph, directed=False)[1]


@cached(numba.njit)
def _filled(triangles: Array, us: Array, vs: Array) -> Array:
    """Which points of a grid lie in any of (k, 3, 2) triangles."""
    inside = np.zeros((len(us), len(vs)), np.bool_)
    for corners in triangles:
        first, last = np.searchsorted(us, np.array([corners[:, 0].min(), corners[:, 0].max()]))
        for row in range(first, last):
            low, high = np.inf, -np.inf
            for side in range(3):
                (u0, v0), (u1, v1) = corners[side], corners[side - 1]
                if u0 != u1 and min(u0, u1) <= us[row] <= max(u0, u1):
                    v = v0 + (v1 - v0) * (us[row] - u0) / (u1 - u0)
                    low, high = min(low, v), max(high, v)
            inside[row, np.searchsorted(vs, low - 1e-7) : np.searchsorted(vs, high + 1e-7)] = True
    return inside


def _heading(runs: Array) -> float:
    """The angle, to a quarter turn, along which most of these (k, 2) edges lie."""
    turns, lengths = np.exp(4j * np.arctan2(runs[:, 1], runs[:, 0])), np.hypot(*runs.T)
    bins = np.rint(np.angle(turns) * 90 / np.pi).astype(int) % 180
    most = bins == np.bincount(bins, lengths).argmax()
    return float(np.angle((turns * lengths)[most].sum()) / 4)


def _cuts(rim: Array) -> list[Array]:
    """Along each axis, where a facet with these (k, 2, 2) outer edges may begin or end."""
    runs = np.abs(rim[:, 1] - rim[:, 0])
    slanting = runs.min(1) > _FINEST
    steps = [
        np.linspace(edge[0], edge[1], 2 + int(np.ptp(edge, axis=0).min() / _SLANT))
        for edge in rim[slanting]
    ]
    cuts = []
    for axis in range(2):
        square = rim[runs[:, axis] <= _FINEST, 0, axis]
        ends = rim[..., axis].min(), rim[..., axis].max()
        values, spacing = np.sort(np.hstack([ends, square, *(s[:, axis] for s in steps)])), _FINEST
        while len(first := np.unique(values // spacing, return_index=True)[1]) > _MOST_CUTS:
            spacing *= 2
        values = values[first]
        cuts.append(values[np.diff(values, prepend=-np.inf) > _FINEST])
    return cuts


def _sheets(vertices: Array, faces: Array, normal: Array, area: float) -> Sheets | None:
    """Of one facet; None if it is not flat, or too small for its shape."""
    edges, counts = np.unique(_edges(faces), return_counts=True)
    edges = edges[counts == 1] if (counts == 1).any() else edges
    origin, axes = vertices[faces[0, 0]], plane_axes(normal)
    rim = vertices[np.c_[edges >> 32, edges & 0xFFFFFFFF]] - origin
    axes = plane_axes(normal, _heading((rim[:, 1] - rim[:, 0]) @ axes[:, :2]))
    triangles = (vertices[faces] - origin) @ axes
    low, high = triangles.min((0, 1)), triangles.max((0, 1))
    (*sides, depth), middle = high - low, origin + axes[:, 2] * (low[2] + high[2]) / 2
    if depth > 2 * _FLAT or min(sides) < _NARROWEST:
        return None
    if abs(area / np.prod(sides) - 1) < 1e-3:
        return Sheets.in_plane(middle, axes, np.r_[low[:2], high[:2]][None])
    if area < _SMALLEST_SHAPED:
        return None
    us, vs = _cuts(np.vstack([rim @ axes[:, :2], [[low[:2]] * 2, [high[:2]] * 2]]))
    inside = _filled(triangles[..., :2].copy(), (us[1:] + us[:-1]) / 2, (vs[1:] + vs[:-1]) / 2)
    i, j, past_i, past_j = rectangles(inside, inside).T
    return Sheets.in_plane(middle, axes, np.c_[us[i], vs[j], us[past_i], vs[past_j]])


def flat_faces(vertices: Array, faces: Array) -> tuple[Sheets, Array]:
    """Of a `welded` mesh: its flat faces, and the (k, 3) triangles that are left."""
    origins = vertices[faces[:, 0]]
    crossed = np.cross(vertices[faces[:, 1]] - origins, vertices[faces[:, 2]] - origins)
    areas = np.linalg.norm(crossed, axis=1) / 2
    faces, crossed, areas = (each[areas > 1e-10] for each in (faces, crossed, areas))
    labels = _labels(faces, (crossed / (2 * areas[:, None])).astype(np.float32))
    order, counts, sizes = (
        labels.argsort(kind="stable"),
        np.bincount(labels),
        np.bincount(labels, areas),
    )
    wanted = ((sizes >= _SMALLEST) & (counts > 1)) | (sizes >= _SMALLEST_SCANNED)
    if sizes[wanted].sum() < areas.sum() / 2:
        wanted = sizes >= _SMALLEST_SCANNED
    found, left, ends = [], np.ones(len(faces), bool), counts.cumsum()
    for label in np.flatnonzero(wanted):
        own = order[ends[label] - counts[label] : ends[label]]
        normal = np.sign(crossed[own] @ crossed[own[0]]) @ crossed[own]
        if sheets := _sheets(vertices, faces[own], normal / np.linalg.norm(normal), sizes[label]):
            found.append(sheets)
            left[own] = False
    return Sheets.joined(found), faces[left]


@cached(numba.njit)
def _sample(vertices: Array, faces: Array, spacing: float, out: Array) -> int:
    """In rows across each triangle, from its shortest side to the corner opposite."""
    count, sides = 0, np.empty(3)
    for face in faces:
        for corner in range(3):
            one, other = vertices[face[corner - 1]], vertices[face[corner - 2]]
            sides[corner] = np.hypot(
                np.hypot(one[0] - other[0], one[1] - other[1]), one[2] - other[2]
            )
        corner = int(sides.argmin())
        tip, left, right = (
            vertices[face[corner]],
            vertices[face[corner - 1]],
            vertices[face[corner - 2]],
        )
        rows = int(sides.max() / spacing) + 1
        for row in range(rows):
            along = (row + 0.5) / rows
            points = int(along * sides[corner] / spacing) + 1
            for point in range(points):
                across = (point + 0.5) / points
                for axis in range(3 if count < len(out) else 0):
                    base = left[axis] + across * (right[axis] - left[axis])
                    out[count, axis] = tip[axis] + along * (base - tip[axis])
                count += 1
    return count


def sampled(vertices: Array, faces: Array, spacing: float, most: int) -> tuple[Array, float]:
    """(n, 3) points over these triangles, and their spacing: wider, if they would be too many."""
    while (count := _sample(vertices, faces, spacing, np.empty((0, 3), np.float32))) > most:
        spacing *= max(np.sqrt(count / most), 1.1)
    _sample(vertices, faces, spacing, points := np.empty((count, 3), np.float32))
    return points, spacing
