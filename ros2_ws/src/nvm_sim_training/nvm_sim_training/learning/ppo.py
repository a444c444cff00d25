"""PPO on an environment, with the algorithm and the networks of `rsl-rl-lib`."""

from collections.abc import Callable

import numpy as np
import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from torch import nn

from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.learning.motion_prior import MotionPrior
from nvm_sim_training.learning.ranks import rank, rank_count
from nvm_sim_training.learning.soap import Soap

_FIRST_RATE = 2e-5  # It finds its level within an update. A large first step would undo the gait.


class Ppo:
    """The actor reads what its robot senses. The critic always reads the truth, and more."""

    def __init__(self, env: WalkingEnv, prior: MotionPrior | None, device: str) -> None:
        self._env, self._prior, self._config = env, prior, env.config
        hidden, settings, example = env.config.hidden, env.config.ppo, env.observation
        settings.check_fits(env.count)
        groups = {"actor": ["inputs"], "critic": ["truth", "extras"]}
        noise = {"class_name": "GaussianDistribution", "init_std": settings.first_noise}
        activation = env.senses.activation
        actor = MLPModel(example, groups, "actor", 12, hidden, activation, distribution_cfg=noise)
        critic = MLPModel(example, groups, "critic", 1, hidden, activation)
        with torch.no_grad():  # Start from standing still.
            actor.mlp[-1].weight *= 0.1
            actor.mlp[-1].bias.zero_()
        ranks = {"global_rank": rank(), "world_size": rank_count()}
        self._ppo = PPO(
            actor,
            critic,
            RolloutStorage("rl", env.count, settings.rollout_steps, example, [12], device),
            num_learning_epochs=settings.epochs,
            num_mini_batches=settings.minibatches,
            gamma=settings.discount,
            entropy_coef=settings.entropy,
            learning_rate=_FIRST_RATE,
            use_clipped_value_loss=False,
            device=device,
            multi_gpu_cfg=ranks if rank_count() > 1 else None,
        )
        self._ppo.optimizer = Soap([*actor.parameters(), *critic.parameters()], _FIRST_RATE)
        self.actor = actor
        self.networks: dict[str, nn.Module] = {"actor": actor, "critic": critic}
        self.networks |= {"prior": prior} if prior else {}

    @torch.no_grad()
    def drive(self, steps_taken: int, after_step: Callable[[], None]) -> None:
        """A rollout that nothing is learned from."""
        self._bound_noise(steps_taken)
        for _ in range(self._config.ppo.rollout_steps):
            self._env.step(self.actor(self._env.observation, stochastic_output=True))
            after_step()

    def iterate(
        self, steps_taken: int, after_step: Callable[[], None] = lambda: None
    ) -> dict[str, float]:
        """A rollout and its update. Returns values to plot."""
        ppo, env, prior = self._ppo, self._env, self._prior
        self._bound_noise(steps_taken)
        with torch.no_grad():
            observation = env.observation
            for _ in range(self._config.ppo.rollout_steps):
                reward, done, timed_out = env.step(ppo.act(observation))
                observation = env.observation
                ppo.process_env_step(observation, reward, done, {"time_outs": timed_out})
                if prior:
                    prior.learner.add(env.motion)
                after_step()
            ppo.compute_returns(observation)
        ppo.desired_kl = self._config.ppo.target_kl * self._config.rate_share(steps_taken)
        losses, optimiser = ppo.update()
        values = {f"loss/{name}": value for name, value in losses.items()} | optimiser
        return values | (prior.learner.learn("discriminator", 1.0) if prior else {})

    def _bound_noise(self, steps_taken: int) -> None:
        settings = self._config.ppo
        bounds = [settings.first_noise, settings.last_noise]
        noise = float(np.interp(steps_taken, [0, settings.noise_steps], bounds))
        self.actor.distribution.std_param.data.clamp_(max=noise)
