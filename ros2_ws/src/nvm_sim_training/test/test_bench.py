"""No time is judged here."""

import pytest

from nvm_sim_training.speed import depth, training


def test_both_renderers_draw_the_same_depth():
    assert depth.depth_vs_multiray("stones", 1) > 0  # It raises where they differ.


@pytest.mark.slow
def test_each_part_of_training_takes_less_time_than_what_holds_it():
    speeds = training.figures("teacher", 8, 1)
    assert speeds["physics"] > speeds["env"] > speeds["whole"] > 0 < speeds["mujoco"]
