"""`depth_buffer`: depth and odometry in; the memory's stack of frames and the near map out."""

import math
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from nvm_perception.camera import Intrinsics, resample
from nvm_perception.depth.camera_limits import RangeWatch, RateWatch
from nvm_perception.depth.filled_holes import without_filled_holes
from nvm_perception.depth.frames import FRAME_PERIOD
from nvm_perception.depth.own_legs import LEGS_SHAPE
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.mapping.mapper import Mapper
from nvm_perception.memory.keeper import RESTARTED, FrameKeeper
from nvm_perception.memory.network import Memory
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node, spin_perception, yield_to_control
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.nodes.held_stack import StackHeir
from nvm_perception.pose.track import PoseTrack
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pixels_of, pose_of, stamp_of
from nvm_perception.ros.pacer import Pacer
from nvm_perception.ros.pairing import Pairing

_ROBOT = np.array([0])
_SILENCE, _NOTICE_TIME = 1.0, 3.0  # s
_MAX_WAITING_FRAMES = 4


class _Frame(NamedTuple):
    header: Header
    whole: Array  # (1, h, w) m
    lens: Intrinsics
    small: Array  # As the memory takes it.
    received: float


class DepthBuffer(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("depth_buffer", **options)
        memory = Memory(*self.policy_parameters())
        self._keeper = FrameKeeper(PoseTrack(1), memory.vision, memory.corrects_poses)
        self._mapper = Mapper(self._keeper)
        self._policy_id, self._pacer = memory.policy_id, Pacer(FRAME_PERIOD)
        self._heir: StackHeir | None = StackHeir(self, memory.policy_id)
        self._waiting: deque[_Frame] = deque(maxlen=_MAX_WAITING_FRAMES)
        self._legs: deque[Image] = deque(maxlen=50)
        self._published: list[Message] = []
        self._pairing = Pairing()
        self._upright, self._trouble, self._last_image = True, "", -math.inf
        self._loss, self._lost_at = "", -math.inf
        self._standby: PoseTrack | None = None  # The halt that the bridge last made by itself.
        self._outputs = (
            self.create_publisher(Image, topics.CORRECTION, 2),
            self.create_publisher(Image, topics.FRAMES, 2),
            self.create_publisher(Path, topics.FRAME_POSES, 2),
        )
        self._map_out = self.create_publisher(Image, topics.NEAR_MAP, 2)
        self._placed_out = self.create_publisher(Image, topics.PLACED_FRAME, 5)
        self._patch: Image | None = None
        self._lost_out = self.create_publisher(Header, topics.MEMORY_LOST, LATCHED)
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        self._frame = topics.ODOM_FRAME  # The estimator's, by its name on `/tf`.
        self.create_subscription(Header, topics.ODOM_ORIGIN, self._on_origin, LATCHED)
        self.create_subscription(Path, topics.STANDBY_PATH, self._on_standby_path, LATCHED)
        # The legs are published before their odometry, and rclpy serves them in this order.
        self.create_subscription(Image, topics.LEGS, self._on_legs, 50)
        self.create_subscription(PoseStamped, topics.RECKONED, partial(self._on_half, 1), 50)
        self.create_subscription(Odometry, topics.ODOM, partial(self._on_half, 0), 50)
        topic = self.parameter(
            "depth_topic", "", "Raw or compressedDepth; empty for a RealSense's."
        )
        self._camera = DepthInput(self, self._on_image, topic)
        self._rate, self._range = RateWatch(), RangeWatch()
        self.watches += [self._rate.trouble, self._range.trouble]

    def problem(self) -> str:
        now = time.monotonic()
        if now - self._last_image > _SILENCE and not self._is_paused():
            return self._camera.describe_silence()
        loss = self._loss if now - self._lost_at < _NOTICE_TIME else ""
        warning = self._keeper.correction(_ROBOT).warning() or self._keeper.warning(0)
        return self._trouble or loss or warning

    def figures(self) -> dict[str, object]:
        found = self._keeper.correction(_ROBOT)
        return {
            "camera_pitch_error_deg": f"{math.degrees(found.pitch[0]):.1f}",
            "camera_roll_error_deg": f"{math.degrees(found.roll[0]):.1f}",
            "mount_measured": bool(self._keeper.has_measured_mount[0]),
            "odometry_scale": f"{found.scale[0]:.3f}",
            "camera_clock_offset_ms": f"{1000 * found.clock_offset[0]:.0f}",
        }

    def _is_paused(self) -> bool:
        """Whether it is simulated time that is slow, and not the camera."""
        if not (self._published and self.get_parameter("use_sim_time").value):
            return False
        return self.get_clock().now().nanoseconds / 1e9 - stamp_of(self._published[0]) < _SILENCE

    def _on_mode(self, mode: String) -> None:
        self._upright = mode.data in topics.UPRIGHT_MODES

    def _on_origin(self, origin: Header) -> None:
        self._frame = origin.frame_id

    def _on_standby_path(self, path: Path) -> None:
        self._standby = PoseTrack(1)
        for stamped in path.poses:
            self._standby.add(stamp_of(stamped), pose_of(stamped.pose)[None])

    def _on_legs(self, legs: Image) -> None:
        self._legs.appendleft(legs)

    def _on_half(self, side: int, message: Message) -> None:
        if pair := self._pairing.add(side, message):
            self._on_odometry(*pair)

    def _on_odometry(self, odometry: Odometry, reckoned: PoseStamped) -> None:
        poses = np.array([pose_of(odometry.pose.pose), pose_of(reckoned.pose)])
        if np.isfinite(poses).all():
            legs = self._legs_at(odometry)
            self._keeper.follow(stamp_of(odometry), poses[:1], legs, self._standby, poses[1:])
            self._release_frames()

    def _legs_at(self, odometry: Odometry) -> Array | None:
        if not self._legs:
            return None
        matching = (legs for legs in self._legs if legs.header.stamp == odometry.header.stamp)
        try:
            return pixels_of(next(matching, self._legs[0]), "f4").reshape(1, *LEGS_SHAPE)
        except (InputError, ValueError):
            return None

    def _on_image(self, image: Message) -> None:
        self._last_image = received = time.monotonic()
        self._rate.add(stamp_of(image))
        if self._published and image.header.stamp == self._published[0].header.stamp:
            # A simulator in lockstep repeats a frame whose answer it missed.
            self._map_out.publish(self._patch)
            for publisher, message in zip(self._outputs, self._published, strict=True):
                publisher.publish(message)
            return
        if self._heir and self._heir.is_waiting():
            return
        try:
            self._camera.intrinsics()
            if not self._pacer.admits(stamp_of(image)):
                return
            whole, lens = self._camera.read(image)
            whole = without_filled_holes(whole)
            depth = resample(whole, lens, self._keeper.vision.intrinsics)
        except InputError as error:
            self._trouble = str(error)
            return
        if len(self._waiting) == _MAX_WAITING_FRAMES:
            self._trouble = (
                "no odometry covers the depth: is `policy` running, on the camera's clock?"
            )
        self._waiting.append(_Frame(image.header, whole[None], lens, depth[None], received))
        self._release_frames()
        self._range.add(whole)

    def _release_frames(self) -> None:
        keeper = self._keeper
        while self._waiting and keeper.covers(stamp_of(self._waiting[0])):
            frame = self._waiting.popleft()
            if self._heir and not self._heir.give(keeper):
                self._lost_out.publish(Header(stamp=frame.header.stamp, frame_id=RESTARTED))
            self._heir = None
            if keeper.see(_ROBOT, frame.small, np.array([stamp_of(frame)]), self._upright)[0]:
                # The feet must not wait for the map, but a simulator goes on at the latent.
                in_lockstep = self.get_parameter("use_sim_time").value
                for send in (self._announce, self._map)[:: -1 if in_lockstep else 1]:
                    send(frame)
            self._trouble = keeper.refused[0]

    def _map(self, frame: _Frame) -> None:
        when = np.array([stamp_of(frame)]), np.array([self._upright])
        (patch,) = self._mapper.see(_ROBOT, frame.whole, frame.lens, *when)
        header = Header(stamp=frame.header.stamp, frame_id=self._frame)
        self._patch = compose.image(header, patch.rows())
        self._map_out.publish(self._patch)
        if self._placed_out.get_subscription_count() and (placed := self._mapper.frames.get(0)):
            self._placed_out.publish(compose.image(header, placed.rows()))

    def _announce(self, frame: _Frame) -> None:
        source, received = frame.header, frame.received
        keeper, header = self._keeper, Header(stamp=source.stamp, frame_id=self._policy_id)
        if keeper.lost[0]:
            self._loss, self._lost_at = keeper.lost[0], received
            self._lost_out.publish(Header(stamp=source.stamp, frame_id=self._loss))
        self._published = []
        # Each goes once it is made, so the frames are on their way while the poses are listed.
        for publisher, message in zip(self._outputs, self._messages(header), strict=True):
            publisher.publish(message)
            self._published.append(message)
        self.count_output(stamp_of(self._published[0]), received)

    def _messages(self, header: Header) -> Iterator[Message]:
        stack = self._keeper.stack
        yield compose.image(header, self._keeper.correction(_ROBOT).rows())
        yield compose.image(header, stack.depth[0].reshape(-1, stack.depth.shape[-1]))
        poses = [
            PoseStamped(header=compose.header(taken, self._frame), pose=compose.pose(pose))
            for taken, pose in zip(
                stack.stamps[0].clip(0), self._keeper.poses_in_odom(0), strict=True
            )
        ]
        yield Path(header=Header(stamp=header.stamp, frame_id=self._frame), poses=poses)


def main() -> None:
    yield_to_control()
    run_node(DepthBuffer, spin_perception)


if __name__ == "__main__":
    main()
