"""A teacher under the benchmark's rules, but with the true velocity and ground."""

from collections.abc import Sequence

import torch

from nvm_control.policy.observation import Observer
from nvm_perception.geometry import Array, quat_to_matrix, rotate_z, yaw_of
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.networks.senses import Privileged
from nvm_sim_training.networks.student import part_of, senses_of
from nvm_sim_training.terrain.course import Course

_BLUR = 0.7  # Within the range that it trained on.


class TeacherDriver:
    def __init__(self, world: World, teacher: Checkpoint, courses: Sequence[Course]) -> None:
        config, self._world, self._senses = teacher.config, world, senses_of(teacher.config)
        self._actor = self._senses.network(config.hidden).requires_grad_(False)
        self._actor.load_state_dict(part_of(teacher.result, "actor.mlp"))
        self._bank = Bank(courses, "cpu", self._senses.sharp)
        limits, catch_speed = config.commands.limits, config.catch_speed
        self._observer = Observer(
            world.count, world.drive, world.robot, limits=limits, catch_speed=catch_speed
        )
        self._carried = torch.zeros(world.count, self._senses.carried_size)

    def targets(self, step: int, command: Array, running: Array) -> Array:
        physics, state, senses = self._world.physics, self._world.sense(), self._senses
        yaw, rotation = yaw_of(physics.pose[:, 3:]), quat_to_matrix(physics.pose[:, 3:])
        observed = self._observer.observe(state, rotate_z(physics.velocity, -yaw), command)
        own_velocity = (physics.velocity[:, None] @ rotation)[:, 0]
        known = observed, physics.pose[:, :3], yaw, own_velocity, physics.angular_velocity
        observation, position, heading, velocity, spin = (torch.tensor(v).float() for v in known)
        robots, blur = torch.arange(len(yaw)), torch.full((len(yaw), 1), _BLUR)
        ground = self._bank.sample(robots, position, heading, senses.points(observation), blur)
        privileged = Privileged(velocity, spin, torch.tensor(physics.foot_contact))
        inputs, self._carried = senses.observe(observation, self._carried, ground, privileged)
        actions = senses.mirror_actions(self._actor(inputs), senses.mirrored(observation))
        return self._observer.act(actions.numpy(), state)
