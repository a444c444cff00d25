"""A small policy whose hazard maps a test can draw: they are the start of its latent."""

import json
from dataclasses import asdict
from pathlib import Path

import onnx

from nvm_control.guard.hazards import HazardMaps
from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_perception.memory.manifest import migrated

SMALL_POLICY = Path(__file__).parent / "samples/1/policy"
_GUARDED = {
    "hazards": asdict(HazardMaps(0)),
    "command_limits": [COMMAND_LIMITS.lower, COMMAND_LIMITS.upper],
    "corrects_poses": True,
    "starts_in_place": True,
}


def described(folder, **changes):
    for file in SMALL_POLICY.glob("*.onnx"):
        model = onnx.load(file)
        entry = next(entry for entry in model.metadata_props if entry.key == "nvm")
        entry.value = json.dumps(migrated(json.loads(entry.value)) | _GUARDED | changes)
        onnx.save(model, folder / file.name)
    return folder
