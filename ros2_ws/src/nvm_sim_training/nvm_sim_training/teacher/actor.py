"""The teacher's network outside PPO, as it labels for the student and as the student copies it."""

from collections.abc import Sequence

import torch
from rsl_rl.modules import MLP
from torch import Tensor, nn

from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_perception.files.configs import with_changes
from nvm_sim_training.teacher import mirror
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.teacher.probes import FEATURE_SIZE
from nvm_sim_training.teacher.senses import PAPER_INPUT_SIZE
from nvm_sim_training.training.checkpoint import Checkpoint


class Actor(nn.Module):
    def __init__(self, hidden: Sequence[int]) -> None:
        super().__init__()
        self.mlp = MLP(OBSERVATION_SIZE + FEATURE_SIZE, 12, list(hidden), "elu")
        self.mirror_inputs, self.mirror_actions = mirror.input_mirror(), mirror.action_mirror()

    def forward(self, observation: Tensor, features: Tensor) -> Tensor:
        """(n, 12) actions from observations and terrain features."""
        mirrored = mirror.in_second_half(observation)
        inputs = self.mirror_inputs(torch.cat([observation, features], 1), mirrored)
        return self.mirror_actions(self.mlp(inputs), mirrored)


class PaperActor(nn.Module):
    """It sees the paper's inputs alone: no command, no gait clock, and so no mirror."""

    def __init__(self, hidden: Sequence[int]) -> None:
        super().__init__()
        self.mlp = MLP(PAPER_INPUT_SIZE, 12, list(hidden), "relu")

    def forward(self, observation: Tensor, features: Tensor) -> Tensor:
        return self.mlp(features)


def load_teacher(checkpoint: Checkpoint) -> tuple[TeacherConfig, nn.Module]:
    config = with_changes(TeacherConfig(), checkpoint["config"], "the teacher's checkpoint")
    actor = (PaperActor if config.inputs == "paper" else Actor)(config.hidden)
    weights = checkpoint["ppo"]["actor_state_dict"]
    actor.load_state_dict({key: weights[key] for key in actor.state_dict()})
    return config, actor.requires_grad_(False)


def is_teacher_of(actor: nn.Module, student: Checkpoint) -> bool:
    known, weights = student["teacher"]["ppo"]["actor_state_dict"], actor.state_dict()
    return all(key in known and torch.equal(known[key], weights[key]) for key in weights)
