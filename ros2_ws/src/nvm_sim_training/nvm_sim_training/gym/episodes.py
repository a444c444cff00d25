"""The training environment under Gymnasium's conventions."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import Array
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.cameras import TensorCameras
from nvm_sim_training.env.curriculum import DIFFICULTIES
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.env.rewards import Facts
from nvm_sim_training.env.sight import STEPS_PER_FRAME
from nvm_sim_training.learning.setting import own_courses
from nvm_sim_training.networks.probes import Probes


class PlainEpisodes(WalkingEnv):
    """Nothing is mirrored, the difficulty is fixed, and a robot restarts one step after its end."""

    def __init__(
        self, config: TrainingConfig, difficulty: float, depth: bool, rng: Generator
    ) -> None:
        super().__init__(config, config.robots, own_courses(config), rng, "cpu")
        self._level = int(np.abs(np.subtract(DIFFICULTIES, difficulty)).argmin())
        vision = Vision(mount=config.mount or config.spec.mount)
        self._cameras = TensorCameras(self.robots, vision, config) if depth else None
        self._ended, self._clock = torch.zeros_like(self._over), 0

    def start(self) -> dict[str, Array]:
        self._ended.fill_(False)
        self._clock = 0
        self.begin({})
        return self._seen(torch.ones_like(self._over))

    def advance(self, actions: Array) -> tuple[dict[str, Array], Array, Array, Array]:
        """The observation, and (n,) rewards, falls, and other ends of episodes."""
        wanted = self.senses.mirror_actions(torch.tensor(actions).float(), self.mirrored)
        reward, restarted, _ = self.step(wanted)
        self._clock += 1
        ends = self._ended & self._fell, self._ended & ~self._fell
        return (
            self._seen(restarted),
            (reward * ~restarted).numpy(),
            ends[0].numpy(),
            ends[1].numpy(),
        )

    def _grade(self, facts: Facts) -> None:
        super()._grade(facts)
        due, self._ended = self._ended, self._over & ~self._ended
        self._over.copy_(due)

    def _restart(self, chosen: Tensor) -> None:
        self.curriculum.level.fill_(self._level)
        super()._restart(chosen)

    def _seen(self, restarted: Tensor) -> dict[str, Array]:
        assert isinstance(self.senses, Probes)
        inputs = self.senses.mirror_inputs(self.inputs, self.mirrored)
        seen = {
            "body": inputs[:, :OBSERVATION_SIZE],
            "ground": inputs[:, OBSERVATION_SIZE + self.senses.carried_size :],
        }
        if self._cameras:
            self._cameras.draws.renew(restarted)
            if self._clock % STEPS_PER_FRAME == 0:
                self._depth = self._cameras.capture()
            elif restarted.any():  # It must not be shown the last episode's course.
                self._depth[restarted] = self._cameras.capture()[restarted]
            seen["depth"] = self._depth
        return {name: values.numpy().copy() for name, values in seen.items()}
