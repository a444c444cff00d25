"""`nvm_recorder`: all that `nvm replay` needs, into a new bag."""

import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs import msg as nav
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, JointState, PointCloud2
from std_msgs.msg import Header, String

from nvm_control.hardware.disk import RESERVE_MB, check_new_bag, free_megabytes
from nvm_control.ros.setup_note import SETUP_TOPIC
from nvm_perception.bags.writer import BagWriter
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import home_path
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node, yield_to_control
from nvm_perception.nodes.depth_input import CameraInfoInput
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics

# Our own publishers are reliable, and keep only their last few messages, so none waits for us.
_OURS = {
    topics.JOINT_STATES: JointState,
    topics.IMU: Imu,
    topics.JOINT_TARGETS: JointState,
    topics.ODOM: nav.Odometry,
    topics.FRAME_POSES: nav.Path,
    topics.LATENT: Image,
    topics.CORRECTION: Image,
    topics.REMOTE_VEL: Twist,
    topics.ROUND_MARK: String,
    topics.ROUND_POSE: PoseStamped,
    "diagnostics": DiagnosticArray,
}
_LATCHED = {
    topics.MODE: String,
    topics.GUARD: String,
    SETUP_TOPIC: String,
    topics.MEMORY_LOST: Header,
    topics.ODOM_ORIGIN: Header,
    **dict.fromkeys((topics.ROUND_STATUS, topics.ROUND_PLACES, topics.ROUND_ACCOUNT), String),
    **dict.fromkeys((topics.ROUND_TAUGHT, topics.ROUND_WALKED), nav.Path),
    topics.ROUND_MAP: PointCloud2,
}
_QUEUE = 200
_LOW_DISK = 120  # s of recording left
_LAST_MESSAGES = 0.5  # s to go on after a signal, for the queues and the other nodes' last words.


class Recording(BagWriter):
    def __init__(
        self,
        node: Node,
        path: Path,
        now_ns: Callable[[], int],
        reliable: bool,
        depth: str = "",
        stamped_cmd_vel: bool = False,
    ) -> None:
        """Other programs' topics are heard `reliable`, or by best effort, which matches any."""
        super().__init__(path)
        self.failure = ""  # Why it ended early.
        # Set at the end, as a camera that outlasts the robot reads as a dropout.
        self.ours_only = False
        self._now_ns, self._open = now_ns, True
        images = (depth,) if depth else topics.DEPTH_TOPICS
        others = {name: CompressedImage if topics.is_compressed(name) else Image for name in images}
        others[topics.CMD_VEL] = TwistStamped if stamped_cmd_vel else Twist
        others[topics.CMD_VEL_STAMPED] = TwistStamped
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        CameraInfoInput(
            node, [*map(topics.camera_info_topic, images)], partial(self._keep, CameraInfo), True
        )
        for kinds, qos in (
            (_LATCHED, QoSProfile(depth=_QUEUE, durability=LATCHED.durability)),
            (_OURS, QoSProfile(depth=_QUEUE)),
            (others, QoSProfile(depth=_QUEUE, reliability=reliability)),
        ):
            for name, kind in kinds.items():
                node.create_subscription(kind, name, partial(self._keep, kind, name), qos, raw=True)

    def _keep(self, kind: type, name: str, cdr: bytes) -> None:
        if not self._open or (self.ours_only and name not in _OURS | _LATCHED):
            return
        type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        latched = name in _LATCHED or kind is CameraInfo
        try:
            self.write(f"/{name.lstrip('/')}", type_name, self._now_ns(), cdr, latched)
        except OSError as error:
            self.abandon(error.strerror or str(error))

    def abandon(self, cause: str) -> None:
        """Keep what was written, and write no more."""
        self.failure = self.failure or cause
        self.close()

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        try:
            super().close()
        except OSError as error:
            self.failure = self.failure or error.strerror or str(error)


class BagRecorder(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_recorder", **options)
        if not (bag := self.parameter("bag", "", "The new bag's folder.")):
            raise InputError("set the parameter `bag` to the folder of a new bag")
        depth = self.parameter(
            "depth_topic", "", "Raw or compressedDepth; empty for a RealSense's."
        )
        stamped = self.parameter("stamped_cmd_vel", False, "cmd_vel carries TwistStamped.")
        clock, self._path = self.get_clock(), home_path(bag)
        check_new_bag(self._path)
        self._recording = Recording(
            self, self._path, lambda: clock.now().nanoseconds, False, depth, stamped
        )
        self._first = time.monotonic(), free_megabytes(self._path)

    def problem(self) -> str:
        free, (began, free_then) = free_megabytes(self._path), self._first
        if free < RESERVE_MB:
            self._recording.abandon("the disk is full")
        elif not self._path.exists():
            self._recording.abandon("its folder is gone")
        if self._recording.failure:
            return f"NOT RECORDING any more to {self._path}: {self._recording.failure}"
        if free - RESERVE_MB < _LOW_DISK * (free_then - free) / (time.monotonic() - began):
            return f"the disk of {self._path} has room for under {_LOW_DISK // 60} more minutes"
        return ""

    def figures(self) -> dict[str, object]:
        return {"free_mb": round(free_megabytes(self._path))}

    def run(self) -> None:
        # These replace the handlers of rclpy, which would close ROS over full queues.
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        executor = NodeExecutor(self)
        while not stopping.is_set():
            executor.spin_once(0.1)
        self._recording.ours_only = True
        deadline = time.monotonic() + _LAST_MESSAGES
        while time.monotonic() < deadline:
            executor.spin_once(0.02)

    def destroy_node(self) -> None:
        self._recording.close()
        super().destroy_node()


def main() -> None:
    yield_to_control()
    run_node(BagRecorder, BagRecorder.run)


if __name__ == "__main__":
    main()
