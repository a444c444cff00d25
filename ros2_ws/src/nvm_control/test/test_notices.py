"""The supervisor's graded answer to heat, the battery, a dead remote and Ctrl-C."""

from dataclasses import replace

import numpy as np
import pytest
from safety_bench import Bench

from nvm_control.doctor.checks import check_health, check_link, check_remote
from nvm_control.doctor.verdict import Samples
from nvm_control.safety.modes import DAMPING, Mode
from nvm_control.safety.supervisor import NO_REMOTE


def having(**health):
    return lambda reading: replace(reading, **health)


def at(celsius):
    return having(temperatures=np.array([30] * 11 + [celsius]))


def walking(level):
    bench = Bench()
    bench.about = {"level": level}
    return bench.walking()


@pytest.mark.parametrize(
    ("health", "warns", "keeps_level", "on_a_floor", "on_stairs"),
    [
        (at(64), False, False, "walk", "walk"),
        (at(65), True, False, "walk", "walk"),
        (at(70), True, True, "walk", "walk"),
        (at(80), True, True, "limp", "walk"),
        (at(90), True, True, "damping", "damping"),
        (having(battery=21), False, False, "walk", "walk"),
        (having(battery=20), True, False, "walk", "walk"),
        (having(battery=10), True, True, "walk", "walk"),
        (having(battery=0), True, True, "limp", "walk"),
    ],
)
def test_each_grade(health, warns, keeps_level, on_a_floor, on_stairs):
    for level, mode in ((True, on_a_floor), (False, on_stairs)):
        bench = walking(level)
        bench.run(5.5, health)
        supervisor = bench.supervisor
        assert (supervisor.mode, supervisor.keeps_level) == (mode, keeps_level)
        assert bool(supervisor.warning(bench.now)) == warns
        assert bool(bench.ask("stand")) == (mode != "walk")


def test_standing_on_stairs_it_stays_up_however_long_and_may_be_driven_off():
    bench, empty = walking(False), having(battery=3)
    bench.ask("stand")
    bench.run(2)
    bench.sent.clear()
    bench.run(15, empty)
    assert bench.supervisor.is_balancing
    assert "stairs" in bench.supervisor.stays_up
    assert np.ptp([command.targets for command in bench.sent], axis=0).max() < 0.01
    assert not bench.ask("walk")
    bench.run(1, empty)
    bench.about = {"level": True}
    bench.run(5.5, empty)
    assert bench.supervisor.mode == Mode.LIMP


def test_told_to_stand_on_stairs_it_follows_the_policy_until_that_fails():
    bench = walking(False)
    bench.ask("stand")
    bench.run(6)
    bench.targets, bench.about = bench.targets + 0.1, {"level": True}  # The map flickers.
    bench.run(1)
    np.testing.assert_allclose(bench.pose, bench.targets)
    assert (bench.supervisor.mode, bench.supervisor.stays_up) == (Mode.HALTING, "")
    bench.policy = ""
    bench.run(1)
    assert bench.supervisor.mode == Mode.STAND


def test_on_stairs_it_balances_when_told_to_lie_down_and_obeys_the_second_time():
    bench = walking(False)
    bench.ask("lie_down")
    bench.run(8)
    assert bench.supervisor.is_balancing
    assert "stairs" in bench.supervisor.stays_up
    bench.ask("lie_down")
    bench.run(3)
    assert bench.supervisor.mode == Mode.LIMP


def test_a_reading_that_wavers_does_not_let_it_onto_stairs():
    bench = walking(True)
    bench.run(0.1, at(70))
    bench.run(9, at(69))
    assert bench.supervisor.keeps_level
    bench.run(2, at(69))
    assert not bench.supervisor.keeps_level


@pytest.mark.parametrize("needed", [True, False])
def test_without_its_remote_a_walk_ends_and_none_begins(needed):
    bench, dead = walking(True), having(remote_on=False)
    bench.supervisor.needs_remote = needed
    bench.run(2.9, dead)
    assert bench.supervisor.mode == Mode.WALK
    bench.run(5.5, dead)
    assert bench.supervisor.mode == (Mode.LIMP if needed else Mode.WALK)
    assert (bench.supervisor.warning(bench.now) == NO_REMOTE) == needed
    assert not bench.ask("stand")
    bench.run(3.1, dead)
    assert ("require_remote:=false" in bench.ask("walk")) == needed
    bench.run(0.1)
    assert not bench.ask("walk")


@pytest.mark.parametrize("policy", ["own", ""])
def test_winding_down_it_lies_down_even_if_the_policy_has_ended(policy):
    bench = Bench().walking()
    bench.policy = policy
    bench.supervisor.wind_down(bench.now)
    bench.run(3.5)
    assert not bench.supervisor.is_down
    assert "ending" in bench.ask("stand")
    bench.run(2)
    assert bench.supervisor.is_down
    assert not any(command is DAMPING for command in bench.sent)


def test_winding_down_on_stairs_it_waits_and_a_stop_still_damps_at_once():
    bench = walking(False)
    bench.supervisor.wind_down(bench.now)
    bench.run(10)
    assert (bench.supervisor.mode, bench.supervisor.is_down) == (Mode.HALTING, False)
    assert "stairs" in bench.supervisor.stays_up
    bench.ask("stop")
    assert bench.supervisor.command(bench.now) is DAMPING
    assert bench.supervisor.is_down


def test_the_doctor_blames_the_remote_and_the_heat_and_not_the_link():
    report = {"remote": "off", "require_remote": "True", "notice": "FR_hip_joint is hot: 66 °C"}
    for problem in (NO_REMOTE, report["notice"]):
        bridge = [(t, problem, report | {"received": str(500 * t)}) for t in (0, 1)]
        assert check_link(Samples(bridge)).ok
    assert not check_remote(report).ok
    assert not check_health(report).ok
    assert check_remote(report | {"require_remote": "False"}).ok
