"""Checkpoints: tensors and plain values, written whole or not at all."""

import pickle
import shutil
from pathlib import Path
from typing import Any

import torch

from nvm_perception.errors import InputError
from nvm_perception.files.runs import replacing

FORMAT, FIELD_FORMAT = 1, 2  # Of the classic trainer, and of the field's.
FIELD = "field"  # The latter's name, as a preset and as a memory too.
FILE_NAME = "checkpoint.pt"
SHIPPED = {
    kind: Path(__file__).parents[1] / "weights" / f"{kind}.pt" for kind in ("teacher", "student")
}
_FIELD_RUNS = SHIPPED["teacher"].parent / FIELD

Checkpoint = dict[str, Any]


def is_field(checkpoint: Checkpoint) -> bool:
    return checkpoint.get("trainer") == FIELD


def shipped_field_runs() -> dict[str, Path]:
    return {path.stem: path for path in _FIELD_RUNS.glob("*.pt")}


def shipped_field_run(kind: str, robot: str = "a1", memory: str = FIELD) -> Path:
    """A robot with no run of its own starts from the A1's."""
    runs = shipped_field_runs()
    for name in (f"{robot}_{kind}", kind) if memory == FIELD else (f"{memory}_{kind}",):
        if name in runs:
            return runs[name]
    raise InputError(
        f"no {memory} {kind} is shipped: train one as docs/train.md says, and name its run"
    )


def save_checkpoint(path: Path, kind: str, content: Checkpoint) -> None:
    version = FIELD_FORMAT if is_field(content) else FORMAT
    with replacing(path) as file:
        torch.save({"format": version, "kind": kind, **content}, file)


def is_finite(content: object) -> bool:
    """Whether no tensor anywhere in `content` holds a NaN or an infinity."""
    if isinstance(content, dict | list | tuple):
        return all(map(is_finite, content.values() if isinstance(content, dict) else content))
    return not isinstance(content, torch.Tensor) or bool(content.isfinite().all())


def keep_starting_point(folder: Path, steps: int) -> None:
    """Copy the checkpoint that a run resumes from, which bad settings would otherwise ruin."""
    with (folder / FILE_NAME).open("rb") as old, replacing(folder / f"at-{steps}.pt") as copy:
        shutil.copyfileobj(old, copy)


def load_checkpoint(source: Path | str, kind: str | None) -> Checkpoint:
    """Read a checkpoint, a run folder's, or the classic "shipped" one. No code in it is run.

    With `kind` None, it may hold a teacher or a student.
    """
    path = SHIPPED[kind or "student"] if source == "shipped" else Path(source).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
        raise InputError(f"{path} is damaged, or is not an NVM checkpoint") from None
    if not isinstance(content, dict) or not {"format", "kind"} <= content.keys():
        raise InputError(f"{path} is not an NVM checkpoint")
    if content["format"] not in (FORMAT, FIELD_FORMAT):
        raise InputError(f"{path} has format {content['format']}; this release reads 1 and 2")
    if kind and content["kind"] != kind:
        raise InputError(f"{path} holds a {content['kind']}, and a {kind} is needed here")
    return content
