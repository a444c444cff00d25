"""Subscribing to a depth camera, whatever its driver's version and transport."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import NvmNode
from nvm_perception.ros.messages import Message, decode_depth, intrinsics_of, lens_for
from nvm_perception.ros.topics import DEPTH_TOPICS, camera_info_topic, is_compressed

_LOOK_PERIOD = 0.5  # s


class CameraInfoInput:
    """Hears `camera_info` whether it comes with each image or was latched once, long ago.

    A latched subscription does not match an ordinary publisher, whose driver would then warn of
    it. So one is made only where a latched publisher shows.
    """

    def __init__(
        self, node: Node, topics: Sequence[str], hear: Callable[[str, Any], None], raw: bool = False
    ) -> None:
        """`hear` gets the topic and the message."""
        self._node, self._unlatched = node, list(topics)
        self._subscribe = lambda name, qos: node.create_subscription(
            CameraInfo, name, partial(hear, name), qos, raw=raw
        )
        for name in topics:
            self._subscribe(name, qos_profile_sensor_data)
        node.create_timer(_LOOK_PERIOD, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _look(self) -> None:
        for name in tuple(self._unlatched):
            for source in self._node.get_publishers_info_by_topic(
                self._node.resolve_topic_name(name)
            ):
                reliability, durability = (
                    source.qos_profile.reliability,
                    source.qos_profile.durability,
                )
                if durability == DurabilityPolicy.TRANSIENT_LOCAL:
                    qos = QoSProfile(depth=1, reliability=reliability, durability=durability)
                    self._subscribe(name, qos)
                    self._unlatched.remove(name)
                    break


class DepthInput:
    def __init__(self, node: NvmNode, on_image: Callable[[Message], None], topic: str) -> None:
        """With no `topic`, listens where old and new RealSense drivers publish."""
        self._node, self._info, self._heard = node, None, False
        self._topics = (topic,) if topic else DEPTH_TOPICS
        self._unit = node.parameter(
            "depth_unit", 0.0, "Metres in one count; 0 for the encoding's own.", (0.0, 1.0)
        )

        def receive(image: Message) -> None:
            self._heard = True
            on_image(image)

        CameraInfoInput(node, [camera_info_topic(name) for name in self._topics], self._keep)
        for name in self._topics:
            kind = CompressedImage if is_compressed(name) else Image
            # Best effort matches a publisher of either reliability.
            node.create_subscription(kind, name, receive, qos_profile_sensor_data)

    def intrinsics(self) -> Intrinsics:
        return intrinsics_of(self._last_info())

    def read(self, image: Message) -> tuple[Array, Intrinsics]:
        """(h, w) metres, and the lens that took them."""
        info, depth = self._last_info(), decode_depth(image, self._unit or None)
        return depth, lens_for(info, depth.shape)

    def describe_silence(self) -> str:
        names = [self._node.resolve_topic_name(name) for name in self._topics]
        places = " or ".join(f"{n} ({self._node.count_publishers(n)} publishers)" for n in names)
        return f"depth has stopped on {places}" if self._heard else f"waiting for depth on {places}"

    def _last_info(self) -> Message:
        if self._info is None:
            topics = " or ".join(map(camera_info_topic, self._topics))
            raise InputError(f"depth is arriving, but no camera_info on {topics}")
        return self._info

    def _keep(self, _: str, info: Message) -> None:
        self._info = info
