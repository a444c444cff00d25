"""An executor for a node that handles hundreds of messages a second.

For every message, rclpy's own builds a new wait set, a timer and a task, which costs more than most
of our callbacks. This one keeps its wait set and calls them directly. It leaves the rest to rclpy.

That takes rclpy's wait set and handles, which it does not promise to keep. So on any release but
the one that the tests run on, everything is left to rclpy's public executor.
"""

import inspect
import math
import time
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any
from weakref import WeakKeyDictionary

from rclpy.exceptions import InvalidHandle
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.subscription import Subscription

_LONGEST_WAIT = 0.1  # s. Signals, events and tasks do not end a wait, and are seen to this often.
TESTED_RELEASE = "7.1."  # Of rclpy: Jazzy's.


def is_tested_release() -> bool:
    return any(
        rclpy.version.startswith(TESTED_RELEASE) for rclpy in metadata.distributions(name="rclpy")
    )


class _AllButMessages(SingleThreadedExecutor):
    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription) and super().can_execute(entity)


class NodeExecutor:
    """Serves one node, in one thread. Its subscriptions' callbacks must be plain functions."""

    def __init__(self, node: Node) -> None:
        self._node, self._is_direct = node, is_tested_release()
        kind = _AllButMessages if self._is_direct else SingleThreadedExecutor
        self._rest = kind(context=node.context)
        self._takes_info: WeakKeyDictionary[Subscription, bool] = WeakKeyDictionary()
        self._rest.add_node(node)
        self._rest_served = -math.inf
        self._sizes: tuple[int, ...] = ()

    def spin(self) -> None:
        while True:
            self.spin_once()

    def spin_once(self, seconds: float = _LONGEST_WAIT) -> None:
        """Wait so long at most. Subscriptions take turns, a message each, oldest first."""
        node, seconds = self._node, min(max(seconds, 0), _LONGEST_WAIT)
        if not self._is_direct:
            self._rest.spin_once(seconds)
            if not node.context.ok():
                raise ExternalShutdownException
            return
        subscriptions = list(node.subscriptions)
        wait_set = self._wait(subscriptions, seconds)
        if not node.context.ok():
            raise ExternalShutdownException
        ready = wait_set.get_ready_entities("subscription")
        asked = any(wait_set.get_ready_entities(kind) for kind in ("timer", "client", "service"))
        for subscription in [s for s in subscriptions if s.handle.pointer in ready]:
            self._serve(subscription)
        due = asked or time.monotonic() - self._rest_served > _LONGEST_WAIT
        if due and node.context.ok():
            self._rest_served = time.monotonic()
            self._rest.spin_once(0)

    def release(self) -> None:
        """Before the node goes to another executor."""
        self._rest.remove_node(self._node)

    def _wait(self, subscriptions: Sequence[Subscription], seconds: float) -> Any:
        node = self._node
        timers, clients, services = list(node.timers), list(node.clients), list(node.services)
        sizes = len(subscriptions), 0, len(timers), len(clients), len(services), 0
        if sizes != self._sizes:
            from rclpy.impl.implementation_singleton import rclpy_implementation

            self._wait_set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
            self._sizes = sizes
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, entities in (
            (wait_set.add_subscription, subscriptions),
            (wait_set.add_timer, timers),
            (wait_set.add_client, clients),
            (wait_set.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        wait_set.wait(round(seconds * 1e9))
        return wait_set

    def _serve(self, subscription: Subscription) -> None:
        try:
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        except InvalidHandle:  # An earlier callback has destroyed it.
            return
        if subscription not in self._takes_info:
            self._takes_info[subscription] = _needs_two(subscription.callback)
        if taken is not None:
            subscription.callback(*(taken if self._takes_info[subscription] else taken[:1]))


def _needs_two(callback: Callable[..., object]) -> bool:
    """Whether it takes the message's info too."""
    try:
        inspect.signature(callback).bind(None)
    except TypeError:
        return True
    return False
