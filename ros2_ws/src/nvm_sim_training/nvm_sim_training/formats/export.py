"""A student's checkpoint as a policy folder, with nothing lost that was there."""

import filecmp
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from nvm_control.guard.envelope import BUILDINGS, PAPER_TERRAINS, Envelope
from nvm_control.odometry.odometry import FEATURES, HISTORY
from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.policy.observation import LAYOUT, OBSERVATION_SIZE
from nvm_control.policy.policy import runtime_contract
from nvm_perception.files.runs import keep_copy
from nvm_perception.memory.manifest import FORMAT
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.formats.onnx_files import convert, write_policy
from nvm_sim_training.networks.maps import FINE, HEIGHT_UNIT, height_map, split_latent
from nvm_sim_training.networks.memory import MapMemory
from nvm_sim_training.networks.odometry import CARRIED_SIZE
from nvm_sim_training.networks.student import Student


class _WithTerrain(nn.Module):
    """The terrain is as `Memory.recall` describes it."""

    centres: Tensor

    def __init__(self, memory: MapMemory) -> None:
        super().__init__()
        self.memory = memory
        self.register_buffer("centres", torch.tensor(FINE.centres()), persistent=False)

    def forward(self, depth: Tensor, transforms: Tensor) -> tuple[Tensor, Tensor]:
        prepared = self.memory.prepare(depth, transforms)
        latent, seen = self.memory.refine(*prepared), self.memory.seen(*prepared)
        height = split_latent(latent)[0][:, 0] * HEIGHT_UNIT - self.memory.height
        columns = [height, torch.zeros_like(height) if seen is None else seen]
        centres = self.centres.expand(depth.shape[0], -1, -1, -1)
        return latent, torch.cat([centres, torch.stack(columns, 3)], 3)


def _models(student: Student) -> dict[str, onnx.ModelProto]:
    memory, frames, lens = student.memory, student.vision.frames, student.vision.intrinsics
    stack = {"depth": (frames, lens.height, lens.width), "transforms": (frames, 3, 4)}
    step = {"observation": (OBSERVATION_SIZE,), "latent": (memory.latent_size,)}
    step["context"] = (MOTION_SIZE + student.carried_size,)
    felt = {"history": (HISTORY, FEATURES), "carried": (CARRIED_SIZE,)}
    if isinstance(memory, MapMemory):
        remembering = convert(_WithTerrain(memory), stack, ["latent", "terrain"])
    else:
        remembering = convert(memory, stack, ["latent"])
    return {
        "memory": remembering,
        "odometry": convert(student.odometry, felt, ["moved"]),
        "policy": convert(student.policy, step, ["action"]),
    }


def _description(
    student: Student, checkpoint: Checkpoint, envelope: Envelope | None
) -> dict[str, Any]:
    """`docs/formats.md` explains its keys."""
    config, guarded = checkpoint.config, student.memory.has_hazards
    assert checkpoint.teacher
    heights = None
    if guarded and isinstance(student.memory, MapMemory):
        heights = asdict(height_map(student.memory.height))
    return {
        "format": FORMAT,
        **runtime_contract(),
        "observation": LAYOUT,
        "robot": config.spec.to_values(),
        "drive": asdict(config.drive),
        "vision": asdict(student.vision),
        "command_limits": [config.commands.limits.lower, config.commands.limits.upper],
        "obeys_commands": config.inputs != "paper",
        "catch_speed": config.catch_speed,
        "starts_in_place": True,
        "corrects_poses": student.memory.corrects_poses,
        "any_pitch": config.pitched_share > 0,
        "heights": heights,
        "envelope": asdict(envelope or (BUILDINGS if guarded else PAPER_TERRAINS)),
        "run": {"student": checkpoint.record(), "teacher": checkpoint.teacher.record()},
    }


def export_student(checkpoint: Checkpoint, folder: Path, envelope: Envelope | None = None) -> str:
    """Returns the policy's id. Another policy that was in `folder` is kept in `old-N` there.

    Without a measured `envelope`, it gets a modest one.
    """
    student = Student(checkpoint.config).load(checkpoint.result)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        policy_id = write_policy(
            _models(student), _description(student, checkpoint, envelope), Path(scratch)
        )
        files = {new: folder / new.name for new in Path(scratch).glob("*.onnx")}
        if any(old.exists() and not filecmp.cmp(new, old, False) for new, old in files.items()):
            keep_copy(folder, "*.onnx")
        for new, old in files.items():
            new.replace(old)
    return policy_id
