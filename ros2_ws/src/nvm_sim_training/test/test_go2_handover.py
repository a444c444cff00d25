"""The Go2's handover and faults, in simulated time. `test_unitree_ros2` repeats them over DDS."""

import pytest
from go2_bench import Bench

from nvm_control.hardware.go2.bus import Answer
from nvm_control.hardware.go2.handover import RIVAL
from nvm_control.safety import descent

STANDING, LYING = 0.28, 0.17  # m


def standing_by_itself(faults="", **options):
    bench = Bench(faults, **options)
    bench.wait(1.4)
    assert bench.height > STANDING
    return bench


def changes(bench):
    return [call for call in bench.calls if call != "CHECK"]


def assert_left_alone(bench):
    assert bench.computer.controller == "mcf"
    assert (bench.link.counts["sent"], bench.computer.mishaps, bench.mode) == (0, [], "limp")


@pytest.fixture(scope="module")
def taken_over():
    bench = Bench()
    bench.wait(0.1)
    assert bench.ask("stand") == ""
    bench.until(lambda: bench.mode == "standing_up")
    return bench


@pytest.fixture
def bench(taken_over):
    """A limp robot on its belly, released."""
    bench = taken_over
    bench.plant("")
    bench.until(lambda: not bench.ask("stop"))
    bench.board = type(bench.board)(bench.robot, bench.board.faults)
    bench.until(lambda: not bench.ask("lie_down"))
    bench.wait(0.25)
    return bench


def test_a_standing_robot_is_laid_down_released_stood_up_and_handed_back():
    bench = standing_by_itself()
    assert bench.supervisor.handover.controller == "mcf"
    assert_left_alone(bench)
    assert bench.ask("stand") == ""
    bench.until(lambda: not bench.computer.controller)
    assert bench.height < LYING
    assert bench.link.counts["sent"] == 0
    bench.until(lambda: bench.mode == "stand")
    assert bench.height > STANDING
    assert bench.warning == ""  # At 78 °C, and with frames lost long ago.
    bench.end()
    assert bench.height < LYING
    assert changes(bench) == ["LIE_DOWN", "RELEASE", "RESTORE"]
    bench.wait(0.1)
    assert (bench.computer.controller, bench.computer.mishaps) == ("mcf", [])


def test_the_built_in_controller_keeps_its_remote_and_is_never_asked_to_drop():
    bench = standing_by_itself()
    for keys in ("L2+A", "Start", "L2+B"):
        bench.plant(f"keys={keys} stick=0.6")
        bench.wait(0.05)
        bench.plant("")
        bench.wait(0.05)
    assert "use its remote" in bench.ask("stop")
    assert "use its remote" in bench.ask("lie_down")
    assert_left_alone(bench)
    bench.end()
    assert (changes(bench), bench.link.counts["sent"]) == ([], 0)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("stays_standing", "did not lie down"),
        ("no_state", "did not lie down"),  # It does, but we cannot know.
        ("no_switcher", "does not answer"),
    ],
)
def test_a_robot_that_is_not_seen_lying_is_never_released(fault, cause):
    bench = standing_by_itself()
    assert bench.ask("stand") == ""
    bench.plant(fault)
    bench.until(lambda: not bench.supervisor.handover.busy)
    assert cause in bench.warning
    assert "RELEASE" not in bench.calls
    assert_left_alone(bench)


@pytest.mark.parametrize("data", ["", "{}", '{"name": null}', "[]"])
def test_an_answer_that_cannot_be_read_is_no_release(data):
    bench = Bench()
    bench.request = lambda identity, *_: bench._answers.extend(
        [Answer(identity + 1, 0, '{"name": ""}'), Answer(identity, 0, data)]
    )
    bench.wait(0.05)
    bench.ask("stand")
    bench.wait(0.05)
    assert "names no controller" in bench.warning
    assert_left_alone(bench)


@pytest.mark.parametrize(
    ("fault", "cause"), [("battery=5", "battery is at 5%"), ("hot_motor=RL_calf_joint", "95 °C")]
)
def test_an_unfit_robot_is_refused_before_it_is_touched(fault, cause):
    bench = Bench(fault)
    bench.wait(0.05)
    assert cause in bench.ask("stand")
    bench.wait(0.05)
    assert changes(bench) == []


def test_a_second_robot_on_the_topic_or_a_stop_ends_the_handover():
    bench = standing_by_itself()
    bench.publishers = 2
    bench.ask("stand")
    bench.wait(0.05)
    assert "two robots" in bench.warning
    bench.publishers = 1
    bench.ask("stand")
    bench.wait(0.3)
    bench.plant("keys=L2+B")
    bench.wait(2.5)
    assert changes(bench) == ["LIE_DOWN"]
    assert_left_alone(bench)


def test_a_dry_run_goes_through_the_modes_and_only_asks():
    bench = standing_by_itself(dry_run=True)
    assert bench.ask("stand") == ""
    bench.until(lambda: bench.mode == "stand")
    assert bench.ask("stop") == ""
    bench.end()
    assert (changes(bench), bench.link.counts["sent"]) == ([], 0)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no_state", "state has stopped"),
        ("bad_checksum", "state has stopped"),
        ("wrong_length", "state has stopped"),
        ("nan", "NaN"),
        ("push=8", "fallen"),
        ("hot_motor=RR_thigh_joint overheat=20", "RR_thigh_joint is hot"),
        ("dropped_motor=FL_calf_joint", "FL_calf_joint has dropped"),
        ("built_in_controller", "built-in controller"),
        ("lost_motor=RL_hip_joint", "RL_hip_joint is losing its link"),
        ("rival", RIVAL),
    ],
)
def test_a_fault_latches_damping_and_is_named(bench, fault, cause):
    assert bench.ask("stand") == ""
    bench.until(lambda: bench.board.motors == "stiff")
    bench.plant(fault)
    bench.until(lambda: bench.board.motors == bench.mode == "damping", 4)
    bench.plant("")
    assert cause in bench.ask("stand")


def test_we_fall_silent_and_never_stiffen_while_another_program_commands(bench):
    bench.plant("rival")
    bench.wait(0.05)
    sent = bench.link.counts["sent"]
    bench.ask("stand")
    bench.until(lambda: not bench.supervisor.handover.busy)
    assert RIVAL in bench.warning
    assert (bench.link.counts["sent"], bench.mode) == (sent, "limp")
    bench.plant("")
    bench.ask("stand")
    bench.until(lambda: bench.mode == "standing_up")


def test_a_twin_that_sends_the_same_commands_is_a_rival_too(bench):
    bench.publish = lambda command: bench._commands.extend([command] * 2)
    bench.wait(0.1)
    del bench.publish
    assert not bench.link.in_charge


def test_a_go2_at_93_degrees_stands_and_one_with_an_empty_battery_lies_down(bench):
    bench.plant("hot_motor=RL_hip_joint overheat=8")
    bench.wait(0.05)
    bench.ask("stand")
    bench.until(lambda: bench.mode == "stand")
    assert "93 °C, so the robot enters no stairs" in bench.warning
    bench.plant("battery=5")
    bench.until(lambda: bench.mode == "lying_down", 0.5)


def test_an_empty_battery_never_lays_it_down_where_it_would_rather_stand(bench, monkeypatch):
    monkeypatch.setattr(descent, "_UNEVEN", -1)  # Any ground is a step.
    bench.ask("stand")
    bench.until(lambda: bench.mode == "stand")
    bench.supervisor.on_ready("own", bench.now)
    assert not bench.ask("walk")
    bench.plant("battery=5")
    bench.until(lambda: bench.supervisor.stays_up)
    bench.wait(3)
    assert (bench.mode, bench.height > STANDING) == ("stand", True)


def test_the_sticks_keep_the_robot_until_a_walk_is_asked_for(bench):
    bench.ask("stand")
    bench.until(lambda: bench.mode == "stand")
    for faults in ("stick=0.6", ""):
        bench.plant(faults)
        bench.wait(0.6)
        assert bench.supervisor.sticks_taken
    bench.supervisor.on_ready("own", bench.now)
    bench.plant("keys=Start")
    bench.wait(0.05)
    assert (bench.mode, bench.supervisor.sticks_taken) == ("walk", False)


@pytest.mark.parametrize("faults", ["", "no_remote"])
def test_an_idle_remote_differs_from_a_dead_one_before_the_takeover_too(faults):
    bench = Bench(faults)
    bench.wait(0.05)
    assert ("remote is off" in bench.warning) == bool(faults)


def test_a_busy_switcher_is_asked_again_to_release_and_to_restore():
    bench = standing_by_itself("busy=2")
    bench.ask("stand")
    bench.until(lambda: bench.mode == "standing_up")
    bench.end()
    assert changes(bench) == ["LIE_DOWN", *["RELEASE"] * 3, *["RESTORE"] * 3]
    assert (bench.computer.controller, bench.computer.mishaps) == ("mcf", [])


@pytest.mark.slow
@pytest.mark.parametrize(("rises", "cause"), [(False, "code 7002"), (True, "no longer lying")])
def test_a_release_is_given_up_with_its_cause_and_never_repeated_on_a_risen_robot(rises, cause):
    bench = standing_by_itself("busy=99")
    bench.ask("stand")
    bench.until(lambda: "RELEASE" in bench.calls)
    if rises:
        bench.computer.on_request("sport", 1004, "", bench.board)
    bench.until(lambda: not bench.supervisor.handover.busy, 30)
    assert cause in bench.warning
    assert (bench.calls.count("RELEASE") == 1) == rises
    assert_left_alone(bench)


def test_a_fallen_robot_is_not_handed_back(bench):
    bench.robot.physics.pose[0, 2:] = 0.1, 0, 1, 0, 0
    bench.wait(0.05)
    bench.end()
    assert "not lying on its belly" in bench.supervisor.handover.failure
    assert (bench.computer.controller, bench.board.motors) == ("", "damping")
