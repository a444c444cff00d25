"""A field student's three networks, as they are exported."""

import torch
from torch import Tensor, nn

from nvm_control.policy.controller import MOTION_SIZE
from nvm_control.robot.spec import RobotSpec
from nvm_perception.depth.frames import Vision
from nvm_sim_training.config import registry
from nvm_sim_training.field.actor import (
    Probes,
    actor_network,
    carry,
    in_second_half,
    walking_height,
)
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.maps import read_maps
from nvm_sim_training.field.memory import MEMORIES, MapMemory
from nvm_sim_training.student.odometry_network import OdometryNetwork
from nvm_sim_training.training.checkpoint import load_checkpoint, shipped_field_run


def memory_named(name: str) -> type[MapMemory]:
    return MEMORIES.get(name) or registry.MEMORIES.named(name)


def shipped_odometry(config: FieldConfig) -> OdometryNetwork:
    shipped = load_checkpoint(shipped_field_run("student", config.spec.name), "student")
    network = OdometryNetwork()
    network.load_state_dict(
        {name: shipped["perception"][f"odometry.{name}"] for name in network.state_dict()}
    )
    return network


class FieldPolicy(nn.Module):
    """The teacher's network, on remembered ground."""

    def __init__(self, config: FieldConfig, robot: RobotSpec) -> None:
        super().__init__()
        self.probes, self.mlp = Probes(robot, config.drive), actor_network(config.hidden)

    def forward(self, observation: Tensor, latent: Tensor, context: Tensor) -> Tensor:
        """(n, 12 + CARRIED_SIZE), as `Controller` calls it."""
        probes, motion, carried = self.probes, context[:, :MOTION_SIZE], context[:, MOTION_SIZE:]
        read = read_maps(latent, motion, probes.points(observation), probes.height)
        actions = self.mlp(probes.inputs(observation, carried, *read))
        actions = probes.mirror_actions(actions, in_second_half(observation))
        return torch.cat([actions, carry(observation, carried)], 1)


class Perception(nn.Module):
    """The memory and the odometry."""

    def __init__(self, config: FieldConfig, robot: RobotSpec) -> None:
        super().__init__()
        kind, mount = memory_named(config.memory), config.mount or robot.mount
        self.vision = Vision(mount=mount, frames=kind.frames, spacing=kind.spacing, keep=kind.keep)
        self.memory = kind(self.vision, walking_height(robot, config.drive))
        self.odometry = OdometryNetwork()
