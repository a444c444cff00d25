"""A released policy gives the targets that it gave in its own release."""

import numpy as np
import pytest
from recorded_walk import RELEASED_TARGETS, SAMPLES, targets_of

from nvm_sim_training.api import Policy


@pytest.mark.parametrize("name", ["", "go2", "paper"])
def test_a_shipped_policy(name):
    policy = Policy(name)
    np.testing.assert_allclose(targets_of(policy), RELEASED_TARGETS[policy.id], atol=2e-3)


@pytest.mark.parametrize("sample", ["1/policy", "2/policy"])
def test_a_policy_of_each_format(sample):
    targets = targets_of(Policy(SAMPLES / sample))
    np.testing.assert_allclose(targets, RELEASED_TARGETS[sample], atol=2e-3)
