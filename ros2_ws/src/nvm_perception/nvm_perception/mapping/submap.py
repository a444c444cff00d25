"""A plan of a few metres of a building, as a camera at knee height sees it.

It holds evidence of two things: an outline (a wall, a thing, a riser, the edge of a step down), and
clear ground. Each frame adds to a cell's evidence, and a near one adds more than a far one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from nvm_perception.geometry import Array

CELL = 0.05  # m

_LEAST, _AMPLE = 0.04, 0.6  # Evidence from which a cell counts, and from which it counts in full.
_PASSING = 0.5  # Of the evidence for clear ground. An outline with less was a passer-by's.
_SCATTER, _CREST = np.ones((7, 7), np.uint8), 0.25  # Noise spreads an outline. Its crest is kept.


@dataclass(frozen=True)
class Submap:
    """Places are complex numbers, x + iy in metres. Cells are indexed [x, y]."""

    first: tuple[int, int]  # The first cell's number. Cell (0, 0) has its middle at the origin.
    evidence: Array  # (2, a, b): of an outline, and of clear ground

    @classmethod
    def merged(cls, submaps: Sequence["Submap"]) -> "Submap":
        if not submaps:
            return cls((0, 0), np.zeros((2, 1, 1), "f4"))
        firsts = np.array([submap.first for submap in submaps])
        ends = firsts + [submap.evidence.shape[1:] for submap in submaps]
        first = firsts.min(0)
        evidence = np.zeros((2, *ends.max(0) - first), "f4")
        for submap, (x, y), (to_x, to_y) in zip(submaps, firsts - first, ends - first, strict=True):
            evidence[:, x:to_x, y:to_y] += submap.evidence
        return cls((int(first[0]), int(first[1])), evidence)

    def cells_of(self, places: Array) -> tuple[Array, Array]:
        """The indices of places, which may lie outside."""
        x, y = (np.rint(part / CELL).astype(np.intp) for part in (places.real, places.imag))
        return x - self.first[0], y - self.first[1]

    @cached_property
    def _is_outline(self) -> Array:
        outline, clear = self.evidence.astype("f4")
        least = np.maximum(_PASSING * clear, _CREST * cv2.dilate(outline, _SCATTER))
        return outline > np.maximum(least, _LEAST)

    @cached_property
    def outline(self) -> tuple[Array, Array]:
        """(m,) places on the outline, and (m,) how far each is to be trusted, up to 1."""
        x, y = cells = np.nonzero(self._is_outline)
        trust = np.sqrt(np.minimum(self.evidence[0][cells].astype("f4") / _AMPLE, 1))
        return CELL * (x + self.first[0] + 1j * (y + self.first[1])), trust

    @cached_property
    def distances(self) -> Array:
        """(a, b) m from each cell to the outline."""
        apart = cv2.distanceTransform((~self._is_outline).view(np.uint8), cv2.DIST_L2, 5)
        return CELL * np.minimum(apart, 1e3)

    @cached_property
    def clear(self) -> Array:
        """(a, b) how surely each cell is clear ground, up to 1."""
        return np.sqrt(np.minimum(self.evidence[1].astype("f4") / _AMPLE, 1))

    def padded(self, cells: int) -> "Submap":
        evidence = np.pad(self.evidence, ((0, 0), (cells, cells), (cells, cells)))
        return Submap((self.first[0] - cells, self.first[1] - cells), evidence)
