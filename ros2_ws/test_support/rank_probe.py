"""Work for `on_every_rank`. New processes must be able to import it, which a test file is not."""

from torch import Tensor

from nvm_sim_training.training.job import build_trainer
from nvm_sim_training.training.ranks import rank_count, summed


def _total(state):
    if isinstance(state, dict):
        return sum(map(_total, state.values()))
    return state.double().abs().sum().item() if isinstance(state, Tensor) else 0.0


def compare_ranks(job):
    """Whether the ranks agree on their weights, and on what their robots did, after learning."""
    trainer = build_trainer(job, None, "cpu")
    for _ in range(2):
        _, values = trainer.iterate(10**6)
    own = {"weights": _total(trainer.state()), "results": sum(values.values())}
    return {name: summed(value)[0] == rank_count() * value for name, value in own.items()}
