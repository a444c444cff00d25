"""Networks as self-describing ONNX files."""

import hashlib
import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

from nvm_perception.memory.manifest import METADATA_KEY

_OPSET = 20
_IR_VERSION = 9  # The oldest that holds this opset, for the older onnxruntime of a robot's board.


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


def write_policy(
    models: Mapping[str, onnx.ModelProto], description: dict[str, Any], folder: Path
) -> str:
    """Write each role's model with the description inside it. Returns their hash, the id."""
    digest = hashlib.sha256(json.dumps(description).encode())
    for model in models.values():
        digest.update(model.SerializeToString())
    policy_id = digest.hexdigest()[:12]
    for role, model in models.items():
        metadata = json.dumps({**description, "id": policy_id, "role": role})
        onnx.helper.set_model_props(model, {METADATA_KEY: metadata})
        (folder / f"{role}.onnx").write_bytes(model.SerializeToString())
    return policy_id
