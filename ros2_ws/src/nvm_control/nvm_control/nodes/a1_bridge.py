"""`a1_bridge`: the real A1, behind the safety logic."""

from typing import Any

from nvm_control.hardware.a1.link import LOCAL_PORT, ROBOT_ADDRESS, ROBOT_PORT, Transport, UdpLink
from nvm_control.nodes.bridge_node import BridgeNode
from nvm_control.nodes.unitree_ros2_link import UnitreeRos2Link
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import run_node


class A1Bridge(BridgeNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("a1_bridge", **options)

    def open_link(self) -> Transport:
        if self.policy.robot.name == "go2":
            raise InputError("a Go2 must be handed over first: use go2_real.launch.py")
        transport = self.parameter("transport", "udp", "udp, or unitree_ros2.")
        address = self.parameter("robot_address", ROBOT_ADDRESS, "Of the motor controller.")
        port = self.parameter("robot_port", ROBOT_PORT, "Its UDP port.", (1, 65535))
        local_port = self.parameter("local_port", LOCAL_PORT, "Ours; 0 for any.", (0, 65535))
        if transport not in ("udp", "unitree_ros2"):
            raise InputError(f"transport is {transport!r} (valid: udp, unitree_ros2)")
        return UdpLink(address, port, local_port) if transport == "udp" else UnitreeRos2Link(self)


def main() -> None:
    run_node(A1Bridge, A1Bridge.run)


if __name__ == "__main__":
    main()
