"""A policy: a folder of three ONNX files that describe themselves."""

from pathlib import Path
from typing import Any

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.gaps import HeightMap
from nvm_control.guard.guard import Guard
from nvm_control.odometry.odometry import FEATURES, HISTORY, Odometry
from nvm_control.policy.controller import Controller
from nvm_control.policy.mounts import TrainedMounts
from nvm_control.policy.observation import GAIT_STEPS, CommandLimits, Observer, check_layout
from nvm_control.policy.pilot import Pilot
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import A1, ROBOTS, RobotSpec, robot_named
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration
from nvm_perception.geometry import Array
from nvm_perception.memory.network import Memory
from nvm_perception.memory.onnx_network import OnnxNetwork

SHIPPED_POLICY = Path(__file__).parents[1] / "weights"  # The A1's. The others are inside it.


def _shipped_by_name() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in SHIPPED_POLICY.glob("*/policy.onnx")}


def shipped_policy(robot: str | RobotSpec) -> Path:
    """The folder of a robot's default policy."""
    name = robot_named(robot).name
    if folder := SHIPPED_POLICY if name == A1.name else _shipped_by_name().get(name):
        return folder
    raise InputError(f"no policy is shipped for the robot {name!r}: train one, and name its folder")


def find_policy(name: str | Path | None = None, robot: str | RobotSpec | None = None) -> Path:
    """What `--policy` means: a folder, else a shipped policy such as "paper", else the default."""
    if not name:
        return shipped_policy(robot or A1)
    folder = Path(name).expanduser()
    return folder if folder.is_dir() else _shipped_by_name().get(str(name), folder)


def runtime_contract() -> dict[str, Any]:
    """What this code feeds any policy. An export records it, and loading checks it."""
    return {
        "joint_names": list(JOINT_NAMES),
        "control_period": CONTROL_PERIOD,
        "gait_steps": GAIT_STEPS,
        "odometry_input": [HISTORY, FEATURES],
    }


def _trained_limits(description: dict[str, Any]) -> CommandLimits:
    """Its `command_limits`, less whatever its student was never told in training."""
    limits = CommandLimits(*map(tuple, description["command_limits"]))
    told = description.get("run", {}).get("student", {}).get("config", {}).get("commands")
    if not told or told.get("free", True):  # Format 1 has its own limits, and no such key.
        return limits
    fastest = min(limits.upper[0], max(told["usual_speed"], *told["speeds"]))
    backwards = limits.lower[0] if told["backwards"] else 0.0
    return CommandLimits((backwards, limits.lower[1], 0.0), (fastest, limits.upper[1], 0.0))


class Policy:
    def __init__(
        self,
        folder: str | Path | None = None,
        calibration: Calibration | None = None,
        robot: str | RobotSpec | None = None,
    ) -> None:
        """Load and check a policy: by default the one shipped for `robot`, or for an A1.

        With both a folder and a robot, a policy that was made for another robot is refused.
        """
        wanted = robot_named(robot) if robot else None
        self.folder = find_policy(folder, wanted)
        self.memory = Memory(self.folder, calibration)
        self.odometry = OnnxNetwork(self.folder, "odometry")
        self.actor = OnnxNetwork(self.folder, "policy")
        self.id, description = self.memory.policy_id, self.memory.description
        for network in (self.odometry, self.actor):
            if network.description != description:
                raise InputError(
                    f"{network.path} and {self.memory.path} are from different exports"
                )
        for key, expected in runtime_contract().items():
            if description.get(key) != expected:
                raise InputError(
                    f"{self.folder} expects {key} {description.get(key)}, "
                    f"and this release provides {expected}"
                )
        try:
            self._read(description)
        except InputError as error:
            raise InputError(f"{self.folder}: {error}") from None
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.folder} has an incomplete description: {error}") from None
        if wanted and wanted.name != self.robot.name:
            raise InputError(
                f"{self.folder} is a policy for the {self.robot.name}, not the {wanted.name}"
            )

    def controller(self, count: int = 1, guard: bool = True) -> Controller:
        odometry = Odometry(count, self._reckon, self.robot, self.odometry.outputs["moved"][1] - 3)
        carried = self.actor.outputs["action"][1] - 12
        in_place, size = self._starts_in_place, self.memory.latent_size
        habits = in_place, self._catch_speed, self._catch_speed is not None
        observer = Observer(count, self.drive, self.robot, self.layout, self.limits, *habits)
        sideways = min(self.limits.upper[2], -self.limits.lower[2])
        watch = Guard(count, self.robot, self.envelope, self.drive.stand_pose, sideways)
        watch.enabled, watch.heights = guard, self._heights
        controller = Controller(observer, size, odometry, self.actor, watch, carried)
        controller.mounts = self.mounts
        return controller

    def pilot(self, count: int = 1, guard: bool = True) -> Pilot:
        memory = self.memory
        return Pilot(self.controller(count, guard), memory.vision, memory, memory.corrects_poses)

    def _reckon(self, *inputs: Array) -> Array:
        """A network that carries nothing has no input for it."""
        return self.odometry(*inputs[: len(self.odometry.inputs)])

    def _read(self, description: dict[str, Any]) -> None:
        drive, robot = description["drive"], description["robot"]
        self.robot = robot_named(robot) if robot in ROBOTS else RobotSpec.from_values(robot)
        self.drive = Drive(**{**drive, "stand_pose": tuple(drive["stand_pose"])})
        self.drive.check_fits(self.robot)
        self.obeys_commands: bool = description["obeys_commands"]
        self.envelope = Envelope.of(description["envelope"])
        # Whether it was trained with cameras at other pitches than its mount's.
        self.any_pitch: bool = description["any_pitch"]
        trained, calibrated = self.memory.trained_mount, self.memory.vision.mount
        self.mounts = TrainedMounts.around(trained, self.any_pitch, calibrated)
        self._starts_in_place: bool = description["starts_in_place"]
        self._catch_speed = float(description["catch_speed"] or 0)

        self.layout = tuple((name, size, scale) for name, size, scale in description["observation"])
        check_layout(self.layout)
        size, taken = (
            sum(term[1] for term in self.layout),
            next(iter(self.actor.inputs.values()))[1],
        )
        if size != taken:
            raise InputError(f"its observation has {size} values, and its network takes {taken}")
        self.limits = _trained_limits(description)

        self._heights: HeightMap | None = None
        if heights := description["heights"]:
            usual = {"floor": self.drive.trunk_height(self.robot)}
            self._heights = HeightMap(**usual | heights | {"shape": tuple(heights["shape"])})
            self._heights.check_fits(self.memory.latent_size)
