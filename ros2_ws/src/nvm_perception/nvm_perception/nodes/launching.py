"""Launch files as plain functions of their arguments."""

from collections.abc import Callable, Mapping
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from nvm_perception.errors import InputError
from nvm_perception.files.threads import ONE_THREAD
from nvm_perception.ros.discovery import discovery_variables
from nvm_perception.ros.topics import GLOBAL_TOPICS

Declared = Mapping[str, tuple[str | None, str]]  # Name: default, description.

# On SIGTERM or SIGKILL, `ros2 launch` ends and leaves its programs running.
END_WITH_LAUNCH = "setpriv --pdeathsig TERM"

NODE_ARGUMENTS: Declared = {
    "namespace": ("", "Of every node and topic."),
    "discovery": ("localhost", "Or an interface, or subnet. Anyone there can move the robot."),
}


class Arguments(dict[str, str]):
    def flag(self, name: str) -> bool:
        """Strict, so that a misspelt `dry_run` never reads as false."""
        if self[name].lower() not in ("true", "false", "1", "0"):
            raise InputError(f"{name}:={self[name]} must be true or false")
        return self[name].lower() in ("true", "1")

    def reach(self) -> str:
        """Who can find the nodes, as `discovery_variables` takes it."""
        return self.get("interface") or self.get("discovery", "localhost")

    def number(self, name: str, kind: type) -> Any:
        try:
            return kind(self[name])
        except ValueError:
            raise InputError(f"{name}:={self[name]} must be a number") from None


def describe_launch(
    declared: Declared, build: Callable[[Arguments], list[Action]]
) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Action]:
        given = Arguments({name: context.launch_configurations[name] for name in declared})
        variables = discovery_variables(given.reach()) | ONE_THREAD
        return [*(SetEnvironmentVariable(*pair) for pair in variables.items()), *build(given)]

    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in declared.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def node(
    given: Arguments, package: str, executable: str, values: Mapping[str, Any], **options: Any
) -> Action:
    """The global topics move into the namespace too, so that two robots never mix."""
    root = "/".join(["", *filter(None, given["namespace"].split("/"))])
    return Node(
        package=package,
        executable=executable,
        namespace=(root + options.pop("below", "")) or None,
        parameters=[{name: ParameterValue(v, value_type=type(v)) for name, v in values.items()}],
        remappings=[(f"/{name}", f"{root}/{name}") for name in GLOBAL_TOPICS if root],
        output="screen",
        prefix=f"{END_WITH_LAUNCH} {options.pop('prefix', '')}",
        exec_name=executable,  # In the log, which would otherwise go by the prefix.
        **options,
    )
