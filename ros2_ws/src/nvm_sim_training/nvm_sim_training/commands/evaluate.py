"""`nvm evaluate`."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range, progress_bar


@dataclass(frozen=True, kw_only=True)
class Evaluate(Command):
    """Score a policy under the benchmark's rules."""

    suite: Literal["paper", "field", "hazards"] = "paper"
    """The paper's four terrains; a building's; or what the robot must not walk into or off."""
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the policy's own, or an A1."""
    policy: Path | None = None
    """An exported policy, or any run. By default the one shipped for the robot."""
    teacher: str | None = None
    """Score this teacher's checkpoint or run in place of a policy, or `shipped`."""
    courses: Path | None = None
    """A course file or a folder of them, in place of the suite's terrains."""
    terrains: tuple[str, ...] = ()
    """Only these generated terrains. Each keeps the rules of its own suite."""
    episodes: int = 128
    """For each terrain, and at least one for each course file."""
    seed: int = 0
    blind: bool = False
    """Show the student flat ground, whatever is there."""
    no_guard: bool = False
    """Switch off the guard, which stops the robot short of what it cannot cross."""
    pause: float = 0.0
    """Tell the robot to stop halfway for this many seconds."""
    calibration: Path | None = None
    """Your camera's calibration file: the simulated camera is put where it says."""
    report: Path | None = None
    """A folder for the scores, a row on each episode, each failure, and a few clips."""

    def run(self) -> Iterator[Result]:
        check_range("--episodes", self.episodes, 1, 100_000)
        check_range("--seed", self.seed, 0, 2**31 - 1)
        check_range("--pause", self.pause, 0, 600)
        if self.teacher and (self.policy or self.blind or self.calibration):
            raise InputError("a teacher has no camera: drop --policy, --blind and --calibration")
        if self.courses and self.terrains:
            raise InputError("--terrains chooses among generated terrains: drop it, or --courses")
        from nvm_control.robot.spec import robot_named
        from nvm_sim_training.evaluation.benchmark import SUITES, Trial, outcomes_of
        from nvm_sim_training.evaluation.report import claimed, write_report, write_scores
        from nvm_sim_training.evaluation.runs import runnable
        from nvm_sim_training.evaluation.scores import score
        from nvm_sim_training.terrain.course_file import read_courses
        from nvm_sim_training.terrain.generators import kinds

        if unknown := [name for name in self.terrains if name not in kinds()]:
            raise InputError(f"there is no terrain {unknown[0]!r} (valid: {', '.join(kinds())})")
        trial = Trial(
            blind=self.blind,
            pause=self.pause,
            seed=self.seed,
            suite=self.suite,
            robot=robot_named(self.robot) if self.robot else None,
            guard=not self.no_guard,
            keep_motion=bool(self.report),
        )
        courses = read_courses(self.courses) if self.courses else []
        terrains = self.terrains or SUITES[self.suite]
        report = claimed(self.report) if self.report else nullcontext()
        with report, runnable(self.policy) as (policy, teacher):
            if teacher and (self.blind or self.calibration):
                raise InputError("a teacher has no camera: drop --blind and --calibration")
            trial = replace(trial, policy=policy, teacher=teacher or self.teacher)
            trial = trial.calibrated_by(self.calibration)
            with progress_bar("evaluating") as advance:
                for outcomes in outcomes_of(trial, self.episodes, courses, terrains, advance):
                    result = {
                        "terrains": {n: asdict(score(found)) for n, found in outcomes.items()}
                    }
                    yield result
                    if self.report:
                        write_scores(self.report, result | {"unfinished": True})
            if self.report:
                write_scores(self.report, result)
                with progress_bar("filming failures") as advance:
                    write_report(self.report, outcomes, advance)

    def describe(self, result: Result) -> str:
        def rate(score: Result, key: str) -> str:
            low, high = score[f"{key}_interval"]
            return f"{score[key]:5.1f} ({low:.1f}-{high:.1f})"

        width = max(len(name) for name in ["terrain", *result["terrains"]]) + 2
        lines = [f"{'terrain':<{width}}{'traversing %':<22}{'success %':<22}falls"]
        for name, score in result["terrains"].items():
            rates = "".join(f"{rate(score, key):<22}" for key in ("traversing", "success"))
            lines.append(f"{name:<{width}}{rates}{score['falls']} of {score['episodes']}")
        lines.append("In brackets: 95% intervals.")
        for name, score in result["terrains"].items():
            causes = (f"{count} {cause}" for cause, count in score["failures"].items())
            lines += [f"{name}: {'; '.join(causes)}"] * bool(score["failures"])
            if self.courses and score["height_error_p90"] is not None:
                height, position = score["height_error_p90"], score["position_error_p90"]
                lines.append(
                    f"{name}: in nine walks of ten, the pose stays within {height:.2f} m of height "
                    f"and {position:.1f}% of the way walked"
                )
        if self.report and (self.report / "episodes.csv").exists():
            lines.append(f"Every episode is in {self.report / 'episodes.csv'}. To see a failure:")
            lines.append(f"  nvm course {self.report / 'failures' / 'NAME.json'} --watch")
        return "\n".join(lines)
