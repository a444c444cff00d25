"""From a robot's camera to a speed and a turn rate, behind a guard against walls."""

from dataclasses import dataclass

import numpy as np

from attention_nav.agent.body import GUARD_WIDTH, STOP_DISTANCE, TOP_SPEED, TOP_TURN, TRUNK_HEIGHT
from attention_nav.agent.reference import Agent, Mind
from attention_nav.agent.senses import goal_inputs, observe, shrunk
from attention_nav.agent.shape import SIDE
from attention_nav.navigator.barriers import with_barriers
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import Array, pose_matrix

_LOWEST_WALL = 0.18  # m above the ground. The A1 steps onto anything lower.
_WALL_PIXELS = 12  # Fewer are speckle.
_LEAST_SEEN = 0.25  # Share of pixels. A wall nearer than the camera's range shows as a hole.


@dataclass(frozen=True)
class Limits:
    speed: float = TOP_SPEED  # m/s at the agent's full output
    turn: float = TOP_TURN  # rad/s
    stop_distance: float = STOP_DISTANCE  # m from the camera


def clear_ahead(depth: Array, lens: Intrinsics, mount: Mount) -> float:
    """Metres from the camera to the nearest wall in the strip ahead, or 0 if it cannot see."""
    small, matrix = shrunk(depth), pose_matrix(mount.optical_pose())
    if (small > 0).mean() < _LEAST_SEEN:
        return 0.0
    centres = (np.arange(SIDE) + 0.5) / SIDE
    right = (centres * depth.shape[1] - 0.5 - lens.cx) / lens.fx
    down = (centres[:, None] * depth.shape[0] - 0.5 - lens.cy) / lens.fy
    x, y, z = matrix[:, :3] @ np.stack([right * small, down * small, small])[:, small > 0]
    above_ground = z + matrix[2, 3] + TRUNK_HEIGHT
    wall = np.sort(x[(np.abs(y + matrix[1, 3]) < GUARD_WIDTH / 2) & (above_ground > _LOWEST_WALL)])
    return float(wall[_WALL_PIXELS - 1]) if len(wall) >= _WALL_PIXELS else np.inf


class Steering:
    def __init__(self, agent: Agent, mount: Mount, limits: Limits) -> None:
        self.mind, self.blocked = Mind(agent), False
        self._mount, self._limits = mount, limits

    def step(
        self,
        colour: Array | None,
        depth: Array,
        lens: Intrinsics,
        goal: Array | None = None,
        barriers: Array | None = None,
    ) -> tuple[float, float]:
        """m/s forward and rad/s to the left. Before a wall, the robot may still turn away.

        The (2,) goal and the (k, 2) barriers are metres ahead and to the left of the trunk.
        """
        self.shown = (
            depth if barriers is None else with_barriers(depth, lens, self._mount, barriers)
        )
        image = observe(self.mind.agent, colour, self.shown)
        inputs = None if goal is None else goal_inputs(*goal.tolist())
        look_right, _, forward = self.mind.act(image, inputs).tolist()
        self.room = clear_ahead(depth, lens, self._mount)
        self.blocked = self.room <= self._limits.stop_distance
        speed = 0.0 if self.blocked else max(forward, 0.0) * self._limits.speed
        return speed, -look_right * self._limits.turn
