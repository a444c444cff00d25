"""Judging a patch of the near map for one robot and its policy: what is each cell to them?"""

import numpy as np

from nvm_control.guard import grids
from nvm_control.guard.envelope import Envelope
from nvm_control.guard.steepness import LEAST_STEP, NEXT_STEP, steep_flights, steep_slopes
from nvm_control.guard.things import BESIDE, bulk_of, find_shelves, find_things, without_rails
from nvm_control.guard.verdict import Hazard
from nvm_perception.geometry import Array
from nvm_perception.mapping.patch import CELL, NONE, Patch

_STEP_ERROR = 0.04  # m by which the map may make a step look higher than it is.
_BEHIND = 0.12  # m of ground that a thing hides from every side.
_LEAST_CLIFF = 0.17  # Of the cells around one. Fewer are where three treads' borders meet.
_NONE = np.float32(NONE)


def judge(
    patch: Patch, envelope: Envelope, height: float, level: float | None, on_flight: bool
) -> Array:
    """Each cell's `Hazard` as uint8, for a robot that is `height` metres tall.

    `level` is the height of the floor that it stands on, if it does.
    """
    step = envelope.step + _STEP_ERROR
    beneath = beneath_treads(patch, step)
    seen = np.where(beneath, _NONE, patch.ground)
    ground, top = without_rails(grids.bridged(seen, envelope.gap), patch.top)
    # Trusted ground may hide a step up, so only ground that was seen is the foot of an edge.
    seen = np.where(patch.trusted, _NONE, seen)
    sure = np.minimum(ground, grids.bridged(seen, envelope.gap)) if patch.trusted.any() else ground
    around = grids.highest(ground, NEXT_STEP + CELL)
    shelves = np.zeros(ground.shape, bool)
    if level is not None:  # On steps, the nosing of the step after next would pass for one.
        shelves = find_shelves(sure, patch.low, top, level, envelope.step, height)
    things = find_things(ground, around, patch.low, top, shelves, envelope.step, height)

    shape = ground
    if things.risers.any():
        shape = grids.bridged(np.maximum(ground, np.where(things.risers, top, _NONE)), envelope.gap)
    hidden = grids.near(things.raised, _BEHIND)
    # Of a flight that it climbs, the camera sees a wedge from above, and the rest from below.
    treads = grids.near(around > LEAST_STEP, BESIDE) & (top > -step) & (top < 2 * step)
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
        stairs = (rise > LEAST_STEP) & (rise <= step) & ~grids.near(things.solid, BESIDE)
        cliff |= steep_flights(sure, np.maximum(seen, top), stairs & (sure > NONE), envelope)
    cliff = (cliff | steep_slopes(ground, rise, envelope)) & ~patch.trusted
    hollow = (ground - patch.ground > LEAST_STEP) & (patch.void | (patch.ground > NONE))

    hazards = np.zeros(ground.shape, np.uint8)
    hazards[hollow & ~grids.near(rise > LEAST_STEP, BESIDE) & ~hidden] = Hazard.GAP
    hazards[missing] = Hazard.UNKNOWN
    hazards[missing & grids.near(patch.void | (beneath & ~patch.trusted), CELL)] = Hazard.DROP
    hazards[cliff] = np.where(middle[cliff] > 0, Hazard.WALL, Hazard.DROP)
    bulk = bulk_of(things, (patch.ground == NONE) & ~patch.void) & ~missing
    hazards[things.solid | bulk] = Hazard.WALL
    if (moving := things.solid & things.on_floor & patch.moving).any():
        hazards[moving & (grids.mean(moving, 2 * CELL) > 0.1)] = Hazard.MOVER  # Not a cell or two.
    return hazards


def beneath_treads(patch: Patch, step: float) -> Array:
    """The floor that shows through open stairs, once the robot has left it. It is no ground."""
    below = grids.highest(patch.ground, NEXT_STEP) - patch.ground > step
    # It has treads above it on both sides. A tread of a flight going down has them only behind.
    roof = grids.spanned(np.maximum(patch.low, patch.ground), BESIDE)
    roofed = roof - patch.ground > step - LEAST_STEP
    return below & roofed & (patch.ground > NONE) & (patch.ground < -LEAST_STEP)


def _shaded(patch: Patch, ground: Array) -> Array:
    """With each tread going down carried on a little, into what the edge above it hides."""
    lower = np.where(patch.ground < -LEAST_STEP, patch.ground, _NONE)
    carried = np.maximum(ground, grids.highest(lower, BESIDE + 2 * CELL))
    return np.where((patch.ground == NONE) & (ground > NONE), carried, ground)
