"""Slow motion, and two troubles that a test can bring on a running node by signals.

SIGUSR1 sets the wall clock back by 0.1 s. SIGUSR2 starts, or ends, a delay of four control steps
on the joint targets that the node publishes.
"""

import runpy
import signal
import sys
import time
from collections import deque
from pathlib import Path

runpy.run_path(str(Path(__file__).parents[1] / "slow_clock" / "sitecustomize.py"))
_unpatched = []


def set_clock_back(*_):
    wall = time.time
    time.time = lambda: wall() - 0.1


def switch_delay(*_):
    publisher, waiting = sys.modules["rclpy.publisher"].Publisher, deque()
    if _unpatched:
        publisher.publish = _unpatched.pop()
        return
    _unpatched.append(publish := publisher.publish)

    def publish_late(self, message):
        if self.topic.endswith("joint_targets"):
            waiting.append(message)
            if len(waiting) <= 4:
                return
            message = waiting.popleft()
        publish(self, message)

    publisher.publish = publish_late


signal.signal(signal.SIGUSR1, set_clock_back)
signal.signal(signal.SIGUSR2, switch_delay)
