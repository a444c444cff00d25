"""One robot's near map: a grid in `odom` that holds ground, solid things, and what is unknown.

A cell has a height of ground and a span of solid. Each gains evidence when pixels fall on it, and
loses it when the camera sees through it. Nothing else is forgotten, until it is left 4 m behind.
"""

import cv2
import numpy as np

from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE, SIDE, Patch
from nvm_perception.mapping.view import View

_SIZE, _SLACK = 224, 12  # Cells across, and by which the robot may be off their middle.
_SEEN, _AHEAD = 76, 1.1  # Cells across the square that a frame updates, so many m ahead.
_OVERHEAD = 0.4  # m above the camera, beyond which nothing matters yet.
_STOREY = 1.5  # m above or below the feet

_GROUND_PIXELS, _SOLID_PIXELS = 2, 4  # That make one unit of evidence, from which a thing counts.
_MOST_GROUND, _MOST_SOLID = 3.0, 2.0  # Units. Each frame that sees through a thing takes one.
_GLIMPSE = 0.75  # Units that one frame gives a flat thing in the air, at most.
_BLANK = 0.5  # Units that it loses in a frame with no depth there.
_NEAREST = 0.3  # m. Some cameras have no depth of what is nearer.
_SAME = 0.06  # m between heights of one surface

_STANDING, _WALKING = 0.44, 0.2  # m around the trunk that are trusted, at first and afterwards.
_BLIND_WIDTH, _BLIND_STEP = 0.45, 0.22  # m to each side, and m of rise across the blind ground.
_BULK = np.ones((25, 25), np.uint8)  # Cells around a face, that its thing may fill.
_BEYOND = np.array([[0.1], [0.2], [0.3]])  # m past it, where ground must be in view.

_PROBES = np.array([[1], [0.5], [0.2]], "f4")  # Up a solid's span, where it may be seen through.
_ALOFT = 0.18  # m above the ground, from which a thing does not stand on it.
_SCATTER = np.ones((11, 11), np.uint8)  # Over which noise spreads the points of one thing.
_BERTH = np.ones((7, 7), np.uint8)  # Clear ground has no solid within this.
_SURE = 2.0  # m from the camera, within which a thing stays in its berth.
_LATELY, _GONE = 10, 8  # Frames since the ground was clear, and since a mover was seen.
_A_MOVE, _RESTLESS = (
    10,
    80,
)  # Frames for which a thing counts as moving: for each move, and at most.

_LAYERS = {
    **dict.fromkeys(("ground", "low", "top", "clear_at", "moving_until", "solid_at"), NONE),
    **dict.fromkeys(("ground_evidence", "solid_evidence", "void", "trusted"), 0.0),
}


class _Cells:
    """Views of a square of the layers. Times are frame numbers."""

    def __init__(self, layers: Array, first: Array) -> None:
        self.ground, self.low, self.top, self.clear_at, self.moving_until, self.solid_at = layers[
            :6
        ]
        self.ground_evidence, self.solid_evidence, self.void, self.trusted = layers[6:]
        self.first, self.side = first, layers.shape[1]
        middles = (CELL * (first[:, None] + np.arange(self.side) + 0.5)).astype("f4")
        self.x, self.y = middles[0, :, None], middles[1]

    def gather(self, cells: Array, heights: Array) -> tuple[Array, Array]:
        """The number of points in each cell, and their greatest height."""
        highest = np.full(self.side**2, NONE, "f4")
        np.maximum.at(highest, cells, heights)
        counts = np.bincount(cells, minlength=self.side**2).astype("f4")
        return counts.reshape(self.side, -1), highest.reshape(self.side, -1)


def floor_under(soles: Array) -> float:
    """The mean height of the ground under (4, 3) soles. Of each end's two, the lower is down."""
    return float(soles[:, 2].reshape(2, 2).min(1).mean())


class NearMap:
    def __init__(self) -> None:
        self._layers = np.empty((len(_LAYERS), _SIZE, _SIZE), "f4")
        self.clear()

    def clear(self) -> None:
        self._layers[:] = np.array([*_LAYERS.values()])[:, None, None]
        self._first = np.zeros(2, int)  # The first cell's number along x and y.
        self._frames, self._trunk, self._floor = 0, np.zeros(2), 0.0

    def add(self, view: View, trunk: Array, heading: float, feet: Array) -> None:
        """A frame, with the trunk's (2,) place, its yaw, and (4, 3) soles at that time."""
        self._trunk, self._floor = trunk, floor_under(feet)
        self._follow()
        self._frames += 1
        way = np.array([np.cos(heading), np.sin(heading)])
        cells = self._around(view.eye[:2] + _AHEAD * way, _SEEN)
        (x, y, z), level = view.points()
        row, column = x / CELL - cells.first[0].item(), y / CELL - cells.first[1].item()
        inside = (np.minimum(row, column) >= 0) & (np.maximum(row, column) < _SEEN)
        inside &= (z < view.eye[2] + _OVERHEAD) & (z > self._floor - _STOREY)
        index = row.astype(np.intp) * _SEEN + column.astype(np.intp)
        ground, other = inside & level, inside & ~level
        self._forget_other_storeys(cells, view)
        seen = self._add_ground(cells, view, index[ground], z[ground])
        index, z = index[other], z[other]
        above = z > cells.ground.take(index) + _SAME
        hit = self._add_solids(cells, view, index[above], z[above])
        self._note_motion(cells, view, seen, hit)
        self._trust_blind_ground(cells, view, way)
        self._trust_footing(feet)

    def patch(self, side: int = SIDE) -> Patch:
        """The square of up to 200 cells a side around the trunk, as of the last frame."""
        cells = self._around(self._trunk, side)
        ground, low, top = (
            h - np.float32(self._floor) for h in (cells.ground, cells.low, cells.top)
        )
        has_ground = (cells.ground_evidence >= 1) & (np.abs(ground) < _STOREY)
        solid = (cells.solid_evidence >= 1) & (low < _STOREY) & (top > -_STOREY)
        moving = solid & (cells.moving_until > self._frames)
        moving &= cells.solid_at > self._frames - _GONE
        none = np.float32(NONE)
        low, top = np.where(solid, (low, top), none)
        void, trusted = (cells.void >= 1) & ~has_ground, (cells.trusted > 0) & has_ground
        ground = np.where(has_ground, ground, none)
        return Patch(CELL * complex(*cells.first), ground, low, top, void, trusted, moving)

    def _around(self, middle: Array, side: int) -> _Cells:
        first = np.floor(middle / CELL).astype(int) - side // 2
        x, y = start = np.clip(first - self._first, 0, _SIZE - side)
        return _Cells(self._layers[:, x : x + side, y : y + side], start + self._first)

    def _follow(self) -> None:
        shift = np.floor(self._trunk / CELL).astype(int) - _SIZE // 2 - self._first
        if np.abs(shift).max() > _SLACK:
            old, self._first = self._layers.copy(), self._first + shift
            self._layers[:] = np.array([*_LAYERS.values()])[:, None, None]
            steps = shift.clip(-_SIZE, _SIZE)
            to, of = ([slice(max(s, 0), _SIZE + min(s, 0)) for s in way] for way in (-steps, steps))
            self._layers[:, to[0], to[1]] = old[:, of[0], of[1]]

    def _forget_other_storeys(self, cells: _Cells, view: View) -> None:
        """A cell holds one storey, or a rail upstairs would join a riser below it as one wall."""
        lowest, highest = self._floor - _STOREY, view.eye[2] + _OVERHEAD + _SAME
        gone = (cells.low > highest) | (cells.top < lowest)
        cells.solid_evidence[gone], cells.low[gone], cells.top[gone] = 0, NONE, NONE
        gone = (cells.ground > highest) | (cells.ground < lowest)
        cells.ground_evidence[gone], cells.ground[gone] = 0, NONE

    def _add_ground(self, cells: _Cells, view: View, index: Array, z: Array) -> Array:
        """Returns where ground is in this frame."""
        counts, highest = cells.gather(index, z)
        known = cells.ground > NONE
        expected = np.where(known, cells.ground, np.float32(self._floor))
        sight = view.look_at(cells.x, cells.y, expected)
        # How far below the expected ground the ray ends, which a grazing ray's length overstates.
        sunk = sight.beyond * (view.eye[2] - expected) / np.maximum(sight.distance, 1e-3)
        through = sunk > _SAME
        # Lower ground may only be the floor that shows beneath an open stair.
        seen = (counts > 0) & (through | ~known | (highest > cells.ground - 2 * _SAME))
        same = np.abs(highest - cells.ground) < 2 * _SAME
        gained = np.minimum(cells.ground_evidence * same + counts / _GROUND_PIXELS, _MOST_GROUND)
        # One stray pixel does not replace ground that is known.
        seen &= gained >= np.minimum(cells.ground_evidence * known, 1)
        lost = cells.ground_evidence - through - _BLANK * sight.blank
        cells.ground_evidence[:] = np.where(seen, gained, np.maximum(lost, 0))
        # What stands on this ground was placed with the same error of the pose.
        error = (highest - cells.ground) * (seen & same)
        cells.low += error
        cells.top += error
        cells.ground[:] = np.where(seen, highest, np.where(lost > 0, cells.ground, NONE))
        void = cells.void + through + _BLANK * sight.blank - _BLANK * (sight.beyond < 0)
        cells.void[:] = void.clip(0, _MOST_GROUND) * ~seen
        cells.trusted[seen | through] = 0
        return seen

    def _add_solids(self, cells: _Cells, view: View, index: Array, z: Array) -> Array:
        """Returns where something solid is in this frame."""
        counts, top = cells.gather(index, z)
        low, hit = -cells.gather(index, -z)[1], counts > 0
        held = rows, columns = np.nonzero(cells.solid_evidence)
        probes = cells.low[held] + _PROBES * (cells.top[held] - cells.low[held])
        sight = view.look_at(cells.x[rows, 0], cells.y[columns], probes, CELL)
        through = (sight.beyond > _SAME + 0.02 * sight.distance**2).any(0)
        # A span grows only by what is out of view, or it would gather every error of the pose.
        stale = np.zeros_like(hit)
        stale[held] = through | (np.abs(sight.beyond[0]) < 2 * _SAME)
        # What gave depth once would give it again, even if nothing is in range behind it.
        blank = (sight.blank & (sight.distance > _NEAREST)).any(0) & ~(sight.beyond < _SAME).any(0)
        cells.solid_evidence[held] -= np.maximum(through, _BLANK * blank) * ~hit[held]
        through |= blank & (cells.solid_evidence[held] < 1)
        # The top of what has gone may be above the view for good. It goes with its foot.
        floats, gone = cells.low > cells.ground + _ALOFT, np.zeros(hit.shape, np.uint8)
        gone[held] = through & ~hit[held] & ~floats[held] & (probes[0] > cells.low[held] + _ALOFT)
        if gone.any():
            cells.solid_evidence[(cv2.dilate(gone, _SCATTER) > 0) & floats & ~hit] = 0
        fresh = stale | (cells.solid_evidence <= 0)
        cells.top[hit] = np.where(fresh, top, np.maximum(top, cells.top))[hit]
        cells.low[hit] = np.where(fresh, low, np.minimum(low, cells.low))[hit]
        # A false speck close by fills a cell at once, where no later frame may see through it.
        most = np.where((low > self._floor + _ALOFT) & (top - low < _SAME), _GLIMPSE, _MOST_SOLID)
        evidence = np.maximum(cells.solid_evidence, 0) + np.minimum(counts / _SOLID_PIXELS, most)
        np.minimum(evidence, _MOST_SOLID, out=cells.solid_evidence)
        return hit

    def _note_motion(self, cells: _Cells, view: View, ground: Array, hit: Array) -> None:
        """A thing has moved if it stands where clear ground was seen a moment ago."""
        now, standing = self._frames, cells.top > cells.ground + 2 * _SAME
        solid = (cells.solid_evidence > 0) & standing
        near = (cells.x - view.eye[0]) ** 2 + (cells.y - view.eye[1]) ** 2 < _SURE**2
        # The side of a thing comes into view at the edge of its shadow.
        seen = cv2.morphologyEx(
            (cells.ground_evidence > 0).view(np.uint8), cv2.MORPH_CLOSE, _BERTH[2:-2, 2:-2]
        )
        shaded = cv2.erode(seen, _BERTH[1:-1, 1:-1]) == 0
        cells.clear_at[
            ground & near & ~shaded & (cv2.dilate(solid.view(np.uint8), _BERTH) == 0)
        ] = now
        hit = hit & standing & (cells.top - cells.low > 2 * _SAME)
        came = hit & (cells.clear_at > now - _LATELY) & (cells.low < cells.ground + _ALOFT)
        was_moving = np.where(cells.solid_at > now - _GONE, cells.moving_until, np.float32(NONE))
        cells.moving_until[hit] = cv2.dilate(was_moving, _BERTH[1:-1, 1:-1])[hit]
        # A jolt of the pose moves things once, and a person moves again and again.
        later = np.maximum(cells.moving_until[came], now) + _A_MOVE
        cells.moving_until[came], cells.solid_at[hit] = np.minimum(later, now + _RESTLESS), now

    def _trust_blind_ground(self, cells: _Cells, view: View, way: Array) -> None:
        """The camera cannot see the ground just ahead, where the robot stood up or has turned to.

        That is taken to go on from the feet if, straight beyond it, ground within a step begins.
        Beside the robot's own lane, what adjoins a thing may be more of that thing.
        """
        reach, (along, across) = view.blind_reach(self._floor, way), way.astype("f4")
        x, y = cells.x - np.float32(self._trunk[0]), cells.y - np.float32(self._trunk[1])
        ahead, beside = x * along + y * across, y * along - x * across
        reach += (view.eye[:2] - self._trunk) @ way
        blind = (ahead > 0) & (ahead < reach + CELL) & (np.abs(beside) < _BLIND_WIDTH)
        blind &= (cells.ground_evidence == 0) & (cells.void < 1) & (cells.solid_evidence == 0)
        if blind.any():
            tall = (cells.solid_evidence >= 1) & (cells.top > self._floor + _BLIND_STEP)
            by_things = cv2.dilate(tall.view(np.uint8), _BULK) > 0
            blind &= (np.abs(beside) < _WALKING) | ~by_things
            places = np.array(np.nonzero(blind))
            ways = way[:, None, None] * (reach + _BEYOND - ahead[blind]) / CELL
            rows, columns = (places[:, None] + np.rint(ways).astype(int)).clip(0, cells.side - 1)
            goes_on = (np.abs(cells.ground[rows, columns] - self._floor) < _BLIND_STEP).any(0)
            filled = tuple(places[:, goes_on])
            cells.ground[filled] = self._floor
            cells.ground_evidence[filled] = cells.trusted[filled] = 1

    def _trust_footing(self, feet: Array) -> None:
        """Unknown ground beneath the robot is its feet's plane. At first, so is room to turn."""
        radius = _STANDING if self._frames == 1 else _WALKING
        cells = self._around(self._trunk, 2 * round(radius / CELL) + 3)
        x, y = cells.x - self._trunk[0], cells.y - self._trunk[1]
        under = (x**2 + y**2 < radius**2) & (cells.void < 1)
        if (unknown := under & (cells.ground_evidence < 1)).any():
            spread = np.column_stack([feet[:, :2] - self._trunk, np.ones(4)])
            along_x, along_y, middle = np.linalg.lstsq(spread, feet[:, 2], rcond=None)[0]
            cells.ground[unknown] = (along_x * x + along_y * y + middle)[unknown]
            cells.ground_evidence[unknown] = cells.trusted[unknown] = 1
