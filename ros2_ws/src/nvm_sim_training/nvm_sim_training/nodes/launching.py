"""`nvm` commands as the actions of a launch file."""

from typing import Any

from launch import Action
from launch.actions import ExecuteProcess
from launch_ros.substitutions import ExecutableInPackage

from nvm_perception.nodes.launching import END_WITH_LAUNCH, Arguments

TRAINING_ARGUMENTS = {
    "config": ("", "A YAML file of the settings to change."),
    "minutes": ("", "Stop after this long."),
    "resume": ("false", "Go on with the run in `out`."),
    "courses": ("", "A folder of your own course files."),
    "from": ("", "A checkpoint to fine-tune, or shipped."),
    "device": ("cpu", "Or cuda."),
}


def nvm(*words: str, **options: Any) -> Action:
    program = ExecutableInPackage("nvm", "nvm_control")
    # After Ctrl-C, training finishes its iteration and saves it.
    return ExecuteProcess(
        cmd=[program, *words],
        prefix=END_WITH_LAUNCH,
        name="nvm",
        output="screen",
        sigterm_timeout="60",
        **options,
    )


def train(kind: str, given: Arguments, *extra: str, **options: Any) -> Action:
    names = ("out", "config", "minutes", "courses", "from", "device", *extra)
    flags = [f"--{name}={given[name]}" for name in names if given[name]]
    return nvm("train", kind, *flags, *["--resume"] * given.flag("resume"), **options)
