"""The nodes as processes, over the messages of unitree_ros2. They all run in slow motion."""

import json
import shutil
import signal
import sys
from pathlib import Path

import go2_rig
import message_packages
import programs
import pytest
from ament_index_python import has_resource
from go2_rig import BRIDGE, EMULATOR, Go2Rig

from nvm_control.policy.policy import SHIPPED_POLICY
from nvm_sim_training.nodes.rig import BRIDGE as A1_BRIDGE

pytestmark = [pytest.mark.slow, programs.REAL_TIME]


@pytest.fixture(scope="module", autouse=True)
def environment():
    with pytest.MonkeyPatch.context() as patch:
        for variables in (message_packages.environment, programs.in_slow_motion):
            for name, value in variables().items():
                patch.setenv(name, value)
        yield


def test_the_bridge_stands_an_a1_behind_an_adapter_and_the_policy_publishes_tf():
    robot = Path(programs.__file__).with_name("unitree_ros2_robot.py")
    done = programs.run(robot, program=[sys.executable])
    assert done.returncode == 0, done.stderr
    sent = json.loads(done.stdout)
    assert sent["intact"]
    assert [sent["first"][key] for key in ("mode", "kp", "tau")] == [1, 0, 0]
    assert (sent["standing"]["q"], sent["standing"]["kp"]) == pytest.approx((-1.5, 60), abs=0.05)
    assert (sent["last"]["kp"], sent["last"]["kd"]) == (0, 4)
    assert {("odom", "trunk"), ("trunk", "nvm_camera_optical_frame")} <= {*map(tuple, sent["tf"])}


def test_each_bridge_refuses_the_other_robot_s_policy_by_name():
    def refusal(bridge, *parameters):
        words = [word for parameter in parameters for word in ("-p", parameter)]
        return programs.error_of("--ros-args", *words, program=[sys.executable, "-m", bridge])

    assert "for the a1, not the go2" in refusal(BRIDGE, f"policy:={SHIPPED_POLICY}")
    assert "drives a go2" in refusal(BRIDGE, "robot:=a1")
    local = "robot_address:=127.0.0.1", "local_port:=0"
    assert "for the go2, not the a1" in refusal(A1_BRIDGE, "policy:=go2", *local)


def test_a_go2_is_left_alone_then_taken_over_through_its_faults_and_handed_back():
    with Go2Rig({"terrain": "flat"}) as rig:
        operator = rig.operator
        rig.start(EMULATOR)
        rig.parameters[A1_BRIDGE] = {"transport": "unitree_ros2"}
        rig.start(A1_BRIDGE)
        operator.until(lambda: "use go2_real.launch.py" in operator.problems["a1_bridge"])
        assert not operator.ask("stand").success
        rig.stop(A1_BRIDGE)

        rig.start(BRIDGE)
        operator.until(lambda: operator.problems["a1_bridge"] == "ok" and operator.pose[2] > 0.28)
        assert rig.truth == {"controller": "mcf", "mishaps": ""}
        rig.take_over()
        assert rig.truth == {"controller": "", "mishaps": ""}
        for fault, cause in (("bad_checksum", "state has stopped"), ("rival", "another program")):
            operator.plant(fault)
            operator.until(lambda: operator.motors == operator.mode == "damping")
            operator.plant("")
            assert cause in operator.ask("stand").message
            operator.insist("lie_down", "limp")
            operator.insist("stand", "standing_up")

        operator.until(lambda: operator.pose[2] > 0.25, 20)
        rig.nodes.processes[BRIDGE].send_signal(signal.SIGINT)
        operator.until(lambda: rig.truth["controller"] == "mcf")
        assert operator.pose[2] < 0.17
        assert rig.nodes.processes[BRIDGE].wait(30) == 0
        assert rig.truth["mishaps"] == ""


@pytest.mark.skipif(
    not shutil.which("ros2") or not has_resource("packages", "nvm_control"),
    reason="needs ROS 2's `launch`, and ros2_ws built by colcon and sourced",
)
def test_go2_real_takes_the_emulator_up_a_staircase_and_hands_it_back():
    assert go2_rig.launched_trial("stairs_up") > 1.0
