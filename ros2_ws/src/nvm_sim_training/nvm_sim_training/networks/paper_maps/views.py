"""What the networks are shown of a stack of depth frames, and where each pixel looks.

A view's level frame has its origin at the camera, z up, and x along the camera's heading. It
takes the IMU's tilt and nothing of the odometry. Geometry here uses no matrix product, which
autocast would round to three digits.
"""

import torch
from torch import Tensor, nn

from nvm_perception.depth.frames import Vision

VIEWS, STRIDE = 5, 5  # Every fifth frame is used, so they are half a second apart.
CHANNELS = 4

_NEAREST = 0.25  # m


def product(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b` in full precision."""
    return (a[..., None] * b[..., None, :, :]).sum(-2)


def composed(second: Tensor, first: Tensor) -> Tensor:
    """The (..., 3, 4) motion that applies `first` and then `second`."""
    turned = product(second[..., :3], first)
    return torch.cat([turned[..., :3], turned[..., 3:] + second[..., 3:]], -1)


def applied(matrices: Tensor, points: Tensor) -> Tensor:
    """(..., rows, p) from (..., rows, 3) matrices, or [R | t], and (..., 3, p) points."""
    columns, (x, y, z) = matrices.split(1, -1), points.split(1, -2)
    turned = columns[0] * x + columns[1] * y + columns[2] * z
    return turned + columns[3] if len(columns) == 4 else turned


class Views(nn.Module):
    rays: Tensor
    lens: Tensor

    def __init__(self, vision: Vision, height: float) -> None:
        """The trunk walks `height` m above the ground."""
        super().__init__()
        lens = vision.intrinsics
        self.trunk_height, self.camera_height = height, height + vision.mount.position[2]
        self._size = lens.height, lens.width
        rays = torch.tensor(lens.rays()).float().flatten(0, 1).T.contiguous()
        self.register_buffer("rays", rays, persistent=False)
        # To image coordinates from -1 to 1, once divided by the third row.
        rows = [
            [2 * lens.fx / lens.width, 0, (2 * lens.cx + 1) / lens.width - 1],
            [0, 2 * lens.fy / lens.height, (2 * lens.cy + 1) / lens.height - 1],
            [0, 0, 1],
        ]
        self.register_buffer("lens", torch.tensor(rows), persistent=False)

    def choose(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From (n, frames, h, w) metres and their `camera_transforms`, newest first:

        - (n, VIEWS, h, w) metres;
        - (n, VIEWS, 3, 3) tilts, from each optical frame to its level frame;
        - (n, 3, 4), from the trunk's level frame to the newest view's;
        - (n, VIEWS - 1, 6): by odometry, the pose of each view in the one before it in time, as
          `rigid` takes it. This is for teaching alone.
        """
        depth, transforms = depth[:, ::STRIDE], transforms[:, ::STRIDE].float()
        length = transforms[..., :2, 0].square().sum(-1).sqrt().clamp(min=1e-6)
        cos, sin = -transforms[..., 1, 0] / length, transforms[..., 0, 0] / length
        zero, one = torch.zeros_like(cos), torch.ones_like(cos)
        unturn = torch.stack([cos, sin, zero, -sin, cos, zero, zero, zero, one], -1)
        unturn, places = unturn.unflatten(-1, (3, 3)), transforms[..., 3:]
        mounting = torch.cat([unturn[:, 0], -product(unturn[:, 0], places[:, 0])], -1)
        shift = product(unturn[:, 1:], places[:, :-1] - places[:, 1:])[..., 0]
        turn = product(unturn[:, 1:], torch.stack([cos, sin, zero], -1)[:, :-1, :, None])
        angles = [zero[:, 1:], zero[:, 1:], torch.atan2(turn[..., 1, 0], turn[..., 0, 0])]
        steps = torch.cat([torch.stack(angles, -1), shift], -1)
        return depth, product(unturn, transforms[..., :3]), mounting, steps

    def heights(self, depth: Tensor, tilts: Tensor) -> Tensor:
        """(..., h, w): each pixel's metres above level ground, and zero where it is lost."""
        rise = applied(tilts[..., 2:, :], self.rays)[..., 0, :].unflatten(-1, self._size)
        return (depth * rise + self.camera_height) * (depth > 0)

    def images(self, depth: Tensor, tilts: Tensor) -> Tensor:
        """(..., CHANNELS, h, w). A lost pixel reads as level ground, and is marked as lost."""
        heights, seen = self.heights(depth, tilts), (depth > 0).float()
        nearness = (3 * _NEAREST / depth.clamp(min=_NEAREST) - 1) * seen
        channels = 4 * heights.clamp(-0.6, 0.6), (20 * heights).tanh(), nearness, 1 - seen
        return torch.stack(channels, -3)

    def locate(self, points: Tensor, motions: Tensor, tilts: Tensor) -> Tensor:
        """(..., p, 3): the column and row from -1 to 1, and the height in m, of (..., 3, p) points.

        The (..., 3, 4) `motions` take the points to the views' level frames.
        """
        to_image = product(product(self.lens, tilts.transpose(-1, -2)), motions)
        rows = torch.cat([to_image, motions[..., 2:, :]], -2)
        across, down, depth, height = applied(rows, points).unbind(-2)
        depth = depth.clamp(min=0.02)  # What lies behind the camera lands far outside the image.
        return torch.stack([across / depth, down / depth, height + self.camera_height], -1)
