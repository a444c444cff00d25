"""What `--policy` names: an exported policy, or a run, which may still be training."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nvm_control.policy.policy import find_policy


def _is_a_run(path: Path) -> bool:
    exported = (path / "policy.onnx").exists()
    return path.is_file() or (not exported and (path / "checkpoint.pt").is_file())


@contextmanager
def runnable(name: Path | None) -> Iterator[tuple[Path | None, str | None]]:
    """A policy's name, or else a teacher's run. A student's is exported for the context's time."""
    if not _is_a_run(path := find_policy(name)):
        yield name, None
        return
    from nvm_sim_training.formats.checkpoint import load_checkpoint
    from nvm_sim_training.formats.export import export_student

    checkpoint = load_checkpoint(path, None)
    if checkpoint.kind == "teacher":
        yield None, str(path)
        return
    with TemporaryDirectory() as folder:
        export_student(checkpoint, Path(folder))
        yield Path(folder), None
