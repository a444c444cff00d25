"""What every NVM node has: described parameters, diagnostics and a clean exit."""

import gc
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node, PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration, read_calibration
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.nodes.process import ask_for_real_time, watch_parent
from nvm_perception.ros.discovery import discovery_variables
from nvm_perception.ros.topics import GLOBAL_TOPICS

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_START_UP = 15.0  # s in which waiting for another node is not worth a warning.
_NICENESS, _MOST_NICENESS = 8, 19
_PERCEPTION_PRIORITY = 10  # Below the policy's.

Value = TypeVar("Value", str, bool, int, float)
Built = TypeVar("Built", bound=Node)


class NvmNode(Node):
    default_robot = ""  # Whichever the policy is for.

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 10)
        self._ages: list[float] = []
        self._latencies: list[float] = []
        self._started = self._reported = time.monotonic()
        self._last_problem = ""
        self.watches: list[Callable[[], str]] = []  # Each names its part's trouble, if it has any.
        # On the steady clock, so that a node waiting for simulated time still says so.
        self.create_timer(1.0, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    # rclpy gives each topic two handlers of rare events, and walks all of them on every wait.
    # That took a third of a node's time.
    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, event_callbacks=events, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, event_callbacks=events, **options)

    def parameter(
        self, name: str, default: Value, description: str, bounds: tuple[Value, Value] | None = None
    ) -> Value:
        """Declare a parameter that is read once, at the start."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        if bounds and isinstance(default, float):
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=bounds[0], to_value=bounds[1])
            ]
        elif bounds:
            descriptor.integer_range = [IntegerRange(from_value=bounds[0], to_value=bounds[1])]
        return self.declare_parameter(name, default, descriptor).value

    def calibration_parameter(self) -> Calibration | None:
        file = self.parameter("calibration", "", "The camera's calibration file, if there is one.")
        return read_calibration(Path(file).expanduser()) if file else None

    def robot_parameter(self) -> str:
        if self.has_parameter("robot"):
            return self.get_parameter("robot").value
        return self.parameter("robot", self.default_robot, "a1, go2, or a description file.")

    def policy_parameters(self) -> tuple[Path, Calibration | None]:
        name = self.parameter("policy", "", "Folder of the policy; empty for the shipped one.")
        calibration, robot = self.calibration_parameter(), self.robot_parameter()
        for find in entry_points(group="nvm.policies", name="find"):
            return find.load()(name, robot or "a1"), calibration
        if name:
            return Path(name).expanduser(), calibration
        raise InputError("set the parameter `policy`, or install nvm_control, which ships one")

    def count_output(self, stamp: float, started: float) -> None:
        """Note an output for input stamped `stamp`, begun at monotonic time `started`."""
        self._ages.append(self.get_clock().now().nanoseconds / 1e9 - stamp)
        self._latencies.append(time.monotonic() - started)

    def problem(self) -> str:
        """What keeps this node from its work, if anything."""
        return ""

    def figures(self) -> dict[str, object]:
        """Extra values for the diagnostics."""
        return {}

    def _report(self) -> None:
        troubles = [self.problem(), *(watch() for watch in self.watches)]
        now, problem = time.monotonic(), "; ".join(filter(None, troubles))
        values: dict[str, object] = {"rate_hz": f"{len(self._ages) / (now - self._reported):.1f}"}
        for name, samples in (("age_ms", self._ages), ("latency_ms", self._latencies)):
            values[name] = f"{1000 * np.max(samples):.1f}" if samples else "nan"
        self._reported, self._ages, self._latencies = now, [], []
        status = DiagnosticStatus(name=self.get_fully_qualified_name(), message=problem or "ok")
        status.level = DiagnosticStatus.WARN if problem else DiagnosticStatus.OK
        status.values = [
            KeyValue(key=k, value=str(v)) for k, v in (values | self.figures()).items()
        ]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        if problem.startswith("waiting") and now - self._started < _START_UP:
            return
        if problem and problem != self._last_problem:
            self.get_logger().warning(problem)
        self._last_problem = problem


def keep_discovery_local() -> None:
    os.environ.update(discovery_variables(os.environ.get("NVM_DISCOVERY", "localhost")))


def ros_arguments(namespace: str, parameters: Mapping[str, object]) -> list[str]:
    """The global topics move into the namespace too, so that two robots never mix."""
    namespace = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII):
        raise InputError(f"{namespace!r} is not a ROS namespace: use letters, digits and _")
    rules = [f"__ns:={namespace}", *(f"/{name}:={name}" for name in GLOBAL_TOPICS)]
    values = [f"{name}:={json.dumps(v, ensure_ascii=False)}" for name, v in parameters.items()]
    options = [*(("-r", rule) for rule in rules), *(("-p", value) for value in values)]
    return ["--ros-args", *(word for option in options for word in option)]


@contextmanager
def own_node(
    build: Callable[..., Built], namespace: str, parameters: Mapping[str, object]
) -> Iterator[Built]:
    """A node inside a command, which keeps its own handling of signals."""
    keep_discovery_local()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as stack:
        stack.callback(context.try_shutdown)
        node = build(context=context, cli_args=ros_arguments(namespace, parameters))
        stack.callback(node.destroy_node)
        yield node


def yield_to_control() -> None:
    """On a busy machine, let joint targets go first. Only threads started later follow suit."""
    os.nice(_NICENESS)


def yield_to_all() -> None:
    """For what only draws the robot: perception goes first too, with or without real time."""
    os.nice(_MOST_NICENESS)


def spin_perception(node: Node) -> None:
    """Ahead of every ordinary program, where the system allows it."""
    if not node.get_parameter("use_sim_time").value:
        ask_for_real_time(_PERCEPTION_PRIORITY)
    NodeExecutor(node).spin()


def run_node(build: Callable[[], Node], spin: Callable[[Any], None] = rclpy.spin) -> None:
    """A node's `main`."""
    node = None
    try:
        keep_discovery_local()
        watch_parent()
        rclpy.init()
        node = build()
        gc.freeze()  # A full collection of all that was imported would take several steps.
        spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except (InputError, OSError, ParameterException) as error:
        sys.exit(f"error: {error}")
    except Exception:
        if rclpy.ok():  # Otherwise a signal ended the context in the middle of a callback.
            raise
    finally:
        with suppress(KeyboardInterrupt):  # Ctrl-C reaches a launched node twice.
            if node is not None:
                node.destroy_node()
            rclpy.try_shutdown()
