"""The pose encoder: how the camera moved between two views, from their depth alone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_sim_training.networks.paper.encoder import rectified
from nvm_sim_training.networks.paper_maps.layers import channels_last, convolution
from nvm_sim_training.networks.paper_maps.views import CHANNELS, Views

USUAL_STEP = (0.0, 0.0, 0.0, 0.2, 0.0, 0.0)  # Half a second at 0.4 m/s.
POSE_UNIT = 0.1  # rad and m

_PATCH = (64, 24)  # Samples along and across the ground that both views see.


class PoseEncoder(nn.Module):
    """Both views are first resampled onto one patch of level ground.

    In the images, near ground moves many times as far as distant ground, and any nod of the
    trunk moves it all. On the patch, what differs is the departure from the usual step.
    """

    patch: Tensor
    motions: Tensor
    usual: Tensor

    def __init__(self, views: Views) -> None:
        super().__init__()
        self._locate = views.locate
        along, across = torch.linspace(0.2, 1.6, _PATCH[0]), torch.linspace(-0.45, 0.45, _PATCH[1])
        x, y = torch.meshgrid(along, across, indexing="ij")
        patch = torch.stack([x, y, torch.full_like(x, -views.camera_height)]).flatten(1)
        motions = torch.eye(3, 4).repeat(2, 1, 1)
        motions[1, :, 3] = torch.tensor(USUAL_STEP[3:])
        constants = {"patch": patch, "motions": motions, "usual": torch.tensor(USUAL_STEP)}
        for name, value in constants.items():
            self.register_buffer(name, value, persistent=False)
        last = nn.Linear(128, 6)
        nn.init.zeros_(last.bias)
        nn.init.normal_(last.weight, std=0.01)
        self.network = nn.Sequential(
            rectified(nn.Conv2d(2 * CHANNELS, 24, (6, 4), 2, (2, 1))),
            convolution(24, 32),
            convolution(32, 48, stride=2),
            convolution(48, 48, stride=2),
            convolution(48, 48),
            nn.Flatten(),
            rectified(nn.Linear(48 * _PATCH[0] * _PATCH[1] // 64, 128)),
            last,
        )

    def forward(self, images: Tensor, tilts: Tensor) -> Tensor:
        """(n, views - 1, 6): the pose of each view in the next older one, as `rigid` takes it."""
        newer = self._on_patch(images[:, :-1], tilts[:, :-1], self.motions[0])
        older = self._on_patch(images[:, 1:], tilts[:, 1:], self.motions[1])
        departures = self.network(channels_last(torch.cat([newer, older], 1))).float()
        return (self.usual + POSE_UNIT * departures).unflatten(0, (-1, images.shape[1] - 1))

    def _on_patch(self, images: Tensor, tilts: Tensor, motion: Tensor) -> Tensor:
        tilts = tilts.flatten(0, 1)
        pixels = self._locate(self.patch, motion.expand(tilts.shape[0], 3, 4), tilts)[..., :2]
        return functional.grid_sample(
            images.flatten(0, 1), pixels.unflatten(1, _PATCH), align_corners=False
        )
