"""PPO on the teacher's environment."""

from collections.abc import Sequence

import numpy as np
import torch

from nvm_perception.files.user_files import home_path
from nvm_sim_training.teacher.clips import read_clips, synthesised_trots
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.teacher.env import TeacherEnv
from nvm_sim_training.teacher.motion_prior import MotionPrior
from nvm_sim_training.teacher.ppo import build_ppo
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.ranks import rank_count
from nvm_sim_training.training.setting import training_episodes


class TeacherTrainer:
    kind = "teacher"

    def __init__(
        self,
        config: TeacherConfig,
        start: Checkpoint | None = None,
        courses: Sequence[Course] = (),
        device: str = "cpu",
    ) -> None:
        self.config, self._device = config, device
        self._prior = self._build_prior(start) if config.rewards.style else None
        episodes = training_episodes(config, config.drive, courses, start)
        if start:
            episodes.curriculum.restore(start["levels"])
        self._env, self._robots = TeacherEnv(episodes, config, self._prior), episodes.world.count
        self._ppo = build_ppo(config, self._env.observation, config.ppo.rollout_steps, device)
        if start:
            self._ppo.load(start["ppo"], None, strict=True)
        if rank_count() > 1:
            self._ppo.broadcast_parameters()

    def iterate(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        ppo, env, settings = self._ppo, self._env, self.config.ppo
        bounds = [settings.first_noise, settings.last_noise]
        noise = float(np.interp(steps_so_far, [0, settings.noise_steps], bounds))
        ppo.actor.distribution.std_param.data.clamp_(max=noise)
        with torch.inference_mode():
            for _ in range(settings.rollout_steps):
                actions = ppo.act(env.observation.to(self._device))
                reward, done, timed_out = (t.to(self._device) for t in env.step(actions.cpu()))
                ppo.process_env_step(env.observation, reward, done, {"time_outs": timed_out})
            ppo.compute_returns(env.observation.to(self._device))
        losses, optimiser = ppo.update()
        verdicts = self._prior.learner.learn(1.0) if self._prior else {}
        return settings.rollout_steps * self._robots, {
            **{f"loss/{name}": value for name, value in losses.items()},
            **{f"reward/{name}": value for name, value in env.term_means.items()},
            **{f"discriminator/{name}": value for name, value in verdicts.items()},
            **optimiser,
            **env.episodes.statistics(),
        }

    def state(self) -> Checkpoint:
        prior = self._prior and [
            self._prior.state_dict(),
            self._prior.learner.optimiser.state_dict(),
        ]
        levels = self._env.episodes.curriculum.levels()
        return {"ppo": self._ppo.save(), "prior": prior, "levels": levels}

    def _build_prior(self, start: Checkpoint | None) -> MotionPrior:
        clips = self.config.clips
        torch.manual_seed(self.config.seed)  # The same first weights on every rank.
        prior = MotionPrior(read_clips(home_path(clips)) if clips else synthesised_trots())
        if start and start.get("prior"):
            prior.load_state_dict(start["prior"][0])
            prior.learner.optimiser.load_state_dict(start["prior"][1])
        return prior
