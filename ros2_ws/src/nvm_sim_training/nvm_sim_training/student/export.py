"""A student as a policy folder of self-describing ONNX files."""

import hashlib
import json
import logging
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from nvm_control.odometry.odometry import FEATURES, HISTORY
from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_control.policy.policy import runtime_contract
from nvm_perception.memory.onnx_network import FORMAT, METADATA_KEY
from nvm_sim_training.student.metric.memory import MetricMemory
from nvm_sim_training.student.student import load_student
from nvm_sim_training.training.checkpoint import Checkpoint

_OPSET = 20
_IR_VERSION = 9  # The oldest that holds this opset, for the older onnxruntime of a robot's board.


class _WithTerrain(nn.Module):
    def __init__(self, memory: MetricMemory) -> None:
        super().__init__()
        self.memory = memory

    def forward(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
        return self.memory.with_terrain(depth, transforms)


def convert(
    network: nn.Module, inputs: Mapping[str, tuple[int, ...]], outputs: list[str]
) -> onnx.ModelProto:
    """`inputs` gives shapes without the batch axis, which stays free."""
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    batch = torch.export.Dim("n")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(torch.zeros(2, *shape) for shape in inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=tuple({0: batch} for _ in inputs),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = _IR_VERSION
    graph = model.graph
    # The exporter annotates the graph with stack traces, which hold the paths of this machine.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model


def export_policy(checkpoint: Checkpoint, folder: Path) -> str:
    """Write the three files, and return the policy's id: a hash of its networks and settings."""
    student = load_student(checkpoint)
    frames, camera = student.vision.frames, student.vision.intrinsics
    stack = {"depth": (frames, camera.height, camera.width), "transforms": (frames, 3, 4)}
    step = {"observation": (OBSERVATION_SIZE,), "latent": (student.latent_size,)}
    step["context"] = (MOTION_SIZE + student.carried_size,)
    memory, outputs = student.memory, ["latent"]
    if isinstance(memory, MetricMemory):
        memory, outputs = _WithTerrain(memory), ["latent", "terrain"]
    models = {
        "memory": convert(memory, stack, outputs),
        "odometry": convert(student.odometry, {"history": (HISTORY, FEATURES)}, ["moved"]),
        "policy": convert(student.policy, step, ["action"]),
    }
    description = {
        "format": FORMAT,
        **runtime_contract(),
        "drive": asdict(student.drive),
        "vision": asdict(student.vision),
        "obeys_commands": student.obeys_commands,
        "run": {
            "student": {key: checkpoint[key] for key in ("config", "effort")},
            "teacher": {key: checkpoint["teacher"][key] for key in ("config", "effort")},
        },
    }
    return write_policy(models, description, folder)


def write_policy(
    models: Mapping[str, onnx.ModelProto], description: dict[str, Any], folder: Path
) -> str:
    """Write each role's model with the description inside it. Returns the policy's id."""
    digest = hashlib.sha256(json.dumps(description).encode())
    for model in models.values():
        digest.update(model.SerializeToString())
    policy_id = digest.hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    for role, model in models.items():
        metadata = json.dumps({**description, "id": policy_id, "role": role})
        onnx.helper.set_model_props(model, {METADATA_KEY: metadata})
        (folder / f"{role}.partial").write_bytes(model.SerializeToString())
    for role in models:
        (folder / f"{role}.partial").replace(folder / f"{role}.onnx")
    return policy_id
