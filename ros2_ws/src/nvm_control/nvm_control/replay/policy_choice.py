"""The policy with which to replay a bag: what the user asks for, and else what the bag states."""

from pathlib import Path

from nvm_control.policy.policy import SHIPPED_POLICY, Policy
from nvm_control.replay.sources import Sources
from nvm_control.robot.spec import ROBOTS
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration


def _shipped_with_id(policy_id: str) -> Path | None:
    files = sorted(SHIPPED_POLICY.rglob("odometry.onnx")) if policy_id else []
    marked = f'"id": "{policy_id}"'.encode()  # In the description that each file carries.
    return next((file.parent for file in files if marked in file.read_bytes()), None)


def choose_policy(
    sources: Sources, folder: Path | None, calibration: Calibration | None, robot: str | None
) -> Policy:
    setup, named = sources.setup, folder or robot
    if not named:
        folder = _shipped_with_id(sources.recorded_policy or (setup.policy if setup else ""))
    if setup and not (named or folder):
        if setup.robot not in ROBOTS:  # A bag never names a file for us to read.
            raise InputError(f"the bag is of the robot {setup.robot!r:.40}: give its --policy")
        robot = setup.robot
    policy = Policy(folder, calibration or (Calibration(setup.mount) if setup else None), robot)
    if setup and setup.robot != policy.robot.name:
        raise InputError(
            f"the bag is of the robot {setup.robot!r:.40}, "
            f"and {policy.folder} is a policy for the {policy.robot.name}"
        )
    return policy
