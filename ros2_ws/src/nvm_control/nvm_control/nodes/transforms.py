"""The odometry and the calibrated camera on `/tf`, where `tf2_msgs` is installed."""

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped
from std_msgs.msg import Header

from nvm_perception.camera import Mount
from nvm_perception.geometry import (
    IDENTITY_POSE,
    Array,
    quat_multiply,
    quat_to_matrix,
    yaw_of,
    yaw_quat,
)
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # The ROS wheels from PyPI lack it.
    TFMessage = None


def _message(*links: tuple[Header, str, Array]) -> "TFMessage":
    """From each parent's header, its child and the child's pose."""
    stamped = []
    for header, child, pose in links:
        moved = Transform(translation=compose.vector(pose), rotation=compose.quaternion(pose[3:]))
        stamped.append(TransformStamped(header=header, child_frame_id=child, transform=moved))
    return TFMessage(transforms=stamped)


class Transforms:
    def __init__(self, node: NvmNode, mount: Mount, owns_odometry: bool = True) -> None:
        """Unless it `owns_odometry`, `base_link` is the root, for another node to place.

        The estimator's own frame, in which the maps lie, then hangs from the trunk.
        """
        self._owns_odometry = owns_odometry
        if TFMessage is not None:
            self._moving = node.create_publisher(TFMessage, "/tf", 100)
            fixed = node.create_publisher(TFMessage, "/tf_static", LATCHED)
            trunk, base = Header(frame_id=topics.TRUNK_FRAME), Header(frame_id=topics.BASE_FRAME)
            alias = (trunk, base.frame_id) if owns_odometry else (base, trunk.frame_id)
            camera = trunk, topics.CAMERA_FRAME, mount.optical_pose()
            fixed.publish(_message(camera, (*alias, IDENTITY_POSE)))

    def publish(self, header: Header, pose: Array) -> None:
        if TFMessage is not None:
            level, back = IDENTITY_POSE.copy(), pose[3:] * (1, -1, -1, -1)
            level[3:] = quat_multiply(back, yaw_quat(yaw_of(pose[3:])))
            trunk = Header(stamp=header.stamp, frame_id=topics.TRUNK_FRAME)
            odometry = header, topics.TRUNK_FRAME, pose
            if not self._owns_odometry:
                origin = np.concatenate([quat_to_matrix(back) @ -pose[:3], back])
                odometry = trunk, topics.OWN_ODOM_FRAME, origin
            self._moving.publish(_message(odometry, (trunk, topics.LEVEL_FRAME, level)))


class MovingFrame:
    """One that hangs from the estimator's frame, by whichever name that has."""

    def __init__(self, node: NvmNode, name: str) -> None:
        self._name, self._parent = name, topics.ODOM_FRAME
        if TFMessage is not None:
            self._moving = node.create_publisher(TFMessage, "/tf", 100)
            node.create_subscription(Header, topics.ODOM_ORIGIN, self._on_origin, LATCHED)

    def publish(self, header: Header, pose: Array) -> None:
        if TFMessage is not None:
            parent = Header(stamp=header.stamp, frame_id=self._parent)
            self._moving.publish(_message((parent, self._name, pose)))

    def _on_origin(self, origin: Header) -> None:
        self._parent = origin.frame_id or self._parent
