"""Our executor against rclpy's own."""

import os
import time

import pytest
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from nvm_perception.nodes import executor as ours
from nvm_perception.nodes.base import own_node
from nvm_perception.nodes.executor import NodeExecutor


@pytest.fixture(params=[ours.TESTED_RELEASE, "none"], ids=["direct", "public"])
def node(request, monkeypatch):
    monkeypatch.setattr(ours, "TESTED_RELEASE", request.param)
    with own_node(lambda **options: Node("served", **options), f"test_{os.getpid()}", {}) as made:
        yield made


def test_the_release_that_is_served_directly_is_the_one_under_test():
    assert ours.is_tested_release() == (os.environ.get("ROS_DISTRO", "jazzy") == "jazzy")


def rclpy_executor(node):
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    return executor


def spin_until(executor, reached):
    deadline = time.monotonic() + 20
    while not reached():
        assert time.monotonic() < deadline
        executor.spin_once(0.05)


def queued(node, topic, *words):
    """Within one process, a message has arrived when `publish` returns."""
    publisher = node.create_publisher(String, topic, 10)
    while not publisher.get_subscription_count():
        time.sleep(0.01)
    for word in words:
        publisher.publish(String(data=word))


@pytest.mark.parametrize("make", [NodeExecutor, rclpy_executor])
def test_subscriptions_take_turns_in_the_order_of_their_making(node, make):
    heard = []
    node.create_subscription(String, "first", lambda message: heard.append(message.data), 10)
    node.create_subscription(String, "raw", lambda cdr: heard.append(chr(cdr[8])), 10, raw=True)
    node.create_subscription(
        String, "timed", lambda m, info: heard.append(m.data * (info["source_timestamp"] > 0)), 10
    )
    queued(node, "timed", "c", "f")
    queued(node, "raw", "b", "e")
    queued(node, "first", "a", "d")
    spin_until(make(node), lambda: len(heard) == 6)
    assert "".join(heard) == "abcdef"


def test_timers_and_services_are_served_under_a_flood(node):
    flood, ticks = node.create_publisher(String, "flood", 10), []
    node.create_subscription(String, "flood", flood.publish, 10)
    queued(node, "flood", "again")
    node.create_timer(0.01, lambda: ticks.append(1))
    node.create_service(Trigger, "stop", lambda *_: Trigger.Response(message="stopped"))
    client, executor = node.create_client(Trigger, "stop"), NodeExecutor(node)
    spin_until(executor, client.service_is_ready)
    answer = client.call_async(Trigger.Request())
    spin_until(executor, lambda: answer.done() and len(ticks) > 2)
    assert answer.result().message == "stopped"


def test_a_callback_may_end_one_subscription_and_make_another(node):
    heard, executor = [], NodeExecutor(node)

    def replace(_):
        node.destroy_subscription(ended)
        node.create_subscription(String, "new", lambda message: heard.append(message.data), 10)
        queued(node, "new", "new")

    node.create_subscription(String, "first", replace, 10)
    ended = node.create_subscription(String, "old", lambda message: heard.append(message.data), 10)
    queued(node, "old", "old")
    queued(node, "first", "go")
    spin_until(executor, lambda: heard)
    assert heard == ["new"]


def test_spinning_ends_with_a_callback_s_error_or_with_the_context(node):
    executor = NodeExecutor(node)
    node.create_subscription(String, "bad", lambda message: int(message.data), 10)
    node.create_subscription(String, "end", lambda _: node.context.shutdown(), 10)
    queued(node, "bad", "word")
    with pytest.raises(ValueError, match="word"):
        executor.spin()
    queued(node, "end", "")
    with pytest.raises(ExternalShutdownException):
        executor.spin()
