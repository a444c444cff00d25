"""The height map in a latent, and whether it shows gaps around the feet."""

from dataclasses import dataclass

import cv2
import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

_WIDEST, _DEEP = 0.36, 0.08  # m. A hollow is a gap if ground rises again on both sides of it.
_LEAST_AREA = 0.005  # m². Less is noise, or the corner between a stair and a wall.


@dataclass(frozen=True)
class HeightMap:
    """One map from `offset` in a latent, indexed [x, y] and centred in y. Zero is a level floor."""

    offset: int
    x_min: float  # m, the first cell's outer edge.
    cell: float  # m
    shape: tuple[int, int]
    unit: float  # m for a value of one.
    floor: float  # m from that floor up to the trunk's centre.

    def check_fits(self, latent_size: int) -> None:
        whole = all(isinstance(value, int) for value in (self.offset, *self.shape))
        if not (whole and len(self.shape) == 2 and min(self.shape) > 1 and self.cell >= 0.005):
            raise InputError(f"{self} describes no grid")
        if not 0 <= self.offset <= latent_size - self.shape[0] * self.shape[1]:
            raise InputError(f"{self} does not fit a latent of {latent_size} values")

    def of(self, latents: Array) -> Array:
        """A (..., *shape) view of the maps in (..., size) latents."""
        values = latents[..., self.offset : self.offset + self.shape[0] * self.shape[1]]
        return values.reshape(*latents.shape[:-1], *self.shape)

    def at(self, latents: Array, moved: Array, places: Array) -> Array:
        """Heights in m at (k, a, b) places x + iy around k trunks, from the nearest cells.

        `moved` is (k, 3) x, y and yaw of each trunk in the frame of its latent.
        """
        x, y, yaw = moved.T[..., None, None]
        cells = (places * np.exp(1j * yaw) + x - self.x_min + 1j * y) / self.cell
        rows, columns = self.shape
        row = cells.real.clip(0, rows - 1).astype(int)
        column = (cells.imag + columns / 2).clip(0, columns - 1).astype(int)
        robots = np.arange(len(latents))[:, None, None]
        return self.unit * latents[robots, self.offset + row * columns + column]

    def has_gap(self, latent: Array, place: Array, reach: float) -> bool:
        """Whether one lies within `reach` metres of a (2,) place in the latent's frame."""
        rows, columns = self.shape
        height = np.minimum(self.unit * self.of(latent), 0).astype(np.float32)
        side = 2 * round(_WIDEST / self.cell / 2) + 1
        depth = cv2.morphologyEx(height, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
        x = self.x_min + self.cell * (np.arange(rows) + 0.5) - place[0]
        y = self.cell * (np.arange(columns) + 0.5 - columns / 2) - place[1]
        near = x[:, None] ** 2 + y**2 < reach**2
        return bool((depth[near] > _DEEP).sum() * self.cell**2 > _LEAST_AREA)
