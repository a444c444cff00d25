"""Agent files: JSON, so that loading one runs nothing. `docs/formats.md` describes them."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from attention_nav.agent.body import BODIES
from attention_nav.agent.reference import Agent
from attention_nav.agent.shape import Shape
from nvm_perception.errors import InputError
from nvm_perception.files.runs import replacing
from nvm_perception.files.user_files import check_keys, check_number, read_json

FORMAT = 1
GOAL_FORMAT = 2  # Adds `shape.goal`. Other agents stay in format 1, which every release reads.
FILE_NAME = "agent.json"
SHIPPED = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "weights").glob("*.json"))
}

_MAX_FILE_BYTES = 20_000_000
_MAX_WEIGHT = 1e6


def _parse(content: Any) -> Agent:
    newer = isinstance(content, dict) and content.get("format") != FORMAT
    version = GOAL_FORMAT if newer else FORMAT
    check_keys(content, ("format", "shape", "body", "weights"), ("run",), version=version)
    names = [field.name for field in fields(Shape) if newer or field.name != "goal"]
    check_keys(content["shape"], names, within="shape")
    shape, body, listed = Shape(**content["shape"]), content["body"], content["weights"]
    if body not in list(BODIES):
        raise InputError(f"body is {body!r:.40} (valid: {', '.join(BODIES)})")
    if not isinstance(listed, list) or len(listed) != shape.parameters:
        raise InputError(f"weights must list {shape.parameters} numbers for this shape")
    weights = [check_number(value, "weights", _MAX_WEIGHT, "any unit") for value in listed]
    return Agent(shape, body, np.array(weights, np.float32), content.get("run", {}))


def read_agent(source: str | Path) -> Agent:
    """A shipped agent by name, a file, or a run's folder."""
    path = SHIPPED.get(str(source), Path(source).expanduser())
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"there is no agent at {path} (shipped: {', '.join(SHIPPED)})")
    return read_json(path, _parse, _MAX_FILE_BYTES)


def write_agent(path: Path, agent: Agent) -> None:
    shape, version = asdict(agent.shape), GOAL_FORMAT if agent.shape.goal else FORMAT
    if version == FORMAT:
        del shape["goal"]
    content = {"format": version, "shape": shape, "body": agent.body, "run": agent.run}
    shortest = [float(str(weight)) for weight in agent.weights.astype(np.float32)]
    with replacing(path) as file:
        file.write(json.dumps({**content, "weights": shortest}).encode() + b"\n")
