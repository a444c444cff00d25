"""Who turns a world's sensor readings into joint targets."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from nvm_control.policy.pilot import Pilot
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.camera import Intrinsics
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array
from nvm_sim_training.mujoco.camera import Cameras
from nvm_sim_training.mujoco.world import World

_COLUMNS = 128  # A D435's depth is independent over about three of its 424.


class Driver(Protocol):
    def targets(self, step: int, command: Array, running: Array) -> Array:
        """(n, 12) targets under (n, 2) commands, or (n, 3) on routes. Only `running` matter."""


def _sharper(lens: Intrinsics) -> Intrinsics:
    """With enough columns for the near map. Those of the memory's `lens` are among them."""
    times = -(-_COLUMNS // lens.width)
    return replace(lens, width=times * lens.width, fx=times * lens.fx, cx=times * lens.cx)


class StudentDriver:
    """Hands the pilot the sensors' readings and the camera's frames, and nothing else."""

    def __init__(
        self,
        world: World,
        pilot: Pilot,
        blind: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        self._world, self.pilot = world, pilot
        self.cameras = Cameras(
            world,
            _sharper(pilot.vision.intrinsics),
            pilot.vision.mount,
            blind,
            calibration.intrinsics if calibration else None,
        )
        self.cameras.reset(np.arange(world.count))

    def targets(self, step: int, command: Array, running: Array) -> Array:
        now, intrinsics = step * CONTROL_PERIOD, self.cameras.intrinsics
        self.pilot.controller.sense(now, self._world.sense())
        for frames in self.cameras.tick(step, running):
            self.pilot.see(frames.robots, frames.depth, intrinsics, frames.stamps, now)
        return self.pilot.controller.act(command, now)

    def remark(self, robot: int) -> str:
        return self.pilot.remark(robot)
