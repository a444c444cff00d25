"""What is the field trainer's own in a job: its defaults, its checks and its trainers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nvm_control.robot.spec import ROBOTS
from nvm_perception.errors import InputError
from nvm_perception.files.configs import config_values, with_changes
from nvm_sim_training.config import registry
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.courses import TRAINING_KINDS
from nvm_sim_training.field.networks import memory_named
from nvm_sim_training.field.rewards import REWARDS
from nvm_sim_training.field.student import FieldStudent
from nvm_sim_training.field.teacher import FieldTeacher
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import kinds
from nvm_sim_training.training.checkpoint import FIELD, Checkpoint
from nvm_sim_training.training.curriculum import OWN_COURSES
from nvm_sim_training.training.run import Trainer

# A new student practises the task that its teacher learned.
_TASK = ("robot", "hidden", "drive", "rewards", "fall_cost", "terrains", "commands", "conditions")
_SIZES = ("robots", "variants", "kept_stacks", "memory_updates", "odometry_updates")
# On a CPU's small batches, larger steps wear away more precision than they teach.
_GENTLE_PPO = {"first_noise": 0.17, "last_noise": 0.17, "target_kl": 0.003, "epochs": 1}
_STUDENT = {"steps": 20_000_000, "ppo": {"first_noise": 0.25}}


def new_student(memory: str, teacher: Checkpoint) -> FieldConfig:
    config = FieldConfig(memory=memory)
    task = {key: teacher["config"][key] for key in _TASK if key in teacher["config"]}
    for changes in (task, _STUDENT, getattr(memory_named(memory), "settings", {})):
        config = with_changes(config, changes, f"the memory {memory}")
    return config


def sized_for_a_cpu(shipped: Checkpoint) -> Checkpoint:
    """With settings that suit fine-tuning, in place of those of the run's last stage."""
    if shipped["config"]["memory"] != FIELD:  # It was trained on a CPU, for a task of its own.
        return shipped
    defaults: dict[str, Any] = config_values(FieldConfig())
    settings = {key: defaults[key] for key in (*_SIZES, "terrains")}
    settings |= {"ppo": defaults["ppo"] | _GENTLE_PPO, "handover": [0, 1], "easiest": 0.7}
    return shipped | {"config": shipped["config"] | settings}


def with_own_drive(config: FieldConfig) -> FieldConfig:
    """For a run that changes its robot: that one's pose and gains."""
    robot = config.spec
    drive = replace(config.drive, stand_pose=robot.stand_pose, kp=robot.kp, kd=robot.kd)
    return replace(config, drive=drive)


def checked(config: FieldConfig, teacher: Checkpoint | None) -> FieldConfig:
    """With its names looked up, and a robot from a file held by value, as the file may change."""
    for name in config.rewards.keys() - REWARDS.keys():
        registry.REWARDS.named(name)
    terrains = (*kinds(), *TRAINING_KINDS, OWN_COURSES)
    if unknown := config.terrains.keys() - set(terrains):
        raise InputError(f"there is no terrain {min(unknown)!r} (valid: {', '.join(terrains)})")
    if not any(v for k, v in config.terrains.items() if config.courses or k != OWN_COURSES):
        raise InputError("terrains: no kind has a share (`own` counts only with --courses)")
    memory_named(config.memory)
    if teacher and (hidden := tuple(teacher["config"]["hidden"])) != config.hidden:
        raise InputError(f"`hidden` must be the teacher's, {list(hidden)}")
    shipped = isinstance(config.robot, str) and config.robot in ROBOTS
    return config if shipped else replace(config, robot=config.spec.to_values())


def field_trainer(
    config: FieldConfig,
    start: Checkpoint | None,
    teacher: Checkpoint | None,
    courses: Sequence[Course],
    device: str,
) -> Trainer:
    """With both, a student keeps its memory and odometry, and takes the teacher's policy."""
    if start and teacher:
        record = {key: teacher[key] for key in ("config", "effort")}
        start = start | {"ppo": teacher["ppo"], "teacher": record}
    if teacher or (start and start["kind"] == "student"):
        return FieldStudent(config, start or teacher or {}, courses, device)
    return FieldTeacher(config, start, courses, device)
