"""A bag through the live nodes. There is no bridge here, and no way to ask for one."""

import atexit
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from ament_index_python import get_package_prefix
from launch import Action, LaunchDescription
from launch.actions import Shutdown

from nvm_control.nodes import launching
from nvm_control.robot.spec import ROBOTS
from nvm_perception.errors import InputError
from nvm_perception.nodes.launching import Arguments, describe_launch, node

CHOICES = ("depth_topic", "joints_topic", "imu_topic")
ARGUMENTS = {
    "bag": (None, "Any bag that `nvm replay` opens."),
    "rate": ("1.0", "Times real time."),
    **dict.fromkeys(CHOICES, ("", "In the bag, where several could serve.")),
    "joint_names": ("", "The bag's twelve, between commas: FR's hip, thigh and calf come first."),
    **{name: how for name, how in launching.PILOT_ARGUMENTS.items() if name != "stamped_cmd_vel"},
}


def _as_recorded(given: Arguments) -> dict[str, str]:
    """The policy, robot and mount that the bag states, where the user has named none."""
    # Asked of `nvm`, as a launch file runs on a Python that may lack what reads a bag.
    program = Path(get_package_prefix("nvm_control"), "lib", "nvm_control", "nvm")
    passed = (*CHOICES, "joint_names", "policy", "robot", "calibration")
    flags = [f"--{name.replace('_', '-')}={given[name]}" for name in passed if given[name]]
    command = [str(program), "replay", "--dry-run", "--json", *flags, "--", given["bag"]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise InputError(done.stderr.strip().removeprefix("error: "))
    found, scratch = json.loads(done.stdout), TemporaryDirectory()
    atexit.register(scratch.cleanup)
    calibration = Path(scratch.name, "calibration.yaml")
    calibration.write_text(json.dumps({"format": 1, "mount": found["mount"]}))
    robot = found["robot"] if found["robot"] in ROBOTS else ""
    stated = {"policy": found["policy_folder"], "robot": robot, "calibration": str(calibration)}
    return {name: given[name] or value for name, value in stated.items()}


def build(given: Arguments) -> list[Action]:
    given["namespace"] = "replay"  # So that its targets never reach a bridge that is running.
    wishes = {name: given[name] for name in (*CHOICES, "joint_names")}
    numbers = {name: given.number(name, float) for name in ("rate", "depth_unit")}
    given.update(_as_recorded(given), depth_unit="0.0")  # The player sends metres.
    player = launching.policy_parameters(given) | wishes | numbers | {"bag": given["bag"]}
    return [
        node(given, "nvm_control", "nvm_player", player, on_exit=Shutdown()),
        *launching.pilot_nodes(given, simulated=True),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
