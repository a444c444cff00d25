"""An executor for a node that handles hundreds of messages a second.

For every message, rclpy's own builds a new wait set, a timer and a task, which costs more than most
of our callbacks. This one keeps its wait set and calls them directly. It leaves the rest to rclpy.
"""

import math
import time
from collections.abc import Sequence
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

_LONGEST_WAIT = 0.1  # s. Signals, events and tasks do not end a wait, and are seen to this often.


class _AllButMessages(SingleThreadedExecutor):
    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription) and super().can_execute(entity)


class NodeExecutor:
    """Serves one node, in one thread. Its subscriptions' callbacks must be plain functions."""

    def __init__(self, node: Node) -> None:
        self._node, self._rest = node, _AllButMessages(context=node.context)
        self._rest.add_node(node)
        self._rest_served = -math.inf
        self._sizes: tuple[int, ...] = ()

    def spin(self) -> None:
        while True:
            self.spin_once()

    def spin_once(self, seconds: float = _LONGEST_WAIT) -> None:
        """Wait so long at most. Each subscription then gets one message, in the order of making."""
        node = self._node
        subscriptions = list(node.subscriptions)
        wait_set = self._wait(subscriptions, min(max(seconds, 0), _LONGEST_WAIT))
        if not node.context.ok():
            raise ExternalShutdownException
        ready = wait_set.get_ready_entities("subscription")
        asked = any(wait_set.get_ready_entities(kind) for kind in ("timer", "client", "service"))
        for subscription in [s for s in subscriptions if s.handle.pointer in ready]:
            _serve(subscription)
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


def _serve(subscription: Subscription) -> None:
    try:
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    except InvalidHandle:  # An earlier callback has destroyed it.
        return
    if taken is not None:
        # Since Iron, a callback may also take the message's info.
        kind = getattr(subscription, "_callback_type", None)
        subscription.callback(*(taken if kind and kind.name == "WithMessageInfo" else taken[:1]))
