"""The links of a round's chain: a submap each, with the metre or so of path that it was seen from.

A link knows only where it lies from the one before. All share the heading of the odometry.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.mapping.submap import Submap

_UNIT, _CODES = 0.02, 8  # Evidence is kept as a logarithm, with so many codes for each doubling.
_EVIDENCE = (_UNIT * (2 ** (np.arange(256) / _CODES) - 1)).astype("f4")


@dataclass(frozen=True)
class Link:
    shift: tuple[int, int]  # Cells from the last link's first cell to this one's.
    rise: float  # m, likewise
    path: Array  # (k, 5) x, y and the ground's z from that cell; yaw; and s since the last point
    size: tuple[int, int]  # Cells
    packed: bytes  # The submap's evidence. It is unpacked only near the robot.

    def submap(self, first: tuple[int, int]) -> Submap:
        count = 2 * self.size[0] * self.size[1]
        try:
            codes = zlib.decompressobj().decompress(self.packed, count + 1)
        except zlib.error as error:
            raise InputError(f"a submap is damaged: {error}") from None
        if len(codes) != count:
            raise InputError("a submap is not of its stated size")
        return Submap(first, _EVIDENCE[np.frombuffer(codes, np.uint8)].reshape(2, *self.size))


def packed(submap: Submap) -> bytes:
    codes = np.rint(_CODES * np.log2(1 + submap.evidence / _UNIT)).clip(0, 255)
    return zlib.compress(codes.astype(np.uint8).tobytes())
