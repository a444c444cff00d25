"""`nvm replay`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import tyro

from nvm_perception.camera import Mount
from nvm_perception.files.calibration import Calibration, read_calibration
from nvm_perception.files.command_line import Command, Result, check_range, progress_bar

if TYPE_CHECKING:
    from nvm_control.policy.policy import Policy
    from nvm_control.replay.sources import Sources
    from nvm_perception.bags.bag import Bag

_LABELS = {"cause": "Likeliest cause: ", "aftermath": "As it fell, or after: "}


@dataclass(frozen=True, kw_only=True)
class BagReading(Command):
    """The flags of a command that replays a bag."""

    policy: Path | None = None
    """An exported policy. By default the shipped one that made the bag, or else the robot's."""
    calibration: Path | None = None
    """Your camera's calibration file. By default the mount that the bag states."""
    depth_topic: str | None = None
    """Like the next two, needed only where several topics could serve."""
    joints_topic: str | None = None
    imu_topic: str | None = None
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the one that is named, or an A1."""
    joint_names: str | None = None
    """The bag's twelve, between commas: the hip, thigh and calf of FR, then of FL, RR and RL."""
    depth_unit: float | None = None
    """Metres in one count of depth. By default what the bag states, or else 16UC1 is 0.001."""

    def open_bag(self, path: Path) -> tuple["Bag", "Sources", "Policy"]:
        from nvm_control.replay.policy_choice import choose_policy
        from nvm_control.replay.sources import Wishes, find_sources
        from nvm_perception.bags.bag import Bag

        calibration = read_calibration(self.calibration, Mount()) if self.calibration else None
        named = self.depth_topic, self.joints_topic, self.imu_topic
        bag, wishes = Bag(path), Wishes(*named, self.joint_names, self.depth_unit)
        sources = find_sources(bag, wishes, calibration)
        policy = choose_policy(sources, self.policy, None, self.robot)
        if self.calibration:  # Again, as one of only a lens takes the mount that is now known.
            calibration = read_calibration(self.calibration, policy.memory.vision.mount)
            policy = choose_policy(sources, self.policy, calibration, self.robot)
        return bag, sources, policy


@dataclass(frozen=True, kw_only=True)
class Replay(BagReading):
    """Run a policy on a bag, and report what happened to the robot."""

    bag: tyro.conf.Positional[Path]
    """A ROS 2 bag's folder, or a bare .mcap, .db3 or ROS 1 .bag file."""
    out: Path = Path("replay")
    """The folder for the report."""
    compare: Path | None = None
    """A second policy, whose targets are shown beside the first's."""
    write_bag: bool = False
    """Also write the latents and the terrain to OUT/bag, for rviz."""
    dry_run: bool = False
    """Only say which topics, policy, robot and mount would be used."""

    def run(self) -> Result:
        check_range("--depth-unit", self.depth_unit, 1e-6, 10)
        from nvm_control.replay.report import report_folder, write_report
        from nvm_control.replay.round_account import round_account
        from nvm_control.replay.session import Session, what_is_used

        if self.dry_run:
            return what_is_used(*self._open())
        with report_folder(self.out, self.bag, self.write_bag) as folder:
            bag, sources, policies = self._open()
            with (
                Session(bag, sources, policies, folder, self.write_bag) as session,
                progress_bar("replaying") as advance,
            ):
                report = session.run(advance)
            if account := round_account(bag):
                report |= {"round_plan": account.pop("plan", None), "round": account}
            write_report(report, folder)
        drawn = ("plots", "pictures", "poses", "round_plan")
        summary = {key: report[key] for key in report if key not in drawn}
        return summary | {"report": str(self.out / "report.html")}

    def _open(self) -> tuple["Bag", "Sources", list["Policy"]]:
        from nvm_control.policy.policy import Policy

        bag, sources, first = self.open_bag(self.bag)
        if not self.compare:
            return bag, sources, [first]
        is_known = self.calibration or sources.setup
        known = Calibration(first.memory.vision.mount) if is_known else None
        return bag, sources, [first, Policy(self.compare, known, first.robot)]

    def describe(self, result: Result) -> str:
        if self.dry_run:
            used = result["topics"] | {key: result[key] for key in result if key != "topics"}
            return "\n".join(f"{key:>16}  {value}" for key, value in used.items())
        lines = [
            f"{found['time_s']:8.2f} s  {_LABELS.get(found['role'], '')}{found['text']}"
            for found in result["findings"]
        ]
        made = f"{result['depth_frames']} depth frames gave {result['latents']} latents."
        told = ["The round:", *result["round"]["lines"]] if "round" in result else []
        return "\n".join([*(lines or ["No findings."]), *told, f"{made} Open {result['report']}."])
