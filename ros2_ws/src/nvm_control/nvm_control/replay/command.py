"""`nvm replay`."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from nvm_perception.calibration import Calibration, read_calibration
from nvm_perception.command_line import Command, Result, check_range, progress_bar

_LABELS = {"cause": "Likeliest cause: ", "aftermath": "As it fell, or after: "}


@dataclass(frozen=True, kw_only=True)
class Replay(Command):
    """Run a policy on a bag, and report what happened to the robot."""

    bag: tyro.conf.Positional[Path]
    """A ROS 2 bag's folder, or a bare .mcap, .db3 or ROS 1 .bag file."""
    out: Path = Path("replay")
    """The folder for the report."""
    policy: Path | None = None
    """An exported policy. By default the shipped one that made the bag, or else the robot's."""
    compare: Path | None = None
    """A second policy, whose targets are shown beside the first's."""
    calibration: Path | None = None
    """Your camera's calibration file. By default the mount that the bag states."""
    write_bag: bool = False
    """Also write the latents and the terrain to OUT/bag, for rviz."""
    depth_topic: str | None = None
    """Like the next two, needed only where several topics could serve."""
    joints_topic: str | None = None
    imu_topic: str | None = None
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the one that the bag names, or an A1."""
    joint_names: str | None = None
    """The bag's twelve, between commas: the hip, thigh and calf of FR, then of FL, RR and RL."""
    depth_unit: float | None = None
    """Metres in one count of depth. By default what the bag states, or else 16UC1 is 0.001."""

    def run(self) -> Result:
        check_range("--depth-unit", self.depth_unit, 1e-6, 10)
        from nvm_control.policy import Policy
        from nvm_control.replay.policy_choice import choose_policy
        from nvm_control.replay.report import report_folder, write_report
        from nvm_control.replay.session import Session
        from nvm_control.replay.sources import Wishes, find_sources
        from nvm_perception.bags.bag import Bag

        calibration = read_calibration(self.calibration) if self.calibration else None
        named = self.depth_topic, self.joints_topic, self.imu_topic
        with report_folder(self.out, self.bag, self.write_bag) as folder:
            bag = Bag(self.bag)
            wishes = Wishes(*named, self.joint_names, self.depth_unit)
            sources = find_sources(bag, wishes, calibration)
            policies = [choose_policy(sources, self.policy, calibration, self.robot)]
            if self.compare:
                mount = Calibration(policies[0].memory.vision.mount)
                as_mounted = mount if calibration or sources.setup else None
                policies.append(Policy(self.compare, as_mounted, policies[0].robot))
            with (
                Session(bag, sources, policies, folder, self.write_bag) as session,
                progress_bar("replaying") as advance,
            ):
                report = session.run(advance)
            write_report(report, folder)
        summary = {key: report[key] for key in report if key not in ("plots", "pictures", "poses")}
        return summary | {"report": str(self.out / "report.html")}

    def describe(self, result: Result) -> str:
        lines = [
            f"{found['time_s']:8.2f} s  {_LABELS.get(found['role'], '')}{found['text']}"
            for found in result["findings"]
        ]
        made = f"{result['depth_frames']} depth frames gave {result['latents']} latents."
        return "\n".join([*(lines or ["No findings."]), f"{made} Open {result['report']}."])
