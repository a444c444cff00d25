"""A released policy gives the targets that it gave in its own release.

That release placed the frames by another estimator, which moves the targets a little.
"""

import numpy as np
import pytest
from recorded_walk import RELEASED_TARGETS, SAMPLES, targets_of

from nvm_sim_training.api import Policy


def assert_as_released(targets, released):
    np.testing.assert_allclose(targets[:7], released[:7], atol=1e-4)  # Before the first frame.
    assert np.abs(targets - released).mean() < 0.08 * released.std(0).mean()


@pytest.mark.parametrize("name", ["", "go2", "paper", "paper-exact"])
def test_a_shipped_policy(name):
    policy = Policy(name)
    assert_as_released(targets_of(policy), RELEASED_TARGETS[policy.id])


@pytest.mark.parametrize("sample", ["1/policy", "2/policy"])
def test_a_policy_of_each_format(sample):
    targets = targets_of(Policy(SAMPLES / sample))
    assert_as_released(targets, RELEASED_TARGETS[sample])
