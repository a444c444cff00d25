"""The layers that the paper's memory and NaiveCNN share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.networks.paper.encoder import rectified

LAYERS, FEATURES = 5, 8  # A volume's D, and the features of each voxel.
MAPS = FEATURES * LAYERS


def convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return rectified(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation))


def channels_last(maps: Tensor) -> Tensor:
    return maps.contiguous(memory_format=torch.channels_last)


def image_encoder(channels: int) -> nn.Sequential:
    """(n, channels, 64, 64) to (n, MAPS, 32, 32)."""
    return nn.Sequential(rectified(nn.Conv2d(channels, 24, 4, 2, 1)), convolution(24, MAPS))


class VolumeConvolution(nn.Conv3d):
    """A 3D convolution of (n, FEATURES * LAYERS, h, w), done as a 2D one with a banded kernel.

    With so few features, that suits cuDNN and onnxruntime far better than their 3D kernels.
    """

    band: Tensor

    def __init__(self, side: int) -> None:
        super().__init__(FEATURES, FEATURES, (3, side, side), padding=(1, side // 2, side // 2))
        taps = torch.arange(LAYERS) - torch.arange(LAYERS)[:, None] + 1
        band = taps[..., None] == torch.arange(3)  # [output layer, input layer, tap]
        self.register_buffer("band", band.float()[:, None, :, :, None, None], persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        assert self.bias is not None
        kernel = (self.weight[:, None, :, None] * self.band).sum(4).flatten(2, 3).flatten(0, 1)
        bias = self.bias[:, None].expand(-1, LAYERS).flatten()
        return functional.conv2d(input, kernel, bias, padding=self.kernel_size[1] // 2)
