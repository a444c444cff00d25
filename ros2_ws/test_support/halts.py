"""Judging a halt of the emulated robot, whose nodes run in slow motion."""

import pytest
from programs import SLOWDOWN

# No two real-time walks are alike, and a halt among gaps sometimes puts a foot into one. Such a
# test catches a response that is wrong four times running; `nvm stress` gives the rate of falls.
AMONG_GAPS = pytest.mark.flaky(reruns=3)

_WINDOW, _WINDOWS = 0.5, 11  # s of the robot's time: 0.5 s to notice, and the longest halt.
_STILL, _FARTHEST = 0.02, 0.6  # m. At 0.4 m/s, one that does not halt goes over 2 m.


def is_upright(operator):
    return operator.pose[2] > 0.2 and abs(operator.pose[3]) > 0.9


def assert_it_comes_to_rest(operator):
    """Near where it is now, and on its feet. It may first sway, or step to catch itself."""
    places = [operator.pose[0]]
    while len(places) <= _WINDOWS and not _has_rested(places):
        operator.wait(_WINDOW * SLOWDOWN)
        places.append(operator.pose[0])
    story = f"x {places}, {operator.problems}"
    assert _has_rested(places), story
    assert max(abs(x - places[0]) for x in places) < _FARTHEST, story
    assert operator.motors == "stiff", story
    assert is_upright(operator), story


def _has_rested(places):
    """For two windows, since a robot that rocks back is still for a moment."""
    return len(places) >= 3 and max(places[-3:]) - min(places[-3:]) < _STILL
