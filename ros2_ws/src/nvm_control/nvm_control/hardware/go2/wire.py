"""`LowCmd` and `LowState` of unitree_go, as bytes.

The checksum covers the vendor's C struct, while DDS carries CDR, which pads differently. One
gather turns either into the other, at a small share of the cost of building rclpy's objects.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.a1.protocol import REMOTE, Report
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import MotorCommand
from nvm_perception.geometry import Array

HEAD, SERVO = (0xFE, 0xEF), 0x01
CELLS = 8  # In a Go2's battery. An A1's has six.

_CDR_HEADER = b"\x00\x01\x00\x00"
_LITTLE_ENDIAN = (b"\x00\x01", b"\x00\x07")  # Both versions of CDR lay these messages out alike.


def _struct(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def _primitives(kind: np.dtype, offset: int = 0) -> Iterator[tuple[int, int]]:
    """The offset and size of each number in a struct, in order."""
    if kind.subdtype:
        element, (count,) = kind.subdtype
        for index in range(count):
            yield from _primitives(element, offset + index * element.itemsize)
    elif kind.fields:
        for member, start, *_ in kind.fields.values():
            yield from _primitives(member, offset + start)
    else:
        yield offset, kind.itemsize


class MessageFormat:
    """A message whose last field is the checksum of the rest."""

    def __init__(self, **fields: Any) -> None:
        self.struct, self.size = _struct(**fields), len(_CDR_HEADER)
        in_struct: list[int] = []
        on_wire: list[int] = []
        for offset, size in _primitives(self.struct):
            self.size += -self.size % size
            in_struct += range(offset, offset + size)
            on_wire += range(self.size, self.size + size)
            self.size += size
        self._in_struct, self._on_wire = np.array(in_struct), np.array(on_wire)

    def blank(self) -> Array:
        """(1,) struct."""
        record = np.zeros(1, self.struct)
        record["head"] = HEAD
        return record

    def fits(self, message: bytes) -> bool:
        return self.size <= len(message) < self.size + 8 and message[:2] in _LITTLE_ENDIAN

    def checksum_of(self, message: bytes) -> bytes:
        return message[self.size - 4 : self.size]

    def encode(self, record: Array) -> bytes:
        """Seals a (1,) struct, and gives its message."""
        octets, message = record.view(np.uint8), np.zeros(self.size, np.uint8)
        record["crc"] = protocol.checksum(octets[:-4].tobytes())
        message[self._on_wire] = octets[self._in_struct]
        return _CDR_HEADER + message[len(_CDR_HEADER) :].tobytes()

    def decode(self, message: bytes) -> np.void | None:
        """The struct of a message that `fits`, unless its checksum is wrong."""
        octets = np.zeros(self.struct.itemsize, np.uint8)
        octets[self._in_struct] = np.frombuffer(message, np.uint8)[self._on_wire]
        return octets.view(self.struct)[0] if protocol.is_intact(octets.tobytes()) else None


_START = dict(
    head="2u1", level_flag="u1", frame_reserve="u1", sn="2<u4", version="2<u4", bandwidth="<u2"
)
_MOTOR_COMMAND = _struct(
    mode="u1", q="<f4", dq="<f4", tau="<f4", kp="<f4", kd="<f4", reserve="3<u4"
)
_MOTOR_STATE = _struct(
    mode="u1", q="<f4", dq="<f4", ddq="<f4", tau_est="<f4", q_raw="<f4", dq_raw="<f4",
    ddq_raw="<f4", temperature="i1", lost="<u4", reserve="2<u4",
)  # fmt: skip
_IMU = _struct(
    quaternion="4<f4", gyroscope="3<f4", accelerometer="3<f4", rpy="3<f4", temperature="i1"
)
_BATTERY = _struct(
    version_high="u1", version_low="u1", status="u1", soc="u1", current="<i4", cycle="<u2",
    bq_ntc="2i1", mcu_ntc="2i1", cell_vol="15<u2",
)  # fmt: skip
LOW_COMMAND = MessageFormat(
    **_START, motor_cmd=(_MOTOR_COMMAND, 20), bms_cmd=_struct(off="u1", reserve="3u1"),
    wireless_remote="40u1", led="12u1", fan="2u1", gpio="u1", reserve="<u4", crc="<u4",
)  # fmt: skip
LOW_STATE = MessageFormat(
    **_START, imu_state=_IMU, motor_state=(_MOTOR_STATE, 20), bms_state=_BATTERY,
    foot_force="4<i2", foot_force_est="4<i2", tick="<u4", wireless_remote="40u1", bit_flag="u1",
    adc_reel="<f4", temperature_ntc1="i1", temperature_ntc2="i1", power_v="<f4", power_a="<f4",
    fan_frequency="4<u2", reserve="<u4", crc="<u4",
)  # fmt: skip


def _idle_command() -> bytes:
    record = LOW_COMMAND.blank()
    record["level_flag"], motors = protocol.LOW_LEVEL, record["motor_cmd"]
    motors["mode"], motors["q"], motors["dq"] = SERVO, protocol.POSITION_OFF, protocol.SPEED_OFF
    return record.data.tobytes()


_IDLE = _idle_command()  # As bytes, since NumPy leaves a copied struct's padding unset.


def pack_command(command: MotorCommand, robot: RobotSpec) -> bytes:
    record = np.frombuffer(bytearray(_IDLE), LOW_COMMAND.struct)
    motors = record["motor_cmd"][0, :12]
    values = protocol.servo_values(command, robot)
    motors["q"], motors["dq"], motors["tau"], motors["kp"], motors["kd"] = values
    return LOW_COMMAND.encode(record)


def report_of(state: np.void) -> Report:
    """From a `LOW_STATE` struct."""
    motors, imu = state["motor_state"][:12], state["imu_state"]
    joints = motors["q"], motors["dq"], motors["tau_est"]
    inertial = imu["quaternion"], imu["gyroscope"], imu["accelerometer"]
    measured = RobotState(*(values.astype(float)[None] for values in (*joints, *inertial)))
    battery, remote = state["bms_state"], state["wireless_remote"]
    charge = int(battery["soc"]) if battery["cell_vol"].any() else None  # A bench supply has none.
    health = motors["temperature"], motors["mode"] == SERVO, charge, protocol.is_on(remote)
    return Report(Reading(measured, *health), remote.view(REMOTE)[0])
