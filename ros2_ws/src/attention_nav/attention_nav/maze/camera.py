"""One episode's camera, as tables.

Walls are upright, so a fan of level rays finds them all. Each pixel then only looks up its ray, for
any tilt of the camera. A few tilts are tabled, and a bobbing or wobbling camera goes between them.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.random import Generator

from attention_nav.agent.body import GUARD_WIDTH, NEAREST, Body
from attention_nav.agent.shape import SIDE, Shape
from attention_nav.maze.textures import draw_textures
from attention_nav.maze.variety import LAB_DEPTH_STEP, Variety
from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array, quat_from_rpy, quat_to_matrix

PIXELS = SIDE * SIDE
NOISE_OFFSETS = 1 << 12

_TILTS = 4
_STRIDES = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 5))  # Shares of a bob, evenly in time.
_CEILING = 0.98  # Cells above the floor.


class Camera(NamedTuple):
    slopes: Array  # (rays,) leftward for each unit forward
    rays: Array  # (tilts, PIXELS) uint16
    forward: Array  # (tilts, PIXELS) the disparity of a wall one cell forward
    rise: Array  # (tilts, PIXELS) upward for each unit forward
    planes: Array  # (tilts, PIXELS) the disparity of the floor or the ceiling
    rotations: Array  # (tilts, 3, 3) from forward, left and up in the camera to the level frame
    focal: Array  # (2,) pixels across and down
    nearest: float
    eye_height: float
    eye_ahead: float
    guard_half_width: float
    textures: Array
    noise: Array  # Standard normal. Each frame reads it from another offset.
    depth_noise: float
    colour_noise: float
    depth_step: float  # Of disparity, or 0.
    step_phase: float
    colours: int  # Channels before the depth: 0, 1 for grey, or 3.
    has_depth: bool
    hits: Array  # (4, rays) room for 1 / the distance forward, the direction, and the surface
    disparity: Array  # (PIXELS,) room for it before any noise
    texels: Array  # (PIXELS,) room for packed colours
    image: Array  # (C, PIXELS) the result


def draw_camera(shape: Shape, body: Body, variety: Variety, rng: Generator) -> Camera:
    zoom = 1 + variety.zoom * rng.uniform(-1, 1)
    lens = Intrinsics.from_fov(SIDE, SIDE, zoom * body.view[0], zoom * body.view[1])
    strides = _STRIDES if body.bob else np.zeros(_TILTS if variety.wobble else 1)
    angles = rng.uniform(-1, 1, (len(strides), 3)) * variety.wobble
    angles[:, :2] += body.bob * np.column_stack([strides, np.abs(strides)])
    angles += variety.tilt * rng.uniform(-1, 1, 3) + (0, body.pitch, 0)
    rotations = quat_to_matrix(quat_from_rpy(np.radians(angles) * (1, 1, 0)))
    right, down, one = lens.rays().reshape(-1, 3).T
    forward, left, up = (rotations @ np.stack([one, -right, -down])).swapaxes(0, 1)
    rays = np.floor(left / forward * lens.fx).astype(int)
    nearest, eye = NEAREST / body.cell, body.eye_height / body.cell
    planes = np.maximum(
        nearest * np.maximum(-up / eye, up / (_CEILING - eye)), NEAREST / body.reach
    )
    slopes = (np.arange(rays.min(), rays.max() + 1) + 0.5) / lens.fx
    return Camera(
        slopes=slopes,
        rays=np.ascontiguousarray(rays - rays.min(), np.uint16),
        forward=np.ascontiguousarray(nearest * forward, float32),
        rise=np.ascontiguousarray(up / forward, float32),
        planes=np.ascontiguousarray(planes, float32),
        rotations=rotations,
        focal=np.array([lens.fx, lens.fy]),
        nearest=nearest,
        eye_height=eye,
        eye_ahead=body.eye_ahead / body.cell,
        guard_half_width=GUARD_WIDTH / 2 / body.cell,
        textures=draw_textures(variety.colours, rng),
        noise=rng.standard_normal(NOISE_OFFSETS + 4 * PIXELS, float32),
        depth_noise=float(rng.uniform(*variety.depth_noise)),
        colour_noise=float(rng.uniform(*variety.colour_noise)),
        depth_step=LAB_DEPTH_STEP * (rng.random() < variety.stepped_share and not body.walks),
        step_phase=float(rng.random()),
        colours=shape.channels - shape.sees_depth,
        has_depth=shape.sees_depth,
        hits=np.zeros((4, len(slopes)), float32),
        disparity=np.zeros(PIXELS, float32),
        texels=np.zeros(PIXELS, np.uint32),
        image=np.zeros((shape.channels, PIXELS), float32),
    )
