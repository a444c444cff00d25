"""An A1 behind an adapter to the `lowcmd` and `lowstate` topics of unitree_ros2. Never a Go2."""

import time
from collections import Counter, deque

import numpy as np
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.a1.protocol import Report
from nvm_control.hardware.go2 import wire
from nvm_control.robot.spec import A1
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import MotorCommand
from nvm_perception.errors import InputError
from nvm_perception.ros.messages import Message

_LISTENING_TIME = 2.0  # s. A Go2 speaks unasked, while an adapter may only answer.


class UnitreeRos2Link:
    def __init__(self, node: Node) -> None:
        try:
            from unitree_go.msg import LowCmd, LowState
        except ImportError:
            raise InputError(
                "transport unitree_ros2 needs that stack's package unitree_go: build and source it"
            ) from None
        self.counts: Counter[str] = Counter(sent=0, received=0)
        self._opened, self._is_go2 = time.monotonic(), False
        self._newest: deque[Message] = deque(maxlen=1)
        self._out = node.create_publisher(LowCmd, "lowcmd", 10)
        node.create_subscription(LowState, "lowstate", self._keep, qos_profile_sensor_data)

    def send(self, command: MotorCommand) -> None:
        listening = (
            not self.counts["received"] and time.monotonic() - self._opened < _LISTENING_TIME
        )
        if not (listening or self._is_go2):
            self._out.publish(wire.pack_command(command, A1))
            self.counts["sent"] += 1

    def receive(self) -> Report | None:
        if not self._newest:
            return None
        message = self._newest.pop()
        motors, imu = message.motor_state[:12], message.imu_state
        *joints, heat, mode = np.array(
            [(m.q, m.dq, m.tau_est, m.temperature, m.mode) for m in motors]
        ).T
        readings = (*joints, imu.quaternion, imu.gyroscope, imu.accelerometer)
        state = RobotState(*(np.array([values], float) for values in readings))
        remote = np.frombuffer(bytes(message.wireless_remote), protocol.REMOTE)[0]
        return Report(
            Reading(state, heat, mode == wire.SERVO, remote_on=protocol.is_on(remote)), remote
        )

    def describe_silence(self) -> str:
        if self._is_go2:
            return "lowstate is a go2's, and this bridge drives an a1: use go2_real.launch.py"
        return "no state on lowstate: is discovery open, with the robot's DDS and domain?"

    def close(self) -> None:
        """The node owns the topics."""

    def _keep(self, state: Message) -> None:
        self._is_go2 |= bool(np.count_nonzero(state.bms_state.cell_vol) >= wire.CELLS)
        if not self._is_go2:
            self.counts["received"] += 1
            self._newest.append(state)
