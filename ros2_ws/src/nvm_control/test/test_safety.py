import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safety_bench import DRIVE, FOLDED, LEVEL, STAND, STEP, Bench, changed

from nvm_control.hardware.motor_loop import MotorLoop
from nvm_control.hardware.remote import Remote
from nvm_control.policy.backlog import Backlog
from nvm_control.policy.commands import Commands
from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_control.robot.drive import MAX_POWER, MAX_TARGET_STEP, Drive
from nvm_control.robot.spec import A1
from nvm_control.robot.state import RobotState
from nvm_control.safety.modes import DAMPING, LIMP, SOFT_MODES, Mode
from nvm_control.safety.supervisor import Supervisor
from nvm_perception.geometry import quat_from_rpy

FAULTS = {
    "state has stopped": lambda reading: None,
    "NaN": lambda reading: changed(reading, gyro=np.full((1, 3), np.nan)),
    "fallen": lambda reading: changed(reading, orientation=quat_from_rpy([[1.3, 0, 0]])),
    "RL_calf_joint is hot": lambda reading: replace(reading, temperatures=np.arange(12) + 79),
    "FR_calf_joint has dropped": lambda reading: replace(reading, in_servo=np.arange(12) != 2),
}


def test_it_never_stands_without_a_state():
    supervisor = Supervisor(DRIVE, "own", A1)
    assert "no state" in supervisor.stand(0)
    assert supervisor.command(0) is DAMPING


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_robot_found_standing_is_damped_until_it_is_down(dry_run):
    bench = Bench(dry_run, STAND)
    bench.run(2)
    assert all(command is DAMPING for command in bench.sent)
    bench.pose = FOLDED
    bench.run(STEP)
    assert (bench.supervisor.mode, bench.sent[-1]) == (Mode.LIMP, LIMP)
    bench.pose = STAND  # A hand unfolds the legs.
    bench.run(STEP)
    assert bench.sent[-1] is LIMP


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_latches_damping_until_a_person_clears_it(cause):
    bench = Bench().walking()
    bench.run(0.08, FAULTS[cause])
    assert bench.sent[-1] is DAMPING
    bench.run(2)
    assert cause in bench.ask("stand")
    assert bench.ask("walk")
    assert bench.sent[-1] is DAMPING
    assert not bench.ask("lie_down")
    assert not bench.ask("stand")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy": ""}, "targets have stopped"),
        ({"policy": "other"}, "'other' is running"),
        ({"targets": STAND * np.nan}, "NaN"),
        ({"about": {"age": 0.08}}, "80 ms late"),
        ({"about": {"source": "7@laptop"}}, "second policy node, 7@laptop"),
        ({"about": {"halt": "the memory is gone"}}, "the memory is gone"),
    ],
)
def test_a_failing_policy_leaves_the_robot_standing_until_a_person_asks(changes, cause):
    bench = Bench().walking()
    supervisor, sound = bench.supervisor, {name: getattr(bench, name) for name in changes}
    vars(bench).update(changes)
    bench.run(0.16)
    assert cause in supervisor.halted
    assert "still halting" in bench.ask("walk")
    vars(bench).update(sound)
    bench.run(3)
    assert (supervisor.mode, supervisor.fault) == (Mode.STAND, "")
    assert all(command.kp >= DRIVE.kp for command in bench.sent[-160:])
    assert not bench.ask("walk")
    bench.run(1)
    assert (supervisor.mode, supervisor.halted) == (Mode.WALK, "")


def test_a_short_stall_is_ridden_out_on_the_last_targets():
    bench = Bench().walking()
    bench.targets = STAND + 0.1
    bench.run(STEP)
    bench.policy = ""
    bench.run(0.1)
    bench.policy, bench.targets, bench.about = "own", STAND - 0.1, {"age": 0.12}
    bench.run(STEP)
    np.testing.assert_allclose([sent.targets for sent in bench.sent[-7:]], [STAND + 0.1] * 7)
    bench.about = {}
    bench.run(1)
    assert bench.supervisor.mode == Mode.WALK
    np.testing.assert_allclose(bench.pose, STAND - 0.1)


def test_the_standby_covers_a_stall_and_late_answers_do_not_undo_its_steps():
    bench = Bench().walking()
    supervisor, bench.policy = bench.supervisor, ""
    for _ in range(4):
        supervisor.on_standby_targets(STAND + 0.1, bench.now)
        bench.run(STEP)
    assert not supervisor.on_targets(STAND - 0.1, "own", bench.now, age=0.08)
    bench.run(STEP)
    np.testing.assert_allclose(bench.pose, STAND + 0.1)
    assert supervisor.on_targets(STAND, "own", bench.now, age=0.01)
    bench.policy = "own"
    bench.run(1)
    assert supervisor.mode == Mode.WALK


@pytest.mark.parametrize(("stepping", "lasts"), [(0.5, 1.5), (2.5, 2.75), (9, 5)])
def test_a_halt_waits_for_the_last_step_but_not_for_ever(stepping, lasts):
    bench = Bench().walking()
    bench.ask("stand")
    began = bench.now
    while bench.supervisor.mode == Mode.HALTING:
        speeds = np.full((1, 12), 6.0 * (bench.now - began < stepping))
        bench.run(STEP, lambda reading, speeds=speeds: changed(reading, joint_vel=speeds))
    assert bench.now - began == pytest.approx(lasts, abs=0.05)


def test_a_loop_that_is_late_on_most_steps_is_too_slow():
    bench = Bench().walking()
    for age in [0.08, 0.08, 0.08, 0.01] * 8:
        bench.about = {"age": age}
        bench.run(STEP)
    assert "too slow" in bench.supervisor.halted


def test_a_second_node_is_named_and_moves_nothing():
    bench = Bench().walking()
    for _ in range(20):
        assert not bench.supervisor.on_targets(STAND + 0.3, "own", bench.now, source="7@laptop")
        bench.run(STEP)
    assert bench.supervisor.mode == Mode.WALK
    assert "7@laptop" in bench.supervisor.stranger(bench.now)
    np.testing.assert_allclose(bench.pose, STAND)


def test_only_the_states_that_queued_in_a_stall_are_a_backlog():
    stamps = 1e9 + STEP * np.arange(40)
    arrivals = STEP * np.arange(40) + 0.002
    arrivals[5:11] = arrivals[10] + 0.001 * np.arange(6)  # A stall of 100 ms.
    stamps[15:] -= 0.1  # The wall clock steps back,
    stamps[20:] += 3600  # and forwards.
    arrivals[30:] += 0.08  # From here on the link is slow, which is the supervisor's matter.
    backlog = Backlog()
    held = [backlog.holds(*times) for times in zip(stamps, arrivals, strict=True)]
    assert np.flatnonzero(held).tolist() == [5, 6, 7, 8, 30]


def test_it_does_not_walk_before_the_policy_is_ready():
    bench = Bench()
    bench.policy = ""
    bench.ask("stand")
    bench.run(3.1)
    assert "not ready" in bench.ask("walk")


def test_legs_that_do_not_follow_name_the_built_in_controller():
    bench = Bench()
    bench.blocked = True
    bench.ask("stand")
    bench.run(3)
    assert "built-in controller" in bench.supervisor.fault


def test_a_quaternion_in_the_wrong_order_forbids_standing():
    bench = Bench()
    bench.run(STEP, lambda reading: changed(reading, orientation=np.array([[0.0, 0.6, 0, 0.8]])))
    assert bench.ask("stand")
    bench.run(STEP, lambda reading: changed(reading, accel=np.array([[6.0, 0, 7.7]])))
    assert "w x y z" in bench.ask("stand")


actions = st.one_of(
    st.sampled_from(["stand", "walk", "lie_down", "stop"]),
    st.sampled_from(["stand", "walk", *FAULTS]),
    st.floats(-10, 10),
)


@given(
    st.lists(st.tuples(actions, st.sampled_from([0.1, 0.1, 1.1, 3.1])), max_size=6), st.booleans()
)
def test_no_history_breaks_the_rules(history, dry_run):
    bench = Bench(dry_run).walking()
    supervisor = bench.supervisor
    for action, seconds in history:
        fault, soft = supervisor.fault, supervisor.mode in SOFT_MODES
        if action in FAULTS:
            bench.run(0.1, FAULTS[action])
            assert supervisor.mode in SOFT_MODES
        elif isinstance(action, str):
            bench.ask(action)
        else:
            bench.targets = np.full(12, action)
        bench.run(seconds)
        if fault and action != "lie_down":
            assert (supervisor.fault, supervisor.mode) == (fault, Mode.DAMPING)
        if action == "stop" or (soft and action != "stand"):
            assert bench.sent[-1].kp == 0
    for command in bench.sent:
        assert ((command.targets >= A1.joint_lower) & (command.targets <= A1.joint_upper)).all()
        assert command is LIMP or not dry_run


@given(st.integers(0, 10_000))
def test_limits_bound_position_step_torque_and_power(seed):
    rng = np.random.default_rng(seed)
    pose, speed = STAND + rng.uniform(-0.1, 0.1, (8, 12)), rng.uniform(-8, 8, (8, 12))
    wild, previous = rng.uniform(-9, 9, (8, 12)), pose + rng.uniform(-0.1, 0.1, (8, 12))
    drive = Drive(kp=200)
    targets = drive.limit(wild, previous, RobotState(pose, speed, speed, *LEVEL), A1)
    torque = drive.kp * (targets - pose) - drive.kd * speed
    assert np.abs(torque).max() <= A1.safe_torque.max() + 1e-6
    assert np.abs(torque * speed).sum(1).max() <= MAX_POWER + 1e-6
    gentle = DRIVE.limit(wild, previous, RobotState(pose, 0 * speed, speed, *LEVEL), A1)
    assert np.abs(gentle - previous).max() <= MAX_TARGET_STEP + 1e-9


def test_the_remote_overrides_cmd_vel_and_silence_is_told_from_waiting():
    commands = Commands()
    assert "first command" in commands.describe_silence()
    commands.receive(0.1, 0, now=0, remote=True)
    commands.receive(0.4, 0, now=0.3)
    assert [commands.steering(now) for now in (0.4, 0.7, 0.9)] == [(0.1, 0, 0), (0.4, 0, 0), None]
    assert [commands.is_overridden(now) for now in (0.4, 0.7)] == [True, False]
    assert "stopped" in commands.describe_silence()


def test_an_exception_in_the_motor_loop_ends_in_damping():
    class Wire(list):
        send = list.append

        def receive(self):
            return None

    def broken(*_):
        raise ZeroDivisionError

    wire = Wire()
    with pytest.raises(ZeroDivisionError):
        MotorLoop(
            wire, Supervisor(DRIVE, "own", A1), Remote(COMMAND_LIMITS), threading.Lock(), broken
        ).run()
    assert len(wire) > 100
    assert all(command is DAMPING for command in wire)
