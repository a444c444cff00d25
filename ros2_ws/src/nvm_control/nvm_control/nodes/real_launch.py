"""What the launch files of the real robots share."""

import signal
from collections.abc import Mapping
from typing import Any

from launch import Action, LaunchContext
from launch.actions import EmitEvent, LogInfo, Shutdown
from launch.events.process import ProcessExited, SignalProcess

from nvm_control.hardware.disk import check_new_bag
from nvm_control.hardware.realsense import DRIVER, driver_parameters
from nvm_control.nodes import launching
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import home_path
from nvm_perception.nodes.launching import NODE_ARGUMENTS, Arguments, node
from nvm_perception.ros.topics import DEPTH_TOPICS

# At Ctrl-C the bridge lays the robot down, or waits on stairs for a person. A robot halts best
# with its depth and its policy, so those ignore the signal, and end after the bridge.
_UNHURRIED = {"sigterm_timeout": "86400"}  # s
_OUTLIVING = {**_UNHURRIED, "prefix": "env --block-signal=INT"}

ARGUMENTS = {
    **launching.PILOT_ARGUMENTS,
    **NODE_ARGUMENTS,
    "dry_run": ("false", "Run everything, and never stiffen a motor."),
    "require_remote": ("true", "Walk only while the remote, and so its stop, is on."),
    "camera": ("true", "Start the driver; false; or remote, for one on another computer."),
    "serial_no": ("", "Of the camera, where there are several."),
    "colour": ("false", "Also publish colour, for an agent that steers by it."),
    "depth_topic": ("", "Raw or compressedDepth. By default a RealSense's."),
    "depth_profile": ("424,240,30", "Width, height and rate. Over USB 2, use 480,270,30."),
    "record": ("", "Record all that `nvm replay` needs to this new bag."),
    "round": ("", "A recorded round, which it repeats on `nvm round go`."),
    "pictures": ("", "A folder for a picture of each of that round's places."),
}


def _camera_driver(given: Arguments) -> Action:
    values = driver_parameters(given["depth_profile"], given["serial_no"], given.flag("colour"))
    if not launching.is_installed(DRIVER):
        advice = f"run `{launching.how_to_install(DRIVER)}`, or pass camera:=false"
        raise InputError(f"the camera's driver is not installed: {advice}")
    return node(
        given, DRIVER, f"{DRIVER}_node", values, name="camera", below="/camera", **_OUTLIVING
    )


def _recorder(given: Arguments, depth_topic: str) -> Action:
    def warn(_: ProcessExited, context: LaunchContext) -> list[Action]:
        """Ending the launch here would drop a robot that is walking."""
        text = "Warning: NOT RECORDING any more, as the recorder has ended."
        return [] if context.is_shutdown else [LogInfo(msg=text)]

    check_new_bag(home_path(given["record"]))
    values = {"bag": given["record"], "depth_topic": depth_topic}
    stamped = {"stamped_cmd_vel": given.flag("stamped_cmd_vel")}
    return node(given, "nvm_control", "nvm_recorder", values | stamped, on_exit=warn, **_OUTLIVING)


def _round(given: Arguments) -> Action:
    """It ends at Ctrl-C, before the robot lies down."""
    if not home_path(given["round"]).is_file():
        raise InputError(f"round:={given['round']} is not a file")
    values = launching.policy_parameters(given) | {
        name: given[name] for name in ("round", "pictures")
    }
    return node(
        given, "nvm_control", "nvm_round", values | {"pause": float(bool(given["pictures"]))}
    )


def real_robot(
    given: Arguments, bridge: str, values: Mapping[str, Any], robot: str
) -> list[Action]:
    """The camera, the program `bridge` with its own `values`, and the pilot."""
    given["robot"] = given["robot"] or robot
    actions, depth_topic = [], given["depth_topic"]
    if given["camera"] == "remote":
        if given.reach() == "localhost":
            advice = "discovery:=INTERFACE or discovery:=subnet, on a network that you trust"
            raise InputError(f"camera:=remote needs {advice}")
        depth_topic = depth_topic or f"{DEPTH_TOPICS[-1]}/compressedDepth"
    elif given.flag("camera"):
        actions.append(_camera_driver(given))
    if given["record"]:
        actions.append(_recorder(given, depth_topic))
    if given["round"]:
        actions.append(_round(given))
    flags = {name: given.flag(name) for name in ("dry_run", "require_remote")}
    values = {**launching.policy_parameters(given), **values, **flags}
    actions += launching.pilot_nodes(given, False, depth_topic, **_OUTLIVING)

    def is_ours(process: Action) -> bool:
        return process in actions and "pid" in (process.process_details or {})

    end_the_rest = EmitEvent(
        event=SignalProcess(signal_number=signal.SIGTERM, process_matcher=is_ours)
    )
    ending = {"on_exit": [Shutdown(), end_the_rest], **_UNHURRIED}
    return [node(given, "nvm_control", bridge, values, **ending), *actions]
