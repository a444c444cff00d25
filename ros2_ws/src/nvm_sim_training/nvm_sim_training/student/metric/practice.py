"""The metric student's policy learns from the teacher's reward, on the maps that it really gets.

Imitation cannot teach it to allow for its memory's errors, which the teacher never met. The
critic is the teacher's, and still sees the truth.
"""

from dataclasses import asdict

import torch
from tensordict import TensorDict
from torch import Tensor

from nvm_control.policy.observation import OBSERVATION_SIZE, Observer
from nvm_perception.geometry import Array
from nvm_sim_training.student.metric.map_policy import MapPolicy
from nvm_sim_training.teacher import mirror
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.teacher.ppo import build_ppo
from nvm_sim_training.teacher.probes import FEATURE_SIZE
from nvm_sim_training.teacher.rewards import Rewards, net_reward
from nvm_sim_training.teacher.senses import critic_secrets
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.episodes import Episodes


class Practice:
    """Each control step calls `act`, then `measure` once the world has moved, then `grade`."""

    def __init__(
        self,
        policy: MapPolicy,
        teacher: TeacherConfig,
        start: Checkpoint,
        episodes: Episodes,
        observer: Observer,
        rollout_steps: int,
        device: str,
    ) -> None:
        """`start` is a teacher's `ppo`, or an earlier `state`. The policy keeps its own weights."""
        self._policy, self._settings, self._device = policy, teacher.ppo, device
        self._episodes, self._observer = episodes, observer
        self._rewards = Rewards(episodes.world, observer, episodes.fields)
        # A student has no discriminator to judge its style.
        self._weights = {k: w for k, w in asdict(teacher.rewards).items() if w and k != "style"}
        self._secret_mirror = mirror.secret_mirror().to(device)
        blank = torch.zeros(episodes.world.count, OBSERVATION_SIZE + FEATURE_SIZE, device=device)
        self._ppo = build_ppo(teacher, self._view(blank, blank), rollout_steps, device)
        self._ppo.load(start, None, strict=True)
        self._ppo.actor.mlp.load_state_dict(policy.actor.mlp.state_dict())

    def act(self, observation: Tensor, latent: Tensor, motion: Tensor, truth: Tensor) -> Tensor:
        """(n, 12) actions with their exploring noise. `truth` holds the teacher's inputs."""
        inputs = torch.cat([observation, self._policy.features(observation, latent, motion)], 1)
        self._seen, mirrored = self._view(inputs, truth), mirror.in_second_half(inputs)
        actions = self._policy.actor.mirror_actions(self._ppo.act(self._seen), mirrored).cpu()
        self._change = actions.numpy() - self._observer.drive.actions(self._observer.targets)
        return actions

    def measure(self) -> None:
        terms = self._rewards.terms(self._change, self._episodes.steps == 0)
        self._weighted = {name: weight * terms[name] for name, weight in self._weights.items()}

    def grade(self, fell: Array, over: Array) -> None:
        columns = net_reward(self._weighted, fell), over, over & ~fell
        reward, done, timed_out = (torch.from_numpy(c).to(self._device) for c in columns)
        self._ppo.process_env_step(self._seen, reward, done, {"time_outs": timed_out})

    def learn(self, rate_share: float) -> dict[str, float]:
        """Call after each rollout. Returns values to plot."""
        ppo = self._ppo
        with torch.no_grad():
            # The next view does not exist yet, and the last one is only 20 ms older.
            ppo.compute_returns(self._seen)
        ppo.desired_kl = self._settings.target_kl * rate_share
        losses, optimiser = ppo.update()
        ppo.actor.distribution.std_param.data.clamp_(max=self._settings.last_noise)
        self._policy.actor.mlp.load_state_dict(ppo.actor.mlp.state_dict())
        return {f"practice/{name}": value for name, value in losses.items()} | optimiser

    def state(self) -> Checkpoint:
        return self._ppo.save()

    def _view(self, inputs: Tensor, truth: Tensor) -> TensorDict:
        mirrored, flip = mirror.in_second_half(inputs), self._policy.actor.mirror_inputs
        secrets = critic_secrets(self._episodes.world.physics).to(self._device)
        parts = {
            "inputs": flip(inputs, mirrored),
            "truth": flip(truth.to(self._device), mirrored),
            "secrets": self._secret_mirror(secrets, mirrored),
        }
        return TensorDict(parts, batch_size=[len(inputs)])
