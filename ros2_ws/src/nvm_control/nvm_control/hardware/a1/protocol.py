"""The A1's low-level datagrams, as unitree_legged_sdk 3.2 and 3.3 put them on the wire."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nvm_control.robot.spec import A1, RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import MotorCommand
from nvm_perception.geometry import Array

LOW_LEVEL, SERVO = 0xFF, 0x0A
POSITION_OFF, SPEED_OFF = 2.146e9, 16000.0  # With a gain of zero, these switch a term off.
TORQUE_SCALE, KP_SCALE, KD_SCALE = 256, 32, 16
MAX_KP, MAX_KD = 200.0, 10.0
STATE_DATAGRAM = 820  # Bytes that the robot sends. Like the vendor, we read only the first 771.


def _record(size: int, **fields: tuple[object, int]) -> np.dtype:
    formats, offsets = zip(*fields.values(), strict=True)
    layout = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    return np.dtype(layout)  # type: ignore[call-overload]


_MOTOR_COMMAND = _record(
    27, mode=("u1", 0), q=("<f4", 1), dq=("<f4", 5), tau=("<i2", 9), kp=("<i2", 11), kd=("<i2", 13)
)
_MOTOR_STATE = _record(
    32, mode=("u1", 0), q=("<f4", 1), dq=("<f4", 5), tau=("<i2", 11), temperature=("i1", 23)
)
REMOTE = _record(
    40,
    head=("2u1", 0),
    keys=("<u2", 2),
    lx=("<f4", 4),
    rx=("<f4", 8),
    ry=("<f4", 12),
    ly=("<f4", 20),
)
COMMAND = _record(610, level=("u1", 0), motors=((_MOTOR_COMMAND, 20), 10))
STATE = _record(
    771,
    level=("u1", 0),
    quaternion=("4<f4", 10),  # w x y z
    gyro=("3<f4", 26),
    accel=("3<f4", 38),
    motors=((_MOTOR_STATE, 20), 63),
    tick=("<u4", 719),
    remote=(REMOTE, 723),
)

_MIRRORED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def checksum(data: bytes) -> int:
    """CRC-32/MPEG-2 over little-endian words. Mirroring every bit lets zlib compute it."""
    words = np.frombuffer(data, "<u4", len(data) // 4).byteswap().tobytes()
    crc = zlib.crc32(words.translate(_MIRRORED_BITS)) ^ 0xFFFFFFFF
    return int.from_bytes(crc.to_bytes(4, "little").translate(_MIRRORED_BITS), "big")


def sealed(packet: Array) -> bytes:
    """A zero-filled `COMMAND` or `STATE` record as a datagram, which ends in its checksum."""
    body = packet.data.tobytes()[:-4]
    return body + checksum(body).to_bytes(4, "little")


def is_intact(datagram: bytes) -> bool:
    return checksum(datagram[:-4]) == int.from_bytes(datagram[-4:], "little")


def pack_command(
    q: ArrayLike, dq: ArrayLike, tau: ArrayLike, kp: ArrayLike, kd: ArrayLike
) -> bytes:
    """Twelve of each, or one for all. Unclamped, a large gain would wrap to a negative one."""
    packet = np.zeros(1, COMMAND)
    packet["level"], motors = LOW_LEVEL, packet["motors"][0]
    motors["mode"], motors["q"], motors["dq"] = SERVO, POSITION_OFF, SPEED_OFF
    used = motors[:12]
    used["q"], used["dq"] = q, dq
    used["tau"] = np.minimum(np.maximum(tau, -A1.max_torque), A1.max_torque) * TORQUE_SCALE
    used["kp"] = np.minimum(np.maximum(kp, 0), MAX_KP) * KP_SCALE
    used["kd"] = np.minimum(np.maximum(kd, 0), MAX_KD) * KD_SCALE
    return sealed(packet)


def servo_values(
    command: MotorCommand, robot: RobotSpec
) -> tuple[Array, float, float, float, float]:
    """q, dq, tau, kp and kd for the wire, clamped. A NaN is never sent: it raises."""
    if not np.isfinite(command.targets.sum() + command.kp + command.kd):
        raise FloatingPointError("a motor command holds a NaN")
    kp, kd = min(max(command.kp, 0.0), MAX_KP), min(max(command.kd, 0.0), MAX_KD)
    q = (
        command.targets.clip(robot.joint_lower, robot.joint_upper)
        if kp
        else np.full(12, POSITION_OFF)
    )
    return q, 0.0 if kd else SPEED_OFF, 0.0, kp, kd


@dataclass(frozen=True)
class Report:
    """What one message from the robot holds."""

    reading: Reading
    remote: np.void  # A `REMOTE` record.


def is_on(remote: np.void | Array) -> bool:
    """An idle remote still sends its head. Off or flat, all its 40 bytes are zero."""
    return any(remote.tobytes())


def tick_of(datagram: bytes) -> int:
    return int(np.frombuffer(datagram, STATE, 1)["tick"][0])


def unpack_state(datagram: bytes) -> Report:
    packet = np.frombuffer(datagram, STATE, 1)[0]
    motors = packet["motors"][:12]
    joints = motors["q"], motors["dq"], motors["tau"] / TORQUE_SCALE
    imu = packet["quaternion"], packet["gyro"], packet["accel"]
    state = RobotState(*(values.astype(float)[None] for values in (*joints, *imu)))
    health, remote = (motors["temperature"], motors["mode"] == SERVO), packet["remote"]
    return Report(Reading(state, *health, remote_on=is_on(remote)), remote)
