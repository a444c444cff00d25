"""What `nvm_round` shows of a round: for rviz, `nvm view`, and a bag's account."""

import json
import math
from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String

from nvm_control.nodes.transforms import MovingFrame
from nvm_control.rounds.follower import RoundFollower
from nvm_control.rounds.round import Round
from nvm_perception.geometry import Array, level_change, yaw_quat
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics
from nvm_perception.ros.pacer import Pacer

_TRUNK = 0.3  # m above the ground
_STRIDE, _MOST_POINTS = (
    0.2,
    5000,
)  # m between the walked path's points, and the newest that it keeps
_POSE_PERIOD, _PATH_PERIOD = 0.1, 2.0  # s


def _pose(point: Array) -> Array:
    """(7,) from x, y, z and yaw."""
    return np.r_[point[:3], yaw_quat(point[3])]


class RoundOutputs:
    def __init__(self, node: NvmNode, taught: Round) -> None:
        self._node, self._header = node, Header(frame_id=topics.ROUND_FRAME)
        self._walked: deque[PoseStamped] = deque(maxlen=_MOST_POINTS)
        self._last, self._said, self._told = np.full(2, math.inf), "", ""
        self._pose_pacer, self._path_pacer = Pacer(_POSE_PERIOD), Pacer(_PATH_PERIOD)
        self._status_out = node.create_publisher(String, topics.ROUND_STATUS, LATCHED)
        self._account_out = node.create_publisher(String, topics.ROUND_ACCOUNT, LATCHED)
        self._walked_out = node.create_publisher(Path, topics.ROUND_WALKED, LATCHED)
        self._pose_out = node.create_publisher(PoseStamped, topics.ROUND_POSE, 10)
        self._frame = MovingFrame(node, topics.ROUND_FRAME)
        path = Path(header=self._header, poses=[self._stamped(point) for point in taught.path[::2]])
        walls = np.pad(taught.walls(), ((0, 0), (0, 1)), constant_values=1).astype("f4")
        for kind, topic, message in (
            (Path, topics.ROUND_TAUGHT, path),
            (PointCloud2, topics.ROUND_MAP, compose.cloud(self._header, walls)),
            (String, topics.ROUND_PLACES, String(data=json.dumps(taught.summary()["places"]))),
        ):
            node.create_publisher(kind, topic, LATCHED).publish(message)

    def say(self, status: str) -> bool:
        """Returns whether it is news."""
        if is_news := status != self._said:
            self._said = status
            self._status_out.publish(String(data=status))
            self._node.get_logger().info(status)
        return is_news

    def show(self, follower: RoundFollower, header: Header, stamp: float, trunk: Array) -> None:
        """With the odometry's header, and its (7,) pose."""
        if (here := follower.pose) is not None and self._pose_pacer.admits(stamp):
            pose = _pose(here + np.array([0, 0, _TRUNK, 0]))
            own = Header(stamp=header.stamp, frame_id=topics.ROUND_FRAME)
            self._pose_out.publish(PoseStamped(header=own, pose=compose.pose(pose)))
            self._frame.publish(header, level_change(pose, trunk))
            if np.linalg.norm(here[:2] - self._last) > _STRIDE:
                self._last = here[:2]
                self._walked.append(self._stamped(here))
        is_due = self.say(follower.status) or self._path_pacer.admits(stamp)
        if is_due and (account := json.dumps(follower.report())) != self._told:
            self._told = account
            self._walked_out.publish(Path(header=self._header, poses=list(self._walked)))
            self._account_out.publish(String(data=account))

    def _stamped(self, point: Array) -> PoseStamped:
        return PoseStamped(header=self._header, pose=compose.pose(_pose(point)))
