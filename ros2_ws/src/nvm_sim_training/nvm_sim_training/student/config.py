"""The student's training config."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.depth.frames import Vision
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import check_mount
from nvm_perception.files.configs import Share, strict, with_changes
from nvm_sim_training.student.kinds import MemoryKind
from nvm_sim_training.training.config import Robots, RolloutSteps, RunConfig, Steps
from nvm_sim_training.training.learner import Updates


@dataclass(frozen=True)
class Volume:
    """The voxels of the paper's memory: its D, and its H and W."""

    depth: Literal[3, 6, 12] = 12
    side: Literal[4, 6, 8] = 6


@strict
@dataclass(frozen=True)
class StudentConfig(RunConfig):
    memory: MemoryKind = "metric"
    robots: Robots = 192
    steps: Steps = 3_000_000
    rollout_steps: RolloutSteps = 40
    handover_steps: Steps = 600_000  # The teacher's share of the driving falls to zero over these.
    mount: Mount = Mount()
    lens: Intrinsics | None = None  # The real camera, if it sees less than 87° by 58°.
    frames: Annotated[int, Field(ge=2, le=16)] = 6
    frame_spacing: Annotated[float, Field(ge=0, le=1)] = 0.18  # m
    # Each learning rate falls to a tenth over the run. The next two are the metric memory's.
    memory_updates: Updates = Updates(count=40, batch=24, rate=2e-3, replay=6000)
    policy_updates: Updates = Updates(count=30, batch=768, rate=3e-4, replay=300_000)
    odometry_updates: Updates = Updates(count=30, batch=32, rate=1e-3, replay=6000)
    # For the paper's memory and the baselines.
    cloning_updates: Updates = Updates(count=24, batch=24, rate=1e-3, replay=16_000)
    width: Annotated[int, Field(ge=1, le=8)] = 1  # Multiplies the channels of every layer.
    volume: Volume = Volume()
    reconstruction_weight: Share = 0.01
    # After so many steps, a metric student's policy learns from the reward, not by imitation.
    practice_after: Steps | None = None
    anneal_from: Steps | None = None  # The step from which rates fall. By default 30% of `steps`.

    FIXED = ("memory", "frames", "width", "volume")

    def __post_init__(self) -> None:
        check_mount(self.mount)
        if self.practice_after and self.memory != "metric":
            raise InputError("`practice_after` is for the metric memory alone")

    @classmethod
    def for_memory(cls, memory: str) -> "StudentConfig":
        changes = {} if memory == "metric" else {"memory": memory, "frames": 5}
        return with_changes(cls(), changes, "--memory")

    def for_fine_tuning(self, steps_taken: int) -> Self:
        return replace(super().for_fine_tuning(steps_taken), anneal_from=steps_taken)

    def rate_share(self, steps_taken: int) -> float:
        """The share of each learning rate that is left."""
        first = min(self.anneal_from or 0.3 * self.steps, self.steps - 1)
        return float(np.interp(steps_taken, [first, self.steps], [1, 0.1]))

    @property
    def vision(self) -> Vision:
        return Vision(mount=self.mount, frames=self.frames, spacing=self.frame_spacing)
