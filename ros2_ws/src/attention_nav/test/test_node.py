import itertools
import os
import time

import numpy as np
import pytest
from geometry_msgs.msg import PolygonStamped, PoseStamped, Twist
from nav_msgs.msg import Odometry
from programs import ATTENTION_NAV, result_of
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from attention_nav.agent.file import read_agent
from attention_nav.navigator.steering import Limits, Steering, clear_ahead
from attention_nav.nodes.attention_nav import GOAL, OVERLAY, PATCHES, STATUS, AttentionNav
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import compose
from nvm_perception.nodes.base import LATCHED, own_node
from nvm_perception.nodes.camera_output import CameraOutput
from nvm_sim_training.mujoco.render import render_depth

RNG, FLOOR = np.random.default_rng(0), [-9, -9, -1, 9, 9, 0]


def view(lens, *walls):
    boxes = np.array([[FLOOR, *walls]], float)
    pose = compose(np.array([0, 0, 0.29, 1, 0, 0, 0]), Mount().optical_pose())
    depth = render_depth(boxes, np.array([1 + len(walls)]), np.array([0]), pose[None], lens, 10)[0]
    return depth * RNG.normal(1, 0.005, depth.shape).astype(np.float32)


def wall_at(distance):
    return [0.27 + distance, -5, 0, 9, 5, 1]


@pytest.mark.parametrize("size", [(424, 240), (1280, 720), (64, 48)])
def test_the_guard_measures_a_wall_and_ignores_a_step(size):
    lens = Intrinsics.from_fov(*size)
    assert clear_ahead(view(lens, wall_at(0.6)), lens, Mount()) == pytest.approx(0.6, abs=0.02)
    assert clear_ahead(view(lens, [0.6, -5, 0, 9, 5, 0.15]), lens, Mount()) == np.inf
    assert clear_ahead(0 * view(lens), lens, Mount()) == 0


def test_the_agent_never_drives_at_a_near_wall():
    lens, steering = Intrinsics.from_fov(424, 240), Steering(read_agent("a1"), Mount(), Limits())
    assert max(steering.step(None, view(lens), lens)[0] for _ in range(5)) > 0.2
    assert steering.step(None, view(lens, wall_at(0.3)), lens)[0] == 0


def test_the_node_steers_within_its_limits_and_stops_when_the_camera_does():
    lens, limits = Intrinsics.from_fov(640, 480), {"max_speed": 0.2, "max_turn": 0.3}
    unbounded = {"radius": 0.0, "explore_seconds": 0.0}  # So that it needs no odometry.
    with own_node(AttentionNav, f"test_{os.getpid()}", limits | unbounded) as node:
        executor, camera = SingleThreadedExecutor(context=node.context), CameraOutput(node, lens)
        executor.add_node(node)
        commands, overlays, patches = [], [], []
        node.create_subscription(Twist, "cmd_vel", commands.append, 10)
        node.create_subscription(Image, OVERLAY, overlays.append, 10)
        node.create_subscription(PolygonStamped, PATCHES, patches.append, 10)
        deadline, stamp = time.monotonic() + 60, 1
        while min(len(overlays), len(patches)) < 5:
            camera.publish(stamp := stamp + 1, view(lens, wall_at(3)))
            for _ in range(10):
                executor.spin_once(0.01)
            assert time.monotonic() < deadline
        assert 0 < max(twist.linear.x for twist in commands) <= 0.2
        assert max(abs(twist.angular.z) for twist in commands) <= 0.3
        assert (overlays[0].encoding, len(patches[0].polygon.points)) == ("rgb8", 10)
        commands.clear()
        while Twist() not in commands:
            executor.spin_once(0.05)
            assert time.monotonic() < deadline
        assert "depth has stopped" in node.problem()


def test_the_node_answers_each_goal_and_leaves_cmd_vel_alone_between_them():
    lens = Intrinsics.from_fov(160, 90)
    with own_node(AttentionNav, f"test_{os.getpid()}", {"explore": False}) as node:
        executor, camera = SingleThreadedExecutor(context=node.context), CameraOutput(node, lens)
        executor.add_node(node)
        commands, statuses, stamps, odometry = [], [], itertools.count(1), Odometry()
        node.create_subscription(Twist, "cmd_vel", commands.append, 10)
        node.create_subscription(String, STATUS, lambda m: statuses.append(m.data), LATCHED)
        goals, poses = (
            node.create_publisher(PoseStamped, GOAL, 1),
            node.create_publisher(Odometry, "odom", 1),
        )
        origins = node.create_publisher(Header, "nvm/odom_origin", LATCHED)

        def until(done, located=True):
            deadline = time.monotonic() + 60
            while not done():
                if located:
                    poses.publish(odometry)
                camera.publish(next(stamps), view(lens))
                for _ in range(8):
                    executor.spin_once(0.005)
                assert time.monotonic() < deadline, statuses

        def send(frame, x):
            goal, heard = PoseStamped(header=Header(frame_id=frame)), len(statuses)
            goal.pose.position.x = x
            goals.publish(goal)
            until(lambda: len(statuses) > heard)
            return statuses[-1]

        odometry.pose.pose.orientation.z, odometry.pose.pose.orientation.w = 0.5**0.5, 0.5**0.5
        until(lambda: statuses == ["waiting"] and len(commands) >= 3)
        assert all(twist == Twist() for twist in commands)
        assert "not odom or base_link" in send("map", 3.0)
        assert "gave up" in send("odom", float("nan"))
        assert send("base_link", 3.0) == "going"
        until(lambda: commands[-1].linear.x > 0.1)
        until(lambda: "waiting for odom" in node.problem() and commands[-1] == Twist(), False)
        odometry.pose.pose.position.y = 2.8  # It faces +y.
        until(lambda: statuses[-1] == "arrived")
        last = next(stamps)
        until(lambda: next(stamps) > last + 30)
        sent = len(commands)
        until(lambda: next(stamps) > last + 50)
        assert (len(commands), commands[-1]) == (sent, Twist())
        assert send("odom", 5.0) == "going"
        origins.publish(Header())
        until(lambda: statuses[-1] == "gave up: the odometry began again")


@pytest.mark.slow
def test_in_the_joint_demo_the_a1_leaves_its_first_cell():
    result = result_of("demo", "--headless", "--seconds", 15, program=ATTENTION_NAV)
    assert result["cells"] >= 2
    assert not result["fell"]
