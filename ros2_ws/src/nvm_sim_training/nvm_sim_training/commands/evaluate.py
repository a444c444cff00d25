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

    suite: Literal["paper", "field", "hazards", "rounds"] = "paper"
    """The paper's four terrains; a building's; what the robot must not walk into or off; rounds."""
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
    episodes: int | None = None
    """For each terrain, and at least one for each course file. By default 128, or 40 rounds."""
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
        if self.suite == "rounds":
            yield from self._rounds()
            return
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
        terrains, episodes = self.terrains or SUITES[self.suite], self.episodes or 128
        report = claimed(self.report) if self.report else nullcontext()
        with report, runnable(self.policy) as (policy, teacher):
            if teacher and (self.blind or self.calibration):
                raise InputError("a teacher has no camera: drop --blind and --calibration")
            trial = replace(trial, policy=policy, teacher=teacher or self.teacher)
            trial = trial.calibrated_by(self.calibration)
            with progress_bar("evaluating") as advance:
                for outcomes in outcomes_of(trial, episodes, courses, terrains, advance):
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

    def _rounds(self) -> Iterator[Result]:
        if self.teacher or self.terrains or self.blind or self.pause:
            raise InputError("a round takes none of --teacher, --terrains, --blind and --pause")
        from nvm_control.robot.spec import robot_named
        from nvm_sim_training.evaluation import rounds
        from nvm_sim_training.evaluation.benchmark import Trial
        from nvm_sim_training.evaluation.report import claimed, write_scores
        from nvm_sim_training.evaluation.runs import runnable
        from nvm_sim_training.terrain.course_file import read_courses

        robot = robot_named(self.robot) if self.robot else None
        courses = read_courses(self.courses) if self.courses else []
        report = claimed(self.report) if self.report else nullcontext()
        with report, runnable(self.policy) as (policy, teacher), progress_bar("rounds") as advance:
            if teacher:
                raise InputError("a teacher has no camera, so it cannot repeat a round")
            trial = Trial(policy, seed=self.seed, robot=robot, guard=not self.no_guard)
            trial, count = trial.calibrated_by(self.calibration), self.episodes or rounds.BUILDINGS
            for attempts in rounds.attempts_of(trial, count, courses, advance):
                result = {"terrains": {"rounds": rounds.score_rounds(attempts)}}
                yield result
                if self.report:
                    unfinished = {"unfinished": True} if len(attempts) < count else {}
                    write_scores(self.report, result | unfinished)
                    rounds.write_attempts(self.report, attempts)

    def describe(self, result: Result) -> str:
        if self.suite == "rounds":
            return _describe_rounds(result["terrains"]["rounds"])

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


def _describe_rounds(score: Result) -> str:
    (low, high), error = score["success_interval"], score["path_error_rms"]
    counted = "falls", "touches", "close_passes", "stops", "wrong_arrivals"
    counts = (f"{score[key]} {key}" for key in counted)
    lines = [
        f"{score['success']:.1f}% ({low:.1f}-{high:.1f}) of {score['episodes']} rounds succeeded.",
        f"In {score['metres']} m, teaching included: {', '.join(counts).replace('_', ' ')}.",
    ]
    lines.append(f"{score['finished']} finished with no fault, or none but a touch of a person.")
    if error is not None:
        lines.append(f"{score['taught']} repeats kept within {error:.2f} m rms of the taught path.")
    return "\n".join(lines + [f"{n} {cause}" for cause, n in score["failures"].items()])
