"""A round drawn from above, with a panel for each storey."""

import cv2
import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.mapping.submap import CELL

LEGEND = "Black is walls, blue the taught path, orange the walked one, and numbers are the places."

_STOREY, _LEVEL = 1.0, 0.1  # m of height within one storey, and within level ground
_LEAST_POINTS = 25  # Of level path. A landing has fewer, and is drawn with a storey.
_SIDE, _MARGIN, _MOST_ZOOM, _COLUMNS, _MOST_PANELS = 520, 30, 60, 3, 12  # Pixels, and for a metre
_WALL, _TAUGHT, _WALKED, _INK = (40, 40, 40), (208, 111, 31), (13, 115, 240), (60, 140, 30)  # BGR
_JUMP = 1.0  # m between two points that are not joined


def storeys(path: Array) -> Array:
    """Their heights, rising, from a path's (n, 3) points."""
    heights, found = path[:, 2], list[float]()
    while len(heights) and len(found) < _MOST_PANELS:
        ordered = np.sort(heights)
        counts = np.searchsorted(ordered, ordered + _LEVEL) - np.searchsorted(
            ordered, ordered - _LEVEL
        )
        height = ordered[counts.argmax()]
        level = path[np.abs(path[:, 2] - height) < _LEVEL, :2]
        if found and len(np.unique(np.round(level / 0.2), axis=0)) < _LEAST_POINTS:
            break
        found.append(height)
        heights = heights[np.abs(heights - height) > _STOREY]
    return np.sort(found)


class Plan:
    def __init__(self, walls: Array, taught: Array, places: Array, side: int = _SIDE) -> None:
        """Each is (k, 3) in the round's frame."""
        self.heights = storeys(taught)
        points = np.vstack([walls, taught])[:, :2]
        self._middle, self._side = (points.min(0) + points.max(0)) / 2, side
        self._zoom = min((side - 2 * _MARGIN) / max(np.ptp(points, axis=0).max(), 1), _MOST_ZOOM)
        self._panels = np.full((len(self.heights), side, side, 3), 255, np.uint8)
        column, row = self._pixels(walls).T
        self._panels[self.storey_of(walls), row, column] = _WALL
        cell = np.ones((int(CELL * self._zoom) + 1,) * 2, np.uint8)
        self._panels[:] = [cv2.erode(panel, cell) for panel in self._panels]
        self.add_path(taught, _TAUGHT, 3)
        for panel, height in zip(self._panels, self.heights, strict=True):
            metres = 10 ** np.floor(np.log10(side / 3 / self._zoom))
            cv2.line(panel, (10, side - 10), (10 + int(metres * self._zoom), side - 10), _WALL, 2)
            _write(panel, f"{metres:g} m", (10, side - 18), _WALL)
            _write(panel, f"storey at {round(height, 1) + 0:+.1f} m", (10, 20), _WALL)
            cv2.rectangle(panel, (0, 0), (side - 1, side - 1), (200, 200, 200))
        self._places = places

    def storey_of(self, points: Array) -> Array:
        return np.abs(points[:, 2:3] - self.heights).argmin(1)

    def add_path(self, path: Array, colour: tuple[int, ...] = _WALKED, width: int = 1) -> None:
        breaks = np.linalg.norm(np.diff(path, axis=0), axis=1) > _JUMP
        breaks |= np.diff(self.storey_of(path)) != 0
        for part in np.split(path, np.flatnonzero(breaks) + 1) if len(path) else ():
            panel = self._panels[self.storey_of(part)[0]]
            cv2.polylines(panel, [self._pixels(part)], False, colour, width, cv2.LINE_AA)

    def panel(self, storey: int, robot: Array | None = None) -> Array:
        """BGR, with a dot at the (3,) place of any robot."""
        panel, pixels = self._panels[storey].copy(), self._pixels(self._places).tolist()
        for number in np.flatnonzero(self.storey_of(self._places) == storey):
            cv2.circle(panel, pixels[number], 5, _INK, -1, cv2.LINE_AA)
            _write(panel, str(number + 1), (pixels[number][0] + 7, pixels[number][1] - 7), _INK)
        if robot is not None:
            cv2.circle(panel, self._pixels(robot[None])[0].tolist(), 6, _WALKED, -1, cv2.LINE_AA)
        return panel

    def png(self) -> bytes:
        """Of all storeys."""
        panels = [self.panel(storey) for storey in range(len(self.heights))]
        columns = min(len(panels), _COLUMNS)
        panels += [np.full_like(panels[0], 255)] * (-len(panels) % columns)
        rows = [np.hstack(panels[n : n + columns]) for n in range(0, len(panels), columns)]
        return cv2.imencode(".png", np.vstack(rows))[1].tobytes()

    def _pixels(self, points: Array) -> Array:
        pixels = self._side / 2 + self._zoom * (points[:, :2] - self._middle) * (1, -1)
        return pixels.clip(0, self._side - 1).astype(np.int32)


def _write(panel: Array, text: str, at: tuple[int, int], colour: tuple[int, ...]) -> None:
    cv2.putText(panel, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
