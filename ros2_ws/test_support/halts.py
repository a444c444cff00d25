"""Telling that the emulated robot, whose nodes run in slow motion, has halted on a floor."""

from programs import SLOWDOWN

_WINDOW, _STILL = 0.5, 0.03  # s of the robot's time, and m. At 0.4 m/s it goes 0.2 m.


def await_rest(operator):
    def has_rested():
        before = operator.pose[0]
        operator.wait(_WINDOW * SLOWDOWN)
        return abs(operator.pose[0] - before) < _STILL

    operator.until(has_rested, 6 * SLOWDOWN)
    assert operator.motors == "stiff", str(operator.problems)


def await_halt(operator, cause):
    """One that lasts until a person asks for a walk."""
    operator.until(lambda: operator.mode == "stand", 15)
    operator.until(lambda: operator.problems["a1_bridge"].startswith("halted"), 5)
    assert cause in operator.problems["a1_bridge"], str(operator.problems)
    assert operator.motors == "stiff"


def walk_on(operator, metres=0.3):
    goal = operator.pose[0] + metres
    operator.until(lambda: operator.pose[0] > goal or operator.mode != "walk", 30)
    assert operator.mode == "walk", str(operator.problems)
