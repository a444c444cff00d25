"""The robot's own nodes against the emulator, all as processes, with a person at the controls."""

import socket
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from nvm_perception.nodes.base import LATCHED, NvmNode, own_node
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pose_of
from nvm_sim_training.nodes import a1_emulator, emulator_node
from nvm_sim_training.nodes.processes import PILOT_NODES, NodeProcesses

BRIDGE, EMULATOR = "nvm_control.nodes.a1_bridge", a1_emulator.__name__
RECORDER = "nvm_control.nodes.recorder"


class Operator(NvmNode):
    """Calls the services, sends `cmd_vel`, plants faults, and sees the emulator's truth."""

    def __init__(self, **options: Any) -> None:
        super().__init__("operator", **options)
        self.speed: float | None = None  # Sent on `cmd_vel` while it is set.
        self.turn = 0.0
        self.mode, self.motors, self.motors_since = "", "", 0.0
        self.pose = np.full(7, np.nan)
        self.problems: dict[str, str] = {}  # By node, like the next.
        self.readings: dict[str, dict[str, str]] = {}
        self._commands = self.create_publisher(Twist, topics.CMD_VEL, 1)
        self._faults = self.create_publisher(String, emulator_node.FAULTS, 10)
        self._put_back = self.create_publisher(String, emulator_node.PUT_BACK, 1)
        self._requests = {
            name: self.create_client(Trigger, f"a1/{name}")
            for name in ("stand", "walk", "lie_down", "stop")
        }
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        self.create_subscription(Header, emulator_node.MOTORS, self._on_motors, LATCHED)
        self.create_subscription(PoseStamped, emulator_node.TRUE_POSE, self._on_pose, 1)
        self.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 10)
        self.create_timer(0.1, self._send_command)
        self._executor = NodeExecutor(self)

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= deadline, seconds + 1)

    def until(self, reached: Callable[[], object], patience: float = 60.0) -> None:
        deadline = time.monotonic() + patience
        while not reached():
            if time.monotonic() > deadline:
                raise TimeoutError(f"mode {self.mode}, x {self.pose[0]:.2f} m, {self.problems}")
            self._executor.spin_once(0.01)

    def ask(self, request: str) -> Trigger.Response:
        self.until(self._requests[request].service_is_ready)
        answer = self._requests[request].call_async(Trigger.Request())
        self.until(answer.done)
        return answer.result()

    def insist(self, request: str, mode: str) -> None:
        """Ask until it is granted, and wait for the mode."""

        def granted() -> bool:
            self.wait(0.1)
            return self.ask(request).success

        self.until(granted)
        self.until(lambda: self.mode == mode, 30)

    def plant(self, faults: str) -> None:
        self.until(self._faults.get_subscription_count)
        self._faults.publish(String(data=faults))

    def put_back(self, terrain: str = "") -> None:
        """Lay a limp robot at the start of a terrain, and let it settle."""
        self.until(self._put_back.get_subscription_count)
        self._put_back.publish(String(data=terrain))
        self.wait(0.5)
        self.until(lambda: abs(self.pose[0]) < 0.05 and self.pose[2] < 0.15)
        self.wait(1.0)

    def recover(self) -> None:
        """From any state to a limp robot at the start, with no fault planted."""
        self.speed = None
        self.plant("")
        self.ask("stop")
        self.insist("lie_down", "limp")
        self.put_back()

    def _send_command(self) -> None:
        if self.speed is not None:
            self._commands.publish(
                Twist(linear=Vector3(x=self.speed), angular=Vector3(z=self.turn))
            )

    def _on_mode(self, mode: String) -> None:
        self.mode = mode.data

    def _on_motors(self, motors: Header) -> None:
        self.motors = motors.frame_id
        self.motors_since = motors.stamp.sec + motors.stamp.nanosec / 1e9

    def _on_pose(self, pose: PoseStamped) -> None:
        self.pose = pose_of(pose.pose)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            node = status.name.rpartition("/")[2]
            self.problems[node] = status.message
            self.readings[node] = {pair.key: pair.value for pair in status.values}


def _node_name(module: str) -> str:
    """Every robot's bridge and emulator go by the A1's names."""
    return "nvm_recorder" if module == RECORDER else module.rpartition(".")[2].replace("go2", "a1")


def free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Rig(ExitStack):
    def __init__(self, emulator: Mapping[str, object], policy: str = "") -> None:
        """`emulator` holds that node's parameters. The robot starts limp."""
        super().__init__()
        self.nodes, port = self.enter_context(NodeProcesses()), free_port()
        link = {"robot_address": "127.0.0.1", "robot_port": port, "local_port": 0}
        self.parameters: dict[str, Mapping[str, object]] = {
            EMULATOR: {**emulator, "port": port},
            BRIDGE: {**link, "policy": policy},
            **{module: {"policy": policy} for module in PILOT_NODES},
        }
        self.operator = self.enter_context(own_node(Operator, self.nodes.namespace, {}))

    def start(self, *modules: str) -> None:
        """By default all. Returns once each has reported."""
        names = set()
        for module in modules or self.parameters:
            names.add(name := _node_name(module))
            self.operator.problems.pop(name, None)
            self.nodes.start(module, self.parameters[module])
        self.operator.until(lambda: names <= self.operator.problems.keys(), 180)

    def stop(self, module: str) -> None:
        self.nodes.processes[module].terminate()
        self.nodes.processes[module].wait(30)

    def walk(self, speed: float) -> None:
        self.operator.insist("stand", "stand")
        self.operator.insist("walk", "walk")
        self.operator.speed = speed
