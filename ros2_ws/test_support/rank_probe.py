"""Work for `on_every_rank`. New processes must be able to import it, which a test file is not."""

from functools import partial
from pathlib import Path

from tiny_runs import tiny

from nvm_sim_training.learning.ranks import on_every_rank, rank_count, summed


def compare_ranks(kind, changes):
    """Whether the ranks agree on their weights, and on what their robots did, after learning."""
    _, trainer = tiny(kind, changes)
    for steps in (0, 10**6, 10**6):
        trainer.iterate(steps)
    weights = sum(w.double().abs().sum().item() for w in trainer.networks.parameters())
    own = {"weights": weights, "results": trainer.env.robots.position.sum().item()}
    return {name: summed(value)[0] == rank_count() * value for name, value in own.items()}


if __name__ == "__main__":  # Prints the threads that outlive a run.
    on_every_rank(partial(compare_ranks, "teacher", {"hidden": [8]}), "cpu", 2)
    print(*(path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm")))
