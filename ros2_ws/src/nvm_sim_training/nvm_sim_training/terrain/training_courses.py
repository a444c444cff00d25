"""What training adds to the benchmark's courses, so that a policy holds on ground it never saw."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array
from nvm_sim_training.terrain import builders
from nvm_sim_training.terrain.approach import BEHIND, BEYOND, CLEAR, WIDE, floor
from nvm_sim_training.terrain.builders import Span, block, course_of, moved, turned_box
from nvm_sim_training.terrain.course import MAX_BOXES, Course
from nvm_sim_training.terrain.generators import Variation, generate, kinds
from nvm_sim_training.terrain.places import level_change, ramp_of, step
from nvm_sim_training.terrain.staircases import Flight, straight_stairs

_DEEP = -6.0  # m. The bottom of solid ground.


def _facing(terrain: str, parts: list[Array], yaw: float, finish_x: float, **task: bool) -> Course:
    return course_of(terrain, parts, start=(0.0, 0.0, 0.0, yaw), finish_x=finish_x, **task)


def _feature(rng: Generator, scale: float, y: Span) -> tuple[list[Array], float, float]:
    """Parts from x = 0, z = 0, with the x and the z at which level ground goes on."""
    kind, sign = (
        rng.choice(["stairs", "stairs", "slope", "step", "gap", "bar"]),
        rng.choice([-1, 1]),
    )
    if kind == "stairs":
        steps, tread = int(rng.integers(2, 8)), rng.uniform(0.24, 0.42)
        rise, nosing = (
            sign * scale * rng.uniform(0.08, 0.2),
            rng.choice([0, rng.uniform(0.01, 0.04)]),
        )
        flight = builders.stairs(steps, rise, tread, y, nosing, rng.random() < 0.3)
        return [flight], steps * tread, steps * rise
    if kind == "slope":
        length = rng.uniform(0.6, 2)
        rise = sign * length * np.tan(np.radians(scale * rng.uniform(5, 20)))
        return [builders.ramp(length, rise, y)], length, rise
    if kind == "step":
        return [], 0.0, sign * scale * rng.uniform(0.02, 0.25)
    if kind == "gap":
        return [], scale * rng.uniform(0.05, 0.3), scale * rng.uniform(-0.1, 0.1) * rng.integers(2)
    length = rng.uniform(0.04, 0.4)
    return [block((0, length), y, (_DEEP, scale * rng.uniform(0.02, 0.2)))], length, 0.0


def building(rng: Generator, scale: float) -> Course:
    """Short flights, slopes, steps, gaps and bars in a row: wide and askew, or narrow."""
    narrow, half = rng.random() < 0.4, rng.uniform(0.5, 1.0)
    yaw, y = (0.0, (-half, half)) if narrow else (rng.uniform(-0.7, 0.7), WIDE)
    x, z, lowest = rng.uniform(0.8, 1.6), 0.0, 0.0
    parts = [block((-2, x), y, (_DEEP, 0))]
    while x < 4.5:
        feature, length, rise = _feature(rng, scale, y)
        parts += [moved(part, x, z=z) for part in feature]
        x, z, level = x + length, z + rise, rng.uniform(0.4, 1.3)
        parts.append(block((x, x + level), y, (_DEEP, z)))
        x, lowest = x + level, min(lowest, z)
    parts.append(block((x, x + 3), y, (_DEEP, z)))
    if rng.random() < 0.7:
        parts.append(floor(lowest - rng.uniform(0.2, 1.5)))
    for side in (-1, 1):
        if narrow and rng.random() < 0.6:
            parts.append(block((-2, x + 3), (side * half, side * (half + 0.1)), (_DEEP, 4)))
    course = _facing("building", parts, yaw, x)
    return replace(course, route=np.array([(x, 0.0)])) if narrow else course


def high_step(rng: Generator, scale: float) -> Course:
    """Onto a platform and off it, or into a hollow and out, up to and past the guard's limit."""
    near, height = rng.uniform(0.9, 1.6), scale * rng.uniform(0.2, 0.27) * rng.choice([-1, 1])
    far = near + rng.uniform(0.6, 2)
    spans = [((BEHIND, near), 0.0), ((near, far), height), ((far, BEYOND), 0.0)]
    parts = [block(x, WIDE, (-1, top)) for x, top in spans]
    return _facing("high_step", parts, rng.uniform(-0.6, 0.6), far + 0.7)


def tight_stairs(rng: Generator, scale: float) -> Course:
    """A short flight, up or down, as steep as a house's. Half are as narrow, too."""
    rise = min(scale * rng.uniform(0.18, 0.22), rng.uniform(0.21, 0.24)) * rng.choice([-1, 1])
    nosing = max(rng.uniform(-0.02, 0.05), 0)
    flight = Flight(int(rng.integers(4, 10)), rise, rng.uniform(0.21, 0.3), nosing)
    open_risers = rng.random() < 0.2
    if rng.random() < 0.5:
        return straight_stairs("tight_stairs", rng, flight, open_risers)
    foot, half = rng.uniform(0.7, 1.2), rng.uniform(0.4, 0.55)
    parts = [floor(min(flight.height, 0)), block((BEHIND, foot), WIDE, (_DEEP, 0))]
    parts.append(moved(flight.build((-half - 0.1, half + 0.1), 3.0, open_risers), foot))
    parts += [moved(_stair_side(rng, flight, side * half), foot) for side in (-1, 1)]
    end = foot + flight.run + CLEAR
    course = _facing("tight_stairs", parts, rng.uniform(-0.3, 0.3), end)
    return replace(course, route=np.array([(end + 0.2, 0.0)]))


def _stair_side(rng: Generator, flight: Flight, y: float) -> Array:
    """A wall, or a string that carries balusters and a rail. `y` is its inner face."""
    span, rise, tread = (y, y + np.sign(y) * 0.05), flight.rise, flight.tread
    if rng.random() < 0.5:
        return block((rng.uniform(-0.3, 0), flight.run + rng.uniform(0, 2)), span, (_DEEP, 4))
    first, slope = max(rise, 0), (0, -np.arctan2(rise, tread), 0)  # Of the nosings' line.
    length, middle = np.hypot(tread, rise) * flight.steps, flight.run / 2
    parts = [
        turned_box((middle, np.mean(span), first + rise / tread * middle + up), size, slope)
        for up, size in ((-0.08, (length, 0.05, 0.25)), (0.9, (length, 0.05, 0.05)))
    ]
    for x in np.arange(0, flight.run, rng.uniform(0.15, 0.9)):
        base = first + rise / tread * x
        parts.append(block((x, x + 0.03), span, (base, base + 0.9)))
    return np.vstack(parts)


def steep_ramp(rng: Generator, scale: float) -> Course:
    return replace(ramp_of(rng, min(scale, 1) * rng.uniform(20, 28)), terrain="steep_ramp")


def pallet(rng: Generator, scale: float) -> Course:
    """Its slots can trap a foot, and the camera hardly sees them."""
    course = step(rng, scale, slatted_share=1)
    # Most start close, as the floor before it teaches nothing.
    yaw, ahead = course.start[3], min(rng.uniform(0, 1.5), 0.65)
    return replace(course, start=(ahead * np.cos(yaw), ahead * np.sin(yaw), 0.0, yaw))


def kerbs(rng: Generator, scale: float) -> Course:
    """Bars to cross backwards, where the calves meet them before the feet do."""
    x, parts = rng.uniform(0.45, 0.8), [floor()]
    for _ in range(3):
        end = x + rng.uniform(0.08, 0.3)
        parts.append(block((x, end), WIDE, (-0.1, scale * rng.uniform(0.09, 0.15))))
        x = end + rng.uniform(0.6, 0.9)
    course = _facing("kerbs", parts, np.pi + rng.uniform(-0.3, 0.3), x)
    return replace(course, route=np.array([(x, 0.0)]), backwards=(0,))


def wide_gap(rng: Generator, scale: float) -> Course:
    """Gaps up to and past the guard's limit."""
    x, parts = BEHIND, [floor(-rng.uniform(0.2, 2))] if rng.random() < 0.7 else []
    for length in (rng.uniform(0.9, 1.6) - BEHIND, *rng.uniform(0.8, 1.4, 2), 4.0):
        parts.append(block((x, x + length), WIDE, (_DEEP, 0)))
        finish, x = x + 0.7, x + length + scale * rng.uniform(0.28, 0.36)
    return _facing("wide_gap", parts, rng.uniform(-0.6, 0.6), finish)


def _raised_brink(rng: Generator) -> Course:
    """A step up with a drop behind it. Else a memory learns that floor lies past any step."""
    near, height = rng.uniform(0.7, 1.3), rng.uniform(0.1, 0.26)
    far = near + rng.uniform(0.7, 1.7)
    parts = [block((BEHIND, near), WIDE, (_DEEP, 0)), block((near, far), WIDE, (_DEEP, height))]
    if rng.random() < 0.8:
        parts.append(floor(height - 0.36 - rng.exponential(0.6)))
    return _facing("barrier", parts, rng.uniform(-0.6, 0.6), far + 1, should_stop=True)


def barrier(rng: Generator, _scale: float) -> Course:
    """What must stop the robot, met at any angle."""
    if rng.random() < 0.4:
        return _raised_brink(rng)
    x, kind = rng.uniform(0.7, 1.8), rng.integers(5)
    if kind == 0:
        parts = level_change(x, rng.choice([-1, 1]) * rng.uniform(0.29, 0.65))
    elif kind == 1:  # A wall, or a beam too low to pass under.
        bottom = rng.choice([0, rng.uniform(0, 0.33)])
        top = max(bottom + rng.uniform(0.05, 2), 0.37)
        parts = [floor(), block((x, x + rng.uniform(0.04, 0.3)), WIDE, (bottom, top))]
    else:  # A drop: to nothing, a floor or a slab's underside, and perhaps with a far side.
        parts = [block((BEHIND, x), WIDE, (rng.choice([_DEEP, -rng.uniform(0.05, 0.3)]), 0))]
        if rng.random() < 0.7:
            parts.append(floor(-rng.uniform(0.3, 3)))
        if kind > 2:
            far, top = x + 0.37 + rng.exponential(0.4), rng.choice([0, 0, rng.uniform(-0.5, 1.5)])
            parts.append(block((far, BEYOND), WIDE, (_DEEP, top)))
    return _facing("barrier", parts, rng.uniform(-1.1, 1.1), x + 1, should_stop=True)


def room(rng: Generator, scale: float) -> Course:
    """A platform to roam, with walls or ledges around it, and kerbs, pillars and tables on it."""
    reach = rng.uniform(1, 2.2, 4)
    parts = [block((-reach[0], reach[1]), (-reach[2], reach[3]), (_DEEP, 0))]
    parts.append(floor(-rng.uniform(0.4, 2)))
    for yaw, distance in zip(np.pi * np.array([1, 0, -0.5, 0.5]), reach, strict=True):
        if rng.random() < 0.5:
            wall = block((distance, distance + 0.1), (-3, 3), (_DEEP, rng.uniform(0.4, 2)))
            parts.append(moved(wall, yaw=yaw))
    for _ in range(rng.integers(2, 9)):
        size = np.r_[rng.uniform(0.05, 0.9, 2), rng.choice([scale * rng.uniform(0.02, 0.2), 1.0])]
        place = (0.65 + np.hypot(*size[:2]) / 2 + rng.random()) * np.exp(2j * np.pi * rng.random())
        centre = place.real, place.imag, size[2] / 2 + (rng.random() < 0.2) * rng.uniform(0.44, 0.7)
        parts.append(turned_box(centre, size, (0, 0, rng.uniform(0, np.pi))))
    return _facing("room", parts, rng.uniform(-0.5, 0.5), 2.0)


TRAINING_KINDS = {
    f.__name__: f
    for f in (building, high_step, tight_stairs, steep_ramp, pallet, kerbs, wide_gap, barrier, room)
}
ROAMED = ("flat", "room")  # The robot wanders on these, under any commands.


def _with_scenery(course: Course, rng: Generator) -> Course:
    """Tall things beside the path, which the camera sees and the robot has no need to avoid."""
    path, part = course.path(), course.oriented()
    if len(path) > 2 or len(part) > MAX_BOXES - 4 or rng.random() < 0.6:
        return course
    run, extra = complex(*(path[1] - path[0])), []
    for _ in range(rng.integers(1, 5)):
        size, side = (rng.uniform(0.1, 3), rng.uniform(0.05, 0.5), 12), rng.choice([-1, 1])
        place = complex(*path[0]) + run * (
            rng.random() + side * 1j * rng.uniform(1.1, 1.7) / abs(run)
        )
        extra.append(turned_box((place.real, place.imag, 0), size, (0, 0, np.angle(run))))
    built = course_of(course.terrain, [part, *extra])
    return replace(course, boxes=built.boxes, rotations=built.rotations)


def training_course(kind: str, rng: Generator, difficulty: float) -> Course:
    if kind in TRAINING_KINDS and kind not in kinds():  # A package's own of that name wins.
        course = TRAINING_KINDS[kind](rng, difficulty)
    else:
        variation = Variation(
            difficulty=difficulty,
            head_start=rng.uniform(0, 4),
            last_drop=rng.uniform(0, 0.2) * difficulty * (rng.random() < 0.5),
            floor_depth=rng.uniform(0.2, 0.9) if rng.random() < 0.25 else None,
        )
        course = generate(kind, rng, variation)
    return course if kind in ROAMED else _with_scenery(course, rng)
