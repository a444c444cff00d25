"""The real A1. It starts limp: see docs/deploy.md."""

from launch import Action, LaunchDescription

from nvm_control.hardware.a1.link import LOCAL_PORT, ROBOT_ADDRESS, ROBOT_PORT
from nvm_control.nodes import real_launch
from nvm_perception.nodes.launching import Arguments, describe_launch

ARGUMENTS = {
    **real_launch.ARGUMENTS,
    "transport": ("udp", "Or unitree_ros2."),
    "robot_address": (ROBOT_ADDRESS, "127.0.0.1 for `nvm emulate`."),
    "robot_port": (str(ROBOT_PORT), "The robot's UDP port."),
    "local_port": (str(LOCAL_PORT), "Ours; 0 for any."),
}


def build(given: Arguments) -> list[Action]:
    link = {
        **{name: given[name] for name in ("transport", "robot_address")},
        **{name: given.number(name, int) for name in ("robot_port", "local_port")},
    }
    return real_launch.real_robot(given, "a1_bridge", link, "a1")


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
