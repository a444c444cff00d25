"""An evolution's config, and the presets."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from attention_nav.agent.body import BodyName
from attention_nav.agent.shape import CELLS, GOAL_CELLS, Shape
from attention_nav.maze.layout import MAX_SIDE
from nvm_perception.errors import InputError
from nvm_perception.files.configs import Count, Positive, Seed, Share, strict

Side = Annotated[int, Field(ge=2, le=MAX_SIDE)]


@dataclass(frozen=True)
class Rewards:
    """What training adds to the score."""

    exploration: float = 0.1  # For each cell first entered since the last start.
    collision: float = 0.0  # For each step against a wall.
    progress: float = 0.0  # For each cell nearer to the goal. The paper has no such term.
    # An agent with a goal earns `progress` for the whole way, and this for all its time unspent.
    haste: float = 0.0


@dataclass(frozen=True)
class Search:
    """CMA-ES, and the part of the weights' space that it searches. See `search_space`."""

    covariance: Literal["diagonal", "full"] = "diagonal"
    sigma: Positive = 0.25
    mean_rate: Positive = 1.0  # Under one, the mean averages over the noise of more episodes.
    smooth: bool = True  # Without it, every weight is searched as it is, as in the paper.
    filter_modes: Count = 3
    rank_modes: Count = 4
    first_strafe: float = 0.0  # The first agents lean on the wall to their right by this bias.
    cells: Annotated[int, Field(ge=1, le=CELLS + GOAL_CELLS)] = CELLS  # The first so many.
    attention: bool = True  # Without it, a smooth search leaves the queries and keys as they are.
    # Each group of members meets its own episodes, and is ranked by how it stands within it.
    groups: Count = 1
    # The searched cells come in pairs of mirror images, so that the agent favours neither side.
    mirrored: bool = False
    # On how depth changes down a patch. That tells a wall from the floor, and is small.
    upright_gain: Positive = 1.0
    first_walls: bool = False  # The first agents attend to the nearest walls, or else the floor.

    def __post_init__(self) -> None:
        if self.mirrored and (self.cells % 2 or not self.smooth):
            raise InputError("a mirrored search must be smooth, with an even number of cells")
        if self.first_walls and not (self.smooth and self.attention and self.filter_modes > 1):
            raise InputError("first_walls needs a smooth search of the attention, with two modes")


@strict
@dataclass(frozen=True)
class EvolutionConfig:
    format: Literal[1] = 1
    seed: Seed = 0
    shape: Shape = Shape()
    body: BodyName = "lab"
    generations: Count = 350
    population: Annotated[int, Field(ge=4, le=4096)] = 64
    episodes: Annotated[int, Field(ge=1, le=256)] = 1  # For each member in each generation.
    seconds: Annotated[float, Field(gt=0, le=3600)] = 60.0
    generated_sizes: Annotated[tuple[tuple[Side, Side], ...], Field(min_length=1)] = (
        (10, 5),
        (15, 9),
    )
    generated_share: Share = 0.0  # Of the episodes, in a run that was given a maze.
    randomised_share: Share = 0.8  # Of the episodes. The rest have Lab's own looks and motion.
    rewards: Rewards = Rewards()
    # In place of `rewards` in generated mazes, where nothing tells an agent the way to the goal.
    generated_rewards: Rewards | None = None
    search: Search = Search()
    opened_share: Share = 0.0  # Of a goal agent's episodes, in larger mazes with few walls.


_C3, _NO_EXPLORATION = EvolutionConfig(), Rewards(exploration=0.0)
_DEPTH = Shape("depth", stride=8)

TABLE_1 = {
    "C3": _C3,
    "C4": replace(_C3, shape=Shape("colour_depth")),
    "C2": replace(_C3, shape=Shape("grey_depth")),
    "C1": replace(_C3, shape=Shape("depth")),
    "C3-r0": replace(_C3, rewards=_NO_EXPLORATION),
    "C3-p0.02": replace(_C3, rewards=Rewards(collision=-0.02)),
    "M3": replace(_C3, shape=Shape(patch=3)),
    "S8": replace(_C3, shape=Shape(stride=8)),
    "d2": replace(_C3, shape=Shape(latent=2)),
    "d12": replace(_C3, shape=Shape(latent=12)),
    "K5": replace(_C3, shape=Shape(top=5)),
    "K5-r0": replace(_C3, shape=Shape(top=5), rewards=_NO_EXPLORATION),
}
PRESETS = {
    **TABLE_1,
    "paper": replace(
        _C3,
        generations=1200,
        episodes=8,
        randomised_share=0.0,
        search=Search("full", sigma=0.1, smooth=False),
    ),
    "maze": replace(
        _C3,
        shape=_DEPTH,
        generations=700,
        generated_share=0.6,
        rewards=Rewards(0.5),
        search=Search(first_strafe=1.5, cells=8),
    ),
    "a1": replace(
        _C3,
        shape=_DEPTH,
        body="a1",
        generations=600,
        seconds=180.0,
        generated_sizes=((5, 5), (8, 5)),
        randomised_share=1.0,
        rewards=Rewards(exploration=1.0, collision=-0.03),
    ),
    "goal": replace(
        _C3,
        shape=replace(_DEPTH, goal=True),
        body="a1",
        generations=2000,
        population=192,
        episodes=2,
        generated_sizes=((5, 5),),
        opened_share=0.25,
        rewards=Rewards(exploration=0.1, collision=-0.03, progress=4.0, haste=6.0),
        search=Search(cells=CELLS + GOAL_CELLS, groups=16),
    ),
}
PRESETS["goal-mirrored"] = replace(
    PRESETS["goal"],
    generations=700,
    population=128,
    opened_share=0.12,
    randomised_share=0.5,
    rewards=Rewards(exploration=0.3, collision=-0.05, progress=5.0, haste=9.0),
    search=Search(sigma=0.2, cells=8, groups=16, mirrored=True, upright_gain=6.0, first_walls=True),
)
