"""`nvm train`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range

if TYPE_CHECKING:
    from nvm_sim_training.learning.settings import Job

_OWN_TEACHER = Path("runs", "teacher")


def _with_own_teacher(job: "Job") -> "Job":
    """The teacher that `nvm train teacher` left, which must be for any robot that is named."""
    from nvm_sim_training.formats.checkpoint import FILE_NAME, load_checkpoint

    if not (_OWN_TEACHER / FILE_NAME).is_file():
        return job
    robot = load_checkpoint(_OWN_TEACHER, "teacher").config.spec
    if "robot" in job.written | job.changes and robot != job.named.spec:
        raise InputError(f"{_OWN_TEACHER} is for the {robot.name}: name a --teacher, or `shipped`")
    return replace(job, teacher=str(_OWN_TEACHER))


@dataclass(frozen=True, kw_only=True)
class Train(Command):
    """Train the privileged teacher by PPO, or a student from it.

    A checkpoint is saved every 30 s, and on Ctrl-C.
    """

    kind: tyro.conf.Positional[Literal["teacher", "student"]]
    out: Path | None = None
    """The run's folder, for its checkpoint and TensorBoard curves. By default runs/KIND."""
    config: Path | None = None
    """A YAML file of the settings to change."""
    minutes: float | None = None
    """Stop after this long, and not only after the config's `steps`."""
    resume: bool = False
    """Go on with the run in the folder."""
    start: Annotated[str | None, tyro.conf.arg(name="from", metavar="CHECKPOINT")] = None
    """Fine-tune this checkpoint or run, or `shipped`."""
    courses: Path | None = None
    """A folder of course files, on which about half of the robots then train."""
    preset: Literal["field", "default", "paper"] | None = None
    """For a teacher. `paper` has the paper's inputs, network, rewards and motion prior. `field` is
    the default."""
    memory: str | None = None
    """For a student: field (the default), paper-maps, NaiveCNN-maps, metric or a package's, which
    draw maps; or paper, NaiveCNN, NaiveCNN-MS, NaiveCNN-RNN or LocoTransformer, cloned."""
    teacher: str | None = None
    """For a student: the teacher's checkpoint or run, or `shipped`. By default runs/teacher if that
    is there, and else the shipped one."""
    calibration: Path | None = None
    """For a student: your camera's calibration file."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the networks, the physics and the cameras run."""
    workers: int | None = None
    """Processes that share the robots and the cores. By default one for each core."""
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the checkpoint's, or a1."""

    def run(self) -> Result:
        check_range("--minutes", self.minutes, 0.001, 1e6)
        check_range("--workers", self.workers, 1, 256)
        if self.kind == "teacher" and (self.memory or self.teacher or self.calibration):
            raise InputError("--memory, --teacher and --calibration are for training a student")
        if self.kind == "student" and self.preset:
            raise InputError("--preset is for training a teacher: a student has --memory")
        from nvm_sim_training.learning.job import train
        from nvm_sim_training.learning.settings import Job

        folder, courses = self.out or Path("runs", self.kind), self.courses
        flags = {"memory": self.memory, "robot": self.robot}
        flags["courses"] = str(courses.resolve()) if courses else None
        job = Job(
            kind=self.kind,
            folder=folder,
            config=self.config,
            resume=self.resume,
            start=self.start,
            teacher=self.teacher,
            calibration=self.calibration,
            preset=self.preset,
            changes={key: value for key, value in flags.items() if value},
        )
        if self.kind == "student" and not (self.teacher or self.start or self.resume):
            job = _with_own_teacher(job)
        last = train(job, self.minutes, self.device, self.workers)
        return {
            "run": str(folder),
            "steps": last.effort.steps,
            "own_steps": last.effort.steps - last.began_at,
            "core_minutes": round(last.effort.cpu_seconds / 60, 1),
        }

    def describe(self, result: Result) -> str:
        run = result["run"]
        then = f"evaluate --policy {run}" if self.kind == "teacher" else f"export {run} --out DIR"
        return f"{run}: {result['own_steps']:,} steps. Go on with --resume, or run `nvm {then}`."
