"""The Go2's topics and services, as unitree_ros2 names them."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from nvm_control.hardware.go2.bus import LOWCMD, LOWSTATE, SERVICES, Answer, Call
from nvm_perception.errors import InputError

# Best effort matches every publisher, and never makes one wait for us.
NEWEST = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)

_MAX_TAKEN = 16  # Messages a cycle, so that a flood cannot hold up the commands.


def message_packages() -> tuple[Any, Any]:
    """`unitree_go.msg` and `unitree_api.msg`."""
    try:
        import unitree_api.msg
        import unitree_go.msg
    except ImportError:
        raise InputError(
            "a Go2 needs unitree_go and unitree_api, the messages of unitree_ros2: "
            "build and source them, as docs/go2.md shows"
        ) from None
    return unitree_go.msg, unitree_api.msg


class PolledNode(Node):
    """No executor serves it. Waking one for each message would cost more than all the rest."""

    def __init__(self, owner: Node, namespace: str) -> None:
        super().__init__(
            f"{owner.get_name()}_wire",
            namespace=namespace or owner.get_namespace(),
            context=owner.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )

    def inbox(self, kind: Any, topic: str, raw: bool = False) -> Subscription:
        """Streams are taken `raw`, as bytes; requests and answers reliably, as objects."""
        return self.create_subscription(kind, topic, lambda _: None, NEWEST if raw else 10, raw=raw)


def take(inbox: Subscription) -> list[Any]:
    """What has arrived, oldest first."""
    messages: list[Any] = []
    with inbox.handle:
        while len(messages) < _MAX_TAKEN:
            if (taken := inbox.handle.take_message(inbox.msg_type, inbox.raw)) is None:
                break
            messages.append(taken[0])
    return messages


class Go2Bus:
    def __init__(self, owner: Node, namespace: str) -> None:
        go, self._api = message_packages()
        self._node = node = PolledNode(owner, namespace)
        self._states = node.inbox(go.LowState, LOWSTATE, raw=True)
        self._commands = node.inbox(go.LowCmd, LOWCMD, raw=True)
        self._answers = node.inbox(self._api.Response, f"api/{SERVICES[0]}/response")
        self._out = node.create_publisher(go.LowCmd, LOWCMD, 1)  # A late command is of no use.
        self._requests = {
            service: node.create_publisher(self._api.Request, f"api/{service}/request", 10)
            for service in SERVICES
        }

    def states(self) -> list[bytes]:
        return take(self._states)

    def commands(self) -> list[bytes]:
        return take(self._commands)

    def answers(self) -> list[Answer]:
        responses = take(self._answers)
        return [Answer(r.header.identity.id, r.header.status.code, r.data) for r in responses]

    def robots(self) -> int:
        return self._node.count_publishers(self._states.topic_name)

    def publish(self, command: bytes) -> None:
        self._out.publish(command)

    def request(self, identity: int, call: Call, parameter: str) -> None:
        request = self._api.Request(parameter=parameter)
        service, request.header.identity.api_id = call.value
        request.header.identity.id = identity
        self._requests[service].publish(request)

    def close(self) -> None:
        self._node.destroy_node()
