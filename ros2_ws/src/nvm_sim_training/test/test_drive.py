"""`nvm drive` on a virtual screen, with real key presses."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import glfw
import numpy as np
import pytest
from geometry_msgs.msg import Twist
from programs import NVM, error_of
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from nvm_perception.nodes.base import own_node
from nvm_sim_training.demo.controls import from_gamepad


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


def press(*words):
    subprocess.run(["xdotool", *words], check=True, timeout=120, stdout=subprocess.DEVNULL)


@contextmanager
def driving(*options):
    with subprocess.Popen([*NVM, "drive", "--json", *options], stdout=subprocess.PIPE) as program:
        try:
            press("search", "--sync", "--onlyvisible", "--name", "NVM", "windowfocus", "--sync")
            yield program
        finally:
            program.kill()


def test_a_gamepad_s_sticks_have_a_dead_zone_and_the_right_signs():
    buttons = [0] * 15
    resting = from_gamepad(buttons, [0.1, -0.1, 0.1, 0, -1, -1])
    assert not (resting.sticks.any() or resting.armed)
    buttons[glfw.GAMEPAD_BUTTON_LEFT_BUMPER] = 1
    up_and_left_and_turning_right = from_gamepad(buttons, [-0.575, -1, 1, 0, -1, -1])
    np.testing.assert_allclose(up_and_left_and_turning_right.sticks, [1, -1, 0.5])
    assert up_and_left_and_turning_right.armed


def test_with_no_display_it_says_so(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in error_of("drive")


def test_cmd_vel_flows_only_while_the_dead_man_s_key_is_held(screen):
    namespace, heard, asked = f"test_{os.getpid()}", [], []
    with (
        own_node(lambda **options: Node("robot", **options), namespace, {}) as node,
        driving("--cmd-vel", "--namespace", namespace, "--speed", "0.5") as program,
    ):
        executor = SingleThreadedExecutor(context=node.context)
        executor.add_node(node)
        node.create_subscription(
            Twist, "cmd_vel", lambda m: heard.append((m.linear.x, m.angular.z, m.linear.y)), 100
        )
        node.create_service(Trigger, "a1/walk", lambda _, reply: asked.append(1) or reply)

        def listen(seconds, done=lambda: False):
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and not done():
                executor.spin_once(0.05)
            return done()

        press("keydown", "Shift_L")
        assert listen(90, lambda: heard)
        press("keydown", "w", "keydown", "a")
        assert listen(30, lambda: heard[-1] == (0.5, 0.8, 0))
        press("key", "2")
        assert listen(30, lambda: asked)
        heard.clear()
        press("keyup", "Shift_L", "sleep", "0.5", "key", "2")
        assert listen(30, lambda: heard.count((0, 0, 0)) == 5)
        heard.clear()
        listen(1)
        assert (heard, asked) == ([], [1])
        press("keyup", "w", "keyup", "a", "keydown", "Shift_L", "keydown", "s", "keydown", "e")
        assert listen(30, lambda: heard[-1:] == [(-0.3, 0, -0.3)])
        program.terminate()
        assert listen(30, lambda: heard[-1] == (0, 0, 0))
        assert program.wait(30) == 0


@pytest.mark.slow
def test_the_keys_drive_the_simulated_robot(screen):
    with driving("--terrain", "flat") as program:
        press("keydown", "Up", "sleep", "15", "keyup", "Up", "keydown", "Escape")
        result = json.loads(program.communicate(timeout=120)[0])
    assert result["position"][0] > 0.3
    assert result["falls"] == 0
