"""The `policy` node's commands: `cmd_vel`, stamped or not, and the remote's sticks."""

from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data

from nvm_control.policy.command_watch import CommandWatch
from nvm_control.policy.commands import Commands
from nvm_perception.nodes.base import NvmNode
from nvm_perception.ros import topics


class CommandInput(Commands):
    def __init__(self, node: NvmNode, clock: Callable[[], float]) -> None:
        """A command counts from its receipt, on `clock`, whatever its stamp."""
        super().__init__()
        self._node, self._clock = node, clock
        self._watch = CommandWatch()
        node.watches.append(self._trouble)
        stamped = node.parameter("stamped_cmd_vel", False, "Take TwistStamped on cmd_vel itself.")
        self._kind = TwistStamped if stamped else Twist
        for kind, topic, remote in (
            (self._kind, topics.CMD_VEL, False),
            (TwistStamped, topics.CMD_VEL_STAMPED, False),
            (Twist, topics.REMOTE_VEL, True),
        ):
            take = partial(self._on_command, remote)
            node.create_subscription(kind, topic, take, qos_profile_sensor_data)

    def describe_silence(self) -> str:
        # ROS connects no publisher of another type, and says nothing of it.
        name = self._node.resolve_topic_name(topics.CMD_VEL)
        for publisher in self._node.get_publishers_info_by_topic(name):
            kind = publisher.topic_type.rpartition("/")[2]
            if kind != self._kind.__name__:
                setting = "true" if self._kind is Twist else "false"
                return f"cmd_vel carries {kind}, which is not heard: set stamped_cmd_vel:={setting}"
        return super().describe_silence()

    def _trouble(self) -> str:
        node, now = self._node, self._clock()
        if self._watch.flickers(now):
            names = map(node.resolve_topic_name, (topics.CMD_VEL, topics.CMD_VEL_STAMPED))
            rivals = [
                p.node_name for name in names for p in node.get_publishers_info_by_topic(name)
            ]
            if len(rivals) > 1:
                return f"{' and '.join(sorted(rivals))} fight over cmd_vel: leave one, or use a mux"
        return self._watch.too_slow(now)

    def _on_command(self, remote: bool, message: Twist | TwistStamped) -> None:
        twist = message.twist if isinstance(message, TwistStamped) else message
        self.receive(twist.linear.x, twist.angular.z, self._clock(), remote, twist.linear.y)
        if not remote:
            self._watch.add(self._clock(), (twist.linear.x, twist.angular.z, twist.linear.y))
