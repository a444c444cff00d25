"""The emulators' physics against a clock that the test sets."""

import numpy as np
import pytest

from nvm_sim_training.emulator.pace import Pace
from nvm_sim_training.mujoco.model import PHYSICS_STEP


def run(pace, start, seconds, stall):
    """The host stalls for so long at the start of every half second. Returns the physics' time."""
    times = start + np.arange(0, seconds, 0.001)
    return PHYSICS_STEP * sum(pace.takes_step(now) for now in times[times % 0.5 >= stall])


@pytest.mark.parametrize(("stall", "lost"), [(0, 0), (0.04, 0), (0.2, 19 * 0.15)])
def test_a_short_stall_is_caught_up_and_a_long_one_is_counted(stall, lost):
    simulated = run(pace := Pace(), 1000, 10, stall)
    assert simulated + pace.lost == pytest.approx(10 - stall, abs=0.01)
    assert pace.lost == pytest.approx(lost, abs=0.01)
    assert ("too busy" in pace.warning()) == bool(lost)


def test_the_warning_ends_with_the_load():
    run(pace := Pace(), 1000, 10, 0.2)
    run(pace, 1010, 10, 0)
    assert pace.lost > 2 and not pace.warning()
