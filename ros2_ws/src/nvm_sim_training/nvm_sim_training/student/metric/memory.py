"""The metric memory: frames are lifted to points, warped by odometry, fused in voxels and refined.

Its latent is two maps around the newest frame. The fine one holds the ground's height and the way
to the nearest safe foothold; the wide one holds the nearness of obstacles. Zero is flat ground.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_sim_training.student.metric import voxels
from nvm_sim_training.student.metric.voxels import Grid
from nvm_sim_training.teacher.probes import HEIGHT_RANGE, TRUNK_HEIGHT
from nvm_sim_training.terrain.fields import CLEARANCE, HEIGHT, MAX_CLEARANCE, TerrainFields

FINE = Grid(x_min=-0.5, cell=0.025, shape=(64, 32))
WIDE = Grid(x_min=-0.5, cell=0.1, shape=(24, 24))
LATENT_SIZE = 3 * FINE.size + WIDE.size
FINE_UNITS = (0.125, 0.05, 0.05)  # m per unit of each fine map

# Of older frames only the lower rows are used: newer frames see the rest from closer by.
_FAR_ROWS = 3 / 8


def split_latent(latent: Tensor) -> tuple[Tensor, Tensor]:
    fine, wide = latent.split([3 * FINE.size, WIDE.size], 1)
    return fine.reshape(-1, 3, *FINE.shape), wide.reshape(-1, 1, *WIDE.shape)


def true_latent(fields: TerrainFields, poses: Array, robots: Array) -> Array:
    """(k, LATENT_SIZE): what a perfect memory would hold for trunks at (k, 7) true poses."""
    fine, wide = (
        fields.sample(
            poses, np.broadcast_to(g.centres().reshape(-1, 2), (len(poses), g.size, 2)), robots
        )
        for g in (FINE, WIDE)
    )
    fine[..., HEIGHT] = (fine[..., HEIGHT] + TRUNK_HEIGHT).clip(-HEIGHT_RANGE, HEIGHT_RANGE)
    maps = (fine[..., :CLEARANCE] / np.array(FINE_UNITS, np.float32)).transpose(0, 2, 1)
    return np.hstack([maps.reshape(len(poses), -1), 1 - wide[..., CLEARANCE] / MAX_CLEARANCE])


def _conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    return nn.Sequential(conv, nn.ReLU(inplace=True))


class Doubling(nn.ConvTranspose2d):
    """A transposed convolution whose kernels do not overlap, and so is one matrix product."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, stride=2)

    def forward(self, maps: Tensor, output_size: list[int] | None = None) -> Tensor:
        assert self.bias is not None
        weight, (_, _, rows, columns) = self.weight.permute(2, 3, 1, 0).flatten(0, 2), maps.shape
        blocks = functional.linear(maps.permute(0, 2, 3, 1), weight, self.bias.repeat(4))
        doubled = blocks.unflatten(3, (2, -1)).transpose(2, 3)
        return doubled.reshape(-1, 2 * rows, 2 * columns, self.out_channels).permute(0, 3, 1, 2)


class _FineRefiner(nn.Module):
    """A small U-Net that sharpens edges and fills in what no frame saw."""

    def __init__(self, width: int = 24, deep: int = 40) -> None:
        super().__init__()
        self.down = _conv(voxels.CHANNELS, width, stride=2)
        self.context = nn.Sequential(
            _conv(width, deep, stride=2),
            _conv(deep, deep),
            _conv(deep, deep, dilation=2),
            Doubling(deep, width),
        )
        self.merge = nn.Sequential(_conv(width, width), _conv(width, width))
        self.up = Doubling(width, 4)

    def forward(self, volume: Tensor) -> Tensor:
        near = self.down(volume)
        out = self.up(self.merge(self.context(near) + near)).contiguous()
        guess, to_safe, trust = out.split([1, 2, 1], 1)
        # Where the network trusts the measured height, it passes through at full precision.
        measured = volume[:, voxels.TOP : voxels.TOP + 1].contiguous()
        return torch.cat([guess + trust.sigmoid() * measured, to_safe], 1)


class MetricMemory(nn.Module):
    rays: Tensor
    centres: Tensor

    def __init__(self, intrinsics: Intrinsics) -> None:
        super().__init__()
        rays = torch.tensor(intrinsics.rays()).float().permute(2, 0, 1).contiguous()
        self.register_buffer("rays", rays, persistent=False)
        self.register_buffer("centres", torch.tensor(FINE.centres()), persistent=False)
        self._far_rows = round(intrinsics.height * _FAR_ROWS)
        self.fine = _FineRefiner()
        self.wide = nn.Sequential(
            _conv(voxels.CHANNELS, 16, stride=2),
            _conv(16, 16),
            _conv(16, 16),
            _conv(16, 16),
            Doubling(16, 1),
        )

    def forward(self, depth: Tensor, transforms: Tensor) -> Tensor:
        """(n, LATENT_SIZE) from (n, frames, h, w) metres and their `camera_transforms`."""
        return self.refine(*self.fuse(depth, transforms))

    def with_terrain(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
        """The latent, and the terrain as `Memory.recall` describes it."""
        fine, wide = self.fuse(depth, transforms)
        latent = self.refine(fine, wide)
        height = split_latent(latent)[0][:, 0] * FINE_UNITS[0] - TRUNK_HEIGHT
        seen = functional.max_pool2d(fine[:, voxels.SEEN :], 3, stride=1, padding=1)[:, 0]
        centres = self.centres.expand(depth.shape[0], -1, -1, -1)
        return latent, torch.cat([centres, height[..., None], seen[..., None]], -1)

    def fuse(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
        """The fine and the wide volume. Nothing here is learned."""
        rows = self._far_rows
        near = self._lift(depth[:, :, rows:], self.rays[:, rows:], transforms)
        far = self._lift(depth[:, :1, :rows], self.rays[:, :rows], transforms[:, :1])
        sparse = self._lift(depth[:, :, ::3, ::2], self.rays[:, ::3, ::2], transforms)
        fine = FINE.voxelise(torch.cat([near[0], far[0]], 2), torch.cat([near[1], far[1]], 1))
        return fine, WIDE.voxelise(*sparse)

    def refine(self, fine: Tensor, wide: Tensor) -> Tensor:
        return torch.cat([self.fine(fine).flatten(1), self.wide(wide).flatten(1)], 1)

    @staticmethod
    def _lift(depth: Tensor, rays: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
        """(n, 3, p) points in the newest frame's level frame, and (n, p) 1 or 0 for validity."""
        transforms, depth = transforms.transpose(1, 2), depth.flatten(2)
        points = (transforms[..., :3] @ rays.flatten(1)) * depth[:, None] + transforms[..., 3:]
        return points.flatten(2), depth.sign().flatten(1)
