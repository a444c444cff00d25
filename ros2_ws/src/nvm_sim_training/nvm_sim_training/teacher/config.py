"""The teacher's training config."""

from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import Field

from nvm_control.drive import Drive
from nvm_perception.configs import Count, Positive, Share, strict
from nvm_sim_training.teacher.rewards import RewardWeights
from nvm_sim_training.teacher.senses import Inputs
from nvm_sim_training.training.config import RunConfig
from nvm_sim_training.training.curriculum import TerrainMix


@dataclass(frozen=True)
class PpoConfig:
    rollout_steps: Count = 24
    epochs: Count = 3
    minibatches: Count = 6
    discount: Share = 0.985
    entropy: Share = 0.004
    target_kl: Positive = 0.02
    # The bound on the action noise falls from the first to the second over `noise_steps`.
    first_noise: Positive = 0.6
    last_noise: Positive = 0.22
    noise_steps: Count = 10_000_000


@strict
@dataclass(frozen=True)
class TeacherConfig(RunConfig):
    inputs: Inputs = "probes"
    hidden: tuple[Count, ...] = (256, 128)  # Layer widths of the actor, and of the critic.
    drive: Drive = Drive()
    ppo: PpoConfig = PpoConfig()
    rewards: RewardWeights = RewardWeights()
    clips: str | None = None  # A file or folder of motions for `rewards.style`. By default a trot.
    map_error: Annotated[float, Field(ge=0, le=0.1)] = 0.008  # m by which the ground seems moved.

    FIXED = ("inputs", "hidden", "drive")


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
