"""Any student's checkpoint as a policy folder, with nothing lost that was there."""

import filecmp
from pathlib import Path
from tempfile import TemporaryDirectory

from nvm_perception.files.runs import keep_copy
from nvm_sim_training.field.export import export_field_policy
from nvm_sim_training.student.export import export_policy
from nvm_sim_training.training.checkpoint import Checkpoint, is_field


def export_student(checkpoint: Checkpoint, folder: Path) -> str:
    """Returns the policy's id. Another policy that was in `folder` is kept in `old-N` there."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        export = export_field_policy if is_field(checkpoint) else export_policy
        policy_id = export(checkpoint, Path(scratch))
        files = {new: folder / new.name for new in Path(scratch).glob("*.onnx")}
        if any(old.exists() and not filecmp.cmp(new, old, False) for new, old in files.items()):
            keep_copy(folder, "*.onnx")
        for new, old in files.items():
            new.replace(old)
    return policy_id
