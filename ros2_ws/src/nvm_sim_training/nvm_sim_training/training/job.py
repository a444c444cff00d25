"""From a user's flags to a trainer: a new run, a resumed one, or a fine-tuning."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import torch

from nvm_perception.errors import InputError
from nvm_perception.files.calibration import read_calibration
from nvm_perception.files.configs import config_values, read_config, with_changes
from nvm_perception.files.runs import sole_writer
from nvm_perception.files.user_files import home_path
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.kinds import MemoryKind
from nvm_sim_training.student.trainer import StudentTrainer
from nvm_sim_training.teacher.config import PRESETS, TeacherConfig
from nvm_sim_training.teacher.trainer import TeacherTrainer
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.course_file import read_courses
from nvm_sim_training.training import field_job
from nvm_sim_training.training.checkpoint import (
    FIELD,
    FILE_NAME,
    Checkpoint,
    is_field,
    keep_starting_point,
    load_checkpoint,
    shipped_field_run,
)
from nvm_sim_training.training.config import RunConfig
from nvm_sim_training.training.ranks import default_workers, on_every_rank, rank
from nvm_sim_training.training.run import Effort, Trainer, run

Config = TypeVar("Config", bound=RunConfig | FieldConfig)
_TRAINERS = {True: "the field trainer", False: "the classic trainer"}


@dataclass(frozen=True)
class Job:
    kind: str
    folder: Path
    config: Path | None = None
    resume: bool = False
    start: str | None = None  # A checkpoint to fine-tune, or "shipped".
    courses: Path | None = None
    teacher: Path | None = None
    calibration: Path | None = None
    preset: str | None = (
        None  # A teacher's preset, or a student's memory. By default a classic one.
    )
    changes: dict[str, Any] = field(default_factory=dict)  # To the config, after its file.
    origin: str = "the settings"  # What an error in `changes` is blamed on.

    @property
    def names_the_field(self) -> bool:
        return self.preset not in (None, *PRESETS, *get_args(MemoryKind))


def named_start(job: Job) -> Checkpoint | None:
    """The checkpoint that a job fine-tunes."""
    if job.start == "shipped" and job.names_the_field:
        path = shipped_field_run(job.kind, str(job.changes.get("robot")), str(job.preset))
        return field_job.sized_for_a_cpu(load_checkpoint(path, job.kind))
    return load_checkpoint(job.start, job.kind) if job.start else None


def _starting_point(job: Job) -> Checkpoint | None:
    if job.resume:
        return load_checkpoint(job.folder / FILE_NAME, job.kind)
    if (job.folder / FILE_NAME).exists():
        raise InputError(f"{job.folder} already holds a run: pass --resume, or another --out")
    return named_start(job)


def _is_in_the_field(job: Job, start: Checkpoint | None) -> bool:
    return is_field(start) if start else job.names_the_field


def named_teacher(job: Job, start: Checkpoint | None) -> Checkpoint | None:
    """The checkpoint of a student's teacher, unless `start` holds all that is needed of it."""
    in_field = _is_in_the_field(job, start)
    if job.kind == "teacher" or (start and (not job.teacher or (in_field and job.resume))):
        return None
    if job.teacher and str(job.teacher) != "shipped":
        return load_checkpoint(job.teacher, "teacher")
    return load_checkpoint(shipped_field_run("teacher") if in_field else "shipped", "teacher")


def _as_asked(config: Config, job: Job) -> Config:
    config = read_config(config, job.config) if job.config else config
    return with_changes(config, job.changes, job.origin)


def _configured(defaults: Config, job: Job, start: Checkpoint | None) -> Config:
    stored = config = with_changes(defaults, start["config"] if start else {}, "the checkpoint")
    if (
        start
        and job.preset
        and any(getattr(defaults, k) != getattr(stored, k) for k in config.FIXED[:1])
    ):
        raise InputError(f"the checkpoint is not of the kind {job.preset}")
    if start and not job.resume:
        config = config.for_fine_tuning(start["effort"]["steps"])  # type: ignore[assignment]
    if job.courses:
        config = replace(config, courses=str(job.courses.resolve()))
    config = _as_asked(config, job)
    before, after = config_values(stored), config_values(config)
    if start and (changed := [key for key in config.FIXED if before[key] != after[key]]):
        raise InputError(f"`{changed[0]}` cannot change once a network is trained")
    if start and start["effort"]["steps"] >= config.steps:
        raise InputError(
            f"the run has taken all its {config.steps} steps: raise `steps` by --config"
        )
    return config


def job_config(
    job: Job, start: Checkpoint | None, teacher: Checkpoint | None
) -> RunConfig | FieldConfig:
    """The job's checked settings. Of the checkpoints, no weights are read."""
    in_field = _is_in_the_field(job, start)
    if job.preset and job.names_the_field != in_field:
        raise InputError(f"the checkpoint is from {_TRAINERS[in_field]}, and has no {job.preset}")
    if teacher and is_field(teacher) != in_field:
        raise InputError(
            f"the teacher is from {_TRAINERS[not in_field]}, and this student needs one from "
            f"{_TRAINERS[in_field]}: see --preset and --memory"
        )
    if (other := "physics" if in_field else "robot") in job.changes:
        raise InputError(f"`{other}` is for {_TRAINERS[not in_field]}: see --preset and --memory")
    config: Any
    if in_field:
        memory = job.preset or FIELD
        defaults = FieldConfig(memory=memory)
        if teacher and not start:
            defaults = field_job.new_student(memory, teacher)
        config = _configured(defaults, job, start)
        if (
            config.spec
            != with_changes(defaults, start["config"] if start else {}, "the start").spec
        ):
            config = _as_asked(field_job.with_own_drive(config), job)
        config = field_job.checked(config, teacher)
    elif job.kind == "teacher":
        config = _configured(PRESETS[job.preset or "default"], job, start)
    else:
        config = _configured(StudentConfig.for_memory(job.preset or "metric"), job, start)
        if config.memory == "metric" and teacher and teacher["config"]["inputs"] == "paper":
            raise InputError("the metric memory cannot learn from a `paper` teacher: see --memory")
    if job.calibration:
        calibration = read_calibration(job.calibration)
        config = replace(config, mount=calibration.mount, lens=calibration.intrinsics)
    return config


def own_courses(config: RunConfig | FieldConfig) -> list[Course]:
    return read_courses(home_path(config.courses)) if config.courses else []


def build_trainer(job: Job, start: Checkpoint | None, device: str) -> Trainer:
    teacher = named_teacher(job, start)
    config = job_config(job, start, teacher)
    courses = own_courses(config)
    if isinstance(config, FieldConfig):
        return field_job.field_trainer(config, start, teacher, courses, device)
    if isinstance(config, TeacherConfig):
        return TeacherTrainer(config, start, courses, device)
    assert isinstance(config, StudentConfig)
    return StudentTrainer(config, teacher or (start or {})["teacher"], start, courses, device)


def _train_as_one_rank(job: Job, minutes: float | None, device: str) -> Effort:
    start = _starting_point(job)
    effort = Effort(**start["effort"]) if start else Effort()
    trainer = build_trainer(job, start, device)
    with nullcontext() if rank() else sole_writer(job.folder):
        if job.resume and not rank():
            keep_starting_point(job.folder, effort.steps)
        run(trainer, job.folder, effort, minutes)
    return effort


def train(job: Job, minutes: float | None, device: str = "cpu", workers: int | None = 1) -> Effort:
    """Returns all that the run has cost so far, that of a fine-tuned checkpoint included.

    With `workers` None, there is one for each core.
    """
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no GPU")
    start = _starting_point(job)
    robots = job_config(job, start, named_teacher(job, start)).robots  # Before any process starts.
    workers = workers or default_workers(device, robots)
    if workers > robots:
        raise InputError(f"{workers} workers cannot share {robots} robots")
    return on_every_rank(partial(_train_as_one_rank, job, minutes, device), device, workers)
