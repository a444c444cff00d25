"""`nvm/Walk-v0`, as a vector environment and as a single one. `docs/research.md` describes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import Env, spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_perception.camera import MAX_DEPTH
from nvm_perception.depth.frames import Vision
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.curriculum import DIFFICULTIES
from nvm_sim_training.env.rewards import STYLE
from nvm_sim_training.formats.migration import config_changes
from nvm_sim_training.gym.episodes import PlainEpisodes
from nvm_sim_training.learning.settings import checked
from nvm_sim_training.networks.student import senses_of

Observation = dict[str, Array]

_ACTION_RANGE = 6.0  # An action of 1, in the trainer's units: by default 1.8 rad.
_INPUT_RANGE = 8.0


class WalkVectorEnv(VectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        terrains: str | Sequence[str] = "stages",
        difficulty: float = 1.0,
        depth: bool = False,
        config: dict[str, Any] | None = None,
    ) -> None:
        """The robots are split evenly over `terrains`. `config` holds a config's changes."""
        if not DIFFICULTIES[0] <= difficulty <= DIFFICULTIES[-1]:
            raise InputError(f"difficulty must be from {DIFFICULTIES[0]} to {DIFFICULTIES[-1]}")
        kinds = [terrains] if isinstance(terrains, str) else terrains
        shares = {"others": 0} | dict.fromkeys(kinds, 1)
        changes = {"robots": num_envs, "terrains": shares, "pitched_share": 0}
        settings = TrainingConfig().changed(changes, source := "the environment")
        asked = config_changes(config or {}, source) | {"easiest": 0}
        self._config = checked(settings.changed(asked, source))
        if self._config.inputs == "paper" or self._config.rewards.get(STYLE):
            raise InputError("the paper's inputs and its motion prior are for `nvm train` alone")
        self._difficulty, self._depth = difficulty, depth
        self._episodes: PlainEpisodes | None = None
        self._generator = torch.Generator()

        senses = senses_of(self._config)
        ground = senses.size - OBSERVATION_SIZE - senses.carried_size
        sizes = {"body": OBSERVATION_SIZE, "ground": ground}
        parts = {k: spaces.Box(-_INPUT_RANGE, _INPUT_RANGE, (size,)) for k, size in sizes.items()}
        if depth:
            lens = Vision().intrinsics
            parts["depth"] = spaces.Box(0, MAX_DEPTH, (lens.height, lens.width))
        self.num_envs = self._config.robots
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = spaces.Dict(dict(parts))
        self.single_action_space = spaces.Box(-1, 1, (12,))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A seed also draws new courses, which takes seconds."""
        super().reset(seed=seed)
        self._generator.manual_seed(int(self.np_random.integers(2**31)))
        with self._own_randomness():
            if seed is not None or not self._episodes:
                settings = self._config, self._difficulty, self._depth
                self._episodes = PlainEpisodes(*settings, self.np_random)
            return self._episodes.start(), {}

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        if not self._episodes:
            raise ResetNeeded("call reset before step")
        if np.shape(actions) != (self.num_envs, 12) or not np.isfinite(actions).all():
            raise InputError(f"actions must be {self.num_envs} rows of 12 finite numbers")
        with self._own_randomness():
            return *self._episodes.advance(_ACTION_RANGE * np.clip(actions, -1, 1)), {}

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """The simulator draws from torch's global generator, which is the caller's."""
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.set_rng_state(self._generator.get_state())
            yield
            self._generator.set_state(torch.get_rng_state())


class WalkEnv(Env):
    """One robot. A step takes about as long as one of a hundred robots does."""

    def __init__(self, **settings: Any) -> None:
        self._all = WalkVectorEnv(1, **settings)
        self.observation_space = self._all.single_observation_space
        self.action_space = self._all.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return _first(self._all.reset(seed=seed)[0]), {}

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        seen, reward, fell, ended, _ = self._all.step(np.asarray(action)[None])
        return _first(seen), float(reward[0]), bool(fell[0]), bool(ended[0]), {}


def _first(observations: Observation) -> Observation:
    return {name: values[0] for name, values in observations.items()}
