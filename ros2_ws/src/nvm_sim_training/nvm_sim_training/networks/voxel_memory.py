"""The default memory: frames are lifted to points, fused in voxels, and refined into the maps."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_perception.depth.frames import Vision
from nvm_sim_training.networks.maps import FINE, HEIGHT_UNIT, WIDE, Grid, join_latent
from nvm_sim_training.networks.memory import MapMemory

_LAYERS, _LAYER_HEIGHT = 10, 0.15  # m
_BOTTOM = -5.5 * _LAYER_HEIGHT  # m from level ground, which so lies in the middle of a layer.
_TOP, _SEEN, _CHANNELS = 2 * _LAYERS, 2 * _LAYERS + 2, 2 * _LAYERS + 4
_FAR_ROWS = 3 / 8  # Of older frames, the fine maps skip these: newer frames see them from closer.
_TRUSTED_RANGE = 0.6  # m. A point counts for less the farther it was from the camera.


def convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    return nn.Sequential(conv, nn.ReLU(inplace=True))


def doubling(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 2, stride=2)


class VoxelMemory(MapMemory):
    """A U-Net whose third level is the wide grid, so that each map informs the other."""

    slopes_x: Tensor
    slopes_y: Tensor
    wide_cells: Tensor

    def __init__(self, vision: Vision, height: float) -> None:
        super().__init__(vision, height)
        x, y = vision.intrinsics.slopes()
        constants = {"slopes_x": x, "slopes_y": y, "wide_cells": WIDE.centres()}
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value).float(), persistent=False)
        self._half_view, self._far_rows = (float(x[-1]), float(y[-1])), round(len(y) * _FAR_ROWS)
        self.near = nn.Sequential(convolution(_CHANNELS, 32, stride=2), convolution(32, 32))
        self.down, self.wide = convolution(32, 48, stride=2), convolution(_CHANNELS, 48)
        self.places = nn.Parameter(torch.zeros(48, *WIDE.shape))  # Where the robot is.
        self.middle = convolution(48, 48)
        self.context = nn.Sequential(
            convolution(48, 64, stride=2),
            convolution(64, 64),
            convolution(64, 64, dilation=2),
            convolution(64, 64),
            doubling(64, 48),
        )
        self.merge, self.wide_head = convolution(48, 48), nn.Conv2d(48, 8, 3, padding=1)
        self.up = doubling(48, 32)
        self.fine_head = nn.Sequential(convolution(32, 32), convolution(32, 32), doubling(32, 8))
        with torch.no_grad():
            for last in (self.wide_head, self.fine_head[-1]):
                last.get_parameter("weight").mul_(0.1)

    def prepare(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, ...]:
        """The fine and the wide volume, each (n, x cells, y cells, channels)."""
        far, everything, newest = self._far_rows, slice(None), slice(1)
        near_parts = (everything, slice(far, None), everything), (newest, slice(far), everything)
        fine = self._voxelise(FINE, depth, transforms, *near_parts)
        wide = self._voxelise(WIDE, depth, transforms, (everything, *[slice(0, None, 2)] * 2))
        fine += [fine[-3] - fine[-2]]
        wide += [self._looked_at(transforms)]
        return tuple(torch.cat(channels, 1).permute(0, 2, 3, 1) for channels in (fine, wide))

    def refine(self, *prepared: Tensor) -> Tensor:
        fine, wide = (volume.permute(0, 3, 1, 2) for volume in prepared)
        near = self.near(fine)
        inner = self.down(near)
        behind, side = (
            round((FINE.x_min - WIDE.x_min) / WIDE.cell),
            (wide.shape[3] - inner.shape[3]) // 2,
        )
        ahead = wide.shape[2] - inner.shape[2] - behind
        joined = self.wide(wide) + functional.pad(inner, (side, side, behind, ahead))
        middle = self.middle(joined + self.places.to(joined.dtype))
        merged = self.merge(self.context(middle) + middle)
        out = self.fine_head(self.up(merged[:, :, behind:-ahead, side:-side]) + near)[:, :4].float()
        # Where the network trusts the measured height, it passes through at full precision.
        height = out[:, :1] + out[:, 3:].sigmoid() * fine[:, _TOP : _TOP + 1] * (0.25 / HEIGHT_UNIT)
        return join_latent(torch.cat([height, out[:, 1:3]], 1), self.wide_head(merged)[:, :3])

    def seen(self, *prepared: Tensor) -> Tensor | None:
        return functional.max_pool2d(prepared[0][:, None, ..., _SEEN], 3, stride=1, padding=1)[:, 0]

    def _voxelise(
        self, grid: Grid, depth: Tensor, transforms: Tensor, *parts: tuple[slice, ...]
    ) -> list[Tensor]:
        """Each (n, channels, x cells, y cells): for each layer the points' density, and their mean
        height in it; the column's highest and lowest such heights in 0.25 m; and whether it holds
        any. Each of `parts` picks frames, rows and columns.
        """
        (size_x, size_y), count = grid.shape, depth.shape[0]
        # Lost points and those outside land in a border of cells, or a top layer, that is cut off.
        shape = size_x + 2, size_y + 2, _LAYERS + 1
        units = depth.new_tensor([grid.cell, grid.cell, _LAYER_HEIGHT])[:, None]
        origins = grid.x_min - grid.cell, grid.y_min - grid.cell, _BOTTOM - self.height
        scaled = (transforms - functional.pad(units.new_tensor(origins)[:, None], (3, 0))) / units
        indices, weights, heights = [], [], []
        for frames, rows, columns in parts:
            ranges = depth[:, frames, rows, columns]
            x, y = self.slopes_x[columns], self.slopes_y[rows, None]
            rays = torch.stack(torch.broadcast_tensors(x, y, torch.ones_like(x))).flatten(1)
            moves, flat = scaled[:, frames].transpose(1, 2), ranges.flatten(2)
            points = torch.addcmul(moves[..., 3:], moves[..., :3] @ rays, flat[:, None]).flatten(2)
            places = [points[:, axis].clamp(0.0, shape[axis] - 0.5) for axis in range(3)]
            x, y, z = (place.floor() for place in places)
            flat = flat.flatten(1)
            indices.append(y.add(x, alpha=shape[1]).add(z, alpha=shape[0] * shape[1]).long())
            weights.append(flat / (flat * flat * flat * (1 / _TRUSTED_RANGE**2) + 0.25))
            heights.append(weights[-1] * (places[2] - z))
        # Layers come first, as onnxruntime is slow along a short last axis.
        index, empty = torch.cat(indices, 1), depth.new_zeros(count, math.prod(shape))
        weight, height = (
            empty.scatter_add(1, index, torch.cat(values, 1)).view(count, shape[2], *shape[:2])[
                :, :-1, 1:-1, 1:-1
            ]
            for values in (weights, heights)
        )
        held = weight.sign()
        within = height / weight.clamp(min=1e-6)
        levels = within + torch.arange(_LAYERS, device=depth.device)[:, None, None]
        seen = held.amax(1, keepdim=True)
        top = (levels * held).amax(1, keepdim=True)
        low = (levels + _LAYERS * (1 - held)).amin(1, keepdim=True)
        top, low = ((end * _LAYER_HEIGHT + _BOTTOM) * (4 * seen) for end in (top, low))
        return [2 * weight / (weight + 2), 2 * within - held, top, low, seen]

    def _looked_at(self, transforms: Tensor) -> Tensor:
        """(n, 1, x cells, y cells): whether a frame would have shown a floor there."""
        to_camera, place = transforms[..., :3].transpose(2, 3), transforms[..., 3:]
        level = -self.height - 0.03
        origin = to_camera[..., 2:] * level - to_camera @ functional.pad(
            place[:, :, :2], (0, 0, 0, 1)
        )
        x, y, z = (to_camera[..., :2] @ self.wide_cells.flatten(0, 1).T + origin).unbind(2)
        in_view = (x.abs() < z * self._half_view[0]) & (y.abs() < z * self._half_view[1])
        return in_view.to(z.dtype).amax(1).reshape(-1, 1, *WIDE.shape)
