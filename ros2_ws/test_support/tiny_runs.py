"""Training at its smallest."""

import os
from dataclasses import replace
from pathlib import Path

from nvm_sim_training.formats.checkpoint import Effort
from nvm_sim_training.learning.job import build_trainer
from nvm_sim_training.learning.settings import Job, beginning

FEW = {"count": 2, "batch": 2, "replay": 16}
TINY = {
    "robots": 8,
    "variants": 1,
    "head_start": 0,
    "hazard_share": 0,
    "terrains": {"others": 0, "flat": 1},
    "ppo": {"rollout_steps": 10, "minibatches": 1},
    **{f"{name}_updates": FEW for name in ("memory", "odometry", "cloning")},
}


def tiny(kind, changes=None, **flags):
    """The checkpoint that such a run begins as, and its trainer."""
    start = beginning(Job(kind, Path(os.devnull), changes=TINY | (changes or {}), **flags))
    return start, build_trainer(start, "cpu")


def checkpoint_of(start, trainer):
    return replace(start, weights=trainer.networks.state_dict(), effort=Effort(1, 1))
