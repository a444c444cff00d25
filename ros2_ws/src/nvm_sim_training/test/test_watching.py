"""`nvm view` and `nvm_markers` beside a robot's nodes."""

import json
import os
import threading
from contextlib import ExitStack, contextmanager
from functools import partial

import programs
import pytest
from browser import chromium, colourful, errors_of, picture_of, text_of, until, viewing
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from nvm_control.nodes.buttons import Buttons
from nvm_control.nodes.watcher import find_robot
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import LATCHED, own_node
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics
from nvm_sim_training.nodes.rig import BRIDGE, Rig

TOKEN = "a-token-of-twenty-one"


def plain_node(namespace=None):
    return own_node(partial(Node, "plain"), namespace or f"test_{os.getpid()}", {})


@contextmanager
def spinning(node):
    done, executor = threading.Event(), NodeExecutor(node)

    def spin():
        while not done.is_set():
            executor.spin_once(0.01)

    (thread := threading.Thread(target=spin)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(
    ("mode", "may_go", "press", "asked"),
    [
        ("walk", False, ("halt", ""), ["stand"]),
        ("limp", False, ("halt", ""), []),
        ("damping", True, ("go", "hall"), []),
        ("limp", False, ("stop", ""), ["stop"]),
        ("walk", False, ("go", "hall"), []),
        ("walk", True, ("walk", ""), []),
        ("walk", True, ("go", ""), []),
        ("walk", True, ("go", "hall"), ["hall"]),
        ("stand", True, ("go", "hall"), ["walk", "hall"]),
    ],
)
def test_a_button_asks_only_what_it_may(mode, may_go, press, asked):
    heard = []
    with plain_node() as node:
        for name in ("stand", "walk", "stop"):
            grant = partial(
                lambda name, *_: heard.append(name) or Trigger.Response(success=True), name
            )
            node.create_service(Trigger, f"a1/{name}", grant)
        node.create_subscription(String, topics.ROUND_GO, lambda go: heard.append(go.data), 1)
        places = json.dumps([{"name": "hall", "at": [0, 0, 0]}])
        buttons = Buttons(node, may_go)
        for topic, text in ((topics.ROUND_PLACES, places), (topics.MODE, mode)):
            node.create_publisher(String, topic, LATCHED).publish(String(data=text))
        with spinning(node):
            until(lambda: buttons.mode and buttons.places != "[]")
            assert buttons.press(*press).done == bool(asked)
            until(lambda: heard == asked)


def test_a_halt_also_pauses_the_round():
    paused = []
    with plain_node() as node:
        node.create_service(
            Trigger, topics.ROUND_STOP, lambda _, answer: paused.append(True) or answer
        )
        buttons = Buttons(node, False)
        with spinning(node):
            until(lambda: buttons.press("halt", "") and paused)


def test_with_no_bridge_a_press_says_so():
    with plain_node() as node:
        assert "use the remote" in Buttons(node, False).press("stop", "").text


def test_one_robot_is_found_and_two_are_not_guessed_between(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "77")  # Apart from other tests' robots.
    monkeypatch.setattr("nvm_control.nodes.watcher._DISCOVERY_TIME", 0.1)
    with plain_node("/") as node:
        node.create_subscription(String, f"/gone/{topics.MODE}", print, 1)
        node.create_publisher(String, f"/lab/rex/{topics.MODE}", LATCHED)
        assert find_robot(node) == "/lab/rex"
        node.create_publisher(String, topics.MODE, LATCHED)
        with pytest.raises(InputError, match="--namespace / or /lab/rex"):
            find_robot(node)


@pytest.mark.slow
@programs.REAL_TIME
def test_a_browser_with_the_token_watches_the_emulator_and_halts_it(monkeypatch):
    with ExitStack() as stack:
        page = stack.enter_context(chromium())
        for name, value in (programs.in_slow_motion() | {"NVM_VIEW_TOKEN": TOKEN}).items():
            monkeypatch.setenv(name, value)
        rig = stack.enter_context(Rig({"terrain": "flat"}))
        address, viewer = stack.enter_context(viewing("--namespace", rig.nodes.namespace))
        page.get(address.partition("?")[0])
        assert "needs its token" in text_of(page, "body") and errors_of(page)
        rig.start()
        operator = rig.operator
        assert os.getpriority(os.PRIO_PROCESS, viewer.pid) == 19

        def shows(part, text):
            until(lambda: text in text_of(page, f"[data-part={part}]"), operator.wait)

        page.get(address)
        rig.walk(0.3)
        for part, text in (("mode", "walk"), ("motor", "°C"), ("control", "ms"), ("figure", "A1")):
            shows(part, text)
        assert operator.mode == "walk"
        page.find_element("id", "halt").click()
        until(lambda: ":" in text_of(page, "#answer"), operator.wait)
        assert text_of(page, "#answer").endswith("the mode is halting")
        shows("mode", "stand")
        page.find_element("id", "stop").click()
        operator.until(lambda: operator.motors == "damping")
        until(lambda: colourful(picture_of(page)) > 0.005, operator.wait)
        rig.stop(BRIDGE)
        until(lambda: "Nothing new from the robot" in text_of(page, "#banner"), operator.wait)
        assert errors_of(page) == []
