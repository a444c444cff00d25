"""PPO on the true ground."""

from collections.abc import Sequence

import numpy as np
import torch

from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.env import Eyes, FieldEnv
from nvm_sim_training.field.head_start import imitate
from nvm_sim_training.field.lessons import Lessons
from nvm_sim_training.field.networks import shipped_odometry
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.teacher.ppo import build_ppo
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.ranks import own_share, rank, rank_count
from nvm_sim_training.training.soap import Soap

_FIRST_RATE = 2e-5


class FieldTeacher:
    kind = "teacher"

    def __init__(
        self,
        config: FieldConfig,
        start: Checkpoint | None = None,
        courses: Sequence[Course] = (),
        device: str = "cpu",
    ) -> None:
        """`start` is a field teacher's checkpoint or a field student's."""
        self.config, self._device = config, device
        torch.backends.cuda.matmul.allow_tf32 = True
        # No two ranks meet the same episodes, nor a run and its resumption.
        rng = np.random.default_rng([config.seed, rank(), start["effort"]["steps"] if start else 0])
        torch.manual_seed(rng.integers(2**31))
        self.env = FieldEnv(config, own_share(config.robots), courses, rng, device)
        with torch.no_grad():
            eyes = self._eyes()
            legs = shipped_odometry(config).to(device) if config.leg_odometry and not eyes else None
            self.env.begin(start["levels"] if start else {}, eyes, legs)
        networks = TeacherConfig(hidden=config.hidden, ppo=config.ppo)
        self._ppo = build_ppo(networks, self.env.observation, config.ppo.rollout_steps, device)
        if start:
            self._ppo.load(start["ppo"], {"actor": True, "critic": True}, strict=True)
        elif config.head_start:
            imitate(self.env, self._ppo.actor.mlp, own_share(config.head_start), device)
        # The rate finds its level within an update. A large first step would undo the gait.
        self._ppo.learning_rate = _FIRST_RATE
        self._ppo.optimizer = Soap(self._ppo.optimizer.param_groups[0]["params"], _FIRST_RATE)
        self._lessons: Lessons | None = None
        if rank_count() > 1:
            self._ppo.broadcast_parameters()

    def iterate(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        ppo, env, settings = self._ppo, self.env, self.config.ppo
        first, end = self.config.lessons
        if first <= steps_so_far < end and self.kind == "teacher":
            self._lessons = self._lessons or Lessons(env, ppo.actor.mlp, self._device)
            for _ in range(settings.rollout_steps):
                figures = self._lessons.step((steps_so_far - first) / (end - first))
            return settings.rollout_steps * env.count, figures | env.statistics()
        self._lessons = None
        bounds = [settings.first_noise, settings.last_noise]
        noise = float(np.interp(steps_so_far, [0, settings.noise_steps], bounds))
        ppo.actor.distribution.std_param.data.clamp_(max=noise)
        ppo.desired_kl = settings.target_kl * self.config.rate_share(steps_so_far)
        with torch.no_grad():
            observation = env.observation
            for _ in range(settings.rollout_steps):
                reward, done, timed_out = env.step(ppo.act(observation))
                observation = env.observation
                ppo.process_env_step(observation, reward, done, {"time_outs": timed_out})
                self._after_step()
            ppo.compute_returns(observation)
        return settings.rollout_steps * env.count, self._practise() | env.statistics()

    def state(self) -> Checkpoint:
        return {
            "trainer": "field",
            "robot": self.config.spec.to_values(),
            "ppo": self._ppo.save(),
            "levels": self.env.curriculum.levels(),
        }

    def _practise(self) -> dict[str, float]:
        """Learn from the rollout. Returns values to plot."""
        losses, optimiser = self._ppo.update()
        return {f"loss/{name}": value for name, value in losses.items()} | optimiser

    def _eyes(self) -> Eyes | None:
        return None

    def _after_step(self) -> None:
        """A student takes its frames here."""
