"""`nvm train`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range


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
    """A folder of course files, on which half of the robots then train."""
    preset: Literal["field", "default", "paper"] | None = None
    """For a teacher. `field` trains for a building. `default` trains on the paper's courses, and
    `paper` does so with the paper's inputs, network and rewards."""
    memory: str | None = None
    """For a student: metric (the default), paper, NaiveCNN, NaiveCNN-MS, NaiveCNN-RNN or
    LocoTransformer. Of a field teacher: field, paper-maps, NaiveCNN-maps, or a package's."""
    teacher: Path | None = None
    """For a student: the teacher's checkpoint or run. By default the shipped teacher."""
    calibration: Path | None = None
    """For a student: your camera's calibration file."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the networks run, and the field trainer's physics and cameras."""
    workers: int | None = None
    """Processes that share the robots and the cores. By default one for each core."""
    physics: Literal["mujoco", "warp"] | None = None
    """For the classic trainer. warp is MuJoCo Warp, for a GPU. By default mujoco."""
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the checkpoint's, or a1."""

    def run(self) -> Result:
        check_range("--minutes", self.minutes, 0.001, 1e6)
        check_range("--workers", self.workers, 1, 256)
        if self.kind == "teacher" and (self.memory or self.teacher or self.calibration):
            raise InputError("--memory, --teacher and --calibration are for training a student")
        if self.kind == "student" and self.preset:
            raise InputError("--preset is for training a teacher: a student has --memory")
        from nvm_sim_training.training.choice import default_preset
        from nvm_sim_training.training.job import Job, train

        folder = self.out or Path("runs", self.kind)
        job = Job(
            kind=self.kind,
            folder=folder,
            config=self.config,
            resume=self.resume,
            start=self.start,
            courses=self.courses,
            teacher=self.teacher,
            calibration=self.calibration,
            preset=self.preset or self.memory,
            changes={k: v for k, v in (("physics", self.physics), ("robot", self.robot)) if v},
        )
        job = replace(job, preset=job.preset or default_preset(job))
        effort = train(job, self.minutes, self.device, self.workers)
        minutes = round(effort.cpu_seconds / 60, 1)
        return {"run": str(folder), "steps": effort.steps, "core_minutes": minutes}

    def describe(self, result: Result) -> str:
        run = result["run"]
        then = f"evaluate --teacher {run}" if self.kind == "teacher" else f"export {run} --out DIR"
        spent = f"{result['steps']:,} steps in {result['core_minutes']} core-minutes"
        return f"{run}: {spent}. Go on with --resume, or run `nvm {then}`."
