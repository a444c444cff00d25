"""From a volume to the maps that the policy reads, and back to an image."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.networks.maps import Grid
from nvm_sim_training.networks.paper_maps.layers import MAPS, channels_last, convolution


def _quiet(layer: nn.Conv2d) -> nn.Conv2d:
    """A last layer that starts near zero."""
    with torch.no_grad():
        layer.weight *= 0.1
    return layer


class MapDecoder(nn.Module):
    """A small U-Net over the memory's cells, which are twice the fine map's and reach farther."""

    def __init__(self, fine: Grid, wide: Grid, fine_maps: int, wide_maps: int) -> None:
        super().__init__()
        rows, columns = fine.shape[0] // 2, fine.shape[1] // 2
        self.grid = Grid(fine.x_min, 2 * fine.cell, (rows + 8, columns + 4))
        self._fine = slice(0, rows), slice(2, columns + 2)
        # The coarse cells are the wide map's, less a margin of which nothing is remembered.
        behind = round((fine.x_min - wide.x_min) / wide.cell)
        aside = (wide.shape[1] - self.grid.shape[1] // 2) // 2
        self._margin = aside, aside, behind, wide.shape[0] - self.grid.shape[0] // 2 - behind
        self.places = nn.Parameter(torch.zeros(32, *self.grid.shape))
        self.near = nn.Conv2d(MAPS, 32, 3, padding=1)
        self.levels = nn.Conv2d(1, 32, 1)
        self.far = nn.Sequential(
            convolution(32, 56, stride=2), convolution(56, 56), convolution(56, 56, dilation=2)
        )
        self.up = nn.Sequential(nn.Conv2d(56, 4 * 32, 1), nn.PixelShuffle(2))
        self.to_fine = nn.Sequential(
            convolution(32, 32),
            _quiet(nn.Conv2d(32, 4 * fine_maps, 3, padding=1)),
            nn.PixelShuffle(2),
        )
        self.to_wide = nn.Sequential(
            convolution(56, 24, dilation=2),
            convolution(24, 24, dilation=3),
            _quiet(nn.Conv2d(24, wide_maps, 3, padding=1)),
        )
        nn.init.kaiming_normal_(self.near.weight, nonlinearity="relu")

    def forward(self, cells: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        """The fine and the wide maps, from (n, MAPS, *grid.shape) and its (n,) level in m."""
        raised = self.levels(10 * level[:, None, None, None])
        near = self.near(channels_last(cells))
        near = (near + (self.places + raised).to(near.dtype)).relu()
        far = self.far(near)
        merged = (near + self.up(far)).relu()[:, :, self._fine[0], self._fine[1]]
        return self.to_fine(merged).float(), self.to_wide(functional.pad(far, self._margin)).float()


def image_decoder() -> nn.Sequential:
    """(n, MAPS, 32, 32) to (n, 1, 64, 64)."""
    return nn.Sequential(
        convolution(MAPS, 32),
        convolution(32, 32, dilation=2),
        _quiet(nn.Conv2d(32, 4, 3, padding=1)),
        nn.PixelShuffle(2),
    )
