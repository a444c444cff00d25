"""A policy of format 2 whose hazard maps a test can draw: they are the start of its latent."""

import json

import onnx

from nvm_control.guard.hazards import HazardMaps
from nvm_control.policy.observation import LAYOUT
from nvm_control.policy.policy import field_contract, find_policy
from nvm_control.robot.spec import A1


def described(folder, **changes):
    for file in find_policy("format1").glob("*.onnx"):
        model = onnx.load(file)
        entry = next(entry for entry in model.metadata_props if entry.key == "nvm")
        contract = field_contract(A1, layout=LAYOUT, hazards=HazardMaps(0))
        entry.value = json.dumps(json.loads(entry.value) | contract | changes)
        onnx.save(model, folder / file.name)
    return folder
