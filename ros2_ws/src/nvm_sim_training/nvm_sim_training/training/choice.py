"""Which of the two trainers a command line means: the field's, unless it names the other."""

import sys
from dataclasses import fields
from typing import get_args

from nvm_perception.configs import read_config
from nvm_perception.errors import InputError
from nvm_perception.user_files import read_yaml
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.kinds import MemoryKind
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.checkpoint import (
    FIELD,
    is_field,
    load_checkpoint,
    shipped_field_runs,
)
from nvm_sim_training.training.job import Job


def _has_a_classic_config(job: Job) -> bool:
    """A file of format 1, or one with no format that the classic trainer would take."""
    if not job.config or not isinstance(content := read_yaml(job.config), dict):
        return False
    if "format" in content:
        return content["format"] == 1
    classic = TeacherConfig() if job.kind == "teacher" else StudentConfig()
    try:
        read_config(classic, job.config)
    except InputError:  # Then the one whose keys it has will say what is wrong.
        own = vars(classic).keys() - {field.name for field in fields(FieldConfig)}
        return bool(own & content.keys()) or content.get("memory") in get_args(MemoryKind)
    print(
        f"{job.config} is for the classic trainer. For the field's, give it `format: 2`.",
        file=sys.stderr,
    )
    return True


def default_preset(job: Job) -> str | None:
    """For a job that names no preset or memory. None leaves it to its checkpoint, or is classic."""
    if job.resume or job.start not in (None, "shipped"):
        return None
    content = read_yaml(job.config) if job.config else None
    content = content if isinstance(content, dict) else {}
    memory = str(content.get("memory", FIELD)) if job.kind == "student" else FIELD
    if job.teacher and str(job.teacher) != "shipped":
        return memory if is_field(load_checkpoint(job.teacher, "teacher")) else None
    if "robot" in job.changes or content.get("format") == 2:
        return memory
    needed = job.kind if job.start else {"student": "teacher"}.get(job.kind)
    only_classic_is_shipped = needed and needed not in shipped_field_runs()
    classic = "physics" in job.changes or only_classic_is_shipped or _has_a_classic_config(job)
    return None if classic else memory
