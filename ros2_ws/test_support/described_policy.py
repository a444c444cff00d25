"""A small policy whose manifest a test can change."""

import json
from pathlib import Path

import onnx

from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_perception.memory.manifest import migrated

SMALL_POLICY = Path(__file__).parent / "samples/1/policy"
_MODERN = {
    "command_limits": [COMMAND_LIMITS.lower, COMMAND_LIMITS.upper],
    "corrects_poses": True,
    "starts_in_place": True,
}


def described(folder, **changes):
    for file in SMALL_POLICY.glob("*.onnx"):
        model = onnx.load(file)
        entry = next(entry for entry in model.metadata_props if entry.key == "nvm")
        entry.value = json.dumps(migrated(json.loads(entry.value)) | _MODERN | changes)
        onnx.save(model, folder / file.name)
    return folder
