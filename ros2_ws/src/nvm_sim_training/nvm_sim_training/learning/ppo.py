"""Proximal policy optimisation (Schulman et al., 2017), at a rate that holds each step's size."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from nvm_sim_training.engine.tensors import multiplies_bfloat16
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.learning.fast_layers import forward
from nvm_sim_training.learning.motion_prior import MotionPrior
from nvm_sim_training.learning.ranks import average_gradients, rank_count, summed
from nvm_sim_training.learning.rollout import Rollout
from nvm_sim_training.learning.soap import Soap
from nvm_sim_training.networks.layers import perceptron

_FIRST_RATE, _RATES = 5e-5, (1e-5, 1e-2)  # A large first step would undo the gait.
_CLIP = 0.2
_CRITIC_STRIDE = 3  # It learns from one sample in so many: neighbours have nearly one return.
_PROBED = 512  # Samples on which an update's divergence is measured.
_FINAL_OVER_MEAN = 3  # The divergence grows with the square of the way through an update.
_ROWS_AT_ONCE = {"cpu": 1024, "cuda": 2**20}  # More would fall out of the cache.


def log_density(actions: Tensor, means: Tensor, noise: Tensor) -> Tensor:
    """(n,) of (n, 12) actions under independent normals, less a constant."""
    return -(0.5 * ((actions - means) / noise).square() + noise.log()).sum(-1)


def clipped_gain(ratios: Tensor, advantages: Tensor) -> Tensor:
    return torch.minimum(advantages * ratios, advantages * ratios.clamp(1 - _CLIP, 1 + _CLIP))


class Ppo:
    """The actor reads what its robot senses. The critic always reads the truth, and more."""

    def __init__(self, env: WalkingEnv, prior: MotionPrior | None, device: str) -> None:
        """`env` may later be replaced by another of the same config."""
        self.env, self._prior, self._config = env, prior, env.config
        hidden, settings = env.config.hidden, env.config.ppo
        settings.check_fits(env.count)
        self.actor = env.senses.network(hidden).to(device)
        sizes = [env.critic_inputs.shape[1], *hidden, 1]
        self._critic = perceptron(sizes, env.senses.activation).to(device)
        self._noise = nn.Parameter(torch.full((12,), settings.first_noise, device=device))
        with torch.no_grad():  # Start from standing still.
            *_, weights, bias = self.actor.parameters()
            weights.mul_(0.1)
            bias.zero_()
        distribution = nn.ParameterDict({"std_param": self._noise})
        self._learned = nn.ModuleDict(
            {
                "actor": nn.ModuleDict({"mlp": self.actor, "distribution": distribution}),
                "critic": nn.ModuleDict({"mlp": self._critic}),
            }
        )
        self.networks = dict(self._learned.items()) | ({"prior": prior} if prior else {})
        self._optimiser, self._rate = Soap(self._learned.parameters(), _FIRST_RATE), _FIRST_RATE
        self._rollout = Rollout(settings.rollout_steps, env.inputs, env.critic_inputs)
        self._bfloat16, self._rows = multiplies_bfloat16(device), _ROWS_AT_ONCE[device]

    @torch.no_grad()
    def drive(self, steps_taken: int, after_step: Callable[[], None]) -> None:
        """A rollout that nothing is learned from."""
        self._bound_noise(steps_taken)
        for _ in range(self._config.ppo.rollout_steps):
            self.env.step(self._explored(forward(self.actor, self.env.inputs, self._bfloat16)))
            after_step()

    def iterate(
        self, steps_taken: int, after_step: Callable[[], None] = lambda: None
    ) -> dict[str, float]:
        """A rollout and its update. Returns values to plot."""
        self._bound_noise(steps_taken)
        advantages = self._collect(after_step).flatten()
        target = self._config.ppo.target_kl * self._config.rate_share(steps_taken)
        values = self._update(advantages, target)
        return values | (self._prior.learner.learn("discriminator", 1.0) if self._prior else {})

    @torch.no_grad()
    def _collect(self, after_step: Callable[[], None]) -> Tensor:
        env, kept = self.env, self._rollout
        for step in range(self._config.ppo.rollout_steps):
            kept.actor_inputs[step], kept.critic_inputs[step] = env.inputs, env.critic_inputs
            kept.means[step] = forward(self.actor, env.inputs, self._bfloat16)
            kept.values[step] = self._values(env.critic_inputs)
            kept.actions[step] = self._explored(kept.means[step])
            kept.rewards[step], kept.done[step], kept.timed_out[step] = env.step(kept.actions[step])
            if self._prior:
                self._prior.learner.add(env.motion)
            after_step()
        return kept.advantages(self._values(env.critic_inputs), self._config.ppo.discount)

    def _update(self, advantages: Tensor, target_kl: float) -> dict[str, float]:
        settings, kept, noise = self._config.ppo, self._rollout, self._noise.detach().clone()
        inputs, truths = kept.actor_inputs.flatten(0, 1), kept.critic_inputs.flatten(0, 1)
        actions, returns = kept.actions.flatten(0, 1), advantages + kept.values.flatten()
        densities = log_density(actions, kept.means.flatten(0, 1), noise)
        emphasis = self.env.emphasis.repeat(settings.rollout_steps)
        advantages = emphasis * (advantages - (emphasis * advantages).sum() / emphasis.sum())
        advantages /= advantages.std() + 1e-8
        probe = inputs[torch.randint(len(inputs), (_PROBED,), device=inputs.device)]
        before, totals = forward(self.actor, probe).detach(), inputs.new_zeros(2)
        for _ in range(settings.epochs):
            order = torch.randperm(len(inputs), device=inputs.device)
            for batch in order.tensor_split(settings.minibatches):
                self._optimiser.zero_grad()
                for rows in batch.split(self._rows):
                    means = forward(self.actor, inputs.index_select(0, rows), self._bfloat16)
                    ratios = (
                        log_density(actions[rows], means, self._noise) - densities[rows]
                    ).exp()
                    loss = -clipped_gain(ratios, advantages[rows]).sum() / len(batch)
                    loss.backward()
                    totals[0] += loss.detach()
                for rows in (sparse := batch[::_CRITIC_STRIDE]).split(self._rows):
                    errors = self._values(truths.index_select(0, rows)) - returns[rows]
                    (loss := emphasis[rows] @ errors.square() / len(sparse)).backward()
                    totals[1] += loss.detach()
                (-settings.entropy * self._noise.log().sum()).backward()
                self._step()
        with torch.no_grad():
            moved = ((forward(self.actor, probe) - before) / noise).square().sum(1).mean() / 2
        divergence = summed(moved.item())[0] / rank_count() / _FINAL_OVER_MEAN
        change = np.clip((target_kl / (divergence + 1e-12)) ** 0.25, 0.5, 1.5)
        self._rate = float(np.clip(self._rate * change, *_RATES))
        surrogate, value = (totals / (settings.epochs * settings.minibatches)).tolist()
        steps = {"rate": self._rate, "divergence": divergence, "noise": noise.mean().item()}
        losses = {"loss/value": value, "loss/surrogate": surrogate}
        return losses | {f"ppo/{name}": figure for name, figure in steps.items()}

    def _step(self) -> None:
        average_gradients(self._learned)
        for network in self._learned.values():
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        self._optimiser.param_groups[0]["lr"] = self._rate
        self._optimiser.step()

    def _values(self, critic_inputs: Tensor) -> Tensor:
        return forward(self._critic, critic_inputs, self._bfloat16)[:, 0]

    def _explored(self, means: Tensor) -> Tensor:
        return means + self._noise * torch.randn_like(means)

    def _bound_noise(self, steps_taken: int) -> None:
        settings = self._config.ppo
        bounds = [settings.first_noise, settings.last_noise]
        most = float(np.interp(steps_taken, [0, settings.noise_steps], bounds))
        self._noise.data.clamp_(min(most, 0.01), most)
