"""The two kinds of memory that a student can have."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn

from nvm_perception.depth.frames import Vision
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.networks.maps import LATENT_SIZE

Loss = tuple[Tensor, dict[str, Tensor]]  # A loss, and figures to plot.


class MemoryNetwork(nn.Module, ABC):
    """From a stack of depth frames to a latent."""

    frames, spacing, keep = 10, 0.17, "coverage"  # How the stack is kept: see `Vision`.
    settings: ClassVar[dict[str, Any]] = {}  # Changes to a new student's config.
    has_hazards = True  # Whether the latent holds the guard's maps.
    corrects_poses = True  # Whether the robot corrects its frames' poses by depth.
    latent_size: int

    @abstractmethod
    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        """All that learns nothing, from (n, frames, h, w) metres and their `camera_transforms`.

        Training keeps the results in half precision.
        """

    @abstractmethod
    def refine(self, *prepared: Tensor) -> Tensor:
        """(n, latent_size) float32."""

    def learn(self, *prepared: Tensor) -> tuple[Tensor, Loss | None]:
        """The latent, and any loss of the memory's own."""
        return self.refine(*prepared), None

    def forward(self, depth: Tensor, transforms: Tensor) -> Tensor:
        return self.refine(*self.prepare(depth, transforms))


class MapMemory(MemoryNetwork):
    """Its latent is the maps of `networks.maps`. It learns from the true ones."""

    latent_size = LATENT_SIZE

    def __init__(self, vision: Vision, height: float) -> None:
        """The trunk walks `height` m above the ground."""
        super().__init__()
        self.vision, self.height = vision, height

    def seen(self, *prepared: Tensor) -> Tensor | None:
        """(n, *FINE.shape): 1 where the camera saw the ground, if the memory knows."""
        return None


class ClonedMemory(MemoryNetwork):
    """Its latent means only what its head makes of it. Both learn from the teacher's actions.

    It is made from a `TrainingConfig`, and gets no pose. A new one keeps every frame, and reads
    five that are half a second apart.
    """

    frames, spacing, keep = 5, 0.18, "distance"
    has_hazards = corrects_poses = False
    settings: ClassVar[dict[str, Any]] = {
        "frame_spacing": 0,
        "frame_stride": 5,
        "robots": 192,
        "steps": 3_000_000,
        "handover": [300_000, 600_000],
        "kept_stacks": 0.25,
        "pitched_share": 0,
        "hazard_share": 0,
        "ppo": {"rollout_steps": 40},
    }

    def __init__(self, config: TrainingConfig) -> None:
        super().__init__()
        self.stride = config.frame_stride

    @abstractmethod
    def head(self, width: int) -> nn.Module:
        """An untrained policy for this latent."""

    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        return (depth[:, :: self.stride],)
