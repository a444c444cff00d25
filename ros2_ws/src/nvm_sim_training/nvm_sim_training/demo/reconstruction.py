"""The paper's Figure 5: newer frames, as a memory predicts them from the oldest."""

import cv2
import numpy as np
import torch
from torch import Tensor

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.camera import MAX_DEPTH
from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import Array
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.drawing.picture import labelled
from nvm_sim_training.drawing.scene import draw_scene
from nvm_sim_training.evaluation.benchmark import Trial, teacher_start
from nvm_sim_training.evaluation.episodes import COMMAND
from nvm_sim_training.formats.checkpoint import SHIPPED
from nvm_sim_training.mujoco.camera import STEPS_PER_FRAME, Cameras
from nvm_sim_training.mujoco.single import ROBOT
from nvm_sim_training.networks.maps import HEIGHT_UNIT, split_latent
from nvm_sim_training.networks.paper.encoder import augmented, nearness
from nvm_sim_training.networks.paper.volume_memory import VolumeMemory
from nvm_sim_training.networks.paper_maps.memories import PaperMaps
from nvm_sim_training.networks.paper_maps.views import STRIDE, VIEWS
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, generate

_WALK = 5.5  # s
_PANEL, _LARGE_PANEL = 136, 200  # pixels
_RANGE = 0.3  # ± m, over which the colours run.
_TITLES = ("oldest, augmented", "newest, predicted", "newest, real")


def _walked(terrain: str, vision: Vision, seed: int) -> tuple[Array, FrameStack]:
    """A picture of the shipped teacher on its way, and its frames."""
    rng, trial = np.random.default_rng(seed), Trial(conditions=Conditions(depth_holes=(0, 0)))
    world, driver = teacher_start(SHIPPED, trial, [generate(terrain, rng)], rng)
    cameras, stack = Cameras(world, vision.intrinsics, vision.mount), FrameStack(1, vision)
    cameras.reset(ROBOT)
    for step in range(round(_WALK / CONTROL_PERIOD)):
        if step % STEPS_PER_FRAME == 0:
            stamps = np.array([step * CONTROL_PERIOD])
            stack.push(ROBOT, cameras.capture(ROBOT), world.physics.pose, stamps)
        world.step(driver.targets(step, np.array([COMMAND]), ROBOT))
    return draw_scene(world.physics), stack


@torch.no_grad()
def prediction_figure(memory: VolumeMemory, vision: Vision, seed: int) -> tuple[Array, float]:
    """BGR, with a row for each terrain; and the predictions' mean error in nearness."""
    torch.manual_seed(seed)
    rows, errors, square = [], [], (_LARGE_PANEL, _LARGE_PANEL)
    for terrain in BENCHMARK_TERRAINS:
        scene, stack = _walked(terrain, vision, seed)
        depth = torch.from_numpy(stack.depth[:, :: memory.stride])
        shown, real = nearness(augmented(depth)), nearness(depth)
        images = shown[0, -1], memory.predict(shown, memory.encode(shown))[0, 0], real[0, 0]
        errors.append((images[1] - images[2]).abs().mean())
        panels = [labelled(cv2.resize(scene, (_LARGE_PANEL * 8 // 5, _LARGE_PANEL)), terrain)]
        for title, image in zip(_TITLES, images, strict=True):
            shades = cv2.applyColorMap((255 * image.clamp(0, 1)).byte().numpy(), cv2.COLORMAP_MAGMA)
            enlarged = cv2.resize(shades, square, interpolation=cv2.INTER_NEAREST)
            panels.append(labelled(enlarged, title))
        rows.append(np.hstack(panels))
    return np.vstack(rows), float(np.mean(errors))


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
    views, network = memory.views, memory.network
    for terrain in BENCHMARK_TERRAINS:
        scene, stack = _walked(terrain, memory.vision, seed)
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
