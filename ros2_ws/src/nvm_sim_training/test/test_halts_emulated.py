"""Trouble in the computer, while the real nodes walk the emulated robot over a row of gaps."""

import json
import os
import signal
from pathlib import Path

import programs
import pytest
from halts import AMONG_GAPS, assert_it_comes_to_rest, is_upright
from programs import SLOWDOWN

from nvm_sim_training.nodes.processes import PILOT_NODES, NodeProcesses
from nvm_sim_training.nodes.rig import BRIDGE, EMULATOR, Rig

pytestmark = [pytest.mark.slow, AMONG_GAPS]

DEPTH_BUFFER, INFERENCE, POLICY = PILOT_NODES
FIRST_GAP, GAP, PITCH, GAPS = 0.8, 0.15, 0.75, 20  # m, and their number


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    ends = [FIRST_GAP + PITCH * number for number in range(GAPS + 1)]
    boxes = [[-1 if x == FIRST_GAP else x - PITCH + GAP, -3, -1, x, 3, 0] for x in ends]
    course = tmp_path_factory.mktemp("gaps") / "gaps.json"
    course.write_text(json.dumps({"format": 1, "terrain": "gaps", "finish_x": 15, "boxes": boxes}))
    environment = programs.in_slow_motion()
    troubles = Path(programs.__file__).with_name("troubled_nodes")
    environment["PYTHONPATH"] = f"{troubles}:{environment['PYTHONPATH']}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        with Rig({"terrain": str(course)}) as rig:
            rig.start()
            yield rig


@pytest.fixture
def operator(rig):
    """Of a robot that walks on from where the last test left it, with its trunk over a gap."""
    operator, processes = rig.operator, rig.nodes.processes
    if ended := [name for name, process in processes.items() if process.poll() is not None]:
        rig.start(*ended)
    if operator.mode not in ("walk", "halting", "stand") or not is_upright(operator):
        operator.recover()
    if operator.mode != "walk":
        rig.walk(0.4)
    gaps_passed = max((operator.pose[0] + 0.2 - FIRST_GAP) // PITCH + 1, 0)
    walk_to(operator, FIRST_GAP + PITCH * gaps_passed)
    return operator


def walk_to(operator, x):
    operator.until(lambda: operator.pose[0] > x or operator.mode != "walk", 30)
    assert operator.mode == "walk", str(operator.problems)
    assert is_upright(operator), str(operator.problems)


def assert_it_is_halted(operator, cause):
    operator.until(lambda: operator.mode == "stand", 15)
    assert_it_comes_to_rest(operator)
    assert operator.problems["a1_bridge"].startswith("halted"), str(operator.problems)
    assert cause in operator.problems["a1_bridge"], str(operator.problems)


def test_a_step_of_the_clock_is_walked_through(rig, operator):
    for module in (BRIDGE, EMULATOR):
        rig.nodes.processes[module].send_signal(signal.SIGUSR1)
    walk_to(operator, operator.pose[0] + 0.5)


def test_a_stall_of_100_ms_is_walked_through(rig, operator):
    rig.nodes.processes[POLICY].send_signal(signal.SIGSTOP)
    try:
        operator.wait(0.1 * SLOWDOWN)
    finally:
        rig.nodes.processes[POLICY].send_signal(signal.SIGCONT)
    walk_to(operator, operator.pose[0] + 0.5)


def test_a_second_policy_node_is_named_and_changes_nothing(rig, operator):
    operator.speed = 0.0
    with NodeProcesses() as others:
        others.namespace = rig.nodes.namespace
        others.start(POLICY, rig.parameters[POLICY])
        name = f"{others.processes[POLICY].pid}@{os.uname().nodename}"
        operator.until(lambda: name in operator.problems["policy"])
        operator.speed = 0.4
        walk_to(operator, operator.pose[0] + 0.5)
        assert operator.count_publishers("odom") == 2


def test_targets_that_are_80_ms_late_halt_it_on_its_feet(rig, operator):
    rig.nodes.processes[POLICY].send_signal(signal.SIGUSR2)
    try:
        assert_it_is_halted(operator, "too slow")
    finally:
        rig.nodes.processes[POLICY].send_signal(signal.SIGUSR2)


def test_a_killed_policy_leaves_it_standing_until_a_person_asks(rig, operator):
    rig.nodes.processes[POLICY].kill()
    assert_it_is_halted(operator, "targets have stopped")
    rig.start(POLICY)
    assert_it_is_halted(operator, "targets have stopped")
    operator.insist("walk", "walk")
    walk_to(operator, operator.pose[0] + 0.5)


@pytest.mark.parametrize("module", [INFERENCE, DEPTH_BUFFER])
def test_either_half_of_the_memory_may_restart(rig, operator, module):
    rig.nodes.processes[module].kill()
    assert_it_comes_to_rest(operator)
    rig.start(module)
    walk_to(operator, operator.pose[0] + 0.5)


def test_losing_the_whole_memory_halts_it_with_the_cause(rig, operator):
    for module in (INFERENCE, DEPTH_BUFFER):
        rig.nodes.processes[module].kill()
    rig.start(INFERENCE, DEPTH_BUFFER)
    assert_it_is_halted(operator, "memory")


def test_a_restarted_bridge_lets_a_standing_robot_down_in_damping(rig):
    operator = rig.operator
    if operator.mode != "stand":
        operator.recover()
        operator.insist("stand", "stand")
    rig.nodes.processes[BRIDGE].kill()
    rig.nodes.start(BRIDGE, rig.parameters[BRIDGE])
    operator.until(lambda: operator.motors != "stiff")
    assert operator.motors == "damping"
