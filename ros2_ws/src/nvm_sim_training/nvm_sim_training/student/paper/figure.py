"""The paper's Figure 5: the newest frame as the memory predicts it from the oldest."""

import cv2
import numpy as np
import torch

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import Array
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.drawing.picture import labelled
from nvm_sim_training.drawing.scene import draw_scene
from nvm_sim_training.evaluation.episodes import COMMAND, start_world
from nvm_sim_training.evaluation.teacher_driver import TeacherDriver
from nvm_sim_training.mujoco.camera import STEPS_PER_FRAME, Cameras
from nvm_sim_training.mujoco.single import ROBOT
from nvm_sim_training.student.paper.encoder import augmented, nearness
from nvm_sim_training.student.paper.volume_memory import VolumeMemory
from nvm_sim_training.teacher.actor import load_teacher
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, generate
from nvm_sim_training.training.checkpoint import Checkpoint

_WALK = 5.5  # s
_PANEL = 200  # pixels
_TITLES = ("oldest, augmented", "newest, predicted", "newest, real")


def walked(
    terrain: str, teacher: Checkpoint, vision: Vision, seed: int
) -> tuple[Array, FrameStack]:
    """A picture of a classic teacher on its way, and its frames."""
    (config, actor), rng = load_teacher(teacher), np.random.default_rng(seed)
    courses = [generate(terrain, rng)]
    world = start_world(courses, config.drive, Conditions(depth_holes=(0, 0)), rng)
    driver, stack = TeacherDriver(world, actor, config.inputs, courses), FrameStack(1, vision)
    cameras = Cameras(world, vision.intrinsics, vision.mount)
    cameras.reset(ROBOT)
    for step in range(round(_WALK / CONTROL_PERIOD)):
        if step % STEPS_PER_FRAME == 0:
            stamps = np.array([step * CONTROL_PERIOD])
            stack.push(ROBOT, cameras.capture(ROBOT), world.physics.pose, stamps)
        world.step(driver.targets(step, np.array([COMMAND]), ROBOT))
    return draw_scene(world.physics), stack


@torch.no_grad()
def reconstruction_figure(
    memory: VolumeMemory, vision: Vision, teacher: Checkpoint, seed: int
) -> tuple[Array, float]:
    """BGR, with a row for each terrain; and the predictions' mean error in nearness."""
    torch.manual_seed(seed)
    rows, errors = [], []
    for terrain in BENCHMARK_TERRAINS:
        scene, stack = walked(terrain, teacher, vision, seed)
        depth = torch.from_numpy(stack.depth)
        shown, real = nearness(augmented(depth)), nearness(depth)
        images = shown[0, -1], memory.predict(shown, memory.encode(shown))[0, 0], real[0, 0]
        errors.append((images[1] - images[2]).abs().mean())
        panels = [labelled(cv2.resize(scene, (_PANEL * 8 // 5, _PANEL)), terrain)]
        for title, image in zip(_TITLES, images, strict=True):
            shades = cv2.applyColorMap((255 * image.clamp(0, 1)).byte().numpy(), cv2.COLORMAP_MAGMA)
            panels.append(
                labelled(
                    cv2.resize(shades, (_PANEL, _PANEL), interpolation=cv2.INTER_NEAREST), title
                )
            )
        rows.append(np.hstack(panels))
    return np.vstack(rows), float(np.mean(errors))
