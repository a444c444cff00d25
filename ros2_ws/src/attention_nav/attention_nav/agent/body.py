"""The two bodies that an agent can have: DeepMind Lab's player, and an A1."""

import math
from dataclasses import dataclass
from typing import Literal

from nvm_perception.camera import Mount

BodyName = Literal["lab", "a1"]

NEAREST = 0.3  # m. Disparity is this over the depth, and at most one.
LAB_SPEED = 3.2  # Cells a second, of Lab's player.
MAX_LOOK = 48  # Lab's units of turning at full output: 20° a step.
TOP_SPEED, TOP_TURN = 0.45, 0.8  # m/s and rad/s on a robot, at full output.
STOP_DISTANCE, GUARD_WIDTH = 0.35, 0.4  # m. The strip ahead of the camera that must be clear.
TRUNK_HEIGHT = 0.29  # m


@dataclass(frozen=True)
class Body:
    cell: float  # m, the side of a maze's cell.
    period: float  # s between actions.
    half_width: float  # m, of the box that meets the walls.
    eye_height: float  # m
    eye_ahead: float  # m from the box's centre.
    pitch: float  # Degrees down.
    bob: float  # Degrees by which each stride rolls the view to its side, and dips it.
    view: tuple[float, float]  # Degrees across and down.
    reach: float  # m. The camera tells no greater depths apart.
    walks: bool  # It neither strafes nor reverses, and stops before a wall.


_MOUNT = Mount()
BODIES: dict[BodyName, Body] = {
    # Lab has no metres. Its cell of 100 units is taken as two, which puts the eye near one.
    "lab": Body(2.0, 1 / 15, 0.3, 1.02, 0.0, 0.0, 0.64, (90, 90), math.inf, walks=False),
    "a1": Body(
        cell=1.5,
        period=0.2,
        half_width=0.35,
        eye_height=TRUNK_HEIGHT + _MOUNT.position[2],
        eye_ahead=_MOUNT.position[0],
        pitch=_MOUNT.rpy_degrees[1],
        bob=0.0,
        view=(87, 58),
        reach=3.5,
        walks=True,
    ),
}
