"""The paper's Figure 5 for `paper-maps`: each view redrawn from the oldest, and the fused map."""

import cv2
import numpy as np
import torch
from torch import Tensor

from nvm_perception.camera import MAX_DEPTH
from nvm_perception.geometry import Array
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.drawing.picture import labelled
from nvm_sim_training.field.maps import HEIGHT_UNIT, split_latent
from nvm_sim_training.student.paper.figure import walked
from nvm_sim_training.student.volumetric.memories import PaperMaps
from nvm_sim_training.student.volumetric.views import STRIDE, VIEWS
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS
from nvm_sim_training.training.checkpoint import load_checkpoint

_PANEL = 136  # pixels
_RANGE = 0.3  # ± m, over which the colours run.


def _panel(heights: Tensor, title: str, size: tuple[int, int], seen: Tensor | None = None) -> Array:
    shades = (127.5 * (1 + heights / _RANGE)).clamp(0, 255).byte().numpy()
    picture = cv2.applyColorMap(shades, cv2.COLORMAP_VIRIDIS)
    if seen is not None:
        picture[~seen.numpy()] = 0
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
    picture[-1] = picture[:, -1] = 255
    return labelled(picture, title)


@torch.no_grad()
def redrawing_figure(memory: PaperMaps, seed: int) -> tuple[Array, float]:
    """BGR, with a band for each terrain; and the redrawn heights' mean error in m."""
    bands, errors, square = [], [], (_PANEL, _PANEL)
    teacher, views, network = load_checkpoint("shipped", "teacher"), memory.views, memory.network
    for terrain in BENCHMARK_TERRAINS:
        scene, stack = walked(terrain, teacher, memory.vision, seed)
        frames = torch.from_numpy(stack.depth * (stack.depth <= MAX_DEPTH))
        transforms = torch.from_numpy(camera_transforms(stack.poses, memory.vision.mount))
        depth, tilts, *_ = prepared = memory.prepare(frames, transforms)
        images, real, seen = (
            views.images(depth, tilts),
            views.heights(depth, tilts)[0],
            depth[0] > 0,
        )
        redrawn = network.redraw(images, tilts, network.pose_encoder(images, tilts))[0]
        errors.append((redrawn - real.clamp(-_RANGE, _RANGE)).abs()[seen].mean())
        columns = [
            np.vstack(
                [
                    _panel(real[i], f"{i * STRIDE / 10:g} s ago" if i else "now", square, seen[i]),
                    _panel(redrawn[i], "redrawn", square, seen[i]),
                ]
            )
            for i in reversed(range(VIEWS))
        ]
        ground = HEIGHT_UNIT * split_latent(memory.refine(*prepared))[0][0, 0].flip(0, 1)
        left = labelled(cv2.resize(scene, (_PANEL * 16 // 5, 2 * _PANEL)), terrain)
        right = _panel(ground, "fused, from above", (_PANEL * 4 // 3, 2 * _PANEL))
        bands.append(np.hstack([left, *columns, right]))
    scale = torch.linspace(-_RANGE, _RANGE, 256)[None]
    caption = f"Height over level ground, from {-_RANGE} m (left) to {_RANGE} m. Black is not seen."
    bands.append(_panel(scale, caption, (bands[0].shape[1], 52)))
    return np.vstack(bands), float(np.mean(errors))
