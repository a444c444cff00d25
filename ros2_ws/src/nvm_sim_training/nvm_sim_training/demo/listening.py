"""Filling a `Perception` from a robot's topics, and commanding it on `cmd_vel`."""

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from numpy.typing import ArrayLike
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import String

from attention_nav.navigator.barriers import scan_points
from nvm_perception.nodes.base import LATCHED
from nvm_perception.ros import topics
from nvm_sim_training.demo.sight import Perception

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def twist_of(command: ArrayLike) -> Twist:
    forward, turn, leftward = np.asarray(command, float).tolist()
    return Twist(linear=Vector3(x=forward, y=leftward), angular=Vector3(z=turn))


def listen(node: Node, sight: Perception, maps: bool = True) -> None:
    """The verdict and, with `maps`, the terrain and the scan. Those cost the nodes some time."""

    def on_verdict(verdict: String) -> None:
        sight.verdict = verdict.data

    def on_cloud(cloud: PointCloud2) -> None:
        sight.cloud = np.frombuffer(cloud.data, np.float32).reshape(-1, 4)

    def on_scan(scan: LaserScan) -> None:
        sight.obstacles = scan_points(np.array(scan.ranges), scan.angle_min, scan.angle_increment)

    node.create_subscription(String, topics.GUARD, on_verdict, LATCHED)
    if maps:
        node.create_subscription(PointCloud2, topics.TERRAIN, on_cloud, 1)
        node.create_subscription(LaserScan, topics.SCAN, on_scan, NEWEST)
