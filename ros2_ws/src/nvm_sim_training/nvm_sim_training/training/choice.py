"""Which of the two trainers a command line means: the classic one, unless it names the field's."""

from typing import get_args

from nvm_perception.files.user_files import read_yaml
from nvm_sim_training.student.kinds import MemoryKind
from nvm_sim_training.training.checkpoint import FIELD, is_field, load_checkpoint
from nvm_sim_training.training.job import Job


def default_preset(job: Job) -> str | None:
    """For a job that names no preset or memory. None leaves it to its checkpoint, or is classic."""
    if job.resume or job.start not in (None, "shipped"):
        return None
    content = read_yaml(job.config) if job.config else None
    content = content if isinstance(content, dict) else {}
    memory = str(content.get("memory", FIELD)) if job.kind == "student" else FIELD
    if job.teacher and str(job.teacher) != "shipped":
        return memory if is_field(load_checkpoint(job.teacher, "teacher")) else None
    field_memory = job.kind == "student" and content.get("memory", "metric") not in get_args(
        MemoryKind
    )
    return memory if field_memory or "robot" in job.changes or content.get("format") == 2 else None
