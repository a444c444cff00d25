"""A small voxel memory that looks only ahead and draws no hazards, so that it has no guard."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_perception.depth.frames import Vision
from nvm_sim_training.networks.maps import FINE, WIDE, Grid
from nvm_sim_training.networks.memory import MapMemory
from nvm_sim_training.networks.voxel_memory import convolution, doubling

_FINE = Grid(x_min=-0.5, cell=FINE.cell, shape=(64, 32))
_WIDE = Grid(x_min=-0.5, cell=WIDE.cell, shape=(24, 24))
_LAYERS, _LAYER_HEIGHT = 8, 0.15  # m
_BOTTOM = -4.5 * _LAYER_HEIGHT  # m from level ground, which so lies in the middle of a layer.
_TOP, _SEEN, _CHANNELS = _LAYERS, _LAYERS + 1, _LAYERS + 2
_HEIGHT_RANGE = 0.45  # ± m
_FAR_ROWS = 3 / 8  # Of older frames, these are skipped: newer frames see them from closer.


def _on_grid(maps: Tensor, own: Grid, grid: Grid) -> Tensor:
    """(n, c, *own.shape) maps, cut to `grid` or continued from their border."""
    behind, aside = round((own.x_min - grid.x_min) / own.cell), (grid.shape[1] - own.shape[1]) // 2
    ahead = max(grid.shape[0] - own.shape[0] - behind, 0)
    return functional.pad(maps, (aside, aside, behind, ahead), "replicate")[:, :, : grid.shape[0]]


def _lift(depth: Tensor, rays: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
    """(n, 3, p) points in the newest frame's level frame, and (n, p) 1 or 0 for validity."""
    transforms, depth = transforms.transpose(1, 2), depth.flatten(2)
    points = (transforms[..., :3] @ rays.flatten(1)) * depth[:, None] + transforms[..., 3:]
    return points.flatten(2), depth.sign().flatten(1)


class _UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = convolution(_CHANNELS, 24, stride=2)
        self.context = nn.Sequential(
            convolution(24, 40, stride=2),
            convolution(40, 40),
            convolution(40, 40, dilation=2),
            doubling(40, 24),
        )
        self.merge = nn.Sequential(convolution(24, 24), convolution(24, 24))
        self.up = doubling(24, 4)

    def forward(self, volume: Tensor) -> Tensor:
        near = self.down(volume)
        guess, to_safe, trust = self.up(self.merge(self.context(near) + near)).split([1, 2, 1], 1)
        # Where the network trusts the measured height, it passes through at full precision.
        return torch.cat([guess + trust.sigmoid() * volume[:, _TOP : _TOP + 1], to_safe], 1)


class MetricMemory(MapMemory):
    frames, spacing, keep = 6, 0.18, "distance"
    has_hazards = corrects_poses = False
    settings: ClassVar[dict[str, Any]] = {"pitched_share": 0, "hazard_share": 0}
    rays: Tensor

    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        rays = torch.tensor(vision.intrinsics.rays()).float().permute(2, 0, 1).contiguous()
        self.register_buffer("rays", rays, persistent=False)
        self.fine = _UNet()
        layers = [convolution(_CHANNELS, 16, stride=2), *(convolution(16, 16) for _ in range(3))]
        self.wide = nn.Sequential(*layers, doubling(16, 1))

    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        rows = round(self.vision.intrinsics.height * _FAR_ROWS)
        near = _lift(depth[:, :, rows:], self.rays[:, rows:], transforms)
        far = _lift(depth[:, :1, :rows], self.rays[:, :rows], transforms[:, :1])
        sparse = _lift(depth[:, :, ::3, ::2], self.rays[:, ::3, ::2], transforms)
        dense = torch.cat([near[0], far[0]], 2), torch.cat([near[1], far[1]], 1)
        return self._voxelise(_FINE, *dense), self._voxelise(_WIDE, *sparse)

    def refine(self, *prepared: Tensor) -> Tensor:
        fine = _on_grid(self.fine(prepared[0]), _FINE, FINE).flatten(1)
        nearness = _on_grid(self.wide(prepared[1]), _WIDE, WIDE).flatten(1)
        return functional.pad(torch.cat([fine, nearness], 1), (0, 2 * WIDE.size)).float()

    def seen(self, *prepared: Tensor) -> Tensor | None:
        seen = functional.max_pool2d(prepared[0][:, _SEEN:], 3, stride=1, padding=1)
        return _on_grid(seen, _FINE, FINE)[:, 0]

    def _voxelise(self, grid: Grid, points: Tensor, valid: Tensor) -> Tensor:
        """(n, channels, *grid.shape): the density of points in each layer, the mean height of
        those in a column's highest occupied voxel, and whether the column holds any.
        """
        size_x, size_y = grid.shape
        # Lost and outlying points land in a border of cells that is then cut off.
        x = ((points[:, 0] - grid.x_min) / grid.cell + 1).floor().clamp(0, size_x + 1) * valid
        y = ((points[:, 1] - grid.y_min) / grid.cell + 1).floor().clamp(0, size_y + 1)
        z = ((points[:, 2] + (self.height - _BOTTOM)) / _LAYER_HEIGHT).clamp(0.0, _LAYERS - 1e-3)
        index = ((z.floor() * (size_x + 2) + x) * (size_y + 2) + y).long()
        empty = points.new_zeros(points.shape[0], _LAYERS * (size_x + 2) * (size_y + 2))
        counts, sums = (
            empty.scatter_add(1, index, values).reshape(-1, _LAYERS, size_x + 2, size_y + 2)
            for values in (valid, z)
        )
        counts, sums = counts[..., 1:-1, 1:-1], sums[..., 1:-1, 1:-1]
        seen = counts.amax(1, keepdim=True).clamp(max=1)
        top = (sums / counts.clamp(min=1)).amax(1, keepdim=True) * _LAYER_HEIGHT + _BOTTOM
        top = top.clamp(-_HEIGHT_RANGE, _HEIGHT_RANGE) * seen
        return torch.cat([2 * counts / (counts + 3), 8 * top, seen], 1)
