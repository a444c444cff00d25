"""A reward, a terrain and a memory. pyproject.toml gives each its name."""

from numpy.random import Generator
from torch import Tensor, nn

from nvm_sim_training.api import Course, Variation, block, course_of
from nvm_sim_training.extending import FINE, WIDE, Facts, MapMemory, Vision, join_latent


def soft_steps(facts: Facts) -> Tensor:
    """(n,): the load on the feet, squared. A negative weight makes it a cost."""
    return facts.foot_forces[..., 2].square().sum(1)


def bars(rng: Generator, variation: Variation) -> Course:
    """Three bars across a floor. The curriculum raises `difficulty` as the robots learn."""
    parts = [block((-2, 8), (-2, 2), (-0.1, 0))]
    for x in rng.uniform(0, 0.5, 3) + [1, 2.2, 3.4]:  # noqa: RUF005
        height = variation.difficulty * rng.uniform(0.05, 0.15)
        parts.append(block((x, x + 0.2), (-2, 2), (0, height)))
    return course_of("bars", parts, finish_x=5)


class Glance(MapMemory):
    """The least that a memory can be: it guesses the maps from its newest frame."""

    frames, spacing, keep = 2, 0.0, "distance"

    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 16, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 8 * 8, 32), nn.ReLU()
        )
        self.fine, self.wide = (
            nn.Sequential(nn.Linear(32, 3 * grid.size), nn.Unflatten(1, (3, *grid.shape)))
            for grid in (FINE, WIDE)
        )

    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        return (depth[:, :1],)

    def refine(self, *prepared: Tensor) -> Tensor:
        code = self.encoder(prepared[0])
        return join_latent(self.fine(code), self.wide(code))
