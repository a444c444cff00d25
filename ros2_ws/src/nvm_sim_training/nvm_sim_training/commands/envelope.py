"""`nvm envelope`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from nvm_perception.files.command_line import Command, Result, check_range, progress_bar
from nvm_perception.files.tables import markdown_table

_ROBOTS, _SECONDS = 256, 60  # Under random commands.


@dataclass(frozen=True, kw_only=True)
class Envelope(Command):
    """The largest step, drop, gap, slope and stair rise that a policy crosses 9 times in 10."""

    robot: str | None = None
    """a1, go2, or a robot's description file. By default the policy's own, or an A1."""
    policy: Path | None = None
    """An exported policy. By default the one shipped for the robot."""
    calibration: Path | None = None
    """Your camera's calibration file: the simulated camera is put where it says."""
    features: tuple[Literal["step", "drop", "gap", "slope", "rise_up", "rise_down"], ...] = ()
    """Only these."""
    episodes: int = 20
    """For each size, or with --floor for each steady command."""
    no_guard: bool = False
    """Switch off the guard, to see what the legs alone can do."""
    floor: bool = False
    """Measure instead how commands are followed on a floor, and count falls under random ones."""
    seed: int = 0

    def run(self) -> Iterator[Result]:
        check_range("--episodes", self.episodes, 1, 640)
        check_range("--seed", self.seed, 0, 2**31 - 1)
        from nvm_control.robot.spec import robot_named
        from nvm_sim_training.evaluation.benchmark import Trial
        from nvm_sim_training.evaluation.envelope import FEATURES, climb, largest
        from nvm_sim_training.evaluation.floor import floor_trial

        trial = Trial(
            policy=self.policy,
            robot=robot_named(self.robot) if self.robot else None,
            guard=not self.no_guard,
            seed=self.seed,
        ).calibrated_by(self.calibration)
        with progress_bar("evaluating") as advance:
            if self.floor:
                for steady, fell in floor_trial(trial, self.episodes, _ROBOTS, _SECONDS, advance):
                    random = {"robots": len(fell), "seconds": _SECONDS, "falls": sum(fell)}
                    yield {"steady": [asdict(each) for each in steady], "random": random}
                return
            for climbed in climb(trial, list(self.features or FEATURES), self.episodes, advance):
                yield {
                    "envelope": {name: largest(success) for name, success in climbed.items()},
                    "units": {name: FEATURES[name].unit for name in climbed},
                    "success": {name: list(success.items()) for name, success in climbed.items()},
                }

    def describe(self, result: Result) -> str:
        if self.floor:
            return _floor_table(result)
        rows = [
            [
                name,
                "none" if size is None else f"{size:g} {result['units'][name]}",
                ", ".join(f"{at:g}: {percent:.0f}" for at, percent in result["success"][name][-3:]),
            ]
            for name, size in result["envelope"].items()
        ]
        return markdown_table(["Feature", "Largest", "Success % at the last sizes"], rows)


def _floor_table(result: Result) -> str:
    rows = [
        [
            *(", ".join(f"{part:.2f}" for part in row[key]) for key in ("command", "measured")),
            f"{row['worst_error']:.2f}",
            row["falls"],
            "yes" if row["held"] else "no",
        ]
        for row in result["steady"]
    ]
    header = ["Forward, turn, leftward", "Measured", "Worst robot's error, m/s", "Falls", "Held"]
    ending = "{falls} of {robots} robots fell in {seconds} s of random commands."
    return f"{markdown_table(header, rows)}\n\n{ending.format(**result['random'])}"
