"""The `policy` node's messages, on a simulated clock and with a drawn near map."""

import os
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from described_policy import described
from diagnostic_msgs.msg import DiagnosticArray
from drawn_maps import drawn_patch
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header, String

from nvm_control.nodes.policy import PolicyNode
from nvm_control.nodes.robot_node import state_messages
from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import Drive
from nvm_control.robot.state import RobotState
from nvm_control.ros.messages import TargetTag
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, own_node
from nvm_perception.ros import topics

STAND = np.array([Drive().stand_pose])
LEVEL = (np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), np.array([[0, 0, 9.81]]))
STANDING = RobotState(STAND, 0 * STAND, 0 * STAND, *LEVEL)
HEARD = {
    topics.JOINT_TARGETS: JointState,
    topics.ODOM: Odometry,
    topics.SCAN: LaserScan,
    topics.GUARD: String,
}


class Desk(ExitStack):
    """Stands in for the robot, the memory and the driver."""

    def __init__(self, folder, **parameters):
        super().__init__()
        namespace = f"/desk_{os.urandom(4).hex()}"
        parameters |= {"policy": str(described(folder)), "use_sim_time": True}
        self.node = self.enter_context(own_node(PolicyNode, namespace, parameters))
        self.own = self.enter_context(own_node(partial(NvmNode, "desk"), namespace, {}))
        self.executors = []
        for node in (self.node, self.own):
            self.executors.append(SingleThreadedExecutor(context=node.context))
            self.executors[-1].add_node(node)
        self.policy, self.now, self.heard, self.publishers = Policy(folder), 1.0, {}, {}
        self.latent = np.zeros((1, self.policy.memory.latent_size), "f4")
        self.patch = drawn_patch()
        for topic, kind in HEARD.items():
            self.own.create_subscription(kind, topic, self._keeper(topic), 10)
        self.send(topics.MODE, String(data="walk"))

    def _keeper(self, topic):
        return lambda message: self.heard.update({topic: message})

    def send(self, topic, message):
        if topic not in self.publishers:
            self.publishers[topic] = self.own.create_publisher(type(message), topic, LATCHED)
            self.await_discovery(topic)
        self.publishers[topic].publish(message)

    def await_discovery(self, topic):
        name, deadline = self.node.resolve_topic_name(topic), time.monotonic() + 20
        while not self.node.count_publishers(name):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def step(self, command):
        """Repeats every input until the node has answered the next state."""
        self.now += 0.02
        topic = topics.JOINT_TARGETS
        deadline, header = time.monotonic() + 20, compose.header(self.now, self.policy.id)
        while topic not in self.heard or self.heard[topic].header.stamp != header.stamp:
            assert time.monotonic() < deadline, self.node.problem()
            joints, imu = state_messages(self.now, STANDING)
            self.send(topics.JOINT_STATES, joints)
            self.send(topics.IMU, imu)
            self.send(topics.NEAR_MAP, compose.image(header, self.patch.rows()))
            self.send(topics.LATENT, compose.image(header, self.latent))
            self.send(*command)
            for executor in self.executors * 8:
                executor.spin_once(0.001)

    def drive(self, *command):
        """The tag of the targets after a few steps."""
        for _ in range(6):
            self.step(command)
        return TargetTag.parse(self.heard[topics.JOINT_TARGETS].header.frame_id)

    def draw_ledge(self, x):
        """And nothing has been seen behind."""
        self.patch = drawn_patch(
            lambda places: np.select([places.real > x, places.real < -0.6], [-np.inf, np.nan])
        )


def twist(forward, leftward=0.0):
    return Twist(linear=Vector3(x=forward, y=leftward))


def test_it_follows_either_kind_of_twist_and_reports_a_cut(tmp_path):
    with Desk(tmp_path) as desk:
        assert desk.drive(topics.CMD_VEL, twist(0.3, -0.2)).command == (0.3, 0, -0.2)
        assert "cut" not in desk.node.problem()
        assert desk.drive(topics.CMD_VEL_STAMPED, TwistStamped(twist=twist(2.0))).speed == 1
        assert "cut to the policy's limits: forward from -0.3 to 1 m/s" in desk.node.problem()
        odometry = desk.heard[topics.ODOM]
        for covariance in (odometry.pose.covariance, odometry.twist.covariance):
            assert np.linalg.eigvalsh(np.reshape(covariance, (6, 6))).min() > 0


def test_a_cmd_vel_that_is_slow_or_fought_over_is_named_in_the_diagnostics(tmp_path):
    with Desk(tmp_path) as desk:
        reports, rival = [""], desk.own.create_publisher(Twist, topics.CMD_VEL, 1)
        hear = lambda report: reports.append(report.status[0].message)  # noqa: E731
        desk.own.create_subscription(DiagnosticArray, "diagnostics", hear, 10)

        def repeat_until(words, command):
            deadline = time.monotonic() + 20
            while not any(words in report for report in reports):
                assert time.monotonic() < deadline, reports
                command()

        def fight():
            rival.publish(twist(0.0))
            desk.step((topics.CMD_VEL, twist(0.4)))

        def once_a_second():
            rival.publish(twist(0.4))
            for _ in range(50):
                desk.step((topics.MODE, String(data="walk")))

        repeat_until("cmd_vel comes at 1.0 Hz", once_a_second)
        repeat_until("desk and desk fight over cmd_vel", fight)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_stamped_cmd_vel_is_followed_or_else_named(tmp_path, stamped):
    with Desk(tmp_path, stamped_cmd_vel=stamped) as desk:
        assert desk.drive(topics.CMD_VEL, TwistStamped(twist=twist(0.3))).speed == 0.3 * stamped
        assert ("set stamped_cmd_vel:=true" in desk.node.problem()) != stamped


@pytest.mark.parametrize("guard", [True, False])
def test_a_ledge_is_in_the_scan_and_the_guard_says_why_it_stops(tmp_path, guard):
    with Desk(tmp_path, guard=guard) as desk:
        desk.draw_ledge(0.4)
        tag = desk.drive(topics.CMD_VEL, twist(0.4))
        assert (tag.speed, tag.guard) == ((0, "stop:drop:ahead") if guard else (0.4, ""))
        assert desk.heard[topics.GUARD].data == tag.guard
        assert ("the guard stops the robot: there is a drop" in desk.node.problem()) == guard
        scan = desk.heard[topics.SCAN]
        ahead = round(-scan.angle_min / scan.angle_increment)
        assert scan.ranges[ahead] == pytest.approx(0.4, abs=0.03)
        assert np.isinf(scan.ranges[ahead // 2])
        assert np.isnan(scan.ranges[0])


def test_a_lost_memory_asks_for_a_halt_with_its_cause(tmp_path):
    with Desk(tmp_path) as desk:
        assert desk.drive(topics.CMD_VEL, twist(0.4)).speed == 0.4
        desk.send(topics.MEMORY_LOST, Header(frame_id="it was carried away"))
        tag = desk.drive(topics.CMD_VEL, twist(0.4))
        assert (tag.speed, tag.halt) == (0, "it was carried away")
