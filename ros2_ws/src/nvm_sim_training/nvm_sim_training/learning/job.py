"""Running a job, in as many processes as it should have."""

from contextlib import nullcontext
from functools import partial

import torch

from nvm_perception.errors import InputError
from nvm_perception.files.runs import sole_writer
from nvm_sim_training.formats.checkpoint import Checkpoint, keep_starting_point
from nvm_sim_training.learning.cloning import CloningTrainer
from nvm_sim_training.learning.map_student import MapStudentTrainer
from nvm_sim_training.learning.progress import announce
from nvm_sim_training.learning.ranks import default_workers, on_every_rank, rank
from nvm_sim_training.learning.run import run
from nvm_sim_training.learning.setting import motion_prior, own_courses
from nvm_sim_training.learning.settings import Job, beginning
from nvm_sim_training.learning.teacher import TeacherTrainer
from nvm_sim_training.learning.trainer import Trainer
from nvm_sim_training.networks.student import draws_maps


def build_trainer(start: Checkpoint, device: str) -> Trainer:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
    torch.manual_seed(start.config.seed)
    if start.kind == "teacher":
        return TeacherTrainer(start, device)
    return (MapStudentTrainer if draws_maps(start.config.memory) else CloningTrainer)(start, device)


def _train_as_one_rank(job: Job, minutes: float | None, device: str) -> Checkpoint:
    start = beginning(job)
    with nullcontext() if rank() else sole_writer(job.folder):
        if not rank():
            announce(job, start, minutes, device)
        trainer = build_trainer(start, device)
        if job.resume and not rank():
            keep_starting_point(job.folder, start.effort.steps)
        return run(trainer, start, job.folder, minutes)


def train(
    job: Job, minutes: float | None, device: str = "cpu", workers: int | None = 1
) -> Checkpoint:
    """Returns the last checkpoint. With `workers` None, there is one for each core."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no GPU")
    config = beginning(job).config  # Every fault is found before any process starts.
    own_courses(config)
    motion_prior(config, "cpu")
    workers = workers or default_workers(device, config.robots)
    if workers > config.robots:
        raise InputError(f"{workers} workers cannot share {config.robots} robots")
    return on_every_rank(partial(_train_as_one_rank, job, minutes, device), device, workers)
