"""A bag through the live nodes. There is no bridge here, and no way to ask for one."""

import atexit
from pathlib import Path
from tempfile import TemporaryDirectory

from launch import Action, LaunchDescription
from launch.actions import Shutdown

from nvm_control.nodes import launching
from nvm_control.replay.policy_choice import choose_policy
from nvm_control.replay.sources import Wishes, find_sources
from nvm_control.robot.spec import ROBOTS
from nvm_perception.bags.bag import Bag
from nvm_perception.calibration import Calibration, write_calibration
from nvm_perception.nodes.launching import Arguments, describe_launch, node
from nvm_perception.user_files import home_path

CHOICES = ("depth_topic", "joints_topic", "imu_topic")
ARGUMENTS = {
    "bag": (None, "Any bag that `nvm replay` opens."),
    "rate": ("1.0", "Times real time."),
    **dict.fromkeys(CHOICES, ("", "In the bag, where several could serve.")),
    "joint_names": ("", "The bag's twelve, between commas: FR's hip, thigh and calf come first."),
    **{name: how for name, how in launching.PILOT_ARGUMENTS.items() if name != "stamped_cmd_vel"},
}


def _as_recorded(given: Arguments, wishes: dict[str, str]) -> dict[str, str]:
    """The policy, robot and mount that the bag states, where the user has named none."""
    sources = find_sources(Bag(home_path(given["bag"])), Wishes(*wishes.values()), None)
    folder = home_path(given["policy"]) if given["policy"] else None
    policy = choose_policy(sources, folder, None, given["robot"] or None)
    stated = {"policy": str(policy.folder), "robot": policy.robot.name}
    if policy.robot.name not in ROBOTS:
        del stated["robot"]
    if sources.setup and not given["calibration"]:
        scratch = TemporaryDirectory()
        atexit.register(scratch.cleanup)
        write_calibration(
            file := Path(scratch.name, "mount.yaml"), Calibration(sources.setup.mount)
        )
        stated["calibration"] = str(file)
    return {name: given[name] or value for name, value in stated.items()}


def build(given: Arguments) -> list[Action]:
    given["namespace"] = "replay"  # So that its targets never reach a bridge that is running.
    wishes = {name: given[name] for name in (*CHOICES, "joint_names")}
    numbers = {name: given.number(name, float) for name in ("rate", "depth_unit")}
    given.update(_as_recorded(given, wishes), depth_unit="0.0")  # The player sends metres.
    player = launching.policy_parameters(given) | wishes | numbers | {"bag": given["bag"]}
    return [
        node(given, "nvm_control", "nvm_player", player, on_exit=Shutdown()),
        *launching.pilot_nodes(given, simulated=True),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
