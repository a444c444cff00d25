"""The robot's own nodes, as processes, against the emulator. They all run in slow motion."""

import json
import re
import signal
import subprocess

import programs
import pytest
from halts import await_halt, await_rest, walk_on
from programs import SLOWDOWN

from nvm_perception.files.calibration import read_calibration
from nvm_sim_training.nodes.rig import BRIDGE, EMULATOR, Rig

pytestmark = programs.REAL_TIME
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def rig():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in programs.in_slow_motion().items():
            patch.setenv(name, value)
        with Rig({"terrain": "three_steps"}) as rig:
            rig.start()
            yield rig


@pytest.fixture
def operator(rig):
    """Of a limp robot at the start of its course, with every node running."""
    operator = rig.operator
    if ended := [
        name for name, process in rig.nodes.processes.items() if process.poll() is not None
    ]:
        rig.start(*ended)
    operator.recover()
    return operator


def doctor(rig, tmp_path, *options):
    words = ("doctor", "--namespace", rig.nodes.namespace, "--out", tmp_path / "c.yaml", "--json")
    command = [*programs.NVM, *map(str, (*words, *options))]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def failures(process):
    output, log = process.communicate(timeout=300)
    assert output, log
    failed = {c["name"]: c["text"] for c in json.loads(output)["checks"] if not c["ok"]}
    assert process.returncode == bool(failed)
    return failed


def test_the_doctor_passes_a_sound_robot_whose_walk_over_three_steps_it_measures(
    rig, operator, tmp_path
):
    operator.until(lambda: operator.motors == "limp")
    assert "must stand first" in operator.ask("walk").message
    process = doctor(rig, tmp_path, "--distance", 3.1)
    assert "Walk the robot" in process.stderr.readline()
    rig.walk(0.4)
    operator.until(lambda: operator.pose[0] > 3.0)
    operator.insist("lie_down", "limp")
    assert operator.problems["a1_bridge"] == "ok", str(operator.problems)
    assert 0.19 < operator.pose[2] < 0.35
    assert failures(process) == {}
    assert read_calibration(tmp_path / "c.yaml").mount.rpy_degrees[1] == pytest.approx(30, abs=2)


@slow
def test_the_doctor_finds_a_pitched_camera_swapped_legs_and_a_clock_offset(rig, operator, tmp_path):
    faults = "camera_pitch=-7 swap_legs=FR+FL clock_offset=0.2 packet_loss=0.1"
    operator.plant(faults)
    process = doctor(rig, tmp_path, "--legs")
    for leg in ("FR", "FL", "RR", "RL"):
        assert "Swing the" in process.stderr.readline()
        operator.plant(f"{faults} move_leg={leg}")
        operator.wait(0.5 * SLOWDOWN)
        operator.plant(faults)
    failed = failures(process)
    assert failed.keys() == {"link", "joints", "clock", "mount", "leg FR", "leg FL"}, failed
    assert float(re.search(r"([\d.]+)% lost", failed["link"])[1]) == pytest.approx(10, abs=3)
    assert "FL moved in its place" in failed["leg FR"]
    assert "pitch is -7° off" in failed["mount"]
    assert read_calibration(tmp_path / "c.yaml").mount.rpy_degrees[1] == pytest.approx(23, abs=2)


def test_the_doctor_finds_a_rival_a_dead_remote_and_an_upside_down_camera(rig, operator, tmp_path):
    operator.plant("built_in_controller no_remote upside_down")
    operator.until(lambda: operator.readings["a1_bridge"]["remote"] == "off")
    failed = failures(doctor(rig, tmp_path))
    assert "a second controller" in failed["control"]
    assert "off or flat" in failed["remote"]
    assert "upside down" in failed["mount"]


@slow
def test_after_bad_depth_it_stands_until_asked_and_a_silent_command_only_pauses_it(rig, operator):
    operator.put_back("flat")
    rig.walk(0.4)
    walk_on(operator, 0.1)
    for fault, problem in (("no", "stopped"), ("blank", "blank"), ("frozen", "frozen")):
        operator.plant(f"{fault}_depth")
        operator.until(lambda problem=problem: problem in operator.problems["depth_buffer"], 15)
        await_halt(operator, "no depth for over 2 s")
    operator.plant("")
    operator.wait(0.5 * SLOWDOWN)
    assert operator.mode == "stand"
    operator.insist("walk", "walk")
    walk_on(operator, 0.1)
    operator.speed = None
    await_rest(operator)
    operator.until(lambda: "commands have stopped" in operator.problems["policy"], 5)
    assert operator.mode == "walk"


@slow
def test_a_hot_robot_stops_before_the_steps_and_then_lies_down(rig, operator):
    operator.put_back("three_steps")
    operator.plant("hot_motor=RR_thigh_joint overheat=0")
    rig.walk(0.4)
    operator.until(lambda: "too hot" in operator.problems["policy"], 30)
    assert operator.readings["a1_bridge"]["RR_thigh_joint_celsius"] == "70"
    operator.plant("hot_motor=RR_thigh_joint")
    operator.until(lambda: operator.mode == "limp", 30)
    assert operator.pose[2] < 0.17


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no_state", "state has stopped"),
        pytest.param("bad_checksum", "state has stopped", marks=slow),
        pytest.param("nan", "NaN", marks=slow),
        pytest.param("push=8", "fallen", marks=slow),
        pytest.param("hot_motor=RR_thigh_joint overheat=20", "RR_thigh_joint is hot", marks=slow),
        pytest.param("dropped_motor=FL_calf_joint", "FL_calf_joint has dropped", marks=slow),
        pytest.param("built_in_controller", "built-in controller", marks=slow),
    ],
)
def test_a_fault_latches_damping_and_is_named(operator, fault, cause):
    operator.insist("stand", "standing_up")
    operator.plant(fault)
    operator.until(lambda: operator.motors == operator.mode == "damping")
    operator.plant("")
    assert cause in operator.ask("stand").message


@slow
def test_the_remote_stands_walks_overrides_cmd_vel_and_stops(operator):
    operator.put_back("flat")
    operator.speed = 0.0
    for keys, mode in (("L2+A", "stand"), ("Start", "walk")):
        operator.plant("")
        operator.wait(0.3)
        operator.plant(f"keys={keys}")
        operator.until(lambda mode=mode: operator.mode == mode)
    operator.plant("stick=0.6")
    walk_on(operator)
    operator.speed = 0.4
    operator.plant("")
    operator.wait(1.0 * SLOWDOWN)
    await_rest(operator)
    assert "the sticks have the robot" in operator.problems["policy"]
    operator.plant("keys=Start")
    walk_on(operator)
    operator.plant("keys=L2+B")
    operator.until(lambda: operator.motors == "damping")


@pytest.mark.parametrize(
    ("numbers", "lies_down"),
    [
        ([signal.SIGINT], True),
        pytest.param([signal.SIGINT, signal.SIGINT], False, marks=slow),
        pytest.param([signal.SIGQUIT], False, marks=slow),
    ],
)
def test_the_bridge_lies_down_before_it_ends_unless_it_is_hurried(
    rig, operator, numbers, lies_down
):
    operator.insist("stand", "standing_up")
    for number in numbers:
        rig.nodes.processes[BRIDGE].send_signal(number)
        operator.wait(0.7 * SLOWDOWN)
    assert operator.motors == ("stiff" if lies_down else "damping"), str(operator.problems)
    assert rig.nodes.processes[BRIDGE].wait(30) == 0
    operator.wait(0.3)
    assert (operator.motors, operator.pose[2] < 0.2) == ("damping", True)


@slow
def test_a_dry_run_goes_through_the_modes_and_never_stiffens(rig, operator):
    rig.stop(BRIDGE)
    rig.parameters[BRIDGE] |= {"dry_run": True}
    rig.start(BRIDGE)
    operator.until(lambda: operator.motors == "limp")
    limp_since = operator.motors_since
    rig.walk(0.4)
    operator.wait(1)
    assert (operator.motors, operator.motors_since) == ("limp", limp_since)
    assert operator.mode == "walk", str(operator.problems)
    assert rig.nodes.processes[EMULATOR].poll() is None
