"""The bridge and the recorder as processes, with a socket of the test's in the robot's place."""

import os
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState
from std_msgs.msg import String

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.remote import key_bits
from nvm_control.nodes import listener
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import A1
from nvm_control.ros.setup_note import SETUP_TOPIC
from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, own_node, ros_arguments
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.ros import topics

BRIDGE, RECORDER = (["-m", f"nvm_control.nodes.{name}"] for name in ("a1_bridge", "recorder"))
NAMESPACE = f"/processes_{os.getpid()}"
LENS, DEPTH = Intrinsics.from_fov(212, 120), topics.DEPTH_TOPICS[-1]
STUCK_BRIDGE = """
import time
from rclpy.impl.rcutils_logger import RcutilsLogger
from nvm_control.nodes import a1_bridge

def stuck(*_, **__):
    print("stuck", flush=True)
    time.sleep(600)

RcutilsLogger.warning = a1_bridge.A1Bridge.publish_state = stuck
a1_bridge.A1Bridge.problem = lambda _: ""
a1_bridge.main()
"""


@contextmanager
def started(words, parameters, parent=(), **options):
    command = [*parent, sys.executable, *words, *ros_arguments(NAMESPACE, parameters)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def robot():
    """Its socket, and the parameters by which a bridge reaches it."""
    with socket.socket(type=socket.SOCK_DGRAM) as wire:
        wire.bind(("127.0.0.1", 0))
        wire.settimeout(60)
        port = wire.getsockname()[1]
        yield wire, {"robot_address": "127.0.0.1", "robot_port": port, "local_port": 0}


def is_damping(datagram):
    motors = np.frombuffer(datagram, protocol.COMMAND)["motors"][0, :12]
    return motors["kd"].all() and not motors["kp"].any()


def test_a_bridge_damps_until_the_robot_lies_and_again_when_its_parent_is_killed(robot):
    (wire, link), lying = robot, np.zeros(1, protocol.STATE)
    lying["quaternion"], lying["motors"]["q"][0, :12] = (1, 0, 0, 0), A1.lying_pose
    with started(BRIDGE, link, parent=["sh", "-c", '"$@" & wait', "sh"]) as parent:
        first, bridge = wire.recvfrom(2048)
        assert is_damping(first)
        wire.sendto(protocol.sealed(lying), bridge)
        assert not all(is_damping(wire.recv(2048)) for _ in range(1000))
        parent.kill()
        wire.settimeout(2)
        with pytest.raises(TimeoutError):
            for _ in range(10_000):
                last = wire.recv(2048)
        assert "Traceback" not in parent.communicate(timeout=30)[1]
    assert is_damping(last)


def test_the_motors_are_served_while_publishing_is_stuck(robot):
    (wire, link), state = robot, np.zeros(1, protocol.STATE)
    with started(["-c", STUCK_BRIDGE], link) as bridge:
        for tick in range(300):
            state["tick"], state["remote"]["keys"] = tick, key_bits("Start") * (tick % 2)
            wire.sendto(protocol.sealed(state), wire.recvfrom(2048)[1])
            wire.settimeout(10)
        assert bridge.stdout.readline() == "stuck\n"


def test_real_time_is_asked_for_and_a_refusal_is_no_error():
    probe = """
import os
from nvm_perception.nodes.process import ask_for_real_time
print(ask_for_real_time(1), os.sched_getscheduler(0) == os.SCHED_RR)"""
    granted, scheduled = subprocess.check_output([sys.executable, "-c", probe]).split()
    assert granted == scheduled


class FakeCamera(NvmNode):
    """It latches its camera_info once, and hears the recorder's reports."""

    def __init__(self, **options):
        super().__init__("camera", **options)
        self.reports, self._executor = [], SingleThreadedExecutor(context=self.context)
        info = self.create_publisher(CameraInfo, topics.camera_info_topic(DEPTH), LATCHED)
        info.publish(compose.camera_info(compose.header(1.0), LENS))
        self.create_publisher(String, SETUP_TOPIC, LATCHED).publish(String(data="note"))
        images, noise = self.create_publisher(Image, DEPTH, 5), np.random.default_rng(0)
        pixels = noise.integers(500, 900, (120, 212), np.uint16)
        self.create_timer(0.02, lambda: images.publish(compose.image(compose.header(2.0), pixels)))
        self.create_subscription(DiagnosticArray, "diagnostics", self._hear, 10)
        self._executor.add_node(self)

    def _hear(self, report):
        self.reports += [s.message for s in report.status if s.name.endswith("recorder")]

    def until(self, reached):
        deadline = time.monotonic() + 60
        while not reached():
            assert time.monotonic() < deadline, self.reports
            self._executor.spin_once(0.05)


@pytest.fixture
def camera():
    with own_node(FakeCamera, NAMESPACE, {}) as camera:
        yield camera


def test_a_camera_info_that_was_latched_once_is_heard(camera):
    lenses = []

    def read(image):
        with suppress(InputError):
            lenses.append(depth.read(image)[1])

    depth = DepthInput(camera, read, "")
    camera.until(lambda: lenses)
    assert lenses[0] == LENS


def test_the_doctor_sees_a_leg_that_falls_back_with_its_hip_at_a_stop(monkeypatch):
    monkeypatch.setattr(listener, "_PERSON_TIME", 2.0)
    knees, zeros = iter([0.1, 0.5, 0.2, 0.0]), [0.0] * 12
    with own_node(listener.Listener, NAMESPACE, {}) as doctor:
        joints_out = doctor.create_publisher(JointState, topics.JOINT_STATES, 10)
        imu_out = doctor.create_publisher(Imu, topics.IMU, 10)

        def publish():
            header, angles = compose.header(time.time()), [*zeros[1:], next(knees, 0.0)]
            readings = {"position": angles, "velocity": zeros, "effort": zeros}
            joints_out.publish(JointState(header=header, name=JOINT_NAMES, **readings))
            imu_out.publish(Imu(header=header))

        doctor.create_timer(0.1, publish)
        assert doctor.next_movement()[3, 2] == 0.5


def test_a_recording_keeps_what_was_latched_before_it_began_as_latched(camera, tmp_path):
    with started(RECORDER, {"bag": str(tmp_path / "bag")}) as recorder:
        camera.until(lambda: len(camera.reports) >= 2)
        recorder.terminate()
        assert recorder.wait(30) == 0
    with AnyReader([tmp_path / "bag"]) as bag:
        durability = {
            c.topic[1:]: c.ext.offered_qos_profiles[0].durability for c in bag.connections
        }
    assert durability[DEPTH] == QosDurability.VOLATILE
    for topic in (SETUP_TOPIC, topics.camera_info_topic(DEPTH)):
        assert durability[topic] == QosDurability.TRANSIENT_LOCAL


def test_a_write_that_fails_is_one_warning_and_no_traceback(camera, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    with started(RECORDER, {"bag": str(tmp_path / "bag")}, preexec_fn=limit_files) as recorder:
        camera.until(lambda: sum("NOT RECORDING" in report for report in camera.reports) >= 2)
        recorder.terminate()
        log = recorder.communicate(timeout=30)[1]
    assert (log.count("NOT RECORDING"), "Traceback" in log, recorder.returncode) == (1, False, 0)
