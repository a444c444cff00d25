"""The paper's network: encode each view, estimate poses, warp, refine and average.

A view's volume is indexed by height, image row and image column: a voxel is where a pixel's ray
crosses a height. The fused volume is a box of voxels around the trunk.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.networks.maps import Grid
from nvm_sim_training.networks.memory import Loss
from nvm_sim_training.networks.paper.encoder import rectified
from nvm_sim_training.networks.paper.warp import rigid
from nvm_sim_training.networks.paper_maps.decoders import image_decoder
from nvm_sim_training.networks.paper_maps.layers import (
    FEATURES,
    LAYERS,
    VolumeConvolution,
    channels_last,
    image_encoder,
)
from nvm_sim_training.networks.paper_maps.poses import POSE_UNIT, PoseEncoder
from nvm_sim_training.networks.paper_maps.views import CHANNELS, Views, applied, composed

HEIGHT_UNIT = 0.1  # m, of a redrawn image

_LAYER_HEIGHT = 0.15  # m
_LEVEL_TOLERANCE = 0.07  # m
_SIDE = 32  # Of a view's volume.
_REDRAWING_WEIGHT, _POSE_WEIGHT = 0.5, 0.5
_REDRAWN = 0.25  # The share of a batch on which L_rec is taken.


def ground_level(heights: Tensor, seen: Tensor) -> Tensor:
    """(n,): the commonest height near zero in the lower half of (n, h, w) views, in m."""
    heights, seen = (image[:, image.shape[1] // 2 :].flatten(1) for image in (heights, seen))
    level = torch.zeros_like(heights[:, :1])
    for tolerance in (_LEVEL_TOLERANCE, _LEVEL_TOLERANCE / 2):
        weights = (-(((heights - level) / tolerance) ** 2)).exp() * seen
        level = (weights * heights).sum(1, keepdim=True) / (weights.sum(1, keepdim=True) + 1)
    return level[:, 0]


def chained(steps: Tensor, first: Tensor) -> Tensor:
    """(n, views, 3, 4): `first`, and then each of the (n, views - 1, 6) steps in turn."""
    motions = [first]
    for step in rigid(steps.flatten(0, 1)).unflatten(0, (-1, steps.shape[1])).unbind(1):
        motions.append(composed(step, motions[-1]))
    return torch.stack(motions, 1)


class VolumetricNetwork(nn.Module):
    voxels: Tensor
    layer_heights: Tensor

    def __init__(self, views: Views, grid: Grid) -> None:
        super().__init__()
        self.views, self._shape = views, (LAYERS, *grid.shape)
        heights = _LAYER_HEIGHT * (torch.arange(LAYERS) - LAYERS // 2)
        cells = torch.tensor(grid.centres()).flatten(0, 1).T
        below = (heights - views.trunk_height).repeat_interleave(grid.size)
        voxels = torch.cat([cells.repeat(1, LAYERS), below[None]])
        self.register_buffer("voxels", voxels, persistent=False)
        self.register_buffer("layer_heights", heights, persistent=False)
        self.encoder = nn.Sequential(image_encoder(CHANNELS), rectified(VolumeConvolution(3)))
        self.pose_encoder = PoseEncoder(views)
        self.refiner = nn.Sequential(*(rectified(VolumeConvolution(side)) for side in (3, 1)))
        self.decoder = image_decoder()

    def forward(self, depth: Tensor, tilts: Tensor, mounting: Tensor) -> tuple[Tensor, ...]:
        """The (n, MAPS, *grid.shape) fused volume, its middle layer's (n,) height, and the poses.

        That layer is laid on the ground in view. A voxel a little off the ground would be filled
        from a pixel that shows a place several centimetres away.
        """
        images = self.views.images(depth, tilts)
        level = ground_level(self.views.heights(depth[:, 0], tilts[:, 0]), depth[:, 0] > 0)
        raised = mounting + functional.pad(level[:, None, None], (3, 0, 2, 0))
        steps = self.pose_encoder(images, tilts)
        motions = chained(steps, raised)
        places = self.views.locate(self.voxels, motions.flatten(0, 1), tilts.flatten(0, 1))
        volumes = self.encoder(channels_last(images.flatten(0, 1)))
        refined = self.refiner(_warped(volumes, places.unflatten(1, self._shape)))
        return refined.unflatten(0, (-1, depth.shape[1])).mean(1), level, steps

    def redraw(self, images: Tensor, tilts: Tensor, steps: Tensor) -> Tensor:
        """(n, views, h, w): the heights in every view, from the oldest one's volume, in m."""
        count, views = images.shape[:2]
        still = torch.eye(3, 4, device=images.device).expand(count, 3, 4)
        to_oldest = [still]
        for step in rigid(steps.flatten(0, 1)).unflatten(0, (count, -1)).unbind(1)[::-1]:
            to_oldest.insert(0, composed(to_oldest[0], step))
        motions = torch.stack(to_oldest, 1)
        rays = functional.avg_pool2d(self.views.rays.unflatten(1, images.shape[-2:]), 2)
        rays = applied(tilts, rays.flatten(1))[..., None, :]
        drops = (self.layer_heights - self.views.camera_height)[:, None]
        reach = (drops / rays[:, :, 2:].clamp(max=-0.01)).clamp(0.15, 3.0)
        places = self.views.locate((rays * reach).flatten(-2), motions, tilts[:, -1:])
        oldest = self.encoder(channels_last(images[:, -1])).repeat_interleave(views, 0)
        moved = _warped(oldest, places.reshape(-1, LAYERS, _SIDE, _SIDE, 3))
        return HEIGHT_UNIT * self.decoder(moved).float().reshape(count, views, *images.shape[-2:])

    def own_loss(self, depth: Tensor, tilts: Tensor, steps: Tensor, true_steps: Tensor) -> Loss:
        """L_rec on the pixels that were not lost, and the error of the poses."""
        some = slice(max(int(_REDRAWN * len(depth)), 1))
        images = self.views.images(depth[some], tilts[some])
        heights, seen = self.views.heights(depth[some], tilts[some]), depth[some] > 0
        errors = (self.redraw(images, tilts[some], steps[some]) - heights.clamp(-0.4, 0.4)).abs()
        redrawn = (errors * seen).sum() / seen.sum().clamp(min=1)
        missed = (steps - true_steps).abs().mean((0, 1))
        figures = {"reconstruction_m": redrawn, "step_forward_m": missed[3], "turn_rad": missed[2]}
        return (
            _REDRAWING_WEIGHT * redrawn / HEIGHT_UNIT + _POSE_WEIGHT * missed.sum() / POSE_UNIT,
            figures,
        )


def _warped(volumes: Tensor, places: Tensor) -> Tensor:
    """(n, MAPS, h, w): views' volumes at the (n, LAYERS, h, w, 3) places that `locate` gave."""
    pixels, heights = places.split([2, 1], -1)
    # Beyond the top or the bottom layer, that layer stands in.
    layers = (heights / _LAYER_HEIGHT).clamp(-(LAYERS // 2), LAYERS // 2) * (2 / LAYERS)
    where = torch.cat([pixels.clamp(-2, 2), layers], -1)
    moved = functional.grid_sample(
        volumes.unflatten(1, (FEATURES, LAYERS)).float(), where, align_corners=False
    )
    return channels_last(moved.flatten(1, 2))
