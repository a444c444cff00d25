"""The `Standby` of one robot inside its bridge, which calls it from two threads."""

import threading
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import Image

from nvm_control.nodes.latent_input import ROBOT, LatentInput
from nvm_control.policy.policy import Policy
from nvm_control.policy.standby import Standby
from nvm_control.robot.state import RobotState
from nvm_control.ros.messages import TargetTag
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import Array
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics

_PATH_POSES = 96


class StandbyRunner:
    def __init__(self, node: NvmNode, policy: Policy, clock: Callable[[], float]) -> None:
        self._controller, self._clock = policy.controller(), clock
        self._standby, self._lock = Standby(self._controller), threading.Lock()
        self._has_sensed = False
        self._latents = LatentInput(node, policy.id, self._on_latent)
        self._path_out = node.create_publisher(Path, topics.STANDBY_PATH, LATCHED)

    def sense(
        self, stamp: float, state: RobotState, mode: Mode, in_charge: bool
    ) -> tuple[Array, bool | None] | None:
        """Call with every state. While `in_charge`, or in a stall: (12,) targets, and `level`."""
        if not np.isfinite(np.hstack([*vars(state).values()])).all():
            return None
        with self._lock:
            if self._standby.sense(stamp, state, in_charge):
                self._publish_path()
            self._has_sensed = True
            self._controller.set_modes([mode])
            own = self._standby.answer(in_charge)
            return None if own is None else (own[0], self._controller.level[0])

    def keep_up(self, tag: TargetTag, targets: Array, mode: Mode) -> None:
        """Call with each set of targets that the motors follow."""
        with self._lock:
            if self._has_sensed:
                heard = np.array([tag.command]), np.array([tag.gait]), targets[None]
                self._controller.set_modes([mode])
                self._standby.keep_up(*heard, [tag.halt])

    def _on_latent(self, latent: Image) -> None:
        with self._lock:
            if self._has_sensed:
                self._latents.give(self._controller, latent, self._clock())

    def _publish_path(self) -> None:
        """The way walked with no `odom`, over which `depth_buffer` carries its frames."""
        track = self._standby.path
        stamps = np.linspace(*track.span, _PATH_POSES)
        poses = [
            PoseStamped(header=compose.header(stamp, topics.ODOM_FRAME), pose=compose.pose(pose))
            for stamp, pose in zip(stamps, track.at(ROBOT.repeat(_PATH_POSES), stamps), strict=True)
        ]
        self._path_out.publish(Path(header=poses[-1].header, poses=poses))
