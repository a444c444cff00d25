"""The teacher's training config."""

from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import Field

from nvm_control.robot.drive import Drive
from nvm_perception.errors import InputError
from nvm_perception.files.configs import Share, strict
from nvm_sim_training.teacher.rewards import RewardWeights
from nvm_sim_training.teacher.senses import Inputs
from nvm_sim_training.training.config import RolloutSteps, RunConfig, Steps
from nvm_sim_training.training.curriculum import TerrainMix

_MAX_WEIGHT = 1000

Noise = Annotated[float, Field(ge=0.001, le=3)]
Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)
]


@dataclass(frozen=True)
class PpoConfig:
    rollout_steps: RolloutSteps = 24
    epochs: Annotated[int, Field(ge=1, le=50)] = 3
    minibatches: Annotated[int, Field(ge=1, le=1000)] = 6
    discount: Share = 0.985
    entropy: Share = 0.004
    target_kl: Annotated[float, Field(gt=0, le=0.5)] = 0.02
    # The bound on the action noise falls from the first to the second over `noise_steps`.
    first_noise: Noise = 0.6
    last_noise: Noise = 0.22
    noise_steps: Steps = 10_000_000

    def check_fits(self, robots: int, rollout_steps: int) -> None:
        if robots * rollout_steps < 2 * self.minibatches:
            raise InputError(
                f"{robots} robots in a process and {rollout_steps} rollout_steps give too few "
                f"samples for {self.minibatches} minibatches: each needs two"
            )


@strict
@dataclass(frozen=True)
class TeacherConfig(RunConfig):
    inputs: Inputs = "probes"
    hidden: Widths = (256, 128)  # Layer widths of the actor, and of the critic.
    drive: Drive = Drive()
    ppo: PpoConfig = PpoConfig()
    rewards: RewardWeights = RewardWeights()
    clips: str | None = None  # A file or folder of motions for `rewards.style`. By default a trot.
    map_error: Annotated[float, Field(ge=0, le=0.1)] = 0.008  # m by which the ground seems moved.

    FIXED = ("inputs", "hidden", "drive")

    def __post_init__(self) -> None:
        self.ppo.check_fits(self.robots, self.ppo.rollout_steps)
        for name, weight in asdict(self.rewards).items():
            if abs(weight) > _MAX_WEIGHT:
                raise InputError(f"rewards.{name} is {weight:g}, beyond ±{_MAX_WEIGHT}")


_PAPER_REWARDS = {"forward": 2.0, "energy": -0.003, "body_height": -5.0, "style": 1.0}
PRESETS = {
    "default": TeacherConfig(),
    "paper": TeacherConfig(
        steps=500_000_000,
        terrains=TerrainMix(0.25, 0.25, 0.25, 0.25, flat=0.0),
        inputs="paper",
        hidden=(256, 128, 128, 64),
        rewards=RewardWeights(**dict.fromkeys(asdict(RewardWeights()), 0.0) | _PAPER_REWARDS),
    ),
}
