"""What the baselines have in place of a memory. Each takes (n, frames, 64, 64) metres."""

from torch import Tensor, nn

from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.networks.memory import ClonedMemory
from nvm_sim_training.networks.paper.encoder import (
    FEATURE_MAPS,
    SIDE,
    VISUAL_SIZE,
    ImageEncoder,
    nearness,
    rectified,
)
from nvm_sim_training.networks.paper.heads import TOKENS, ConcatHead, GruHead, TransformerHead


class StackedFrames(ClonedMemory):
    """NaiveCNN: the frames are the channels of one image."""

    def __init__(self, frames: int, config: TrainingConfig) -> None:
        super().__init__(config)
        maps, self.latent_size = FEATURE_MAPS * config.width, VISUAL_SIZE * config.width
        self.encoder = ImageEncoder(frames, config.width, maps)
        self.projection = rectified(nn.Linear(maps * SIDE**2, self.latent_size))

    def head(self, width: int) -> nn.Module:
        return ConcatHead(self.latent_size, width)

    def refine(self, *prepared: Tensor) -> Tensor:
        return self.projection(self.encoder(nearness(prepared[0])).flatten(1))


class RecurrentFrames(StackedFrames):
    """NaiveCNN-RNN."""

    def head(self, width: int) -> nn.Module:
        return GruHead(self.latent_size, width)


class SeparateFrames(ClonedMemory):
    """NaiveCNN-MS: each frame is encoded alone, and a linear layer fuses their features."""

    def __init__(self, frames: int, config: TrainingConfig) -> None:
        super().__init__(config)
        self.each, self.latent_size = StackedFrames(1, config), VISUAL_SIZE * config.width
        self.fusion = rectified(nn.Linear(frames * self.latent_size, self.latent_size))

    def head(self, width: int) -> nn.Module:
        return ConcatHead(self.latent_size, width)

    def refine(self, *prepared: Tensor) -> Tensor:
        depth = prepared[0]
        features = self.each.refine(depth.flatten(0, 1)[:, None])
        return self.fusion(features.reshape(-1, depth.shape[1] * self.latent_size))


class VisualTokens(ClonedMemory):
    """LocoTransformer: the stacked frames' feature map, as 4 by 4 tokens."""

    def __init__(self, frames: int, config: TrainingConfig) -> None:
        super().__init__(config)
        width = config.width
        self.latent_size = TOKENS * 32 * width
        self.encoder = ImageEncoder(frames, width, FEATURE_MAPS * width)
        self.projection = nn.Conv2d(FEATURE_MAPS * width, 32 * width, SIDE - 3)

    def head(self, width: int) -> nn.Module:
        return TransformerHead(self.latent_size, width)

    def refine(self, *prepared: Tensor) -> Tensor:
        return self.projection(self.encoder(nearness(prepared[0]))).permute(0, 2, 3, 1).flatten(1)


BASELINES = {
    "NaiveCNN": StackedFrames,
    "NaiveCNN-MS": SeparateFrames,
    "NaiveCNN-RNN": RecurrentFrames,
    "LocoTransformer": VisualTokens,
}
