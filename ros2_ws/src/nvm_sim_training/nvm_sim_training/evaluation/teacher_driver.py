"""The teacher under the benchmark's rules, but with the true velocity and ground."""

from collections.abc import Sequence

import torch

from nvm_control.policy.observation import Observer
from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.teacher.senses import Inputs, senses_for
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.fields import TerrainFields


class TeacherDriver:
    def __init__(
        self, world: World, actor: torch.nn.Module, inputs: Inputs, courses: Sequence[Course]
    ) -> None:
        self._world, self._actor = world, actor
        self._observer = Observer(world.count, world.drive, world.robot)
        fields = TerrainFields(world.count, max(course.finish_x for course in courses))
        for robot, course in enumerate(courses):
            fields.set_course(robot, course)
        self._senses = senses_for(inputs, world, fields)

    def targets(self, step: int, command: Array, running: Array) -> Array:
        physics, state = self._world.physics, self._world.sense()
        velocity = rotate_z(physics.velocity, -yaw_of(physics.pose[:, 3:]))
        observation = torch.from_numpy(self._observer.observe(state, velocity, command))
        features = self._senses.features(physics.pose, observation)
        return self._observer.act(self._actor(observation, features).numpy(), state)
