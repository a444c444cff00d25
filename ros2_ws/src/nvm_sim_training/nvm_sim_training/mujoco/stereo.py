"""A stereo camera's errors, as stages that each change (k, h, w) float32 depth in place.

Depth is in metres, with 0 where lost. Sizes are in the pixels of a D435 at 424x240, whatever the
size of the image, so a small image errs like a resampled large one.
"""

from functools import lru_cache
from statistics import NormalDist

import numba
import numpy as np
from numpy.random import Generator

from nvm_perception.camera import MAX_DEPTH, Intrinsics
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.config.conditions import BASELINE, FOCAL_LENGTH

_DISPARITY = FOCAL_LENGTH * BASELINE  # px at a depth of 1 m
_EDGE = 1.0  # px of disparity by which a surface must stand out.
_NOISE_GRAIN, _EDGE_GRAIN, _FALSE_GRAIN = 8, 40, 4  # px
_NEAREST_FALSE = 0.2  # m


@lru_cache(maxsize=16)
def _blend(pixels: int, spacing: float) -> Array:
    """(pixels, knots) linear interpolation, scaled to keep the variance of white knots."""
    places = np.arange(pixels) / max(spacing, 1.0)
    weights = (1 - np.abs(places[:, None] - np.arange(int(places[-1]) + 2))).clip(0)
    return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)


def _smooth_noise(count: int, lens: Intrinsics, grain: float, rng: Generator) -> Array:
    """(count, h, w) of unit variance, which changes over `grain` pixels."""
    down = _blend(lens.height, grain * lens.fy / FOCAL_LENGTH)
    across = _blend(lens.width, grain * lens.fx / FOCAL_LENGTH)
    knots = rng.standard_normal((count, down.shape[1], across.shape[1]), np.float32)
    return down @ knots @ across.T


@cached(numba.njit)
def _cast_shadows(depth: Array, shift: float) -> None:
    for image in depth:
        for row in image:
            leftmost = np.inf
            for column in range(len(row) - 1, -1, -1):
                if row[column] > 0:
                    in_right_eye = column - shift / row[column]
                    if in_right_eye > leftmost - 0.5:
                        row[column] = 0
                    leftmost = min(leftmost, in_right_eye)


def cast_shadows(depth: Array, lens: Intrinsics) -> None:
    """Lose what is hidden from the right eye: a strip to the left of each near edge."""
    _cast_shadows(depth, lens.fx * BASELINE)


@cached(numba.njit, error_model="numpy")
def _grow(depth: Array, chosen: Array) -> None:
    """Near surfaces take one more pixel along each row of (h, w) depth, where chosen."""
    width = depth.shape[1]
    before = np.empty(width, np.float32)
    for row in range(len(depth)):
        for column in range(width):
            before[column] = _DISPARITY / depth[row, column] if depth[row, column] > 0 else 0
        for column in range(width):
            for side in (-1, 1):
                if chosen[row, column] and 0 <= column + 2 * side < width:
                    near = before[column + side]
                    slope = max(before[column + 2 * side] - near, 0)
                    if near - slope - before[column] > _EDGE:
                        depth[row, column] = _DISPARITY / (near - slope / 2)


def fatten_edges(depth: Array, lens: Intrinsics, pixels: Array, rng: Generator) -> None:
    """Near surfaces spread over farther ones by (k,) pixels, as a matching window makes them."""
    luck = _smooth_noise(len(depth), lens, _EDGE_GRAIN, rng)
    for image, field, reach in zip(depth, luck, pixels / FOCAL_LENGTH, strict=True):
        for lines, odds, focal in ((image, field, lens.fx), (image.T, field.T, lens.fy)):
            # A part of a pixel is that share of the edge's length.
            for share in reach * focal - np.arange(np.ceil(reach * focal)):
                _grow(lines, odds < (NormalDist().inv_cdf(share) if share < 1 else np.inf))


def lose_left_band(depth: Array, lens: Intrinsics) -> None:
    """Lose what lies outside the right eye's view."""
    depth *= depth * (np.arange(lens.width, dtype=np.float32) + 0.5) >= lens.fx * BASELINE


def add_disparity_noise(depth: Array, lens: Intrinsics, pixels: Array, rng: Generator) -> None:
    """(k,) standard deviations of disparity. In depth they grow with the square of the range."""
    noise = _smooth_noise(len(depth), lens, _NOISE_GRAIN, rng)
    noise *= (pixels / _DISPARITY).astype(np.float32)[:, None, None]
    depth /= np.maximum(1 + noise * depth, 0.5)


def add_false_points(depth: Array, lens: Intrinsics, shares: Array, rng: Generator) -> None:
    """Wrong matches: specks at any range, over (k,) shares of the pixels."""
    tall, wide = (max(round(_FALSE_GRAIN * f / FOCAL_LENGTH), 1) for f in (lens.fy, lens.fx))
    specks = lens.height * lens.width / (tall * wide)
    images = np.repeat(np.arange(len(depth)), rng.poisson(shares * specks))
    rows = rng.integers(lens.height - tall + 1, size=(len(images), 1, 1)) + np.arange(tall)[:, None]
    columns = rng.integers(lens.width - wide + 1, size=(len(images), 1, 1)) + np.arange(wide)
    ranges = rng.uniform(_NEAREST_FALSE, MAX_DEPTH, (len(images), 1, 1))
    depth[images[:, None, None], rows, columns] = ranges


def fill_holes(depth: Array) -> Array:
    """As a RealSense driver's filter: each lost pixel takes the last good one on its left."""
    sources = np.maximum.accumulate((depth > 0) * np.arange(depth.shape[-1]), -1)
    return np.take_along_axis(depth, sources, -1)


def apply_all(
    depth: Array, lens: Intrinsics, fattening: Array, noise: Array, false: Array, rng: Generator
) -> None:
    """Every stage in turn, with each image's own (k,) sizes of them."""
    fatten_edges(depth, lens, fattening, rng)
    cast_shadows(depth, lens)
    add_disparity_noise(depth, lens, noise, rng)
    lose_left_band(depth, lens)
    add_false_points(depth, lens, false, rng)
