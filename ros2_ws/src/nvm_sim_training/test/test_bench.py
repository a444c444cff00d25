"""Each of the bench's ratios checks that its two sides agree. No time is judged here."""

import pytest

from nvm_sim_training.speed import ratios, training
from nvm_sim_training.student.metric.memory import MetricMemory


def counted(monkeypatch):
    """The sizes of the batches that reach the memory from their frames."""
    sizes, fuse = [], MetricMemory.fuse

    def counting(memory, depth, transforms):
        sizes.append(len(depth))
        return fuse(memory, depth, transforms)

    monkeypatch.setattr(MetricMemory, "fuse", counting)
    return sizes


def test_both_sides_of_the_student_s_ratio_start_from_frames(monkeypatch):
    sizes = counted(monkeypatch)
    ratios.student_vs_plain_torch(rounds=1)
    assert sum(sizes) == 2 * 24 * 3  # Each side's first round, its timed one, and its check.


def test_the_depth_ratio_runs_the_memory_on_every_frame(monkeypatch):
    sizes = counted(monkeypatch)
    ratios.env_with_depth_vs_without(robots=4, rounds=3)
    assert 4 * 3 <= sum(sizes) <= 4 * 5


@pytest.mark.slow
def test_the_field_s_ratio_is_a_share():
    assert 0 < training.field_env_vs_bare_physics(*training.field_trainer("teacher", 8), 1) < 1
