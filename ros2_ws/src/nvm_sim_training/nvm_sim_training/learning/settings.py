"""From a user's flags to the checkpoint that a run begins as: new, resumed or fine-tuned."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from nvm_control.robot.spec import ROBOTS
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import read_calibration
from nvm_perception.files.configs import config_values, read_changes
from nvm_sim_training.config import recipes, registry
from nvm_sim_training.config.recipes import Changes, task_of
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.curriculum import terrain_shares
from nvm_sim_training.formats.checkpoint import (
    FILE_NAME,
    SHIPPED,
    Checkpoint,
    load_checkpoint,
    shipped_run,
)
from nvm_sim_training.formats.migration import config_changes
from nvm_sim_training.networks.student import Weights, draws_maps

_DEFAULT = TrainingConfig()
_POLICY = ("actor.", "critic.", "prior.")
_FIRST_MAPS = (1_000_000, 2_000_000)  # The handover of a memory that begins from nothing.


@dataclass(frozen=True)
class Job:
    kind: str
    folder: Path
    config: Path | None = None
    resume: bool = False
    start: str | None = None  # A checkpoint to fine-tune, or "shipped".
    teacher: str | None = None  # Likewise. A new student's is by default the shipped one.
    calibration: Path | None = None
    preset: str | None = None
    changes: Changes = field(default_factory=dict)  # To the config, after its file.
    origin: str = "the settings"  # What an error in `changes` is blamed on.

    def applied_to(self, config: TrainingConfig) -> TrainingConfig:
        if self.config:
            config = config.changed(self.written, self.config)
        return config.changed(self.changes, self.origin)

    @cached_property
    def written(self) -> Changes:
        return config_changes(read_changes(self.config), self.config) if self.config else {}

    @cached_property
    def named(self) -> TrainingConfig:
        """The defaults, with the robot and the memory that it names."""
        asked = self.written | self.changes
        return _DEFAULT.changed(
            {k: asked[k] for k in asked.keys() & {"robot", "memory"}}, self.origin
        )


def checked(config: TrainingConfig) -> TrainingConfig:
    """With its names looked up, and a robot from a file held by value, as the file may change."""
    for name in config.rewards:
        registry.REWARDS.named(name)
    terrain_shares(config)
    config.drive.check_fits(config.spec)
    shipped = isinstance(config.robot, str) and config.robot in ROBOTS
    return config if shipped else replace(config, robot=config.spec.to_values())


def named_start(job: Job) -> Checkpoint | None:
    """The checkpoint that a job resumes or fine-tunes."""
    if job.resume:
        return load_checkpoint(job.folder / FILE_NAME, job.kind)
    if job.start != SHIPPED:
        return load_checkpoint(job.start, job.kind) if job.start else None
    named = job.named
    start = load_checkpoint(shipped_run(job.kind, named.spec.name, named.memory), job.kind)
    if named.memory != _DEFAULT.memory:
        return start
    # The sizes and the rates of its last stretch give way to those that suit any.
    if start.teacher:
        return replace(start, config=_new_student(named.memory, start.teacher, True))
    config = _DEFAULT.changed(task_of(start.config) | recipes.TRAINED_POLICY, "the shipped run")
    return replace(start, config=config)


def named_teacher(job: Job) -> Checkpoint | None:
    """The checkpoint of a student's teacher, unless its start holds all that is needed of one."""
    if job.kind == "teacher" or job.resume or (job.start and not job.teacher):
        return None
    if job.teacher in (None, SHIPPED):
        return load_checkpoint(shipped_run("teacher", job.named.spec.name), "teacher")
    return load_checkpoint(job.teacher or "", "teacher")


def _has_shipped_memory(config: TrainingConfig) -> bool:
    return config.shipped_memory and config.memory == _DEFAULT.memory


def _new_student(memory: str, teacher: Checkpoint, trained: bool) -> TrainingConfig:
    config, own = replace(_DEFAULT, memory=memory), registry.MEMORIES.named(memory).settings
    for changes in (task_of(teacher.config), recipes.STUDENT, own):
        config = config.changed(changes, f"the memory {memory}")
    return config.changed(recipes.TRAINED_MEMORY, "the recipe") if trained else config


def _defaults(job: Job, start: Checkpoint | None, teacher: Checkpoint | None) -> TrainingConfig:
    """The settings to which the job's own are changes."""
    if start and job.resume:
        return start.config
    if start:
        taken, task = start.effort.steps, task_of(teacher.config) if teacher else {"courses": None}
        steps = taken + recipes.FINE_TUNING_STEPS[job.kind]
        return start.config.changed(task | {"steps": steps, "anneal_from": taken or 1}, "the run")
    if teacher:
        warm = (job.written | job.changes).get("shipped_memory", True)
        return _new_student(job.named.memory, teacher, warm and _has_shipped_memory(job.named))
    return _DEFAULT.changed(recipes.PRESETS[job.preset or "default"], "the preset")


def _check_shapes(config: TrainingConfig, keys: tuple[str, ...], trained: Checkpoint) -> None:
    wanted, fixed = config_values(config), config_values(trained.config)
    for key in keys:
        if wanted[key] != fixed[key]:
            raise InputError(f"`{key}` cannot change: the {trained.kind} has {fixed[key]}")


def job_config(job: Job, start: Checkpoint | None, teacher: Checkpoint | None) -> TrainingConfig:
    """The job's checked settings. Of the checkpoints, no weights are read."""
    defaults = _defaults(job, start, teacher)
    config = job.applied_to(defaults)
    if (robot := config.spec) != defaults.spec:
        drive = replace(defaults.drive, stand_pose=robot.stand_pose, kp=robot.kp, kd=robot.kd)
        config = job.applied_to(replace(defaults, drive=drive))
    if job.preset and start and (job.preset == "paper") != (start.config.inputs == "paper"):
        raise InputError(f"the checkpoint is not of the preset {job.preset}")
    if policy := teacher or start:
        _check_shapes(config, recipes.TEACHERS_SHAPE, policy)
    if start and job.kind == "student":
        _check_shapes(config, recipes.STUDENTS_SHAPE, start)
    if start and start.effort.steps >= config.steps:
        raise InputError(
            f"the run has taken all its {config.steps} steps: raise `steps` by --config"
        )
    if job.kind == "student" and draws_maps(config.memory):
        if config.inputs == "paper":
            raise InputError(f"the memory {config.memory} cannot learn from a `paper` teacher")
        if not config.handover and task_of(config) != task_of(defaults):
            config = replace(
                config, handover=(0, 1) if _has_shipped_memory(config) else _FIRST_MAPS
            )
    if job.calibration:
        calibration = read_calibration(job.calibration, config.mount or config.spec.mount)
        config = replace(config, mount=calibration.mount, lens=calibration.intrinsics)
    return checked(config)


def _shipped_student(config: TrainingConfig) -> Weights:
    return load_checkpoint(shipped_run("student", config.spec.name), "student").result


def _shipped_weights(job: Job, config: TrainingConfig) -> Weights:
    """An odometry suits any gait to begin with, and a memory of maps any teacher."""
    warm = job.kind == "student" and _has_shipped_memory(config)
    names = ("odometry.", "memory.") if warm else ("odometry.",)
    return {key: value for key, value in _shipped_student(config).items() if key.startswith(names)}


def beginning(job: Job) -> Checkpoint:
    if not job.resume and (job.folder / FILE_NAME).exists():
        raise InputError(f"{job.folder} already holds a run: pass --resume, or another --out")
    start, teacher = named_start(job), named_teacher(job)
    config = job_config(job, start, teacher)
    weights = _shipped_weights(job, config)
    if start and job.resume:
        return replace(start, config=config, weights=weights | start.weights)
    first = start or Checkpoint(job.kind, config, levels=teacher.levels if teacher else {})
    weights |= first.result
    if teacher:
        weights = {k: v for k, v in weights.items() if not k.startswith(_POLICY)} | teacher.result
        if not start and job.teacher in (None, SHIPPED) and _has_shipped_memory(config):
            weights |= _shipped_student(config)  # Its policy has practised with that memory.
        first = replace(first, teacher=Checkpoint(teacher.kind, teacher.config, teacher.effort))
    return replace(first, config=config, began_at=first.effort.steps, weights=weights, averaged={})
