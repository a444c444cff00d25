"""`nvm doctor`."""

import shutil
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from nvm_control.doctor import checks
from nvm_control.doctor.mount import check_ground
from nvm_control.doctor.verdict import Verdict
from nvm_control.robot.spec import ROBOTS, RobotSpec, robot_named
from nvm_control.ros.setup_note import SetupNote
from nvm_perception.camera import Mount
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration, read_calibration, write_calibration
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.files.runs import keep_copy

if TYPE_CHECKING:
    from nvm_control.nodes.listener import Listener
    from nvm_control.policy.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Doctor(Command):
    """Check the link, joints, IMU and camera, and write the calibration file. It only listens.

    Start the robot's launch file first, with the robot at rest, facing a metre of bare floor.
    """

    out: Path = Path("calibration.yaml")
    """Where the measured calibration goes. An earlier file is kept as NAME.previous."""
    calibration: Path | None = None
    """The calibration to check. By default the one that the nodes run with."""
    policy: Path | None = None
    """An exported policy. By default the shipped one."""
    robot: str = ""
    """a1, go2, or a robot's description file. By default the one that the nodes run for."""
    legs: bool = False
    """Also ask you to move each leg by hand, to prove the joints' order and signs."""
    distance: float | None = None
    """Also check the odometry, while you walk the robot over this taped distance in metres."""
    namespace: str = ""
    depth_topic: str = ""
    """Raw or compressedDepth. By default a RealSense's."""
    depth_unit: float = 0.0
    """Metres in one count of depth. By default the encoding's own."""
    seconds: float = 3.0
    """How long to listen."""

    def run(self) -> Result:
        check_range("--seconds", self.seconds, 2.5, 60)
        check_range("--distance", self.distance, 0.5, 100)
        check_range("--depth-unit", self.depth_unit, 0, 1)
        if self.out.is_dir() or not self.out.parent.is_dir():
            raise InputError(f"--out is {self.out}, and must name a file in a folder that exists")
        from nvm_control.nodes.listener import Listener
        from nvm_perception.nodes.base import own_node

        given = read_calibration(self.calibration) if self.calibration else None
        robot_named(self.robot or "a1")
        policy = self._policy(None)
        camera = {"depth_topic": self.depth_topic, "depth_unit": self.depth_unit}
        with own_node(Listener, self.namespace, camera) as listener:
            samples, setup = listener.sample(self.seconds), listener.setup
            policy = self._policy(setup) if setup and setup.policy != policy.id else policy
            robot = self._robot(policy, setup)
            mount = (given or setup or (policy.memory.vision if self.policy else robot)).mount
            verdicts, measured = checks.examine(samples, mount, robot)
            if setup and setup.policy != policy.id:
                advice = f"unknown for the running policy {setup.policy}: give its --policy"
                verdicts.append(Verdict("ground", not self.policy, advice))
            elif measured:
                verdicts.append(check_ground(measured, policy.mounts))
            if self.legs and samples.states:
                verdicts += [self._move_leg(listener, leg) for leg in range(4)]
            if self.distance and samples.states:
                print("Walk the robot along the tape, then have it stand.", file=sys.stderr)
                verdicts.append(checks.check_odometry(listener.next_walk(), self.distance))
        if measured:
            uncalibrated = not given and mount == policy.memory.vision.mount
            self._write(
                Calibration(self._with_taped(measured) if uncalibrated else measured, samples.lens)
            )
        return {
            "ok": all(verdict.ok for verdict in verdicts),
            "checks": [asdict(verdict) for verdict in verdicts],
            "calibration": str(self.out) if measured else None,
        }

    def describe(self, result: Result) -> str:
        lines = [
            f"{'ok' if check['ok'] else 'FAIL':<6}{check['name']:<10}{check['text']}"
            for check in result["checks"]
        ]
        return "\n".join(lines + [f"Wrote {self.out}."] * bool(result["calibration"]))

    def exit_status(self, result: Result) -> int:
        return 0 if result["ok"] else 1

    def _policy(self, setup: SetupNote | None) -> "Policy":
        """The one that was named, or else the shipped one that is running."""
        from nvm_control.policy.policy import SHIPPED_POLICY, Policy

        if setup and not self.policy:
            for file in sorted(SHIPPED_POLICY.glob("*/policy.onnx")):
                if (policy := Policy(file.parent)).id == setup.policy:
                    return policy
        return Policy(self.policy, robot=self.robot if self.policy else None)

    def _robot(self, policy: "Policy", setup: SetupNote | None) -> RobotSpec:
        if not setup or (setup.robot == policy.robot.name and not self.robot):
            return robot_named(self.robot or policy.robot)
        robot = robot_named(self.robot or (setup.robot if setup.robot in ROBOTS else policy.robot))
        if robot.name != setup.robot:
            raise InputError(
                f"the nodes run for the {setup.robot}, not the {robot.name}: see --robot"
            )
        return robot

    def _with_taped(self, measured: Mount) -> Mount:
        """The x and y that a person put into the file stay, though the nodes run without it."""
        with suppress(OSError, InputError):
            x, y, _ = read_calibration(self.out).mount.position
            return replace(measured, position=(x, y, measured.position[2]))
        return measured

    def _write(self, calibration: Calibration) -> None:
        if self.out.exists():
            keep_copy(previous := Path(f"{self.out}.previous"))
            shutil.copyfile(self.out, previous)
        write_calibration(self.out, calibration)

    @staticmethod
    def _move_leg(listener: "Listener", leg: int) -> Verdict:
        listener.await_rest()
        name = checks.LEG_NAMES[leg]
        print(f"Swing the {name} leg outwards, unfold its knee, then let go.", file=sys.stderr)
        return checks.check_moved_leg(leg, listener.next_movement())
