"""The real Go2. It keeps its own controller until you ask it to stand: see docs/go2.md."""

from launch import Action, LaunchDescription

from nvm_control.nodes import real_launch
from nvm_perception.errors import InputError
from nvm_perception.nodes.launching import Arguments, describe_launch

ARGUMENTS = {
    **{name: value for name, value in real_launch.ARGUMENTS.items() if name != "discovery"},
    "interface": (None, "The network interface of the robot's cable; localhost for `nvm emulate`."),
}


def build(given: Arguments) -> list[Action]:
    if given["interface"].lower() in ("", "subnet"):
        raise InputError("interface must name the one network interface that leads to the robot")
    # A real robot's topics are at the root, whatever our namespace. The emulator's are beside ours.
    emulated = given["interface"].lower() in ("localhost", "lo")
    bridge = {"robot_namespace": "" if emulated else "/"}
    return real_launch.real_robot(given, "go2_bridge", bridge, "go2")


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
