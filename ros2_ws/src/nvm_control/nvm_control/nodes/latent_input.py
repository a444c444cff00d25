"""The memory's latents and corrections, on their way into one robot's `Controller`."""

from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import Image

from nvm_control.policy.controller import Controller
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import NvmNode
from nvm_perception.pose.correction import Correction
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pixels_of, stamp_of

ROBOT = np.array([0])


class LatentInput:
    def __init__(self, node: NvmNode, policy_id: str, on_latent: Callable[[Image], None]) -> None:
        self.correction, self._policy_id, self._broken = Correction.none(1), policy_id, ""
        # A correction is published before its latent, and rclpy serves them in this order.
        node.create_subscription(Image, topics.CORRECTION, self._on_correction, 2)
        node.create_subscription(Image, topics.LATENT, on_latent, 2)

    def give(self, controller: Controller, latent: Image, now: float) -> str:
        """Returns why the latent is refused, or an empty string."""
        if latent.header.frame_id != self._policy_id:
            return f"refusing latents of policy {latent.header.frame_id}: this is {self._policy_id}"
        try:
            values = pixels_of(latent, "f4")
        except InputError as error:
            return f"refusing a latent: {error}"
        if values.shape != controller.latents.shape or not np.isfinite(values).all():
            return f"refusing a latent that is not {controller.latents.size} finite numbers"
        if self._broken:
            return self._broken
        if controller.remember(ROBOT, values, np.array([stamp_of(latent)]), now, self.correction)[
            0
        ]:
            return ""
        if not controller.track.is_settled:
            return "waiting for depth from after a step of the clock"
        return "the depth is too old to use: is the camera on the robot's clock?"

    def _on_correction(self, message: Image) -> None:
        try:
            self.correction, self._broken = Correction.from_rows(pixels_of(message, "f4")[:1]), ""
        except InputError as error:
            self._broken = str(error)
