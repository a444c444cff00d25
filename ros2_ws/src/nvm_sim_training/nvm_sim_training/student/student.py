"""The student's three networks, and their place in a checkpoint."""

from typing import Any

from torch import nn

from nvm_perception.files.configs import with_changes
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.metric.map_policy import MapPolicy
from nvm_sim_training.student.metric.memory import LATENT_SIZE, MetricMemory
from nvm_sim_training.student.odometry_network import OdometryNetwork
from nvm_sim_training.student.paper.baselines import SeparateFrames, StackedFrames, VisualTokens
from nvm_sim_training.student.paper.heads import ConcatHead, GruHead, TransformerHead
from nvm_sim_training.student.paper.volume_memory import VolumeMemory
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.checkpoint import Checkpoint

_BASELINES = {
    "NaiveCNN": (StackedFrames, ConcatHead),
    "NaiveCNN-MS": (SeparateFrames, ConcatHead),
    "NaiveCNN-RNN": (StackedFrames, GruHead),
    "LocoTransformer": (VisualTokens, TransformerHead),
}


class Student(nn.Module):
    memory: nn.Module
    policy: nn.Module

    def __init__(self, config: StudentConfig, teacher: TeacherConfig) -> None:
        super().__init__()
        self.vision, self.drive = config.vision, teacher.drive
        self.obeys_commands = teacher.inputs != "paper"
        self.odometry = OdometryNetwork()
        if config.memory == "metric":
            self.memory = MetricMemory(self.vision.intrinsics)
            self.policy = MapPolicy(teacher.drive, teacher.hidden)
            self.latent_size, self.carried_size = LATENT_SIZE, 0
            return
        encoder, head = _BASELINES.get(config.memory, (None, ConcatHead))
        width = config.width
        memory: Any = (
            encoder(config.frames, width) if encoder else VolumeMemory(config.volume, width)
        )
        self.memory, self.policy = memory, (policy := head(memory.latent_size, width))
        self.latent_size, self.carried_size = memory.latent_size, policy.carried_size


def load_student(checkpoint: Checkpoint) -> Student:
    student = Student(
        with_changes(StudentConfig(), checkpoint["config"], "the student's checkpoint"),
        with_changes(TeacherConfig(), checkpoint["teacher"]["config"], "the student's checkpoint"),
    )
    student.load_state_dict(checkpoint["student"])
    return student.eval()
