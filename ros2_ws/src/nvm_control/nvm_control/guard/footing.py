"""Judging a patch of the near map for one robot and its policy: what is each cell to them?"""

from dataclasses import dataclass

import cv2
import numpy as np

from nvm_control.guard import grids
from nvm_control.guard.envelope import Envelope
from nvm_control.guard.steepness import LEAST_STEP, NEXT_STEP, steep_flights, steep_slopes
from nvm_control.guard.verdict import Hazard
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE, Patch

_STEP_ERROR = 0.04  # m by which the map may make a step look higher than it is.
_STEPPED_OVER = 0.12  # m. A lower thing needs no top to stand on.
_RAILS = ((CELL, _STEPPED_OVER), (2 * CELL, 0.17))  # m to each side, and m high: above any kerb.
_BESIDE = 0.16  # m within which ground is at a thing's foot, or is its top.
_BEHIND = 0.12  # m of ground that a thing hides from every side.
_LEAST_CLIFF = 0.17  # Of the cells around one. Fewer are where three treads' borders meet.
_ROUGH_ROOM = 0.06  # m by which one cell may misjudge the room beneath a table.
_NONE = np.float32(NONE)


@dataclass(frozen=True)
class _Things:
    """Masks of what stands on the ground."""

    solid: Array  # What the robot can neither step on, nor over, nor pass beneath.
    risers: Array  # The faces of stairs. The next tread up shows only from the step below it.
    raised: Array  # Both, where they rise above the feet and so hide ground.
    on_floor: Array  # Level ground is all round.


def judge(patch: Patch, envelope: Envelope, height: float, on_flight: bool) -> Array:
    """Each cell's `Hazard` as uint8, for a robot that is `height` metres tall."""
    step = envelope.step + _STEP_ERROR
    beneath = _beneath_treads(patch, step)
    seen = np.where(beneath, _NONE, patch.ground)
    ground, top = _without_rails(grids.bridged(seen, envelope.gap), patch.top)
    # Trusted ground may hide a step up, so only ground that was seen is the foot of an edge.
    seen = np.where(patch.trusted, _NONE, seen)
    sure = np.minimum(ground, grids.bridged(seen, envelope.gap)) if patch.trusted.any() else ground
    around = grids.highest(ground, NEXT_STEP + CELL)
    # On a flight, the nosing of the step after next would pass for a shelf over the feet's level.
    shelves = _overhangs(sure, patch.low, top, envelope.step, height) & (not on_flight)
    things = _things(ground, around, patch.low, top, shelves, envelope.step, height)

    shape = ground
    if things.risers.any():
        shape = grids.bridged(np.maximum(ground, np.where(things.risers, top, _NONE)), envelope.gap)
    hidden = grids.near(things.raised, _BEHIND)
    # Of a flight that it climbs, the camera sees a wedge from above, and the rest from below.
    treads = grids.near(around > LEAST_STEP, _BESIDE) & (top > -step) & (top < 2 * step)
    known = shape > NONE
    if (treads := treads & ~things.solid & ~known).any():
        known = grids.bridged((known | treads).view(np.uint8), envelope.gap) > 0
    missing = ~known & ~hidden

    rise, middle = grids.edges(ground)
    if (cliff := rise > step).any():
        cliff &= (grids.edges(shape)[0] > step) & (grids.edges(_shaded(patch, ground))[0] > step)
        cliff &= grids.highest(ground, CELL) - grids.lowest(sure, CELL) > step
        cliff &= grids.mean(cliff, 2 * CELL) > _LEAST_CLIFF
    if not on_flight:  # There it goes on, since a stop is the greater risk.
        stairs = (rise > LEAST_STEP) & (rise <= step) & ~grids.near(things.solid, _BESIDE)
        cliff |= steep_flights(sure, np.maximum(seen, top), stairs & (sure > NONE), envelope)
    cliff = (cliff | steep_slopes(ground, rise, envelope)) & ~patch.trusted
    hollow = (ground - patch.ground > LEAST_STEP) & (patch.void | (patch.ground > NONE))

    hazards = np.zeros(ground.shape, np.uint8)
    hazards[hollow & ~grids.near(rise > LEAST_STEP, _BESIDE) & ~hidden] = Hazard.GAP
    hazards[missing] = Hazard.UNKNOWN
    hazards[missing & grids.near(patch.void | (beneath & ~patch.trusted), CELL)] = Hazard.DROP
    hazards[cliff] = np.where(middle[cliff] > 0, Hazard.WALL, Hazard.DROP)
    hazards[things.solid] = Hazard.WALL
    if (moving := things.solid & things.on_floor & patch.moving).any():
        hazards[moving & (grids.mean(moving, 2 * CELL) > 0.1)] = Hazard.MOVER  # Not a cell or two.
    return hazards


def _beneath_treads(patch: Patch, step: float) -> Array:
    """The floor that shows through open stairs, once the robot has left it. It is no ground."""
    below = grids.highest(patch.ground, NEXT_STEP) - patch.ground > step
    roofed = grids.highest(patch.low, _BESIDE + 2 * CELL) - patch.ground > step - LEAST_STEP
    return below & roofed & (patch.ground > NONE) & (patch.ground < -LEAST_STEP)


def _shaded(patch: Patch, ground: Array) -> Array:
    """With each tread going down carried on a little, into what the edge above it hides."""
    lower = np.where(patch.ground < -LEAST_STEP, patch.ground, _NONE)
    carried = np.maximum(ground, grids.highest(lower, _BESIDE + 2 * CELL))
    return np.where((patch.ground == NONE) & (ground > NONE), carried, ground)


def _without_rails(ground: Array, top: Array) -> tuple[Array, Array]:
    """A level top that is too narrow for a foot is a thing, and no ground."""
    for reach, least in _RAILS:
        broad = cv2.morphologyEx(ground, cv2.MORPH_OPEN, grids.square(reach))
        narrow = (ground - broad > least) & (broad > NONE)
        ground, top = (
            np.where(narrow, broad, ground),
            np.maximum(top, np.where(narrow, ground, _NONE)),
        )
    return ground, top


def _things(
    ground: Array, around: Array, low: Array, top: Array, shelves: Array, step: float, height: float
) -> _Things:
    """`around` is the highest ground within a tread. It is the foot of a thing with no other."""
    beside = grids.highest(ground, _BESIDE)
    foot = np.where((beside > NONE) & (low < ground + step), beside, around)
    tall = np.where((top > NONE) & (foot > NONE), top - foot, _NONE)
    tall[
        _headroom(low, np.where(np.abs(foot - ground) < LEAST_STEP, ground, foot), height) >= height
    ] = NONE
    on_step = foot - grids.lowest(ground, NEXT_STEP + CELL) > LEAST_STEP
    solid = shelves | (tall > np.where(on_step, step + CELL / 2, _STEPPED_OVER))
    risers = on_step & ~solid & (tall > -LEAST_STEP) & (top > LEAST_STEP)
    raised = (tall > LEAST_STEP) & (top > LEAST_STEP)
    return _Things(solid, risers, raised, (beside > NONE) & ~on_step)


def _headroom(low: Array, floor: Array, height: float) -> Array:
    """m beneath each thing. Where that is about `height`, it is a mean: one cell's is too rough."""
    room = low - floor
    if (close := np.abs(room - height) < _ROUGH_ROOM).any():
        sums, counts = (grids.mean(v, _BESIDE) for v in (room * close, close))
        room[close] = sums[close] / counts[close]
    return room


def _overhangs(ground: Array, low: Array, top: Array, step: float, height: float) -> Array:
    """Shelves and seats over the robot's own floor, whose tops may look like a step."""
    floor = grids.highest(np.where(ground < step - LEAST_STEP / 2, ground, _NONE), _BESIDE + CELL)
    # A board's edge may be too thin to show.
    low = np.where(low > NONE, low, np.maximum(ground, top) - CELL / 2)
    beneath = np.where((low > NONE) & (np.abs(floor) < LEAST_STEP), low - floor, np.float32(np.nan))
    stands = (beneath < step - _STEPPED_OVER) & (top - floor > _STEPPED_OVER)
    return (
        (beneath > step - CELL / 2)
        & (beneath < height - _ROUGH_ROOM)
        & ~grids.near(stands, _BESIDE + CELL)
    )
