"""What our launch files share."""

from pathlib import Path
from typing import Any

from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_directory
from launch import Action
from launch.actions import LogInfo

from nvm_control.robot.looks import shapes_of
from nvm_control.robot.spec import robot_named
from nvm_control.robot.urdf import build_urdf
from nvm_perception.nodes.launching import Arguments, node

PILOT_ARGUMENTS = {
    "policy": ("", "Folder of an exported policy. By default the shipped one."),
    "calibration": ("", "The camera's calibration file, as `nvm doctor` writes it."),
    "robot": ("", "a1, go2, or a robot's description file."),
    "guard": ("true", "Go only over seen ground, and touch nothing."),
    "stamped_cmd_vel": ("false", "cmd_vel carries TwistStamped."),
    "odom_tf": ("true", "Publish the transform from odom. False where a filter does."),
    "depth_unit": ("0.0", "Metres in one count of depth; 0 for the encoding's own."),
    "rviz": ("false", "Show the robot, its depth, its maps, the guard and the round."),
}


def policy_parameters(given: Arguments) -> dict[str, Any]:
    return {name: given[name] for name in ("policy", "calibration", "robot") if name in given}


def pilot_nodes(
    given: Arguments, simulated: bool, depth_topic: str = "", **options: Any
) -> list[Action]:
    """From depth and robot states to joint targets, with the nodes that display them."""
    shared = policy_parameters(given) | {"use_sim_time": simulated}
    given = Arguments({name: default for name, (default, _) in PILOT_ARGUMENTS.items()} | given)
    depth = {"depth_topic": depth_topic, "depth_unit": given.number("depth_unit", float)}
    steering = {name: given.flag(name) for name in ("guard", "stamped_cmd_vel", "odom_tf")}
    actions = [
        node(given, "nvm_perception", "depth_buffer", shared | depth, **options),
        node(given, "nvm_perception", "nvm_inference", shared, **options),
        node(given, "nvm_control", "policy", shared | steering, **options),
    ]
    robot = robot_named(given["robot"] or "a1")
    urdf = build_urdf(robot, shapes_of(robot))
    model = {"robot_description": urdf, "use_sim_time": simulated}
    actions.append(_if_installed(given, "robot_state_publisher", model))
    if given.flag("rviz"):
        layout = Path(get_package_share_directory("nvm_control"), "rviz", "nvm.rviz")
        words, drawn = ["-d", str(layout)], {"robot": given["robot"], "use_sim_time": simulated}
        actions.append(node(given, "nvm_control", "nvm_markers", drawn | depth))
        actions.append(_if_installed(given, "rviz2", {"use_sim_time": simulated}, arguments=words))
    return actions


def is_installed(package: str) -> bool:
    try:
        get_package_prefix(package)
    except PackageNotFoundError:
        return False
    return True


def how_to_install(package: str) -> str:
    return f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"


def _if_installed(given: Arguments, package: str, values: dict[str, Any], **options: Any) -> Action:
    if is_installed(package):
        return node(given, package, package, values, **options)
    return LogInfo(msg=f"Warning: going on without {package}. For it: {how_to_install(package)}")
