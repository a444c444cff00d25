"""What a student has in place of the truth: its own odometry, camera and memory."""

import math

import torch
from torch import Tensor

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.depth.frames import FRAME_PERIOD
from nvm_sim_training.engine.tensors import (
    chain,
    heading_of,
    multiplies_bfloat16,
    put,
    rotation_by,
    turn,
    turn_frame,
)
from nvm_sim_training.env.cameras import TensorCameras
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.env.reckoning import Reckoning
from nvm_sim_training.env.stacks import Stacks
from nvm_sim_training.networks.maps import read_maps
from nvm_sim_training.networks.memory import MapMemory
from nvm_sim_training.networks.probes import Probes
from nvm_sim_training.networks.student import Student

STEPS_PER_FRAME = round(FRAME_PERIOD / CONTROL_PERIOD)

_STACKS_AT_ONCE = {"cpu": 8, "cuda": 1024}  # More would fall out of the cache, or of memory.


def low_precision(like: Tensor) -> torch.autocast:
    enabled = like.is_cuda or multiplies_bfloat16("cpu")
    return torch.autocast(like.device.type, torch.bfloat16, enabled=enabled)


class Sight:
    """`look` every `STEPS_PER_FRAME` control steps, starting after the first."""

    def __init__(self, env: WalkingEnv, student: Student) -> None:
        self._env, self._memory, self._reading = env, student.memory, env.sensors.reading
        like, count = env.robots.state, env.count
        self.legs = Reckoning(env.robots, env.config.spec, self._reading, student.odometry)
        self.sighted = like.new_zeros(count, dtype=torch.bool)  # The rest still get the truth.
        self._cameras = TensorCameras(env.robots, student.vision, env.config)
        self._stacks, self._prepare = Stacks(student.vision, like), student.memory.prepare
        if like.is_cuda and isinstance(student.memory, MapMemory):  # Three times as fast.
            self._prepare = torch.compile(self._prepare, dynamic=False)
        self._position, self._velocity, self._stride = like.new_zeros(3, count, 3)
        self._robots = torch.arange(count, device=like.device)
        # The latents that are still on their way, each with the pose at its stamp, and its age in
        # control steps. One of an earlier episode is endlessly old.
        self.longest_delay = math.ceil(env.config.conditions.depth_delay[1] / CONTROL_PERIOD) + 1
        slots = self.longest_delay // STEPS_PER_FRAME + 2
        self._latents = like.new_zeros(count, slots, student.memory.latent_size)
        self._anchors, self._ages = like.new_zeros(count, slots, 4), like.new_zeros(count, slots)
        self.lasting = [self._position, self._velocity, self._stride, self._cameras.draws.values]
        self.lasting += [self._latents, self._anchors, self._ages]
        self.lasting += self.legs.lasting + self._stacks.lasting

    def move(self, fresh: Tensor) -> Tensor:
        drawn = self._cameras.draws
        self._ages += 1
        drawn.renew(fresh)
        self._cameras.pitch_for_stairs_down(self._env.bank.descended[self._env.courses])
        put(fresh, self._ages, math.inf)
        self._stacks.empty |= fresh
        estimate = torch.where(self.sighted[:, None], self.legs.step(fresh), self.legs.moved)
        # On the robot, depth corrects a part of the odometry's error.
        self._stride.copy_(
            turn(self.legs.moved.lerp(estimate, drawn["residual"]), self._reading.yaw)
        )
        self._position += self._stride
        self._velocity.lerp_(estimate / CONTROL_PERIOD, 0.5)
        for values in (self._position, self._velocity):
            put(fresh, values, 0.0)
        return self._velocity

    @property
    def delays(self) -> Tensor:
        """(n,) control steps from a frame to its latent."""
        return (self._cameras.draws["delay"][:, 0] / CONTROL_PERIOD).ceil().long().clamp(min=1)

    def newest(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each robot's latent, its (n, 4) motion since, and whether its first one has arrived."""
        age, slot = self._ages.masked_fill(self._ages < self.delays[:, None], math.inf).min(1)
        anchor = self._anchors[self._robots, slot]
        offset = turn(self._position - anchor[:, :3], -anchor[:, 3])
        motion = torch.cat([offset, self._reading.yaw[:, None] - anchor[:, 3:]], 1)
        return self._latents[self._robots, slot], motion, age < math.inf

    def recall(self, points: Tensor, true: Tensor) -> Tensor | None:
        probes = self._env.senses
        if not (self._env.config.handover and isinstance(self._memory, MapMemory)):
            return None
        assert isinstance(probes, Probes)
        (latent, motion, arrived), own, near = self.newest(), true.clone(), probes.ground_points
        own[:, :near, :3], own[:, near:, 3] = read_maps(latent, motion, points, probes)
        # The robot itself waits for its first frame before it walks.
        return torch.where((self.sighted & arrived)[:, None, None], own, true)

    def look(self, kept: int) -> tuple[Tensor, list[Tensor]]:
        """Take a frame. Returns `kept` of the robots, and their prepared stacks."""
        cameras, stacks, reading, env = self._cameras, self._stacks, self._reading, self._env
        early = cameras.draws["stamp"] * cameras.draws["residual"]  # s
        position = self._position + self._stride * early / CONTROL_PERIOD
        rotation = chain(turn_frame(reading.tilt, reading.yaw), rotation_by(reading.gyro * early))
        stacks.push(cameras.capture(), position, rotation, cameras.pitch())
        transforms = stacks.transforms(cameras.position, cameras.rotation())
        slots = self._ages.argmax(1)
        self._ages.scatter_(1, slots[:, None], 0)
        self._anchors[self._robots, slots] = torch.cat([position, heading_of(rotation)[:, None]], 1)

        order = torch.randperm(env.count, device=position.device)
        read = bool(self.sighted.any())  # Until the handover, no robot reads its latent.
        order = order if read else order[:kept]
        memory, samples, size = self._memory, [], _STACKS_AT_ONCE[position.device.type]
        for first, robots in zip(range(0, len(order), size), order.split(size), strict=True):
            prepared = self._prepare(stacks.depth[robots].float(), transforms[robots])
            if read:
                with low_precision(position):
                    self._latents[robots, slots[robots]] = memory.refine(*prepared).float()
            if first < kept:
                samples.append([column[: kept - first].half() for column in prepared])
        return order[:kept], [torch.cat(column) for column in zip(*samples, strict=True)]
