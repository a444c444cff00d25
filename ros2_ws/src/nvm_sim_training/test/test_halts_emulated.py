"""That trouble in the computer reaches the right response through the real nodes, on a floor.

`test_halts.py` has what comes of each response among gaps.
"""

import os
import signal
from pathlib import Path

import programs
import pytest
from halts import await_halt, walk_on
from programs import SLOWDOWN

from nvm_sim_training.nodes.processes import PILOT_NODES, NodeProcesses
from nvm_sim_training.nodes.rig import BRIDGE, EMULATOR, Rig

pytestmark = [pytest.mark.slow, programs.REAL_TIME]

DEPTH_BUFFER, INFERENCE, POLICY = PILOT_NODES


@pytest.fixture(scope="module")
def rig():
    environment = programs.in_slow_motion()
    troubles = Path(programs.__file__).with_name("troubled_nodes")
    environment["PYTHONPATH"] = f"{troubles}:{environment['PYTHONPATH']}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        with Rig({"terrain": "flat"}) as rig:
            rig.start()
            yield rig


@pytest.fixture
def operator(rig):
    """Of a robot that walks on from where the last test left it."""
    operator, processes = rig.operator, rig.nodes.processes
    if ended := [name for name, process in processes.items() if process.poll() is not None]:
        rig.start(*ended)
    if operator.mode not in ("walk", "halting", "stand") or operator.pose[0] > 4:
        operator.recover()
    if operator.mode != "walk":
        rig.walk(0.4)
    walk_on(operator, 0.1)
    return operator


def test_a_step_of_the_clock_is_walked_through(rig, operator):
    for module in (BRIDGE, EMULATOR):
        rig.nodes.processes[module].send_signal(signal.SIGUSR1)
    walk_on(operator)


def test_a_stall_of_100_ms_is_walked_through(rig, operator):
    rig.nodes.processes[POLICY].send_signal(signal.SIGSTOP)
    try:
        operator.wait(0.1 * SLOWDOWN)
    finally:
        rig.nodes.processes[POLICY].send_signal(signal.SIGCONT)
    walk_on(operator)


def test_a_second_policy_node_is_named_and_changes_nothing(rig, operator):
    operator.speed = 0.0
    with NodeProcesses() as others:
        others.namespace = rig.nodes.namespace
        others.start(POLICY, rig.parameters[POLICY])
        name = f"{others.processes[POLICY].pid}@{os.uname().nodename}"
        operator.until(lambda: name in operator.problems["policy"])
        operator.speed = 0.4
        walk_on(operator)
        assert operator.count_publishers("odom") == 2


def test_targets_that_are_80_ms_late_halt_it(rig, operator):
    rig.nodes.processes[POLICY].send_signal(signal.SIGUSR2)
    try:
        await_halt(operator, "too slow")
    finally:
        rig.nodes.processes[POLICY].send_signal(signal.SIGUSR2)


def test_a_killed_policy_leaves_it_standing_until_a_person_asks(rig, operator):
    rig.nodes.processes[POLICY].kill()
    await_halt(operator, "targets have stopped")
    rig.start(POLICY)
    await_halt(operator, "targets have stopped")
    operator.insist("walk", "walk")
    walk_on(operator)


@pytest.mark.parametrize("module", [INFERENCE, DEPTH_BUFFER])
def test_either_half_of_the_memory_may_restart(rig, operator, module):
    rig.nodes.processes[module].kill()
    await_halt(operator, "no depth")
    rig.start(module)
    operator.insist("walk", "walk")
    walk_on(operator)


def test_losing_the_whole_memory_halts_it_with_the_cause(rig, operator):
    for module in (INFERENCE, DEPTH_BUFFER):
        rig.nodes.processes[module].kill()
    rig.start(INFERENCE, DEPTH_BUFFER)
    operator.until(lambda: operator.problems["a1_bridge"].startswith("halted"), 15)
    # The wait for depth may have ended the walk before the new nodes told of the loss.
    await_halt(operator, "no depth" if "no depth" in operator.problems["a1_bridge"] else "memory")


def test_a_restarted_bridge_lets_a_standing_robot_down_in_damping(rig):
    operator = rig.operator
    if operator.mode != "stand":
        operator.recover()
        operator.insist("stand", "stand")
    rig.nodes.processes[BRIDGE].kill()
    rig.nodes.start(BRIDGE, rig.parameters[BRIDGE])
    operator.until(lambda: operator.motors != "stiff")
    assert operator.motors == "damping"
