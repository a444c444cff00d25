"""One ONNX file of a policy, and the description of the whole policy that it carries."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.memory.manifest import FORMAT, METADATA_KEY, migrated

_MAX_FILE_BYTES = 256 << 20


class OnnxNetwork:
    """`<folder>/<role>.onnx`, called with float32 batches in the order of its inputs."""

    def __init__(self, folder: Path, role: str) -> None:
        self.path = folder / f"{role}.onnx"
        self._session = self._open()
        self.inputs = {node.name: node.shape for node in self._session.get_inputs()}
        self.outputs = {node.name: node.shape for node in self._session.get_outputs()}
        self.description = self._read_description(role)
        self._warm_up()

    def __call__(self, *inputs: Array) -> Array:
        """The first output."""
        return self.run([next(iter(self.outputs))], *inputs)[0]

    def run(self, outputs: list[str], *inputs: Array) -> list[Array]:
        arrays = (np.ascontiguousarray(values, np.float32) for values in inputs)
        return self._session.run(outputs, dict(zip(self.inputs, arrays, strict=True)))

    def _warm_up(self) -> None:
        """The first run allocates, and takes several times as long as the others."""
        try:
            self.run(list(self.outputs), *(np.zeros((1, *s[1:])) for s in self.inputs.values()))
        except Exception as error:  # onnxruntime's exceptions share no narrower base.
            raise InputError(f"{self.path} does not run: {error}") from None

    def _open(self) -> onnxruntime.InferenceSession:
        if not self.path.is_file():
            raise InputError(f"{self.path} is missing. A policy is a folder made by `nvm export`")
        if self.path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{self.path} is over {_MAX_FILE_BYTES >> 20} MB")
        options = onnxruntime.SessionOptions()
        # These networks are too small to gain from threads, which would spin beside the motor loop.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            return onnxruntime.InferenceSession(
                self.path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's exceptions share no narrower base.
            raise InputError(f"{self.path} is not a usable ONNX file: {error}") from None

    def _read_description(self, role: str) -> dict[str, Any]:
        try:
            description = json.loads(
                self._session.get_modelmeta().custom_metadata_map[METADATA_KEY]
            )
            version, found = description["format"], description.pop("role")
            description = migrated(description) if version in range(1, FORMAT + 1) else None
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(f"{self.path} was not made by `nvm export`") from None
        if description is None:
            raise InputError(f"{self.path} has format {version}; this release reads 1 to {FORMAT}")
        if found != role:
            raise InputError(f"{self.path} holds the {found} network, not the {role}")
        return description
