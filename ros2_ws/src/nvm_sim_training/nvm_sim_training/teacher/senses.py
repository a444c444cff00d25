"""What a teacher knows beyond the student's observation: our probes, or the paper's inputs."""

from typing import Literal, Protocol

import numpy as np
import torch
from torch import Tensor

from nvm_control.policy.observation import SLICES
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array, quat_to_matrix, rotate_z, yaw_of
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.teacher.probes import GROUND_POINTS, HEIGHT_RANGE, TRUNK_HEIGHT, Probes
from nvm_sim_training.terrain.fields import CLEARANCE, HEIGHT, TerrainFields

Inputs = Literal["probes", "paper"]


def _grid(first: tuple[float, float], shape: tuple[int, int], spacing: float) -> Array:
    return first + spacing * np.indices(shape).reshape(2, -1).T


_ELEVATION_POINTS = np.vstack(
    [_grid((-0.5, -0.5), (26, 21), 0.05), _grid((0.1, -0.45), (19, 10), 0.1)]
)
PAPER_INPUT_SIZE = 63 + 14 + len(_ELEVATION_POINTS)


class Senses(Protocol):
    def reset(self, robots: Array) -> None: ...

    def features(self, poses: Array, observation: Tensor) -> Tensor:
        """Call once a control step. The ground is read as if the trunks were at (n, 7) `poses`."""


class ProbeSenses:
    def __init__(self, world: World, fields: TerrainFields) -> None:
        self._probes, self._fields = Probes(world.drive), fields

    def reset(self, robots: Array) -> None:
        """It keeps no history."""

    def features(self, poses: Array, observation: Tensor) -> Tensor:
        points = self._probes.points(observation).numpy()
        sampled = torch.from_numpy(self._fields.sample(poses, points))
        ground, around = sampled[:, :GROUND_POINTS], sampled[:, GROUND_POINTS:]
        return self._probes.features(observation, ground[..., :CLEARANCE], around[..., CLEARANCE])


class PaperSenses:
    """63 values of proprioception, 14 privileged ones, and a dense and a sparse elevation map."""

    def __init__(self, world: World, fields: TerrainFields) -> None:
        self._physics, self._fields = world.physics, fields
        self._previous = np.zeros((world.count, 24), np.float32)  # Joint angles, and the action.
        self._air_time = np.zeros((world.count, 4))

    def reset(self, robots: Array) -> None:
        self._previous[robots], self._air_time[robots] = 0, 0

    def features(self, poses: Array, observation: Tensor) -> Tensor:
        physics, own = (
            self._physics,
            {name: observation[:, at].numpy() for name, at in SLICES.items()},
        )
        newest = np.hstack([own["joint_pos"], own["last_action"]])
        proprioception = [own["up"], newest, self._previous, own["joint_vel"]]
        self._previous = newest.copy()
        self._air_time = np.minimum(self._air_time + CONTROL_PERIOD, 1) * ~physics.foot_contact
        velocity = (physics.velocity[:, None] @ quat_to_matrix(physics.pose[:, 3:]))[:, 0]
        privileged = [2 * velocity, 0.3 * physics.angular_velocity, physics.foot_contact]
        points = np.broadcast_to(_ELEVATION_POINTS, (len(poses), *_ELEVATION_POINTS.shape))
        heights = self._fields.sample(poses, points)[..., HEIGHT] + TRUNK_HEIGHT
        parts = [
            *proprioception,
            *privileged,
            4 * self._air_time,
            heights.clip(-HEIGHT_RANGE, HEIGHT_RANGE),
        ]
        return torch.from_numpy(np.concatenate(parts, 1, dtype=np.float32))


def critic_secrets(physics: Physics) -> Tensor:
    """(n, 9): the true velocity in the level frame, foot contacts, friction and action delay."""
    velocity = rotate_z(physics.velocity, -yaw_of(physics.pose[:, 3:]))
    parts = [2 * velocity, physics.foot_contact, physics.friction, physics.delay_substeps / 4]
    return torch.tensor(np.column_stack(parts)).float()


def senses_for(inputs: Inputs, world: World, fields: TerrainFields) -> Senses:
    return PaperSenses(world, fields) if inputs == "paper" else ProbeSenses(world, fields)
