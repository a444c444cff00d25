"""The hazard maps in a latent: what this robot cannot cross, as seen from its trunk."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

DROP, WALL = 0, 1
LIKELY = 0.5  # The chance from which a cell counts as a hazard.


@dataclass(frozen=True)
class HazardMaps:
    """Two maps from `offset` in a latent, indexed [map, x, y] in the level frame of its stamp.

    A cell holds the chance that the straight way to it first meets a `DROP`, or a `WALL`.
    """

    offset: int
    x_min: float = -0.8  # m, the first cell's outer edge.
    y_min: float = -1.2
    cell: float = 0.1
    shape: tuple[int, int] = (24, 24)

    def check_fits(self, latent_size: int) -> None:
        whole = all(isinstance(value, int) for value in (self.offset, *self.shape))
        if not (whole and len(self.shape) == 2 and min(self.shape) > 1 and self.cell > 0):
            raise InputError(f"{self} describes no grid")
        if not 0 <= self.offset <= latent_size - 2 * self.shape[0] * self.shape[1]:
            raise InputError(f"{self} does not fit a latent of {latent_size} values")
        if not (self.x_min < 0 < self.x_max and self.y_min < 0 < self.y_max):
            raise InputError(f"{self} does not hold the robot")

    @property
    def x_max(self) -> float:
        return self.x_min + self.cell * self.shape[0]

    @property
    def y_max(self) -> float:
        return self.y_min + self.cell * self.shape[1]

    @property
    def reach(self) -> float:
        """m from the trunk to the farthest corner."""
        return float(np.hypot(max(-self.x_min, self.x_max), max(-self.y_min, self.y_max)))

    def centres(self) -> Array:
        """The cells' centres, as x + iy in m."""
        x, y = (np.indices(self.shape) + 0.5) * self.cell
        return self.x_min + x + 1j * (self.y_min + y)

    def of(self, latents: Array) -> Array:
        """(..., 2, x cells, y cells) of (..., latent_size)."""
        end = self.offset + 2 * self.shape[0] * self.shape[1]
        return latents[..., self.offset : end].reshape(*latents.shape[:-1], 2, *self.shape)

    def at(
        self, latents: Array, robots: Array, moved: Array, places: Array, first: int = DROP
    ) -> Array:
        """Chances at (k, maps, a, b) places x + iy around k trunks, in the maps from `first` on.

        `moved` is (k, 3) x, y and yaw of each trunk in its latent's frame. The chances are
        bilinear, and past the border they are the border's.
        """
        x, y, yaw = moved.T[..., None, None, None]
        corner = complex(self.x_min, self.y_min) + self.cell * (0.5 + 0.5j)
        cells = (places * np.exp(1j * yaw) + (x + 1j * y - corner)) / self.cell
        rows, columns = self.shape
        u = np.minimum(np.maximum(cells.real, 0), rows - 1.0001)
        v = np.minimum(np.maximum(cells.imag, 0), columns - 1.0001)
        row, column = u.astype(int), v.astype(int)
        maps = (first + np.arange(places.shape[1]))[:, None, None] * rows * columns
        starts = robots[:, None, None, None] * latents.shape[1] + self.offset + maps
        index, flat = starts + row * columns + column, latents.reshape(-1)
        u, v = u - row, v - column
        near = flat[index] * (1 - v) + flat[index + 1] * v
        far = flat[index + columns] * (1 - v) + flat[index + columns + 1] * v
        return near + u * (far - near)

    def scan(self, latent: Array, bearings: Array) -> Array:
        """m from the trunk to the first hazard along each bearing; infinite if the map has none."""
        step = self.cell / 4
        ranges = np.arange(step, self.reach, step)
        places = np.exp(1j * bearings)[:, None] * ranges
        both = np.broadcast_to(places, (1, 2, *places.shape))
        chances = self.at(latent[None], np.array([0]), np.zeros((1, 3)), both)[0].sum(0)
        inside = (self.x_min < places.real) & (places.real < self.x_max)
        inside &= (self.y_min < places.imag) & (places.imag < self.y_max)
        met = (chances >= LIKELY) & inside
        return np.where(met.any(1), ranges[met.argmax(1)], np.inf)
