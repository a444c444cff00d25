"""Rigid motions of a feature volume.

Coordinates run from -1 to 1 along the volume's width, height and depth, so they are not metric.
"""

import torch
from torch import Tensor
from torch.nn import functional


def rigid(poses: Tensor) -> Tensor:
    """(n, 3, 4) matrices [R | t] from (n, 6): angles about x, y and z in rad, then a shift."""
    (cx, cy, cz), (sx, sy, sz) = poses[:, :3].cos().unbind(1), poses[:, :3].sin().unbind(1)
    x, y, z = poses[:, 3:].unbind(1)
    entries = [
        *(cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx, x),
        *(sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx, y),
        *(-sy, cy * sx, cy * cx, z),
    ]
    return torch.stack(entries, 1).reshape(-1, 3, 4)


def warp(volumes: Tensor, motions: Tensor) -> Tensor:
    """Move what (n, c, d, h, w) volumes hold at p to Rp + t. What comes into view is zero."""
    axes = [(2 * torch.arange(n, device=volumes.device) + 1) / n - 1 for n in volumes.shape[2:]]
    centres = torch.stack(torch.meshgrid(*axes, indexing="ij")[::-1], -1)
    sources = (centres.reshape(1, -1, 3) - motions[:, None, :, 3]) @ motions[:, :, :3]
    return functional.grid_sample(volumes, sources.reshape(-1, *centres.shape), align_corners=False)
