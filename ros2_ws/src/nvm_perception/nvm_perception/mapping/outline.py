"""One frame as a submap: where its upright faces and its edges are, and the clear ground before."""

from functools import lru_cache

import cv2
import numpy as np

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.mapping.submap import CELL, Submap

REACH = 3.3  # m. Farther off, a stereo camera's noise is as wide as a door's frame.

_SHARP = 1.2  # m at which a frame's evidence is halved. It falls as the variance of depth grows.
_NOISE = 0.03  # m, twice the error of depth at 1 m
_STOREY = 1.2  # m above or below the feet
_ROUGH = 0.035, 0.02  # 1/m, and a share of 1/depth, by which nine pixels may be off one plane.
_UPRIGHT, _LEVEL = 0.45, 0.55  # Of how far a level surface there would face up.
_MOST_LEAN = 1.5  # 1/m, likewise. A point at the camera's own height has no such measure.
_ROWS, _LEAST_HEIGHT = 8, 0.04  # A face's pixels are averaged in runs this long, and m high.
_EDGE, _EDGE_REACH = 0.08, 1.5  # m down beyond an edge, and m within which rows are close enough.
_COLUMN, _ROW = np.ones((3, 1), np.uint8), np.ones((1, 5), np.uint8)
_MEAN, _SLOPE = np.full(3, 1 / 3, "f4"), np.array([-0.5, 0, 0.5], "f4")

_RADIUS = round(REACH / CELL) + 1
_APART = CELL * np.hypot(*np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1])
_WEIGHTS = ((_APART < REACH) / (1 + (_APART / _SHARP) ** 4)).astype("f4")


@lru_cache(maxsize=4)
def _rays(lens: Intrinsics) -> Array:
    return lens.rays().astype("f4")


def submap_of(frame: PlacedFrame) -> Submap:
    eye = frame.camera[:, 3]
    rays = _rays(frame.lens) @ frame.camera[:, :3].T.astype("f4")
    offsets = rays * frame.depth[..., None]
    places, heights = offsets[..., 0] + 1j * offsets[..., 1], offsets[..., 2]
    upright, level = _kinds(frame, -rays[..., 2])
    this_storey = np.abs(heights + (eye[2] - frame.stance[2])) < _STOREY
    faces, upright = _faces(upright & this_storey, places, heights)
    edges = _edges(level & this_storey, frame.depth > 0, places, heights)
    polygon = _clear_ground(level & this_storey, upright | edges, places)

    middle = np.rint(eye[:2] / CELL).astype(int)
    origin = complex(*(eye[:2] / CELL - middle + _RADIUS))
    marks = np.zeros((2, *_WEIGHTS.shape), np.uint8)
    points = np.r_[faces, places[edges]]
    cells = points[np.abs(points) < REACH] / CELL + origin
    marks[0, np.rint(cells.real).astype(int), np.rint(cells.imag).astype(int)] = 1
    if len(polygon):
        corners = polygon / CELL + origin
        cv2.fillPoly(marks[1], [np.rint([corners.imag, corners.real]).T.astype(np.int32)], 1)
        marks[1] &= 1 - marks[0]
    marks[:, _RADIUS, _RADIUS] = 0, 1  # The camera is there, so no submap is empty.
    y, x, high, wide = cv2.boundingRect(marks[0] | marks[1])
    kept = slice(x, x + wide), slice(y, y + high)
    first = int(middle[0]) - _RADIUS + x, int(middle[1]) - _RADIUS + y
    return Submap(first, marks[:, kept[0], kept[1]] * _WEIGHTS[kept])


def _kinds(frame: PlacedFrame, fall: Array) -> tuple[Array, Array]:
    """Which pixels are on upright surfaces, and which on level ones. Each ray has this `fall`.

    A plane is the vector v with v·p = 1. Inverse depth is linear in it, as a stereo camera's noise
    is. Upwards it is 0 for a face, and one over the camera's height for level ground.
    """
    depth, lens = frame.depth, frame.lens
    inverse = np.divide(1, depth, out=np.full(depth.shape, -1, "f4"), where=depth > 0)
    mean, across, down, squares = (
        cv2.sepFilter2D(image, -1, along_row, along_column)
        for image, along_row, along_column in (
            (inverse, _MEAN, _MEAN),
            (inverse, _SLOPE, _MEAN),
            (inverse, _MEAN, _SLOPE),
            (inverse * inverse, _MEAN, _MEAN),
        )
    )
    misfit = squares - mean * mean - (across * across + down * down) * (2 / 3)
    flat = (misfit < (_ROUGH[0] + _ROUGH[1] * mean) ** 2) & (mean > 0)
    flat[[0, -1]] = flat[:, [0, -1]] = False
    x, y, rays = across * lens.fx, down * lens.fy, _rays(lens)
    up = frame.camera[2, :3].tolist()
    upward = -(x * up[0] + y * up[1] + (mean - x * rays[..., 0] - y * rays[..., 1]) * up[2])
    if_level = mean / np.maximum(fall, 1e-3)
    upright = flat & (np.abs(upward) < np.minimum(_UPRIGHT * if_level, _MOST_LEAN))
    return upright, flat & (upward > _LEVEL * if_level) & (upward < if_level / _LEVEL)


def _faces(upright: Array, places: Array, heights: Array) -> tuple[Array, Array]:
    """The mean place of each run of upright pixels down a column, and those runs' pixels."""
    columns, rows = np.nonzero(upright.T)
    if not len(rows):
        return np.zeros(0, complex), upright
    begins = np.r_[True, (np.diff(rows) != 1) | (np.diff(columns) != 0)]
    firsts, run = np.flatnonzero(begins), np.cumsum(begins) - 1
    z = heights[rows, columns]
    # Noise can make a tread far below look upright, but not rise.
    rises = np.maximum.reduceat(z, firsts) - np.minimum.reduceat(z, firsts) > _LEAST_HEIGHT
    starts = np.flatnonzero((np.arange(len(rows)) - firsts[run]) % _ROWS == 0)
    counts = np.diff(np.r_[starts, len(rows)])
    means = np.add.reduceat(places[rows, columns], starts) / counts
    upright[rows, columns] = rises[run]
    return means[rises[run[starts]] & (counts > 1)], upright


def _edges(level: Array, valid: Array, places: Array, heights: Array) -> Array:
    """The last pixels of level ground, before lower ground. Going down, no riser shows."""
    edges = np.zeros_like(level)
    beyond, here, before = slice(None, -3), slice(1, -2), slice(3, None)
    edges[here] = level[before] & valid[here] & valid[beyond]
    edges[here] &= np.abs(heights[here] - heights[before]) < _EDGE / 3
    edges[here] &= heights[here] - heights[beyond] > _EDGE
    edges &= np.abs(places) < _EDGE_REACH
    # A false point makes a speck of an edge.
    broad = cv2.erode(cv2.dilate(edges.view(np.uint8), _COLUMN), _ROW)
    return edges & (broad > 0)


def _clear_ground(level: Array, outline: Array, places: Array) -> Array:
    """A polygon around the level ground that each column shows before its first outline."""
    ground = (level & ~np.logical_or.accumulate(outline[::-1])[::-1])[::-1]
    if len(columns := np.flatnonzero(ground.any(0))) < 3:
        return np.zeros(0, complex)
    ground, places = ground[:, columns], places[::-1, columns]
    each = np.arange(len(columns))
    near, far = places[ground.argmax(0), each], places[-1 - ground[::-1].argmax(0), each]
    ranges = np.abs(far).clip(1e-3)
    sure = np.minimum(ranges, REACH)
    sure -= _NOISE * sure**2
    sure[1:-1] = np.minimum(sure[1:-1], np.minimum(sure[:-2], sure[2:]))
    return np.r_[near, np.where(sure > np.abs(near), far * sure / ranges, near)[::-1]]
