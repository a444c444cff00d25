"""A teacher under the benchmark's rules, but with the true velocity and ground."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nvm_control.policy.observation import Observer
from nvm_perception.geometry import Array, quat_to_matrix, rotate_z, yaw_of
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.networks.senses import Privileged
from nvm_sim_training.networks.student import part_of, senses_of
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.stretches import at_the_origin, stretches_of

_BLUR = 0.7  # Within the range that it trained on.
_AT_A_START = 0.8  # m from the trunk


class _Ground:
    """The true ground under one robot on each course, from the stretch that it last began."""

    def __init__(self, courses: Sequence[Course], sharp: bool) -> None:
        cut = {id(course): course for course in courses}
        stretches: list[Course] = []
        rows = {}
        for key, course in cut.items():
            rows[key] = len(stretches) + np.arange(len(more := stretches_of(course)))
            stretches += more
        self._rows, self._stretches = [rows[id(course)] for course in courses], stretches
        self._bank = Bank([at_the_origin(stretch) for stretch in stretches], "cpu", sharp)
        origins = [np.multiply(one.start[:3], one.storey is not None) for one in stretches]
        self._origins = torch.tensor(np.array(origins)).float()
        self._current = np.zeros(len(courses), int)

    def sample(self, position: Tensor, heading: Tensor, points: Tensor) -> Tensor:
        for robot, rows in enumerate(self._rows):
            if (following := self._current[robot] + 1) < len(rows):
                apart = position[robot].numpy() - self._stretches[rows[following]].start[:3]
                self._current[robot] += np.linalg.norm(apart) < _AT_A_START
        chosen = torch.tensor([r[c] for r, c in zip(self._rows, self._current, strict=True)])
        blur = torch.full((len(position), 1), _BLUR)
        return self._bank.sample(chosen, position - self._origins[chosen], heading, points, blur)


class TeacherDriver:
    def __init__(self, world: World, teacher: Checkpoint, courses: Sequence[Course]) -> None:
        config, self._world, self._senses = teacher.config, world, senses_of(teacher.config)
        self._actor = self._senses.network(config.hidden).requires_grad_(False)
        self._actor.load_state_dict(part_of(teacher.result, "actor.mlp"))
        self._ground = _Ground(courses, self._senses.sharp)
        limits, catch_speed = config.commands.limits, config.catch_speed
        self._observer = Observer(
            world.count,
            world.drive,
            world.robot,
            limits=limits,
            catch_speed=catch_speed,
            holds_stance=catch_speed is not None,
        )
        self._carried = torch.zeros(world.count, self._senses.carried_size)

    def targets(self, step: int, command: Array, running: Array) -> Array:
        physics, state, senses = self._world.physics, self._world.sense(), self._senses
        yaw, rotation = yaw_of(physics.pose[:, 3:]), quat_to_matrix(physics.pose[:, 3:])
        observed = self._observer.observe(state, rotate_z(physics.velocity, -yaw), command)
        own_velocity = (physics.velocity[:, None] @ rotation)[:, 0]
        known = observed, physics.pose[:, :3], yaw, own_velocity, physics.angular_velocity
        observation, position, heading, velocity, spin = (torch.tensor(v).float() for v in known)
        ground = self._ground.sample(position, heading, senses.points(observation))
        privileged = Privileged(velocity, spin, torch.tensor(physics.foot_contact))
        inputs, self._carried = senses.observe(observation, self._carried, ground, privileged)
        actions = senses.mirror_actions(self._actor(inputs), senses.mirrored(observation))
        return self._observer.act(actions.numpy(), state)
