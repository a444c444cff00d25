"""The launch files, through the real `ros2 launch`. Source the built workspace first."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import programs
import pytest
from ament_index_python import has_resource
from sensor_msgs.msg import JointState

from nvm_control.policy.policy import Policy
from nvm_perception.nodes.base import own_node
from nvm_perception.ros import topics
from nvm_sim_training.nodes.rig import BRIDGE, EMULATOR, Operator, Rig

pytestmark = pytest.mark.skipif(
    not (
        shutil.which("ros2")
        and os.getenv("AMENT_PREFIX_PATH")
        and has_resource("packages", "nvm_control")
    ),
    reason="needs ROS 2's `launch`, and ros2_ws built by colcon and sourced",
)
LAUNCH = ["ros2", "launch"]


@contextmanager
def launched(package, name, **arguments):
    words = [f"{key}:={value}" for key, value in arguments.items()]
    with subprocess.Popen([*LAUNCH, package, f"{name}.launch.py", *words]) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


@contextmanager
def emulated(monkeypatch):
    """A rig with the emulator alone, and the launch arguments that reach it."""
    for name, value in programs.in_slow_motion().items():
        monkeypatch.setenv(name, value)
    with Rig({}) as rig:
        rig.start(EMULATOR)
        link = {k: v for k, v in rig.parameters[BRIDGE].items() if k != "policy"}
        yield rig, {**link, "namespace": rig.nodes.namespace, "camera": "false"}


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_sim_and_navigate_walk_a_robot_in_a_namespace():
    shared = {"namespace": f"test_{os.getpid()}"}
    with (
        launched("nvm_sim_training", "sim", terrain="flat", **shared),
        launched("attention_nav", "navigate", use_sim_time="true", **shared),
        own_node(Operator, shared["namespace"], {}) as operator,
    ):
        tags = []
        operator.create_subscription(
            JointState, topics.JOINT_TARGETS, lambda m: tags.append(m.header.frame_id), 1
        )
        operator.until(lambda: tags and float(tags[-1].split()[3]) > 0.1)
        assert tags[-1].startswith(Policy().id)


@programs.REAL_TIME
def test_a1_real_walks_the_emulator_records_it_and_lies_down_at_ctrl_c(tmp_path, monkeypatch):
    with emulated(monkeypatch) as (rig, arguments):
        with launched("nvm_control", "a1_real", record=tmp_path / "bag", **arguments) as launch:
            rig.walk(0.4)
            rig.operator.until(lambda: rig.operator.pose[0] > 0.5)
            launch.send_signal(signal.SIGINT)
            rig.operator.until(lambda: rig.operator.mode == "lying_down", 20)
            assert rig.operator.count_publishers(rig.operator.resolve_topic_name(topics.LATENT))
            assert launch.wait(30) == 0
        rig.operator.until(lambda: rig.operator.motors == "damping")
    replay = programs.result_of("replay", tmp_path / "bag", "--out", tmp_path / "out")
    assert replay["latents"] > 20
    assert replay["target_differences"]["recorded"]["max_rad"] < 1e-4


@programs.REAL_TIME
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_killing_the_launch_ends_every_node_and_the_walk(number, monkeypatch):
    with (
        emulated(monkeypatch) as (rig, arguments),
        launched("nvm_control", "a1_real", **arguments) as launch,
    ):
        rig.walk(0.4)
        nodes = Path(f"/proc/{launch.pid}/task/{launch.pid}/children").read_text().split()
        launch.send_signal(number)
        rig.operator.until(lambda: rig.operator.motors == "damping", 20)
        assert len(nodes) >= 4
        rig.operator.until(lambda: not any(map(is_running, nodes)), 20)


def test_replay_feeds_a_bag_to_the_live_nodes(recorded_demo):
    with (
        own_node(Operator, "replay", {}) as operator,
        launched("nvm_control", "replay", bag=recorded_demo[1], rate=0.5),
    ):
        targets = []
        operator.create_subscription(JointState, topics.JOINT_TARGETS, targets.append, 10)
        operator.until(lambda: len(targets) > 50)
        assert "a1_bridge" not in operator.problems


@pytest.mark.slow
def test_teacher_and_distill_train_and_export(tmp_path):
    (tmp_path / "c.yaml").write_text("{robots: 8, steps: 100, variants: 1, easiest_from: 0}")
    for name in ("teacher", "distill"):
        programs.run(
            "nvm_sim_training", f"{name}.launch.py", "config:=c.yaml", program=LAUNCH, cwd=tmp_path
        )
    assert (tmp_path / "runs/teacher/checkpoint.pt").exists()
    assert Policy(tmp_path / "runs/student/policy").id != Policy().id


@pytest.mark.parametrize(
    ("slip", "cause"),
    [("dry_run:=ture", "must be true or false"), ("record:=.", "exists already")],
)
def test_a_slip_starts_nothing(slip, cause):
    arguments = "robot_address:=127.0.0.1", "camera:=false", slip
    done = programs.run("nvm_control", "a1_real.launch.py", *arguments, program=LAUNCH)
    assert cause in done.stdout + done.stderr
    assert "process started" not in done.stdout
