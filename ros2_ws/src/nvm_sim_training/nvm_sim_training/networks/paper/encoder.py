"""The 2D encoder that the paper's memory and its baselines share, and their depth input."""

import torch
from torch import Tensor, nn

from nvm_perception.camera import MAX_DEPTH

FEATURE_MAPS = 96  # At a width of one. Each depth of volume in the ablations divides it.
SIDE = 6  # Of the feature map.
VISUAL_SIZE = 128  # Of the latent, at a width of one.
_NEAREST = 0.25  # m


def nearness(depth: Tensor) -> Tensor:
    """From 1 for the nearest ground to almost 0 for far or lost pixels, given metres."""
    return _NEAREST / torch.where(depth > 0, depth, MAX_DEPTH).clamp(min=_NEAREST)


def augmented(depth: Tensor) -> Tensor:
    """(n, frames, h, w) metres with more noise, lost pixels, and a lost block in each frame."""
    frames, size = (*depth.shape[:2], 1, 1), depth.shape[-1]
    corners = size * torch.rand(2, *frames, device=depth.device)
    sides = size / 4 * torch.rand_like(corners)
    rows, columns = (torch.arange(size, device=depth.device) - corners).abs() < sides / 2
    dice = torch.rand_like(depth)
    lost = (rows.transpose(2, 3) & columns) | (dice < 0.01)
    return depth * (0.985 + 0.03 * dice) * ~lost


def rectified(layer: nn.Conv2d | nn.Conv3d | nn.Linear) -> nn.Sequential:
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class ImageEncoder(nn.Sequential):
    """(n, images, 64, 64) nearness to (n, maps, side, side). `side` is 4, 6 or 8."""

    def __init__(self, images: int, width: int, maps: int, side: int = SIDE) -> None:
        kernel = max(9 - side, 3)
        super().__init__(
            rectified(nn.Conv2d(images, 16 * width, 4, stride=4)),
            rectified(nn.Conv2d(16 * width, 32 * width, 3, stride=2, padding=1)),
            rectified(nn.Conv2d(32 * width, maps, kernel, padding=int(side == 8))),
        )

    def forward(self, input: Tensor) -> Tensor:
        return super().forward((2 * input - 0.8).contiguous(memory_format=torch.channels_last))
