"""The paper's Neural Volumetric Memory: encode, estimate poses, warp, refine, average, read out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.networks.memory import ClonedMemory, Loss
from nvm_sim_training.networks.paper.encoder import (
    FEATURE_MAPS,
    VISUAL_SIZE,
    ImageEncoder,
    nearness,
    rectified,
)
from nvm_sim_training.networks.paper.heads import ConcatHead
from nvm_sim_training.networks.paper.warp import rigid, warp

_POSE_SCALE = 0.1  # Warps start near the identity.


def _two_convolutions(inputs: int, channels: int) -> nn.Sequential:
    return nn.Sequential(
        *(rectified(nn.Conv3d(count, channels, 3, padding=1)) for count in (inputs, channels))
    )


class _Decoder(nn.Module):
    def __init__(self, maps: int, width: int) -> None:
        super().__init__()
        self.coarse = rectified(nn.Conv2d(maps, 32 * width, 1))
        self.fine = nn.Sequential(
            rectified(nn.Conv2d(32 * width, 16 * width, 3, padding=1)),
            nn.ConvTranspose2d(16 * width, 16 * width, 2, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(16 * width, 16, 1),
            nn.PixelShuffle(4),
        )

    def forward(self, volumes: Tensor) -> Tensor:
        maps = volumes.flatten(1, 2).contiguous(memory_format=torch.channels_last)
        return self.fine(functional.interpolate(self.coarse(maps), 8, mode="bilinear"))


class VolumeMemory(ClonedMemory):
    """It takes (n, frames, 64, 64) metres, newest first, and no odometry."""

    def __init__(self, frames: int, config: TrainingConfig) -> None:
        super().__init__(config)
        volume, width = config.volume, config.width
        maps, channels = FEATURE_MAPS * width, 8 * width
        self._depth, self.latent_size = volume.depth, VISUAL_SIZE * width
        self.encoder = ImageEncoder(1, width, maps, volume.side)
        self.lifter = _two_convolutions(maps // volume.depth, channels)
        self.pose_encoder = nn.Sequential(
            ImageEncoder(2, width, 16 * width), nn.Conv2d(16 * width, 6, 1)
        )
        self.refiner = _two_convolutions(channels, channels)
        self.decoder = _Decoder(channels * volume.depth, width)
        self.read_out = nn.Sequential(
            rectified(nn.Conv2d(channels * volume.depth, 64 * width, 3, padding=1)),
            rectified(nn.Conv2d(64 * width, 64 * width, 3, stride=2, padding=1)),
            nn.Flatten(),
            rectified(nn.Linear(64 * width * (volume.side // 2) ** 2, self.latent_size)),
        )

    def head(self, width: int) -> nn.Module:
        return ConcatHead(self.latent_size, width)

    def refine(self, *prepared: Tensor) -> Tensor:
        images = nearness(prepared[0])
        return self.fuse(images, self.encode(images))

    def learn(self, *prepared: Tensor) -> tuple[Tensor, Loss | None]:
        """From the augmented frames and the clean ones, which L_rec predicts."""
        images, clean = map(nearness, prepared)
        volumes = self.encode(images)
        error = functional.l1_loss(self.predict(images, volumes), clean)
        return self.fuse(images, volumes), (error, {"reconstruction": error})

    def encode(self, images: Tensor) -> Tensor:
        """(n, frames, c, d, h, w) volumes from (n, frames, 64, 64) nearness."""
        maps = self.encoder(images.flatten(0, 1)[:, None])
        slices = maps.unflatten(1, (-1, self._depth))
        return self._in_3d(self.lifter, slices).unflatten(0, (-1, images.shape[1]))

    def fuse(self, images: Tensor, volumes: Tensor) -> Tensor:
        """(n, latent_size): every volume is moved to the newest frame, and their mean is read."""
        older = self._moved(volumes[:, 1:], images[:, 1:], images[:, :1].expand_as(images[:, 1:]))
        aligned = torch.cat([volumes[:, :1], older], 1).flatten(0, 1)
        refined = self._in_3d(self.refiner, aligned).unflatten(0, (-1, images.shape[1]))
        maps = refined.mean(1).flatten(1, 2)
        return self.read_out(maps.contiguous(memory_format=torch.channels_last))

    def predict(self, images: Tensor, volumes: Tensor) -> Tensor:
        """(n, frames, 64, 64): the nearness of every frame, from the oldest one's volume."""
        newer, oldest = images[:, :-1], volumes[:, -1:]
        sources = oldest.expand_as(volumes[:, :-1]), images[:, -1:].expand_as(newer)
        moved = torch.cat([self._moved(*sources, newer), oldest], 1)
        return self.decoder(moved.flatten(0, 1)).reshape(images.shape)

    def _moved(self, volumes: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
        # Stacked with the channels last, which spares the encoder a slow copy.
        pairs = torch.stack([sources, targets], -1).flatten(0, 1).permute(0, 3, 1, 2)
        motions = rigid(_POSE_SCALE * self.pose_encoder(pairs).mean((2, 3)))
        return warp(volumes.flatten(0, 1), motions).unflatten(0, (-1, volumes.shape[1]))

    @staticmethod
    def _in_3d(layers: nn.Module, volumes: Tensor) -> Tensor:
        return layers(volumes.contiguous(memory_format=torch.channels_last_3d))
