"""`nvm_inference` holds the last stack, and hands it to a `depth_buffer` that restarts."""

import time
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from nvm_perception.depth.frames import Vision
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, compose, level_change
from nvm_perception.memory.keeper import FrameKeeper
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.pose.correction import Correction
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pixels_of, pose_of, stamp_of

_PARTS = (
    (Image, f"{topics.HELD}/frames"),
    (Path, f"{topics.HELD}/frame_poses"),
    (Image, f"{topics.HELD}/correction"),
)
_SILENCE = 0.3  # s without frames, after which the stack is offered.
_GRACE = 0.3  # s to wait for an offer in any case.
_PATIENCE = 4.0  # s, if one shows or its maker is not yet found. DDS may take 3 s to find a node.
_MAX_DISTANCE = 1.0  # m from the newest held frame


def stack_of(frames: Image, path: Path, vision: Vision) -> tuple[Array, Array, Array]:
    """One robot's depth, poses and stamps, as a `FrameStack` has them."""
    depth, lens = pixels_of(frames, "f4"), vision.intrinsics
    poses = np.array([pose_of(stamped.pose) for stamped in path.poses])
    if depth.shape != (vision.frames * lens.height, lens.width) or len(poses) != vision.frames:
        raise InputError(f"a stack must be {vision.frames} frames of {lens.width}x{lens.height}")
    stamps = np.array([stamp_of(stamped) for stamped in path.poses])
    return depth.reshape(vision.frames, lens.height, lens.width), poses, stamps


class StackHolder:
    def __init__(self, node: NvmNode) -> None:
        self._node, self._held_at = node, np.inf
        self.correction: Image | None = None  # The newest, which comes before its frames.
        self._held: tuple[Message, ...] = ()
        self._publishers: list[Any] = []  # Made for the first offer, to show that there is one.
        node.create_subscription(Image, topics.CORRECTION, self._on_correction, 2)
        node.create_timer(_SILENCE, self._offer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def hold(self, frames: Image, path: Path) -> None:
        if self.correction is not None:
            self._held, self._held_at = (frames, path, self.correction), time.monotonic()

    def _on_correction(self, correction: Image) -> None:
        self.correction = correction

    def _offer(self) -> None:
        if time.monotonic() - self._held_at > _SILENCE:
            create = self._node.create_publisher
            self._publishers = self._publishers or [create(*part, LATCHED) for part in _PARTS]
            for publisher, message in zip(self._publishers, self._held, strict=True):
                publisher.publish(message)
            self._held_at = np.inf


class StackHeir:
    def __init__(self, node: NvmNode, policy_id: str) -> None:
        self._node, self._policy_id, self._asked_at = node, policy_id, np.inf
        self._parts: dict[int, Message] = {}
        self._origin = -np.inf  # The stamp at which the odometry started.
        self._subscriptions = [
            node.create_subscription(*part, partial(self._on_part, place), LATCHED)
            for place, part in enumerate(_PARTS)
        ]
        self._subscriptions.append(
            node.create_subscription(Header, topics.ODOM_ORIGIN, self._on_origin, LATCHED)
        )

    def is_waiting(self) -> bool:
        """Whether a stack may yet come. The wait begins with the first call."""
        self._asked_at = min(self._asked_at, time.monotonic())
        if self._is_published(_PARTS[0][1]):
            patience = _PATIENCE
        elif self._node.get_parameter("use_sim_time").value:
            patience = 0
        else:
            patience = _GRACE if self._is_published(topics.LATENT) else _PATIENCE
        return len(self._parts) < len(_PARTS) and time.monotonic() - self._asked_at < patience

    def give(self, keeper: FrameKeeper) -> bool:
        """Returns whether there was a stack of this policy and this odometry. Call it once."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        if len(self._parts) < len(_PARTS):
            return False
        frames, path, correction = (self._parts[place] for place in range(len(_PARTS)))
        if frames.header.frame_id != self._policy_id or stamp_of(frames) < self._origin:
            return False
        try:
            depth, poses, stamps = stack_of(frames, path, keeper.vision)
            known = Correction.from_rows(pixels_of(correction, "f4")[:1])
        except InputError:
            return False
        now = np.array([0]), np.array([np.inf])
        here = keeper.track.at(*now)[0]
        if not np.linalg.norm(here[:3] - poses[0, :3]) < _MAX_DISTANCE:
            return False
        poses = compose(level_change(here, keeper.track.reckoned_at(*now)[0]), poses)
        keeper.restore(0, depth, poses, stamps, known)
        return True

    def _is_published(self, topic: str) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(topic)))

    def _on_part(self, place: int, message: Message) -> None:
        self._parts[place] = message

    def _on_origin(self, origin: Header) -> None:
        self._origin = origin.stamp.sec + origin.stamp.nanosec / 1e9
