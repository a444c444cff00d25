"""Unitree's `LowState`, read by its field names: each generation of the stack spells them anew."""

import re
from functools import lru_cache

import numpy as np
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros.messages import Message

_FIELD = re.compile(r"\s*([A-Za-z][\w/]*(?:\[\d{0,2}\])?)\s+([A-Za-z]\w*)\s*(?:#.*)?", re.ASCII)
_TYPE = re.compile(r"[a-z]\w*/(msg/)?[A-Z]\w*", re.ASCII)
_MAX_FIELDS = 300

# SQLite bags from Humble and earlier hold no definitions.
_UNITREE_GO = """uint8[2] head; uint8 level_flag; uint8 frame_reserve; uint32[2] sn;
    uint32[2] version; uint16 bandwidth; IMUState imu_state; MotorState[20] motor_state;
    BmsState bms_state; int16[4] foot_force; int16[4] foot_force_est; uint32 tick;
    uint8[40] wireless_remote; uint8 bit_flag; float32 adc_reel; int8 temperature_ntc1;
    int8 temperature_ntc2; float32 power_v; float32 power_a; uint16[4] fan_frequency;
    uint32 reserve; uint32 crc
MSG: unitree_go/IMUState
    float32[4] quaternion; float32[3] gyroscope; float32[3] accelerometer; float32[3] rpy;
    int8 temperature
MSG: unitree_go/MotorState
    uint8 mode; float32 q; float32 dq; float32 ddq; float32 tau_est; float32 q_raw; float32 dq_raw;
    float32 ddq_raw; int8 temperature; uint32 lost; uint32[2] reserve
MSG: unitree_go/BmsState
    uint8 version_high; uint8 version_low; uint8 status; uint8 soc; int32 current; uint16 cycle;
    int8[2] bq_ntc; int8[2] mcu_ntc; uint16[15] cell_vol""".replace(";", "\n")


def is_low_state(kind: str) -> bool:
    return kind.endswith("/LowState")


@lru_cache(maxsize=8)
def low_state_types(kind: str, definition: str) -> Typestore:
    """`rosbags` turns definitions into code, so it is given nothing but plain types and names."""
    if not definition and kind != "unitree_go/msg/LowState":
        raise InputError(f"the bag does not define {kind}: record it as MCAP")
    parts = [kind, *re.split(r"^MSG: (.*)$", definition or _UNITREE_GO, flags=re.MULTILINE)]
    store, count = get_typestore(Stores.EMPTY), 0
    for name, text in zip(map(str.strip, parts[::2]), parts[1::2], strict=True):
        fields = [f"{m[1]} {m[2]}" for m in map(_FIELD.fullmatch, text.splitlines()) if m]
        count += len(fields)
        try:
            if not (fields and _TYPE.fullmatch(name)) or count > _MAX_FIELDS:
                raise TypesysError
            store.register(get_types_from_msg("\n".join(fields), name))
        except (TypesysError, SyntaxError):
            raise InputError(f"the bag's definition of {kind} cannot be read") from None
    return store


def _field(message: Message, *names: str) -> Message:
    return next((getattr(message, name) for name in names if hasattr(message, name)), ())


def low_state_readings(message: Message) -> list[Array]:
    """Angles, speeds and torques, then w x y z, gyro and accelerometer. What is absent is empty."""
    imu = _field(message, "imu_state", "imu")
    try:
        motors = _field(message, "motor_state", "motorState")[:12]
        names = ("q", "position"), ("dq", "velocity"), ("tau_est", "tauEst", "torque")
        joints = [[_field(motor, *spellings) for motor in motors] for spellings in names]
        parts = [_field(imu, name) for name in ("quaternion", "gyroscope", "accelerometer")]
        return [np.array(values, float).ravel() for values in (*joints, *parts)]
    except (TypeError, ValueError):
        raise InputError("the LowState is not laid out as Unitree's") from None


def low_state_health(message: Message) -> tuple[Array, Array, int | None]:
    """(12,) °C and (12,) modes, zero where absent, and the battery's % if there is one."""
    try:
        motors = _field(message, "motor_state", "motorState")[:12]
        rows = [(_field(m, "temperature") or 0, _field(m, "mode") or 0) for m in motors]
        temperatures, modes = np.array(rows, int).reshape(12, 2).T
        # A robot on a bench supply reports no charge.
        charge = int(_field(_field(message, "bms_state", "bms"), "soc", "SOC") or 0)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the LowState is not laid out as Unitree's") from None
    return temperatures, modes, charge or None
