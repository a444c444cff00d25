"""A config's networks: a teacher's senses, and a student's memory, odometry and policy."""

import torch
from torch import Tensor, nn

from nvm_control.policy.controller import MOTION_SIZE
from nvm_perception.depth.frames import Vision
from nvm_sim_training.config import registry
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.networks.elevation import ElevationMaps
from nvm_sim_training.networks.maps import read_maps
from nvm_sim_training.networks.memory import MapMemory, MemoryNetwork
from nvm_sim_training.networks.odometry import OdometryNetwork
from nvm_sim_training.networks.probes import DenseProbes, Probes, SparseProbes
from nvm_sim_training.networks.senses import Senses

Weights = dict[str, Tensor]  # Of several networks, each under its name and a dot.

_SENSES: dict[str, type[DenseProbes | SparseProbes | ElevationMaps]] = {
    "probes": DenseProbes,
    "sparse-probes": SparseProbes,
    "paper": ElevationMaps,
}


def senses_of(config: TrainingConfig) -> Senses:
    return _SENSES[config.inputs](config.spec, config.drive)


def draws_maps(memory: str) -> bool:
    return issubclass(registry.MEMORIES.named(memory), MapMemory)


def part_of(weights: Weights, name: str) -> Weights:
    """One network's state, which is empty if the weights lack it."""
    prefix = f"{name}."
    return {key[len(prefix) :]: value for key, value in weights.items() if key.startswith(prefix)}


class MapPolicy(nn.Module):
    """The teacher's network, on remembered ground."""

    def __init__(self, probes: Probes, hidden: tuple[int, ...]) -> None:
        super().__init__()
        self.probes, self.mlp = probes, probes.network(hidden)

    def forward(self, observation: Tensor, latent: Tensor, context: Tensor) -> Tensor:
        """(n, 12 + carried_size), as `Controller` calls it."""
        probes, motion, carried = self.probes, context[:, :MOTION_SIZE], context[:, MOTION_SIZE:]
        read = read_maps(latent, motion, probes.points(observation), probes)
        actions = self.mlp(probes.inputs(observation, carried, *read))
        actions = probes.mirror_actions(actions, probes.mirrored(observation))
        return torch.cat([actions, probes.carry(observation, carried)], 1)


class Student:
    """The three networks that are exported, untrained."""

    memory: MemoryNetwork
    policy: nn.Module

    def __init__(self, config: TrainingConfig) -> None:
        kind, senses = registry.MEMORIES.named(config.memory), senses_of(config)
        views = config.frames or kind.frames
        stride = 1 if issubclass(kind, MapMemory) else config.frame_stride
        self.vision = Vision(
            mount=config.mount or config.spec.mount,
            frames=(views - 1) * stride + 1,
            spacing=kind.spacing if config.frame_spacing is None else config.frame_spacing,
            keep=kind.keep,
        )
        self.odometry = OdometryNetwork()
        if issubclass(kind, MapMemory):
            assert isinstance(senses, Probes)
            self.memory = kind(self.vision, senses.height)
            self.policy, self._policy_name = MapPolicy(senses, config.hidden), "actor"
            self.carried_size = senses.carried_size
        else:
            self.memory = memory = kind(views, config)
            self.policy, self._policy_name = (head := memory.head(config.width)), "head"
            self.carried_size = head.carried_size

    def load(self, weights: Weights) -> "Student":
        self.memory.eval().load_state_dict(part_of(weights, "memory"))
        self.odometry.eval().load_state_dict(part_of(weights, "odometry"))
        policy = part_of(weights, self._policy_name)
        policy.pop("distribution.std_param", None)  # PPO's exploring noise.
        self.policy.eval().load_state_dict(policy)
        return self
