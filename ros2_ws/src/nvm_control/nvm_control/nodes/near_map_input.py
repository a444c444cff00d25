"""The near map's patches, on their way into one robot's `Guard`."""

from sensor_msgs.msg import Image

from nvm_control.guard.surroundings import Surroundings
from nvm_control.nodes.latent_input import ROBOT
from nvm_perception.errors import InputError
from nvm_perception.mapping.patch import Patch
from nvm_perception.nodes.base import NvmNode
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pixels_of


class NearMapInput:
    """A patch waits until `judge` is called, so that no state waits for a patch."""

    def __init__(self, node: NvmNode, surroundings: Surroundings) -> None:
        self.trouble = ""
        self._surroundings = surroundings
        self._waiting: Image | None = None
        node.create_subscription(Image, topics.NEAR_MAP, self._on_patch, 2)

    def judge(self) -> bool:
        """Returns whether the surroundings have changed."""
        message, self._waiting = self._waiting, None
        if message is None:
            return False
        try:
            self._surroundings.update(0, Patch.from_rows(pixels_of(message, "f4")))
            self.trouble = ""
        except InputError as error:
            self._surroundings.reset(ROBOT)
            self.trouble = f"refusing the near map, so all ground is unknown: {error}"
        return True

    def _on_patch(self, message: Image) -> None:
        self._waiting = message
