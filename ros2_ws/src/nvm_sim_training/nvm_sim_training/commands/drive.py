"""`nvm drive`."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.geometry import Array

if TYPE_CHECKING:
    from nvm_sim_training.drawing.screens import Window

_SIDEWAYS = 0.3  # m/s at most, and in reverse.


@dataclass(frozen=True, kw_only=True)
class DriveCommand(Command):
    """Drive by keyboard or gamepad: a simulated robot, or with --cmd-vel a real one.

    W and S or the arrows walk, A and D turn, and Q and E side-step. On a gamepad, the left stick
    walks and the right one turns.
    """

    terrain: str | None = None
    """A terrain, a scene or a course file. By default that of `nvm demo`."""
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the policy's own, or an A1."""
    policy: Path | None = None
    """An exported policy, `paper`, or a student's or teacher's run. By default the shipped one."""
    calibration: Path | None = None
    """Your camera's calibration file."""
    seed: int = 0
    speed: float = 0.4
    """m/s forward at full stick. Reversing and side-steps go no faster than 0.3."""
    turn: float = 0.8
    """rad/s at full stick."""
    cmd_vel: bool = False
    """Simulate nothing: publish `cmd_vel`, for as long as Shift or the left bumper is held."""
    namespace: str = ""
    """With --cmd-vel, the robot's."""
    discovery: str | None = None
    """With --cmd-vel: localhost, subnet, or the network interface that leads to the robot."""
    depth_topic: str = ""
    """With --cmd-vel. By default a RealSense's."""

    def run(self) -> Result:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        check_range("--speed", self.speed, 0.05, 1)
        check_range("--turn", self.turn, 0.05, 1)
        if self.cmd_vel and (self.terrain or self.policy or self.calibration):
            raise InputError("--terrain, --policy and --calibration are not for --cmd-vel")
        if not self.cmd_vel and (self.namespace or self.discovery or self.depth_topic):
            raise InputError("--namespace, --discovery and --depth-topic need --cmd-vel")
        from nvm_sim_training.drawing.screens import Window

        try:
            window = Window()
        except (OSError, ImportError):
            raise InputError(
                "there is no display, and the keys are read through a window"
            ) from None
        with closing(window):
            return self._remotely(window) if self.cmd_vel else self._simulated(window)

    def describe(self, result: Result) -> str:
        if self.cmd_vel:
            return f"The robot's last mode: {result['mode']}."
        x, y, _ = result["position"]
        return f"The robot ended at x = {x} m, y = {y} m. Falls: {result['falls']}."

    def _scale(self, sticks: Array) -> Array:
        slow = min(self.speed, _SIDEWAYS)
        return sticks * np.array([self.speed if sticks[0] > 0 else slow, self.turn, slow])

    def _simulated(self, window: "Window") -> Result:
        from nvm_perception.files.calibration import read_calibration
        from nvm_sim_training.demo.driving import drive
        from nvm_sim_training.demo.runs import default_terrain, open_policy, walker_for

        calibration = read_calibration(self.calibration) if self.calibration else None
        with open_policy(self.policy, self.robot, calibration) as policy:
            terrain = self.terrain or default_terrain(policy)
            start = partial(walker_for, terrain, self.seed, policy, calibration)
            return drive(start, self._scale, window)

    def _remotely(self, window: "Window") -> Result:
        from nvm_control.robot.spec import robot_named
        from nvm_perception.nodes.base import own_node, yield_to_control
        from nvm_sim_training.demo.remote import TeleopNode, drive_remotely

        robot = robot_named(self.robot or "a1")
        if self.discovery:
            os.environ["NVM_DISCOVERY"] = self.discovery
        yield_to_control()
        with own_node(TeleopNode, self.namespace, {"depth_topic": self.depth_topic}) as node:
            with suppress(KeyboardInterrupt):
                drive_remotely(node, robot, self._scale, window)
            return {"mode": node.mode}
