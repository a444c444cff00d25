"""A new teacher's first gait, copied from a scripted trot.

PPO alone takes tens of millions of steps to find a trot. Imitation takes a fraction of one million.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nvm_control.policy.observation import GAIT_STEPS
from nvm_sim_training.config.sections import Updates
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.learning.learner import Learner
from nvm_sim_training.learning.trot import own_phases, trot
from nvm_sim_training.networks.memory import Loss

_UPDATES = Updates(count=40, batch=1024, rate=2e-3, replay=100_000)
_NOISE = 0.2
# m. With no feedback it must crouch, step high, and keep its feet behind its hips.
_CROUCH, _LIFT, _BEHIND = 0.03, 0.14, 0.05
_LEAD = 2.5  # Control steps by which the legs lag their targets.
_FASTEST = 0.6  # m/s, at which the script still walks.


class HeadStart:
    def __init__(self, env: WalkingEnv, network: nn.Module, device: str) -> None:
        """It changes the actor's `network` in place."""
        self._env, self._network, self._robot = env, network, env.config.spec
        self._learner = Learner(network, self._loss, _UPDATES, device)

    def iterate(self, done: float) -> dict[str, float]:
        """One rollout and its updates. The network takes over as `done` goes from 0 to 1."""
        env = self._env
        with torch.no_grad():
            for _ in range(env.config.ppo.rollout_steps):
                inputs, taught = env.inputs, self._scripted()
                self._learner.add(inputs, taught)
                actions = taught.lerp(self._network(inputs), done)
                env.step(actions + _NOISE * torch.randn_like(actions))
        return self._learner.learn("imitation", 1.1 - done)

    def _scripted(self) -> Tensor:
        """(n, 12) actions, mirrored as the inputs are."""
        env, robot, drive = self._env, self._robot, self._env.config.drive
        state = env.observer.command, env.observer.gait_step, env.observer.stepping
        command, gait_step, stepping = (values.cpu().numpy() for values in state)
        forward, turn, leftward = command.T[..., None]
        x, y, _ = robot.hip_positions.T
        velocity = np.stack([forward.clip(max=_FASTEST) - turn * y, leftward + turn * x], -1)
        phases, stepping = (gait_step + _LEAD) / GAIT_STEPS, stepping[:, None]
        angles = trot(
            robot, phases, velocity, env.senses.height - _CROUCH, _LIFT * stepping, _BEHIND
        )
        # A knee gives way under its share of the weight, so it is asked to stretch by that much.
        load = 9.81 * robot.mass * np.where(stepping, (own_phases(phases) >= 0.5) / 2, 1 / 4)
        angles[:, 2::3] += load * robot.calf_length * np.sin(-angles[:, 2::3] / 2) / drive.kp
        return env.senses.mirror_actions(env.body.new_tensor(drive.actions(angles)), env.mirrored)

    def _loss(self, inputs: Tensor, taught: Tensor) -> Loss:
        return functional.smooth_l1_loss(self._network(inputs), taught, beta=0.2), {}
