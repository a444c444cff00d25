"""What stands on the ground of a near map, or hangs over it: obstacles, risers and shelves."""

from dataclasses import dataclass

import cv2
import numpy as np

from nvm_control.guard import grids
from nvm_control.guard.steepness import LEAST_STEP, NEXT_STEP
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE

BESIDE = 0.16  # m within which ground is at a thing's foot, or is its top.

_STEPPED_OVER = 0.12  # m. A lower thing needs no top to stand on.
_RAILS = ((CELL, _STEPPED_OVER), (2 * CELL, 0.17))  # m to each side, and m high: above any kerb.
_LONE = 0.15  # Of nine cells. One alone is a false speck: a post would show its face.
_ROUGH_ROOM = 0.06  # m by which one cell may misjudge the room beneath a table.
_LEAST_RISER = 0.03  # Of the cells around a top. Fewer that reach the floor are noise.
_BROAD, _AT_HAND = np.ones((3, 3), np.uint8), 0.75  # Of hidden bulk: cells, and m from the trunk
_NONE = np.float32(NONE)


@dataclass(frozen=True)
class Things:
    """Masks of a patch's cells."""

    solid: Array  # What the robot can neither step on, nor over, nor pass beneath.
    risers: Array  # The faces of stairs. The next tread up shows only from the step below it.
    raised: Array  # Both, where they rise above the feet and so hide ground.
    on_floor: Array  # Level ground is all round.


def without_rails(ground: Array, top: Array) -> tuple[Array, Array]:
    """A level top that is too narrow for a foot is a thing, and no ground."""
    for reach, least in _RAILS:
        broad = cv2.morphologyEx(ground, cv2.MORPH_OPEN, grids.square(reach))
        narrow = (ground - broad > least) & (broad > NONE)
        rail = narrow & (grids.mean(narrow, CELL) > _LONE)
        top = np.maximum(top, np.where(rail, ground, _NONE))
        ground = np.where(narrow, broad, ground)
    return ground, top


def find_things(
    ground: Array, around: Array, low: Array, top: Array, shelves: Array, step: float, height: float
) -> Things:
    """`around` is the highest ground within a tread. It is the foot of a thing with no other."""
    beside, lowest = grids.highest(ground, BESIDE), grids.lowest(ground, NEXT_STEP + CELL)
    foot = np.where((beside > NONE) & (low < ground + step), beside, around)
    room = _headroom(low, np.where(np.abs(foot - ground) < LEAST_STEP, ground, foot), height)
    tall = np.where((top > NONE) & (foot > NONE) & (room < height), top - foot, _NONE)
    on_step = foot - lowest > LEAST_STEP
    solid = shelves | (tall > np.where(on_step, step + CELL / 2, _STEPPED_OVER))
    risers = on_step & ~solid & (tall > -LEAST_STEP) & (top > LEAST_STEP)
    raised = (tall > LEAST_STEP) & (top > LEAST_STEP)
    return Things(solid, risers, raised, (beside > NONE) & (around - lowest < _STEPPED_OVER))


def bulk_of(things: Things, unseen: Array) -> Array:
    """Only the near faces of a thing show. The `unseen` floor that adjoins them may be the rest.

    A post's shadow is narrow, and holds no more than the post. A farther one is judged when the
    robot gets there, by when the camera has mostly seen into it.
    """
    faces = things.solid & things.on_floor
    broad = cv2.morphologyEx((unseen | faces).view(np.uint8), cv2.MORPH_OPEN, _BROAD) > 0
    pieces = cv2.connectedComponents(broad.view(np.uint8))[1]
    x, y = CELL * (np.indices(unseen.shape) - (len(unseen) - 1) / 2)
    return broad & np.isin(pieces, pieces[faces]) & things.on_floor & (np.hypot(x, y) < _AT_HAND)


def find_shelves(
    ground: Array, low: Array, top: Array, level: float, step: float, height: float
) -> Array:
    """Shelves, seats and rails over a floor at `level`, whose tops may look like a step."""
    surface = np.maximum(ground, top)
    # Beside a thing's outline, a stereo camera draws the floor nearly a step too high.
    raised = np.where(ground > level + _STEPPED_OVER + CELL / 2, ground, _NONE)
    highest_tread = np.maximum(surface - _STEPPED_OVER, level + step - LEAST_STEP / 2)
    is_floor = grids.lowest(raised, BESIDE + CELL) > highest_tread
    is_floor &= np.abs(grids.lowest(ground, NEXT_STEP) - level) < LEAST_STEP
    low = np.where(low > NONE, low, surface - CELL / 2)  # A board's edge may be too thin to show.
    beneath = np.where((low > NONE) & is_floor, low - level, np.float32(np.nan))
    stands = (beneath < step - _STEPPED_OVER) & (top - level > _STEPPED_OVER)
    aloft = (beneath > step - CELL / 2) & (beneath < height - _ROUGH_ROOM)
    return aloft & (grids.mean(stands, BESIDE + CELL) < _LEAST_RISER)


def _headroom(low: Array, floor: Array, height: float) -> Array:
    """m beneath each thing. Where that is about `height`, it is a mean: one cell's is too rough."""
    room = low - floor
    if (close := np.abs(room - height) < _ROUGH_ROOM).any():
        sums, counts = (grids.mean(values, BESIDE) for values in (room * close, close))
        room[close] = sums[close] / counts[close]
    return room
