"""What the `policy` node tells a navigation stack: odometry, frames, and a scan of hazards."""

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Header

from nvm_control.guard.surroundings import SCAN_REACH
from nvm_control.nodes.transforms import Transforms
from nvm_control.odometry.odometry import TWIST_COVARIANCE
from nvm_control.policy.controller import Controller
from nvm_control.policy.policy import Policy
from nvm_perception.depth.frames import FRAME_PERIOD
from nvm_perception.geometry import Array, tilt_matrix
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import NvmNode
from nvm_perception.ros import topics

_BEARINGS = np.linspace(-np.pi, np.pi, 180, endpoint=False)


class NavigationOutput:
    def __init__(self, node: NvmNode, policy: Policy, controller: Controller) -> None:
        owns_tf = node.parameter("odom_tf", True, "False if a filter publishes odom to base_link.")
        self.frame = topics.ODOM_FRAME if owns_tf else topics.OWN_ODOM_FRAME  # As on `/tf`.
        self._controller = controller
        self._transforms = Transforms(node, policy.memory.vision.mount, owns_tf)
        self._odometry_out = node.create_publisher(Odometry, topics.ODOM, 50)
        self._reckoned_out = node.create_publisher(PoseStamped, topics.RECKONED, 50)
        self._legs_out = node.create_publisher(Image, topics.LEGS, 50)
        self._scan_out = node.create_publisher(LaserScan, topics.SCAN, 5)

    def publish_odometry(self, header: Header, gyro: Array) -> None:
        """Once for each state that the controller has sensed."""
        pose, velocity = self._controller.odometry.pose[0], self._controller.odometry.velocity[0]
        self._odometry = odometry = Odometry(header=header, child_frame_id=topics.TRUNK_FRAME)
        odometry.pose.pose = compose.pose(pose)
        odometry.pose.covariance = self._controller.estimator.covariance()[0].ravel()
        linear = compose.vector(velocity @ tilt_matrix(pose[3:]))
        odometry.twist.twist = Twist(linear=linear, angular=compose.vector(gyro))
        odometry.twist.covariance = TWIST_COVARIANCE.ravel()
        self.repeat_odometry()
        self._transforms.publish(header, pose)

    def repeat_odometry(self) -> None:
        legs = self._controller.odometry.legs[0].reshape(12, 3).astype("f4")
        self._legs_out.publish(compose.image(self._odometry.header, legs))
        header = Header(stamp=self._odometry.header.stamp, frame_id=topics.RECKONED_FRAME)
        reckoned = compose.pose(self._controller.estimator.reckoned[0])
        self._reckoned_out.publish(PoseStamped(header=header, pose=reckoned))
        self._odometry_out.publish(self._odometry)

    def publish_scan(self, stamp: float) -> None:
        """From where the robot is at this time, that of its last state."""
        if not self._scan_out.get_subscription_count():
            return
        scan = LaserScan(header=compose.header(stamp, topics.LEVEL_FRAME), scan_time=FRAME_PERIOD)
        scan.angle_min, scan.angle_max = float(_BEARINGS[0]), float(_BEARINGS[-1])
        scan.angle_increment, scan.range_max = float(np.diff(_BEARINGS)[0]), SCAN_REACH
        surroundings, place = self._controller.guard.surroundings, self._controller.place[0]
        scan.ranges = surroundings.scan(0, place, _BEARINGS).tolist()
        self._scan_out.publish(scan)
