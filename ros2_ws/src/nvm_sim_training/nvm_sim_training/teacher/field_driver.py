"""A field teacher in MuJoCo, with the true velocity and ground, as the evaluator drives it."""

from collections.abc import Sequence

import torch

from nvm_control.policy.observation import FIELD_LAYOUT, FIELD_LIMITS, Observer
from nvm_control.robot.spec import RobotSpec
from nvm_perception.files.configs import with_changes
from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_sim_training.field.actor import CARRIED_SIZE, GROUND_POINTS, carry, in_second_half
from nvm_sim_training.field.bank import Bank
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.networks import FieldPolicy
from nvm_sim_training.field.survey import CLEARANCE
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint

_BLUR = 0.7  # Within the range that it trained on.


def load_field_teacher(checkpoint: Checkpoint) -> tuple[FieldConfig, RobotSpec, FieldPolicy]:
    config = with_changes(FieldConfig(), checkpoint["config"], "the teacher's checkpoint")
    robot = RobotSpec.from_values(checkpoint["robot"])
    policy, weights = FieldPolicy(config, robot), checkpoint["ppo"]["actor_state_dict"]
    policy.load_state_dict({key: weights[key] for key in policy.state_dict()})
    return config, robot, policy.requires_grad_(False)


class FieldTeacherDriver:
    def __init__(
        self,
        world: World,
        policy: FieldPolicy,
        courses: Sequence[Course],
        catch_speed: float | None = None,
    ) -> None:
        self._world, self._policy, self._bank = world, policy, Bank(courses, "cpu")
        self._observer = Observer(
            world.count, world.drive, FIELD_LAYOUT, FIELD_LIMITS, world.robot, True, catch_speed
        )
        self._carried = torch.zeros(world.count, CARRIED_SIZE)

    def targets(self, step: int, command: Array, running: Array) -> Array:
        physics, state, probes = self._world.physics, self._world.sense(), self._policy.probes
        yaw, command = yaw_of(physics.pose[:, 3:]), FIELD_LIMITS.cut(command)
        velocity = rotate_z(physics.velocity, -yaw)
        observation = torch.from_numpy(self._observer.observe(state, velocity, command))
        position, heading = (torch.tensor(v).float() for v in (physics.pose[:, :3], yaw))
        robots, blur = torch.arange(len(yaw)), torch.full((len(yaw), 1), _BLUR)
        sampled = self._bank.sample(robots, position, heading, probes.points(observation), blur)
        ground, around = sampled[:, :GROUND_POINTS], sampled[:, GROUND_POINTS:]
        inputs = probes.inputs(
            observation, self._carried, ground[..., :CLEARANCE], around[..., CLEARANCE]
        )
        self._carried = carry(observation, self._carried)
        actions = probes.mirror_actions(self._policy.mlp(inputs), in_second_half(observation))
        return self._observer.act(actions.numpy(), state)
