"""A field student as a policy folder of format 2."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from nvm_control.odometry.odometry import FEATURES, HISTORY
from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.policy.policy import field_contract
from nvm_control.robot.spec import RobotSpec
from nvm_perception.files.configs import with_changes
from nvm_sim_training.field.actor import CARRIED_SIZE
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.maps import (
    FINE,
    HAZARDS,
    HEIGHT_UNIT,
    HEIGHTS,
    LATENT_SIZE,
    split_latent,
)
from nvm_sim_training.field.memory import MapMemory
from nvm_sim_training.field.networks import FieldPolicy, Perception
from nvm_sim_training.field.onboard import OBSERVATION_SIZE
from nvm_sim_training.field.survey import MAX_GAP, MAX_STEP
from nvm_sim_training.student.export import convert, write_policy
from nvm_sim_training.training.checkpoint import Checkpoint


class _WithTerrain(nn.Module):
    """The terrain is as `nvm_perception.memory.network.Memory.recall` describes it."""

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


def load_networks(checkpoint: Checkpoint) -> tuple[FieldConfig, RobotSpec, Perception, FieldPolicy]:
    config = with_changes(FieldConfig(), checkpoint["config"], "the student's checkpoint")
    robot = RobotSpec.from_values(checkpoint["robot"])
    perception, policy = Perception(config, robot), FieldPolicy(config, robot)
    perception.load_state_dict(checkpoint["perception"])
    weights = checkpoint["ppo"]["actor_state_dict"]
    policy.load_state_dict({key: weights[key] for key in policy.state_dict()})
    return config, robot, perception.eval(), policy.eval()


def export_field_policy(checkpoint: Checkpoint, folder: Path) -> str:
    """Write the three files, and return the policy's id."""
    config, robot, perception, policy = load_networks(checkpoint)
    frames, lens = perception.vision.frames, perception.vision.intrinsics
    stack = {"depth": (frames, lens.height, lens.width), "transforms": (frames, 3, 4)}
    step = {"observation": (OBSERVATION_SIZE,), "latent": (LATENT_SIZE,)}
    step["context"] = (MOTION_SIZE + CARRIED_SIZE,)
    models = {
        "memory": convert(_WithTerrain(perception.memory), stack, ["latent", "terrain"]),
        "odometry": convert(perception.odometry, {"history": (HISTORY, FEATURES)}, ["moved"]),
        "policy": convert(policy, step, ["action"]),
    }
    description = {
        **field_contract(robot, hazards=HAZARDS, envelope={"step": MAX_STEP, "gap": MAX_GAP}),
        "heights": asdict(HEIGHTS),
        "drive": asdict(config.drive),
        "vision": asdict(perception.vision),
        "obeys_commands": True,
        "catch_speed": config.catch_speed,
        "run": {
            "student": {key: checkpoint[key] for key in ("config", "effort")},
            "teacher": checkpoint["teacher"],
        },
    }
    return write_policy(models, description, folder)
