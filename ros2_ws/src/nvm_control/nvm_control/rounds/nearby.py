"""Where there is room for the robot on its own floor, by the near map that its guard judges."""

import cv2
import numpy as np

from nvm_control.guard.verdict import Hazard
from nvm_control.rounds.senses import Footing, Moment
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE

LEAST_ROOM = 0.25  # m from the middle of the trunk, with which the guard lets it pass a thing.
AMPLE_ROOM = 0.48
BODY = np.array([-0.2, 0, 0.25])  # m along the trunk, at which its room is measured.

_LEVEL, _UNDERFOOT = 0.11, 0.3  # m above or below the feet, and m around the trunk


class Nearby:
    """Places are complex numbers, x + iy in metres in `odom`."""

    def __init__(self, footing: Footing, moment: Moment) -> None:
        self._corner, self._hazards = footing.corner, footing.hazards
        hazards, ground = footing.hazards, footing.ground
        things = hazards > Hazard.UNKNOWN
        steps = (hazards == Hazard.GAP) | ((ground > NONE) & (np.abs(ground) > _LEVEL))
        steps = cv2.morphologyEx(steps.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), "u1")) > 0
        self._room, self._level_room = _distances(things), _distances(things | steps)
        self.movers = self._places(hazards == Hazard.MOVER)
        self.is_level = not (np.abs(self._places(steps) - moment.trunk) < _UNDERFOOT).any()

    def room(self, places: Array) -> Array:
        """m to the nearest thing or drop."""
        return self._at(self._room, places, np.inf)

    def level_room(self, places: Array) -> Array:
        """m to the nearest of those, or to a step or a gap: a detour takes none."""
        return self._at(self._level_room, places, np.inf)

    def is_unknown(self, places: Array) -> Array:
        return self._at(self._hazards, places, Hazard.UNKNOWN) == Hazard.UNKNOWN

    def _places(self, mask: Array) -> Array:
        x, y = np.nonzero(mask)
        return self._corner + CELL * (x + 0.5 + 1j * (y + 0.5))

    def _at(self, image: Array, places: Array, outside: float) -> Array:
        cells = (np.asarray(places) - self._corner) / CELL
        x, y = np.floor([cells.real, cells.imag]).astype(int)
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < len(image))
        return np.where(inside, image[x * inside, y * inside], outside)


def _distances(mask: Array) -> Array:
    return CELL * cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)
