"""The robot's pose and joints, for a node that only draws them."""

from collections.abc import Callable
from contextlib import suppress

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from nvm_control.ros.messages import joints_of
from nvm_control.view.scribe import Body
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pose_of, stamp_of

# By best effort, for which a publisher keeps nothing and sends nothing twice.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class BodyInput:
    """Pairs each odometry with the newest joint angles."""

    def __init__(
        self,
        node: Node,
        on_body: Callable[[Body], None],
        on_joints: Callable[[], None] = lambda: None,
    ) -> None:
        self._on_body, self._after_joints = on_body, on_joints
        self._joint_pos: Array | None = None
        node.create_subscription(JointState, topics.JOINT_STATES, self._on_joints, NEWEST)
        node.create_subscription(Odometry, topics.ODOM, self._on_odometry, NEWEST)

    def _on_joints(self, joints: JointState) -> None:
        with suppress(InputError):  # Another publisher's, such as an arm's.
            self._joint_pos = joints_of(joints, "position")
            self._after_joints()

    def _on_odometry(self, odometry: Odometry) -> None:
        if self._joint_pos is not None:
            self._on_body(Body(stamp_of(odometry), pose_of(odometry.pose.pose), self._joint_pos))
