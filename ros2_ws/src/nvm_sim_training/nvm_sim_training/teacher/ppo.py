"""PPO as a teacher's config describes it, with the algorithm and networks of `rsl-rl-lib`."""

import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict

from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.ranks import rank, rank_count


def build_ppo(config: TeacherConfig, example: TensorDict, rollout_steps: int, device: str) -> PPO:
    """The actor reads the `inputs` of `example`. The critic reads `secrets`, after `truth` if
    there is any, and else after the same inputs.
    """
    hidden, settings = config.hidden, config.ppo
    settings.check_fits(len(example), rollout_steps)
    known = "truth" if "truth" in example else "inputs"
    groups = {"actor": ["inputs"], "critic": [known, "secrets"]}
    activation = "relu" if config.inputs == "paper" else "elu"
    noise = {"class_name": "GaussianDistribution", "init_std": settings.first_noise}
    actor = MLPModel(example, groups, "actor", 12, hidden, activation, distribution_cfg=noise)
    with torch.no_grad():  # Start from standing still.
        actor.mlp[-1].weight *= 0.1
        actor.mlp[-1].bias.zero_()
    ranks = {"global_rank": rank(), "world_size": rank_count()}
    return PPO(
        actor,
        MLPModel(example, groups, "critic", 1, hidden, activation),
        RolloutStorage("rl", len(example), rollout_steps, example, [12], device),
        num_learning_epochs=settings.epochs,
        num_mini_batches=settings.minibatches,
        gamma=settings.discount,
        entropy_coef=settings.entropy,
        desired_kl=settings.target_kl,
        use_clipped_value_loss=False,
        device=device,
        multi_gpu_cfg=ranks if rank_count() > 1 else None,
    )
