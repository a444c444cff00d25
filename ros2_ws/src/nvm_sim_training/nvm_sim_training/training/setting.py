"""The robots and the episodes on which this rank trains."""

from collections.abc import Sequence

import numpy as np
import torch

from nvm_control.robot.drive import Drive
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.training.checkpoint import Checkpoint
from nvm_sim_training.training.config import RunConfig
from nvm_sim_training.training.episodes import Episodes
from nvm_sim_training.training.ranks import own_share, rank, rank_count


def training_episodes(
    config: RunConfig, drive: Drive, courses: Sequence[Course], start: Checkpoint | None
) -> Episodes:
    """Also seeds torch. No two ranks meet the same episodes, nor a run and its resumption."""
    rng = np.random.default_rng([config.seed, rank(), start["effort"]["steps"] if start else 0])
    torch.manual_seed(rng.integers(2**31))
    count, threads = own_share(config.robots), torch.get_num_threads()
    world = World(count, drive, config.conditions, rng, threads, config.physics)
    return Episodes(world, config.terrains, courses, config.commands, (rank() + 0.5) / rank_count())
