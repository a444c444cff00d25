"""The Go2's nodes as processes against its emulator."""

import signal
import subprocess

import numpy as np
from std_msgs.msg import String

from nvm_perception.geometry import quat_to_matrix
from nvm_perception.nodes.base import LATCHED
from nvm_sim_training.mujoco.single import choose_course
from nvm_sim_training.nodes import go2_emulator
from nvm_sim_training.nodes.processes import PILOT_NODES
from nvm_sim_training.nodes.rig import Rig

BRIDGE, EMULATOR = "nvm_control.nodes.go2_bridge", go2_emulator.__name__


class Go2Rig(Rig):
    """Its processes need `message_packages.environment()`."""

    def __init__(self, emulator, policy=""):
        super().__init__({})
        shared = {"policy": str(policy), "robot": "go2"}
        self.parameters = {EMULATOR: emulator, **dict.fromkeys((BRIDGE, *PILOT_NODES), shared)}
        self.truth = {}
        for key, topic in (
            ("controller", go2_emulator.CONTROLLER),
            ("mishaps", go2_emulator.MISHAPS),
        ):
            self.operator.create_subscription(
                String, topic, lambda text, key=key: self.truth.update({key: text.data}), LATCHED
            )

    def take_over(self):
        operator = self.operator
        operator.until(lambda: operator.wait(0.1) or operator.ask("stand").success)
        operator.until(lambda: operator.mode in ("standing_up", "stand"), 30)

    def follow(self, course, speed=0.5):
        """Steer along the course by the true pose, as a person would, to its finish."""
        operator, path = self.operator, course.path()
        self.walk(speed)

        def finished():
            assert operator.mode == "walk", (operator.pose, operator.problems)
            x, y = operator.pose[:2]
            facing = quat_to_matrix(operator.pose[3:])[:, 0]
            wanted = np.arctan2(np.interp(x + 1, *path.T) - y, 1)
            operator.turn = float(np.clip(wanted - np.arctan2(facing[1], facing[0]), -0.6, 0.6))
            return x > course.finish_x

        operator.until(finished, 150)
        operator.speed = operator.turn = 0.0


def launched_trial(terrain, policy="", seed=0):
    """Under `ros2 launch`: take over, cross, lie down, hand back. Returns the height gained."""
    course = choose_course(terrain, np.random.default_rng(seed))
    with Go2Rig({"terrain": terrain, "seed": seed}) as rig:
        operator = rig.operator
        rig.start(EMULATOR)
        command = ["ros2", "launch", "nvm_control", "go2_real.launch.py", "interface:=localhost"]
        command += ["camera:=false", f"namespace:={rig.nodes.namespace}"]
        with subprocess.Popen(command + [f"policy:={policy}"] * bool(policy)) as launch:
            try:
                operator.until(lambda: operator.mode and operator.pose[2] > 0.25)
                assert rig.truth["controller"] == "mcf"
                rig.take_over()
                assert rig.truth["controller"] == ""
                start = operator.pose[2]
                rig.follow(course)
                operator.insist("lie_down", "limp")
                gained = operator.pose[2] - start
            finally:
                launch.send_signal(signal.SIGINT)
        operator.until(lambda: rig.truth["controller"] == "mcf", 5)
        assert rig.truth["mishaps"] == ""
    return gained
