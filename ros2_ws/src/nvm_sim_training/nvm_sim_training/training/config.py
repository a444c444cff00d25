"""What the teacher's and the student's configs share."""

from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from nvm_sim_training.config.conditions import TRAINING_CONDITIONS, Conditions
from nvm_sim_training.training.commands import CommandMix
from nvm_sim_training.training.curriculum import TerrainMix

Robots = Annotated[int, Field(ge=1, le=16384)]
Steps = Annotated[int, Field(ge=1, le=10**12)]
RolloutSteps = Annotated[int, Field(ge=1, le=1000)]


@dataclass(frozen=True)
class RunConfig:
    format: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    robots: Robots = 512
    steps: Steps = 16_700_000  # Control steps in all; schedules run over them.
    physics: Literal["mujoco", "warp"] = "mujoco"
    terrains: TerrainMix = TerrainMix()
    conditions: Conditions = TRAINING_CONDITIONS
    courses: str | None = None  # A folder of the user's own course files.
    commands: CommandMix = field(default=CommandMix(), kw_only=True)

    FIXED: ClassVar[tuple[str, ...]] = ()  # Keys that the weights depend on.

    def for_fine_tuning(self, steps_taken: int) -> Self:
        """The settings under which a run of `steps_taken` goes on as a new one."""
        return replace(self, steps=steps_taken + type(self)().steps // 2, courses=None)
