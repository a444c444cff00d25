"""docs/rounds.md, step by step: under the real `ros2 launch`, on the emulated Go2, with stairs."""

import json
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import go2_rig
import message_packages
import numpy as np
import programs
import pytest
from ament_index_python import has_resource
from std_msgs.msg import String

from nvm_control.rounds.round import Round
from nvm_perception.geometry import wrap_angle, yaw_of
from nvm_perception.nodes.base import LATCHED
from nvm_perception.ros import topics

pytestmark = [
    pytest.mark.slow,
    programs.REAL_TIME,
    pytest.mark.skipif(
        not shutil.which("ros2") or not has_resource("packages", "nvm_control"),
        reason="needs ROS 2's `launch`, and ros2_ws built by colcon and sourced",
    ),
]
SAMPLE = Path(programs.__file__).parent / "samples/round_1.nvm"
COURSE = {
    "format": 2,
    "terrain": "gallery",
    "boxes": [[-1.5, -1.5, -0.2, 6, 1.5, 0], [2.1, -1.5, 0, 6, 1.5, 0.45]],
    "walls": [
        *([-1.5, y, 0, 6, y + 0.1, 2] for y in (-1.6, 1.5)),
        *([x, -1.5, 0, x + 0.1, 1.5, 2] for x in (-1.6, 4.8)),
    ],
    "stairs": [{"at": [1.5, 0, 0], "steps": 3, "rise": 0.15, "tread": 0.3, "width": 3}],
    "finish_x": 3.2,
}


@contextmanager
def running(*words):
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.output = process.communicate(timeout=120)[0]


def drive(operator, heading, speed, done):
    def steer():
        assert operator.mode == "walk", operator.problems
        error = wrap_angle(heading - yaw_of(operator.pose[3:]) - operator.pose[1] * np.cos(heading))
        operator.turn, operator.speed = (
            float(np.clip(2 * error, -0.7, 0.7)),
            speed * (abs(error) < 0.3),
        )
        return done(error)

    operator.until(steer, 300)
    operator.speed = operator.turn = 0.0


class Session:
    """The emulator, and a person with some terminals."""

    def __init__(self, rig):
        self.rig, self.operator, self.space, self.status = (
            rig,
            rig.operator,
            rig.nodes.namespace,
            "",
        )
        self.operator.create_subscription(String, topics.ROUND_STATUS, self.hear, LATCHED)

    def hear(self, status):
        self.status = status.data

    def launch(self, *arguments):
        command = "ros2", "launch", "nvm_control", "go2_real.launch.py", "interface:=localhost"
        return running(*command, "camera:=false", f"namespace:={self.space}", *arguments)

    def round(self, *words):
        return running(*programs.NVM, "round", *words, "--namespace", self.space)

    def ask(self, *words):
        with self.round(*words) as request:
            self.operator.until(lambda: request.poll() is not None, 120)
        return request.returncode

    def until_it_says(self, words):
        self.operator.until(lambda: self.status.startswith(words), 120)


@pytest.fixture
def session(tmp_path, monkeypatch):
    for environment in (message_packages.environment, programs.in_slow_motion):
        for name, value in environment().items():
            monkeypatch.setenv(name, value)
    (course := tmp_path / "gallery.json").write_text(json.dumps(COURSE))
    with go2_rig.Go2Rig({"terrain": str(course)}) as rig:
        yield Session(rig)


def test_a_round_is_recorded_repeated_and_accounted_for(session, tmp_path):
    operator, file, bag = session.operator, tmp_path / "lab.nvm", tmp_path / "bag"
    session.rig.start(go2_rig.EMULATOR)
    with session.launch(f"record:={bag}"):
        operator.until(lambda: operator.mode and operator.pose[2] > 0.25, 200)
        session.rig.take_over()
        operator.insist("walk", "walk")
        with session.round("record", file) as recorder:
            session.until_it_says("recording")
            drive(operator, 0, 0.4, lambda _: operator.pose[0] > 3.2)
            assert session.ask("mark", "gallery") == 0
            place = operator.pose[:3]
            drive(operator, np.pi, 0.4, lambda _: operator.pose[0] < 0.1)
            drive(operator, 0, 0.0, lambda error: abs(error) < 0.1)
        assert "gallery" in recorder.output and "ends where it began" in recorder.output
        operator.speed, apart = None, []

        def is_over():
            apart.append(np.linalg.norm(operator.pose[:3] - place))
            return follower.poll() is not None

        options = "--robot", "go2", "--pause", 1.5, "--pictures", tmp_path / "pictures"
        with session.round("repeat", file, *options) as follower:
            session.until_it_says("going to gallery")
            operator.until(is_over, 400)
        assert follower.returncode == 0, follower.output
        assert min(apart) < 0.3 and np.linalg.norm(operator.pose[:2]) < 0.3
        operator.insist("lie_down", "limp")
    assert len(list(tmp_path.glob("pictures/*/001_gallery.png"))) == 1
    account = programs.result_of("replay", bag, "--out", tmp_path / "out")["round"]
    assert [place["name"] for place in account["places"]] == ["gallery"]
    assert account["status"] == "arrived at the end"
    programs.result_of("round", "record", tmp_path / "both", "--bag", bag, "--places", "here=1")
    both = Round.load(tmp_path / "both")
    assert both.places == ["here", "gallery"]
    assert both.length == pytest.approx(2 * Round.load(file).length, abs=1.5)


def test_a_launched_round_takes_requests(session):
    session.rig.start(go2_rig.EMULATOR)
    with session.launch(f"round:={SAMPLE}"):
        session.until_it_says("waiting to be sent")
        assert session.ask("go", "attic") == session.ask("back") == 1
        assert session.ask("go", "küche") == 0
        session.until_it_says("waiting for the robot to stand")
        assert session.ask("stop") == 0
