"""Undoing a camera driver's hole filling, which invents ground at a ledge."""

import cv2
import numpy as np

from nvm_perception.geometry import Array

COLUMNS = 140  # About as many as a stereo matcher's window leaves independent.

_COPIES = 5  # Equal ones in a row, which a noisy camera gives only by filling a hole.
_GRAIN, _NOISY = 0.0015, 0.15  # m of roughness that rounding cannot give, in this share of pixels.


def in_runs(mask: Array, length: int) -> Array:
    """What is left of (h, w) booleans without the runs along a row that are shorter than this."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, length), np.uint8)) > 0


def without_filled_holes(depth: Array) -> Array:
    """(h, w) metres, with 0 for the pixels that a driver copied from their left.

    A camera without noise gives such rows of a true floor, and keeps them.
    """
    stride = max(round(depth.shape[1] / COLUMNS), 1)
    sampled = np.nan_to_num(depth[:, ::stride], posinf=0, neginf=0)
    change, valid = np.diff(sampled), sampled[:, 1:] > 0
    copied = in_runs((change == 0) & valid, _COPIES)
    if not copied.any():
        return depth
    own = (valid & ~copied)[:, 1:]
    if (own & (np.abs(np.diff(change)) > _GRAIN)).sum() <= _NOISY * own.sum():
        return depth
    # Each sample speaks for the pixels before it, and the last for those after it too.
    samples = (np.arange(depth.shape[1]) + stride - 1) // stride
    return np.where(np.pad(copied, ((0, 0), (1, 0))).take(samples, 1, mode="clip"), 0, depth)
