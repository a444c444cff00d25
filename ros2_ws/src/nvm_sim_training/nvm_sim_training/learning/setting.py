"""This rank's robots, and the motion prior that may reward them."""

from collections.abc import Sequence

import numpy as np
import torch

from nvm_perception.files.user_files import home_path
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.env import WalkingEnv
from nvm_sim_training.env.rewards import STYLE
from nvm_sim_training.formats.checkpoint import Checkpoint
from nvm_sim_training.learning.clips import read_clips, synthesised_trots
from nvm_sim_training.learning.motion_prior import MotionPrior
from nvm_sim_training.learning.ranks import own_share, rank
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.course_file import read_courses
from nvm_sim_training.terrain.stretches import at_the_origin, stretches_of


def own_courses(config: TrainingConfig) -> Sequence[Course]:
    courses = read_courses(home_path(config.courses)) if config.courses else []
    return [at_the_origin(stretch) for course in courses for stretch in stretches_of(course)]


def motion_prior(config: TrainingConfig, device: str) -> MotionPrior | None:
    if not config.rewards.get(STYLE):
        return None
    robot = config.spec
    if config.clips:
        return MotionPrior(read_clips(home_path(config.clips), robot), device)
    return MotionPrior(synthesised_trots(robot, config.drive.trunk_height(robot)), device)


def seeded_env(start: Checkpoint, device: str, prior: MotionPrior | None = None) -> WalkingEnv:
    """Also seeds torch. No two ranks meet the same episodes, nor a run and its resumption."""
    config, steps = start.config, start.effort.steps
    rng = np.random.default_rng([config.seed, rank(), steps])
    torch.manual_seed(rng.integers(2**31))
    count = own_share(config.robots)
    return WalkingEnv(config, count, own_courses(config), rng, device, steps, prior)
