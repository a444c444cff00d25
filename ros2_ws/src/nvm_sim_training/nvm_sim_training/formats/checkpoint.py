"""Checkpoints: tensors and plain values, written whole or not at all."""

import io
import pickle
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.files.configs import config_values
from nvm_perception.files.runs import replacing
from nvm_sim_training.config.training import FORMAT, TrainingConfig
from nvm_sim_training.formats.migration import checkpoint_values
from nvm_sim_training.networks.student import Weights

FILE_NAME = "checkpoint.pt"
SHIPPED = "shipped"  # In place of a run's path.

_SHIPPED_RUNS = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class Effort:
    steps: int = 0
    cpu_seconds: float = 0.0


@dataclass(frozen=True)
class Checkpoint:
    kind: str  # "teacher" or "student"
    config: TrainingConfig
    effort: Effort = field(default_factory=Effort)  # With that of the runs that it fine-tunes.
    began_at: int = 0  # The steps of those runs.
    weights: Weights = field(default_factory=dict)  # As training left them.
    averaged: Weights = field(default_factory=dict)  # The running mean of those that are used.
    levels: dict[str, float] = field(default_factory=dict)  # The curriculum's, by terrain.
    teacher: "Checkpoint | None" = None  # A student's: its config and effort alone.

    @property
    def result(self) -> Weights:
        """The weights that are scored, exported and built on."""
        return self.weights | self.averaged

    def record(self) -> dict[str, Any]:
        return {"config": config_values(self.config), "effort": asdict(self.effort)}


def shipped_run(kind: str, robot: str, memory: str = "field") -> Path:
    """A robot with no run of its own gets the A1's."""
    for prefix in (f"{robot}_", "") if memory == "field" else (f"{memory}_",):
        if (path := _SHIPPED_RUNS / f"{prefix}{kind}.pt").is_file():
            return path
    raise InputError(f"no {kind} with the memory {memory} is shipped: train one, and name its run")


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    content = vars(checkpoint) | checkpoint.record()
    content["teacher"] = checkpoint.teacher and checkpoint.teacher.record()
    # torch would report a full disk as a failed assertion of its own.
    buffer = io.BytesIO()
    torch.save({"format": FORMAT, "robot": checkpoint.config.spec.to_values(), **content}, buffer)
    with replacing(path) as file:
        file.write(buffer.getbuffer())


def keep_starting_point(folder: Path, steps: int) -> None:
    """Copy the checkpoint that a run resumes from, which bad settings would otherwise ruin."""
    with (folder / FILE_NAME).open("rb") as old, replacing(folder / f"at-{steps}.pt") as copy:
        shutil.copyfileobj(old, copy)


def _of_record(kind: str, record: dict[str, Any], path: Path) -> Checkpoint:
    stored = record["config"]
    whole = {key: {"others": 0} | stored[key] for key in ("terrains", "rewards")}
    config = TrainingConfig().changed(stored | whole, path)
    return Checkpoint(kind, config, Effort(**record["effort"]))


def _parsed(content: dict[str, Any], path: Path) -> Checkpoint:
    checkpoint = _of_record(content["kind"], content, path)
    config, robot = checkpoint.config, content["robot"]
    if robot and RobotSpec.from_values(robot) != config.spec:  # Its description has changed.
        config = replace(config, robot=robot)
    return replace(
        checkpoint,
        config=config,
        teacher=content["teacher"] and _of_record("teacher", content["teacher"], path),
        **{key: content[key] for key in ("began_at", "weights", "averaged", "levels")},
    )


def load_checkpoint(source: Path | str, kind: str | None) -> Checkpoint:
    """Read a checkpoint of any format, or a run folder's. No code in it is run.

    With `kind` None, it may hold a teacher or a student.
    """
    path = Path(source).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}")
    damaged = InputError(f"{path} is damaged, or is not an NVM checkpoint")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
        raise damaged from None
    try:
        checkpoint = _parsed(checkpoint_values(content, path), path)
    except (LookupError, TypeError, AttributeError):
        raise damaged from None
    if kind and checkpoint.kind != kind:
        raise InputError(f"{path} holds a {checkpoint.kind}, and a {kind} is needed here")
    return checkpoint
