"""The real perception nodes, fed by hand: a restarted `depth_buffer` gets its frames back."""

import os
import time
from contextlib import ExitStack

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import compose as chain
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, own_node
from nvm_perception.nodes.depth_buffer import DepthBuffer
from nvm_perception.nodes.nvm_inference import NvmInference
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pose_of, stamp_of
from nvm_sim_training.mujoco.render import render_depth

LENS, FLOOR = Intrinsics.from_fov(64, 64), np.array([[[-9, -9, -1, 9, 9, 0.0]]])
DRIFT = np.array([3, -2, 1, 0.8, 0, 0, 0.6])  # Of the reckoning from `odom`.


class Robot(NvmNode):
    def __init__(self, **options):
        super().__init__("robot", **options)
        self.stacks, self.losses, self.latents, self.time = [], [], [], 100.0
        self.rng, depth = np.random.default_rng(0), topics.DEPTH_TOPICS[0]
        self.odometry = self.create_publisher(Odometry, topics.ODOM, 50)
        self.reckoned = self.create_publisher(PoseStamped, topics.RECKONED, 50)
        self.info = self.create_publisher(CameraInfo, topics.camera_info_topic(depth), 5)
        self.depth = self.create_publisher(Image, depth, 5)
        self.create_subscription(Path, topics.FRAME_POSES, lambda m: self.stacks.append(m), 5)
        self.create_subscription(Image, topics.LATENT, lambda m: self.latents.append(m), 5)
        self.create_subscription(
            Header, topics.MEMORY_LOST, lambda m: self.losses.append(m.frame_id), LATCHED
        )

    def show(self, x, period=0.1, nearest=0.0):
        self.time += period
        header, pose = compose.header(self.time), np.array([x, 0, 0.3, 1, 0, 0, 0])
        odometry, eye = Odometry(header=header), chain(pose, Mount().optical_pose())[None]
        odometry.pose.pose = compose.pose(pose)
        depth = render_depth(FLOOR, np.array([1]), np.array([0]), eye, LENS, 3.0)[0]
        reckoned = compose.pose(chain(DRIFT, pose))
        self.reckoned.publish(PoseStamped(header=header, pose=reckoned))
        self.odometry.publish(odometry)
        self.info.publish(compose.camera_info(header, LENS))
        depth *= self.rng.normal(1, 0.001, depth.shape).astype("f4")
        self.depth.publish(compose.image(header, depth * (depth > nearest)))


def spin(nodes, seconds):
    end = time.monotonic() + seconds
    executors = [SingleThreadedExecutor(context=node.context) for node in nodes]
    for node, executor in zip(nodes, executors, strict=True):
        executor.add_node(node)
    while time.monotonic() < end:
        for executor in executors:
            executor.spin_once(0.001)
    for node, executor in zip(nodes, executors, strict=True):
        executor.remove_node(node)


def show_until_answered(nodes, x):
    robot, deadline = nodes[0], time.monotonic() + 30
    answers = len(robot.latents)
    while len(robot.latents) == answers:
        assert time.monotonic() < deadline
        robot.show(x)
        spin(nodes, 0.06)


@pytest.mark.parametrize(("x", "kept"), [(1.0, True), (5.0, False)], ids=["here", "far away"])
def test_a_restarted_depth_buffer_gets_back_the_frames_of_this_place(x, kept):
    def start(stack, node):
        return stack.enter_context(own_node(node, f"held_{os.getpid()}_{kept}", {}))

    with ExitStack() as stack:
        robot, inference = start(stack, Robot), start(stack, NvmInference)
        with ExitStack() as first:
            nodes = robot, start(first, DepthBuffer), inference
            for place in np.linspace(0, 1, 11):
                show_until_answered(nodes, place)
            spin(nodes, 0.2)
        before = [stamp_of(pose) for pose in robot.stacks[-1].poses]
        spin([robot, inference], 1.0)
        robot.losses.clear()
        nodes = robot, start(stack, DepthBuffer), inference
        show_until_answered(nodes, x)
        spin(nodes, 0.2)
    after = [stamp_of(pose) for pose in robot.stacks[-1].poses]
    assert len(set(before)) > 4
    assert len(set(before) & set(after)) > 3 if kept else min(after) > max(before)
    assert bool(robot.losses) != kept
    places = np.array([pose_of(stamped.pose) for stamped in robot.stacks[-1].poses])
    assert places[0, 0] == pytest.approx(x)
    assert np.abs(places[:, 1:3] - (0, 0.3)).max() < 0.02


def test_a_slow_camera_and_its_minimum_range_are_named_in_the_diagnostics():
    namespace, reports, deadline = f"limits_{os.getpid()}", [""], time.monotonic() + 30
    with own_node(Robot, namespace, {}) as robot, own_node(DepthBuffer, namespace, {}) as buffer:
        hear = lambda report: reports.append(report.status[0].message)  # noqa: E731
        robot.create_subscription(DiagnosticArray, "diagnostics", hear, 10)
        while not any("at 5 Hz" in text and "range seems to be 0.6 m" in text for text in reports):
            assert time.monotonic() < deadline, reports
            robot.show(0.0, period=0.2, nearest=0.6)
            spin([robot, buffer], 0.05)
