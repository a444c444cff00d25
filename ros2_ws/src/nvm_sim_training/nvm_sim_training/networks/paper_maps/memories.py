"""The paper's network and NaiveCNN behind one recipe. `docs/research.md` lists each departure."""

from typing import Any, ClassVar

from torch import Tensor, nn

from nvm_perception.depth.frames import Vision
from nvm_sim_training.networks.maps import FINE, WIDE, join_latent
from nvm_sim_training.networks.memory import Loss, MapMemory
from nvm_sim_training.networks.paper.encoder import rectified
from nvm_sim_training.networks.paper_maps.decoders import MapDecoder
from nvm_sim_training.networks.paper_maps.layers import (
    MAPS,
    channels_last,
    convolution,
    image_encoder,
)
from nvm_sim_training.networks.paper_maps.network import VolumetricNetwork, ground_level
from nvm_sim_training.networks.paper_maps.views import CHANNELS, STRIDE, VIEWS, Views


class _DepthOnly(MapMemory):
    """It is told the tilt of each view, and nothing of the motion between them."""

    # At a walk every frame is kept, so that they are evenly spaced in time. In a halt none is.
    frames, spacing, keep = STRIDE * (VIEWS - 1) + 1, 0.02, "distance"

    # As in the paper, the camera is where it belongs.
    settings: ClassVar[dict[str, Any]] = {"pitched_share": 0}

    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        self.views, self.maps = Views(vision, height), MapDecoder(FINE, WIDE, 3, 3)

    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        return self.views.choose(depth, transforms)


class PaperMaps(_DepthOnly):
    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        self.network = VolumetricNetwork(self.views, self.maps.grid)

    def refine(self, *prepared: Tensor) -> Tensor:
        depth, tilts, mounting, _ = prepared
        return join_latent(*self.maps(*self.network(depth, tilts, mounting)[:2]))

    def learn(self, *prepared: Tensor) -> tuple[Tensor, Loss | None]:
        depth, tilts, mounting, true_steps = prepared
        fused, level, steps = self.network(depth, tilts, mounting)
        own = self.network.own_loss(depth, tilts, steps, true_steps)
        return join_latent(*self.maps(fused, level)), own


class NaiveMaps(_DepthOnly):
    """The views are the channels of one image, which becomes one vector."""

    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        rows, columns = (side // 2 for side in self.maps.grid.shape)
        self.network = nn.Sequential(
            image_encoder(VIEWS * CHANNELS),
            convolution(MAPS, 48, stride=2),
            convolution(48, 48, stride=2),
            convolution(48, 24),
            nn.Flatten(),
            rectified(nn.Linear(24 * 8 * 8, 256)),
            nn.Linear(256, 4 * rows * columns),
            nn.Unflatten(1, (4, rows, columns)),
            convolution(4, 32),
            nn.Conv2d(32, 4 * MAPS, 1),
            nn.PixelShuffle(2),
        )

    def refine(self, *prepared: Tensor) -> Tensor:
        depth, tilts = prepared[:2]
        level = ground_level(self.views.heights(depth[:, 0], tilts[:, 0]), depth[:, 0] > 0)
        stacked = channels_last(self.views.images(depth, tilts).flatten(1, 2))
        return join_latent(*self.maps(self.network(stacked), level))


MEMORIES = {"paper-maps": PaperMaps, "NaiveCNN-maps": NaiveMaps}
