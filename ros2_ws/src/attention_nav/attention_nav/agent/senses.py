"""From a camera's images to an agent's input."""

import cv2
import numpy as np

from attention_nav.agent.body import BODIES, NEAREST
from attention_nav.agent.reference import Agent
from attention_nav.agent.shape import SIDE
from nvm_perception.geometry import Array

GREY = np.array([0.299, 0.587, 0.114], np.float32)  # Of red, green and blue.

_MIDDLING_DISTANCE = 3.0  # m


def goal_inputs(ahead: float, left: float) -> tuple[float, float, float]:
    """The cosine and sine of a goal's bearing, and its distance in -1..1, from metres."""
    distance = max((ahead * ahead + left * left) ** 0.5, 1e-6)
    far = (distance - _MIDDLING_DISTANCE) / (distance + _MIDDLING_DISTANCE)
    return ahead / distance, left / distance, far


def shrunk(depth: Array, side: int = SIDE) -> Array:
    """(side, side) metres by the nearest pixel, with 0 where lost."""
    small = cv2.resize(depth, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.where(np.isfinite(small) & (small > 0), small, 0)


def _filled(depth: Array) -> Array:
    """A hole would read as the farthest thing in view, so it takes its neighbour's depth."""
    lost = depth == 0
    if lost.all() or not lost.any():
        return depth
    _, nearest = cv2.distanceTransformWithLabels(
        lost.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return depth[~lost][nearest - 1]


def observe(agent: Agent, colour: Array | None, depth: Array | None, side: int = SIDE) -> Array:
    """(side, side, C) float32 from (h, w, 3) uint8 RGB and (h, w) float32 metres, of any size."""
    channels = []
    if agent.shape.sees_colour:
        assert colour is not None
        small = cv2.resize(colour, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
        channels.append(small @ GREY if agent.shape.inputs == "grey_depth" else small)
    if agent.shape.sees_depth:
        assert depth is not None
        channels.append(
            NEAREST / _filled(shrunk(depth, side)).clip(NEAREST, BODIES[agent.body].reach)
        )
    return np.dstack(channels).astype(np.float32)
