"""Every kind of course by name, and the paper's four. `docs/benchmark.md` has the rules."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nvm_sim_training.config import registry
from nvm_sim_training.terrain import places, staircases
from nvm_sim_training.terrain.approach import goal_on
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.hazards import HAZARDS, TopSpeeds

Box = tuple[float, float, float, float, float, float]


@dataclass(frozen=True)
class Variation:
    """How a training course departs from the benchmark. The defaults do not."""

    difficulty: float = 1.0  # Scales gaps, rises, slopes, blocks and the number of pillars.
    head_start: float = 0.0  # m. Gaps are as wide as they would be this much farther on.
    last_drop: float = 0.0  # m, from the last tread down to the end platform.
    floor_depth: float | None = None  # m. A floor under the course, as any real set-up has.


def _block(x0: float, x1: float, y0: float, y1: float, top: float = 0.0) -> Box:
    return (x0, y0, -1.0, x1, y1, top)


def _platform(x0: float, x1: float, top: float = 0.0) -> Box:
    return _block(x0, x1, -1.5, 1.5, top)


def _gap(x: float, first: float, last: float, variation: Variation) -> float:
    return variation.difficulty * float(np.interp(x + variation.head_start, [1, 7], [first, last]))


def _stages(rng: Generator, variation: Variation) -> list[Box]:
    boxes, x = [_platform(-1, 1)], 1.0
    while x < 7.5:
        start = x + _gap(x, 0.10, 0.30, variation)
        x = start + rng.uniform(0.8, 1.2)
        boxes.append(_block(start, x, -1, 1))
    return [*boxes, _platform(x + _gap(x, 0.10, 0.30, variation), 10)]


def _stairs(rng: Generator, variation: Variation) -> list[Box]:
    boxes, x, top = [_platform(-1, 1)], 1.0, 0.0
    while x < 7.5:
        rise = variation.difficulty * rng.uniform(0.05, 0.15)
        top = top + rise if x < 4.5 else max(top - rise, 0.0)
        start, x = x, x + rng.uniform(0.3, 0.6)
        boxes.append(_block(start, x, -1, 1, top))
    return [*boxes, _platform(x, 10, max(top - variation.last_drop, 0.0))]


def _stones(rng: Generator, variation: Variation) -> list[Box]:
    boxes, x = [_platform(-1, 1)], 1.0
    while x < 7.2:
        start = x + _gap(x, 0.05, 0.15, variation)
        x = start + rng.uniform(0.2, 0.35)
        y = -1 - rng.uniform(0, 0.35)
        while y < 1:
            width = rng.uniform(0.2, 0.35)
            boxes.append(_block(start, x, y, y + width))
            y += width + variation.difficulty * rng.uniform(0.05, 0.10)
    return [*boxes, _platform(x + 0.15 * variation.difficulty, 10)]


def _pillar_centres(rng: Generator, count: int) -> list[complex]:
    while True:  # Ten pillars nearly fill the corridor, so a layout can jam and start again.
        centres = [complex(rng.uniform(2.5, 6.5), rng.uniform(-0.1, 0.1))]
        free = rng.uniform(2, 7.5, 400) + 1j * rng.uniform(-1.3, 1.3, 400)
        while len(centres) < count and len(free := free[abs(free - centres[-1]) >= 1.1]):
            centres.append(free[0])
        if len(centres) == count:
            return centres


def _obstacles(rng: Generator, variation: Variation) -> list[Box]:
    boxes = [_platform(-1, 1), _platform(1, 10)]
    boxes += [_block(1, 10, -1.6, -1.5, 1.0), _block(1, 10, 1.5, 1.6, 1.0)]
    for centre in _pillar_centres(rng, int(np.clip(round(10 * variation.difficulty), 4, 10))):
        x, y, (half_x, half_y) = centre.real, centre.imag, rng.uniform(0.1, 0.2, 2)
        boxes.append(_block(x - half_x, x + half_x, y - half_y, y + half_y, 1.0))
    return boxes


def _flat(_rng: Generator, _variation: Variation) -> list[Box]:
    return [_block(-50, 50, -50, 50)]


def kinds() -> tuple[str, ...]:
    """Every name that `generate` takes."""
    return tuple(dict.fromkeys([*GENERATORS, *registry.TERRAINS]))


CourseGenerator = Callable[[Generator, Variation], Course]


def _paper(terrain: str, layout: Callable[[Generator, Variation], list[Box]]) -> CourseGenerator:
    def generator(rng: Generator, variation: Variation) -> Course:
        boxes = layout(rng, variation)
        if variation.floor_depth is not None:
            boxes.append((-5, -5, -1.1, 15, 5, -variation.floor_depth))
        return Course(terrain, np.array(boxes, float))

    return generator


def _field(layout: Callable[[Generator, float], Course]) -> CourseGenerator:
    return lambda rng, variation: layout(rng, variation.difficulty)


def _hazard(draw: Callable[[Generator, TopSpeeds], Course]) -> CourseGenerator:
    return lambda rng, _variation: draw(rng, TopSpeeds())


def _field_stones(rng: Generator, variation: Variation) -> Course:
    course = _paper("field_stones", _stones)(rng, replace(variation, floor_depth=0.2))
    return replace(course, goal=goal_on(0.0, (-1.5, 1.5)), field_rules=True)


_PAPER = {
    "stages": _paper("stages", _stages),
    "stairs": _paper("stairs", _stairs),
    "stones": _paper("stones", _stones),
    "obstacles": _paper("obstacles", _obstacles),
    "flat": _paper("flat", _flat),
}
_FIELD = {
    "stairs_up": _field(staircases.stairs_up),
    "stairs_down": _field(staircases.stairs_down),
    "open_stairs": _field(staircases.open_stairs),
    "stairwell": _field(staircases.stairwell),
    "ramp": _field(places.ramp),
    "rubble": _field(places.rubble),
    "step": _field(places.step),
    "benches": _field(places.benches),
    "field_stones": _field_stones,
    "furniture": _field(places.furniture),
    "dead_end": _field(places.dead_end),
    "ledge": _field(places.ledge),
    "wall": _field(places.wall),
    "anything": _field(places.anything),
}
_HAZARDS = {kind: _hazard(draw) for kind, draw in HAZARDS.items()}
BENCHMARK_TERRAINS = ("stages", "stairs", "stones", "obstacles")
TERRAINS = tuple(_PAPER)  # Those that the paper's rules apply to.
FIELD_TERRAINS = tuple(_FIELD)
GENERATORS: dict[str, CourseGenerator] = {**_PAPER, **_FIELD, **_HAZARDS}


def generate(terrain: str, rng: Generator, variation: Variation | None = None) -> Course:
    """A new course of one of our kinds, or of one that a package registers."""
    generator = GENERATORS.get(terrain) or registry.TERRAINS.named(terrain)
    return generator(rng, variation or Variation())
