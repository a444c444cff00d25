"""Distillation: the student drives through the robot's own code, and the teacher labels it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nvm_control.policy.controller import Controller
from nvm_control.policy.observation import SCALES, SLICES
from nvm_control.policy.pilot import Pilot
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, in_level_frame
from nvm_perception.pose.track import PoseTrack
from nvm_sim_training.mujoco.camera import Cameras
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.lessons import Lessons
from nvm_sim_training.student.metric.lessons import MetricLessons
from nvm_sim_training.student.metric.map_policy import MapPolicy
from nvm_sim_training.student.metric.memory import MetricMemory, true_latent
from nvm_sim_training.student.metric.practice import Practice
from nvm_sim_training.student.odometry_network import odometry_loss
from nvm_sim_training.student.paper.lessons import CloningLessons
from nvm_sim_training.student.student import Student
from nvm_sim_training.teacher.actor import is_teacher_of, load_teacher
from nvm_sim_training.teacher.senses import senses_for
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.episodes import Episodes
from nvm_sim_training.training.learner import Learner
from nvm_sim_training.training.setting import training_episodes

_KEPT_STACKS = 0.25  # A robot's consecutive stacks are much alike.
_ACTION_NOISE = 0.05


class StudentTrainer:
    kind = "student"

    def __init__(
        self,
        config: StudentConfig,
        teacher: Checkpoint,
        start: Checkpoint | None = None,
        courses: Sequence[Course] = (),
        device: str = "cpu",
    ) -> None:
        self.config, self._device = config, device
        teacher_config, self._teacher = load_teacher(teacher)
        self._teacher_config = teacher_config
        if config.memory == "metric" and teacher_config.inputs == "paper":
            raise InputError("the metric memory cannot learn from a `paper` teacher: see --memory")
        actor_alone = {"actor_state_dict": self._teacher.state_dict()}
        self._teacher_checkpoint = {**teacher, "ppo": actor_alone, "prior": None}
        torch.manual_seed(config.seed)  # The same first weights on every rank.
        self.student = student = Student(config, teacher_config).to(device)
        episodes = training_episodes(config, student.drive, courses, start)
        episodes.curriculum.restore((start or teacher)["levels"])
        self._senses = senses_for(teacher_config.inputs, episodes.world, episodes.fields)
        self._episodes, self._world = episodes, episodes.world
        self._lessons = self._plan_lessons()
        loss = partial(odometry_loss, student.odometry)
        odometry = Learner(student.odometry, loss, config.odometry_updates, device)
        self._learners = {**self._lessons.learners, "odometry": odometry}
        same_teacher = bool(start and is_teacher_of(self._teacher, start))
        if start:
            self._restore(start, same_teacher)
        self._take_the_controls(episodes)
        self._practice: Practice | None = None
        own = start.get("practice") if start and same_teacher else None
        self._practice_start = own or teacher["ppo"]
        if config.practice_after and "critic_state_dict" not in self._practice_start:
            raise InputError("`practice_after` needs the teacher's critic: pass --teacher")

    def iterate(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        config = self.config
        self._teacher_share = max(1 - steps_so_far / config.handover_steps, 0)
        if not self._practice and steps_so_far >= (config.practice_after or np.inf):
            self._begin_practice()
        with torch.no_grad():
            steps = [self._step() for _ in range(config.rollout_steps)]
        runs = (np.stack(column, 1) for column in zip(*steps, strict=True))
        self._learners["odometry"].add(*map(torch.from_numpy, runs))
        values = self._episodes.statistics()
        rate_share = config.rate_share(steps_so_far)
        for name, learner in self._learners.items():
            # An untrained memory would only teach the teacher's network to ignore it.
            if name != "policy" or (self._teacher_share < 0.5 and not self._practice):
                values |= {f"{name}/{k}": v for k, v in learner.learn(rate_share).items()}
        if self._practice:
            values |= self._practice.learn(rate_share)
        return config.rollout_steps * self._world.count, values

    def state(self) -> Checkpoint:
        return {
            "student": self.student.state_dict(),
            "optimisers": {
                name: one.optimiser.state_dict() for name, one in self._learners.items()
            },
            "levels": self._episodes.curriculum.levels(),
            "teacher": self._teacher_checkpoint,
            "practice": self._practice_state(),
        }

    def _practice_state(self) -> Checkpoint | None:
        if self._practice:
            return self._practice.state()
        return self._practice_start if self.config.practice_after else None

    def _restore(self, start: Checkpoint, same_teacher: bool) -> None:
        """With a new teacher, a metric student's policy stays the copy of that teacher's."""
        weights, optimisers = start["student"], dict(start["optimisers"])
        if "policy" in self._learners and not same_teacher:
            weights = weights | self.student.policy.state_dict(prefix="policy.")
            del optimisers["policy"]
        self.student.load_state_dict(weights)
        for name, state in optimisers.items():
            self._learners[name].optimiser.load_state_dict(state)

    def _begin_practice(self) -> None:
        policy = self.student.policy
        assert isinstance(policy, MapPolicy)
        self._practice = Practice(
            policy,
            self._teacher_config,
            self._practice_start,
            self._episodes,
            self._pilot.controller.observer,
            self.config.rollout_steps,
            self._device,
        )

    def _plan_lessons(self) -> Lessons:
        memory, policy = self.student.memory, self.student.policy
        if isinstance(memory, MetricMemory) and isinstance(policy, MapPolicy):
            policy.actor.load_state_dict(self._teacher.state_dict())
            return MetricLessons(memory, policy, self.config, self._true_latent, self._device)
        return CloningLessons(self.student, self.config, self._world.count, self._device)

    def _take_the_controls(self, episodes: Episodes) -> None:
        student, vision, count = self.student, self.student.vision, episodes.world.count
        self._cameras = Cameras(self._world, vision.intrinsics, vision.mount, lens=self.config.lens)
        networks = self._run_odometry, self._run_policy
        controller = Controller(
            count, student.drive, student.latent_size, *networks, student.carried_size
        )
        self._pilot = Pilot(controller, vision, self._run_memory)
        self._true_track, self._clock = PoseTrack(count), 0
        self._moved, self._true_velocity = np.zeros((2, count, 3))
        self._restart(np.arange(count))

    def _restart(self, robots: Array) -> None:
        self._episodes.restart(robots)
        self._cameras.reset(robots)
        self._pilot.reset(robots)
        self._senses.reset(robots)
        self._lessons.restart(robots)
        self._moved[robots] = self._true_velocity[robots] = 0

    def _step(self) -> tuple[Array, Array, Array]:
        """One control step. Returns the odometry's inputs, its labels, and which of them hold."""
        world, pilot, now = self._world, self._pilot, self._clock * CONTROL_PERIOD
        pilot.controller.sense(now, world.sense())
        self._true_track.add(now, world.physics.pose)
        started = self._episodes.steps > 0
        sample = pilot.controller.odometry.history.astype("f2"), self._moved.astype("f4"), started
        for frames in self._cameras.tick(self._clock, np.flatnonzero(started)):
            seen = pilot.see(
                frames.robots, frames.depth, self._cameras.intrinsics, frames.stamps, now
            )
            kept = np.flatnonzero(world.rng.random(len(seen)) < _KEPT_STACKS)
            self._lessons.keep_stacks(seen, kept, pilot.stack)

        before = world.physics.pose.copy()
        world.step(pilot.controller.act(self._episodes.command, now))
        self._clock += 1
        self._moved = -in_level_frame(before, world.physics.pose)[:, :3]
        self._true_velocity += 0.5 * (self._moved / CONTROL_PERIOD - self._true_velocity)
        if self._practice:
            self._practice.measure()
        fell, over = self._episodes.advance()
        if self._practice:
            self._practice.grade(fell, over)
        if over.any():
            self._restart(np.flatnonzero(over))
        return sample

    def _true_latent(self, robots: Array, stamps: Array) -> Array:
        return true_latent(self._episodes.fields, self._true_track.at(robots, stamps), robots)

    def _tensors(self, *arrays: Array) -> list[Tensor]:
        return [torch.from_numpy(array).to(self._device) for array in arrays]

    def _run_odometry(self, history: Array) -> Array:
        return self.student.odometry(*self._tensors(history)).cpu().numpy()

    def _run_memory(self, depth: Array, transforms: Array) -> Array:
        return self._lessons.remember(*self._tensors(depth, transforms)).cpu().numpy()

    def _run_policy(self, observation: Array, latent: Array, context: Array) -> Array:
        informed = torch.tensor(observation)
        informed[:, SLICES["velocity"]] = torch.from_numpy(self._true_velocity * SCALES["velocity"])
        features = self._senses.features(self._world.physics.pose, informed)
        own = self._tensors(observation, latent, context)
        if self._practice:
            truth = torch.cat([informed, features], 1)
            return self._practice.act(own[0], own[1], own[2], truth).numpy()
        taught = self._teacher(informed, features)
        outputs = self._lessons.act(own[0], own[1], own[2], taught).cpu()
        outputs[:, :12].lerp_(taught, min(2 * self._teacher_share, 1.0))
        outputs[:, :12] += _ACTION_NOISE * torch.randn_like(taught)
        return outputs.numpy()
