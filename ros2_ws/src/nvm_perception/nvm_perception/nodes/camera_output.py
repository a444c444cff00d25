"""Publishing depth as the RealSense driver does."""

from sensor_msgs.msg import CameraInfo, Image

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import NvmNode
from nvm_perception.ros import topics


class CameraOutput:
    def __init__(self, node: NvmNode, lens: Intrinsics) -> None:
        topic, self._lens = topics.DEPTH_TOPICS[-1], lens
        self._info = node.create_publisher(CameraInfo, topics.camera_info_topic(topic), 5)
        self._image = node.create_publisher(Image, topic, 5)

    def publish(self, stamp: float, pixels: Array) -> None:
        """(h, w) uint16 millimetres, or float32 metres."""
        header = compose.header(stamp, topics.CAMERA_FRAME)
        self._info.publish(compose.camera_info(header, self._lens))
        self._image.publish(compose.image(header, pixels))
