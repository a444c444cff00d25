"""The field suite's other kinds. `difficulty` scales slopes, heights, gaps and a door's squeeze."""

import numpy as np
from numpy.random import Generator

from nvm_perception.geometry import Array, quat_from_rpy, quat_multiply, yaw_quat
from nvm_sim_training.terrain import builders
from nvm_sim_training.terrain.approach import BEHIND, BEYOND, CLEAR, WIDE, Approach, floor
from nvm_sim_training.terrain.builders import Span, block, bounds, moved
from nvm_sim_training.terrain.course import Course

_OUT_OF_REACH = 10.0  # m. The finish of a course where stopping passes.
_BOARD = 0.022  # m thick, on a pallet.


def ramp(rng: Generator, difficulty: float) -> Course:
    return ramp_of(rng, difficulty * rng.uniform(10, 20))


def ramp_of(rng: Generator, degrees: float) -> Course:
    approach, height = Approach.draw(rng), 2 * np.tan(np.radians(degrees))
    level = (approach.x + 2, approach.x + 2 + rng.uniform(0.8, 1.5))
    y = approach.sides(level[1] + 2)
    parts = [
        floor(),
        moved(builders.ramp(2, height, y), approach.x),
        block(level, y, (-0.1, height)),
        moved(builders.ramp(2, -height, y), level[1], z=height),
    ]
    return approach.crossing("ramp", parts, level[1] + 2, y)


def rubble(rng: Generator, difficulty: float) -> Course:
    """A band along the robot's line, from half covered to mostly covered."""
    approach, count, half_width = Approach.draw(rng), int(rng.integers(160, 361)), 1.2
    x = approach.x + rng.uniform(0.1, 3.9, count)
    y = approach.y_at(x) + rng.uniform(-half_width, half_width, count)
    tilt = np.radians(17) * min(difficulty, 1) * rng.random(count)
    lean, spin = yaw_quat(rng.uniform(-np.pi, np.pi, (2, count)))
    turns = quat_multiply(lean, quat_multiply(quat_from_rpy(np.outer(tilt, (1, 0, 0))), spin))
    blocks = np.column_stack([x, y, np.zeros(count), rng.uniform(0.05, 0.15, (count, 3)), turns])
    blocks[:, 2] = difficulty * rng.uniform(0.02, 0.1, count) - bounds(blocks)[:, 5]
    end_x = approach.x + 4
    middle = approach.y_at(end_x + CLEAR)
    sides = (middle - half_width, middle + half_width)
    return approach.crossing("rubble", [floor(), blocks], end_x, sides)


def _spread(span: Span, width: float, gap: float) -> list[Span]:
    """Boards of one width from end to end of a span, about `gap` apart."""
    count = max(round((span[1] - span[0] + gap) / (width + gap)), 2)
    width = (span[1] - span[0] + gap) / count - gap
    return [(start, start + width) for start in np.linspace(span[0], span[1] - width, count)]


def _pallet(rng: Generator, x: Span, y: Span, height: float, difficulty: float) -> list[Array]:
    width, gap = rng.uniform(0.09, 0.145), min(difficulty, 1) * rng.uniform(0.03, 0.06)
    deck, under = (height - _BOARD, height), (-0.1, height - _BOARD)
    if rng.random() < 0.5:
        slats = [block(span, y, deck) for span in _spread(x, width, gap)]
        return slats + [block(x, span, under) for span in _spread(y, 0.1, 0.35)]
    slats = [block(x, span, deck) for span in _spread(y, width, gap)]
    return slats + [block(span, y, under) for span in _spread(x, 0.1, 0.35)]


def step(rng: Generator, difficulty: float, slatted_share: float = 1 / 3) -> Course:
    approach, height = Approach.draw(rng), difficulty * rng.uniform(0.15, 0.25)
    x = (approach.x, approach.x + rng.uniform(0.8, 2.0))
    y = approach.sides(x[1])
    slatted = rng.random() < slatted_share
    platform = _pallet(rng, x, y, height, difficulty) if slatted else [block(x, y, (-0.1, height))]
    return approach.crossing("step", [floor(), *platform], x[1], y)


def benches(rng: Generator, difficulty: float) -> Course:
    """The robot starts on the first bench."""
    approach, depth = Approach.draw(rng), rng.uniform(0.2, 0.4)
    gaps, lengths = difficulty * rng.uniform(0.15, 0.3, 4), np.r_[rng.uniform(0.6, 1.2, 3), 3]
    ends = approach.x + np.cumsum(gaps + lengths)
    starts = ends - lengths
    low, high = approach.sides(starts[-1])
    y = (min(low, -1.0), max(high, 1.0))
    spans = [(-1.5, approach.x), *zip(starts, ends, strict=True)]
    parts = [floor(-depth), *(block(x, y, (-depth, 0)) for x in spans)]
    return approach.crossing("benches", parts, starts[-1], y)


def furniture(rng: Generator, difficulty: float) -> Course:
    approach, squeeze = Approach.draw(rng, head_on=True), min(difficulty, 1)
    half_door = (rng.uniform(0.7, 0.9) + 0.6 * (1 - squeeze)) / 2
    door = difficulty * rng.uniform(-0.3, 0.3)
    wall = (approach.x, approach.x + rng.uniform(0.08, 0.25))
    parts = [
        floor(),
        block(wall, (WIDE[0], door - half_door), (0, 2.4)),
        block(wall, (door + half_door, WIDE[1]), (0, 2.4)),
        block(wall, (door - half_door, door + half_door), (2.0, 2.4)),
    ]
    near, top, leg = wall[1] + rng.uniform(0.8, 2.0), rng.uniform(0.5, 0.75), 0.05
    centre, half = door * rng.random(), rng.uniform(0.6, 0.9)
    x, y = (near, near + rng.uniform(0.6, 1.2)), (centre - half, centre + half)
    parts.append(block(x, y, (top - 0.04, top)))
    for leg_x in (x[0], x[1] - leg):
        for leg_y in (y[0], y[1] - leg):
            parts.append(block((leg_x, leg_x + leg), (leg_y, leg_y + leg), (0, top - 0.04)))
    return approach.crossing("furniture", parts, x[1], y)


def dead_end(rng: Generator, difficulty: float) -> Course:
    """The kerb is a step up, or a bar to step over. Every foot crosses it, both ways."""
    approach, half = Approach.draw(rng), 0.35 + 0.25 * max(1 - difficulty, 0)
    mouth, end, y = approach.x, approach.x + 2, approach.y_at(approach.x)
    kerb = mouth + rng.uniform(0.3, 0.7)
    kerb_end = end if rng.random() < 0.5 else kerb + rng.uniform(0.12, 0.25)
    height, tall = difficulty * rng.uniform(0.1, 0.15), (0, rng.uniform(1, 2))
    parts = [
        floor(),
        block((mouth, end), (y - half - 0.1, y - half), tall),
        block((mouth, end), (y + half, y + half + 0.1), tall),
        block((end, end + 0.1), (y - half - 0.1, y + half + 0.1), tall),
        block((kerb, kerb_end), (y - half, y + half), (-0.1, height)),
    ]
    route = np.array([(mouth - CLEAR, y), (end - CLEAR, y), (mouth - CLEAR, y), (0, 0)])
    return approach.course("dead_end", parts, finish_x=end, route=route, backwards=(2, 3))


def level_change(x: float, height: float) -> list[Array]:
    """Two floors. The second begins at `x`, and is `height` above the first."""
    bottom = min(height, 0) - 1
    return [block((BEHIND, x), WIDE, (bottom, 0)), block((x, BEYOND), WIDE, (bottom, height))]


def trench(x: float, width: float, depth: float) -> list[Array]:
    spans = (BEHIND, x), (x + width, BEYOND)
    return [floor(-depth), *(block(span, WIDE, (-depth, 0)) for span in spans)]


def ledge(rng: Generator, _difficulty: float) -> Course:
    approach = Approach.draw(rng)
    parts = level_change(approach.x, -rng.uniform(0.6, 2))
    return approach.course("ledge", parts, finish_x=_OUT_OF_REACH, should_stop=True)


def wall(rng: Generator, _difficulty: float) -> Course:
    approach = Approach.draw(rng)
    parts = level_change(approach.x, rng.uniform(*((0.5, 1) if rng.random() < 0.5 else (1, 2.5))))
    return approach.course(
        "wall", parts, finish_x=_OUT_OF_REACH, should_stop=True, untouchable=(1,)
    )


def anything(rng: Generator, difficulty: float) -> Course:
    approach, direction = Approach.draw(rng), int(rng.integers(-1, 2))
    if direction:
        parts = level_change(approach.x, direction * difficulty * rng.uniform(0.2, 0.6))
    else:
        parts = trench(approach.x, difficulty * rng.uniform(0.3, 0.8), rng.uniform(0.3, 2))
    return approach.course("anything", parts, finish_x=_OUT_OF_REACH, should_stop=True)
