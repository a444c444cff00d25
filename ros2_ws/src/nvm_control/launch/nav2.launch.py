"""Nav2 within our nodes' network bounds. With ROS's own, it relays any host to `cmd_vel`."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import Action, LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import PushRosNamespace, SetRemap

from nvm_control.nodes.launching import how_to_install, is_installed
from nvm_perception.errors import InputError
from nvm_perception.nodes.launching import NODE_ARGUMENTS, Arguments, describe_launch

NAV2 = "nav2_bringup"
ARGUMENTS = {
    **NODE_ARGUMENTS,
    "params_file": (str(Path(__file__).parents[1] / "config" / "nav2.yaml"), "Nav2's parameters."),
    "use_sim_time": ("false", "True beside sim.launch.py."),
}


def build(given: Arguments) -> list[Action]:
    if not is_installed(NAV2):
        raise InputError(f"Nav2 is not installed: run `{how_to_install(NAV2)}`")
    file = Path(get_package_share_directory(NAV2), "launch", "navigation_launch.py")
    # An included file inherits our launch arguments.
    nav2 = IncludeLaunchDescription(PythonLaunchDescriptionSource(str(file)))
    # A costmap has a namespace of its own, so its parameters can name the scan only from the root.
    root = "/".join(["", *filter(None, given["namespace"].split("/"))])
    moved = [SetRemap(f"/{name}", f"{root}/{name}") for name in ("scan", "clock") if root]
    return [GroupAction([PushRosNamespace(given["namespace"]), *moved, nav2])]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
