"""What a `LowState` says of the motors' heat and modes, and of the battery."""

import numpy as np

from nvm_control.replay.findings import Findings
from nvm_control.replay.timeline import Moment
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.notices import CHARGE_STEPS, Grade
from nvm_perception.bags.bag import decode
from nvm_perception.bags.low_state import is_low_state, low_state_health
from nvm_perception.ros.pacer import Pacer

_PERIOD = 0.1  # s between the states that are read.
_LOW_BATTERY, _EMPTY_BATTERY = CHARGE_STEPS[Grade.WARN], CHARGE_STEPS[Grade.REST]  # %
_OFF_MODES = (0x00, 0x08)  # The second is an overheated A1 motor's.


class HealthChecks:
    def __init__(self, robot: RobotSpec, findings: Findings) -> None:
        self._robot, self._findings, self._pacer = robot, findings, Pacer(_PERIOD)
        self._before = 0.0, np.zeros(12, bool)  # The last time, and the motors that were off.

    def check(self, moment: Moment) -> None:
        record = moment.records.get("health") or moment.records.get("joints")
        if not (record and is_low_state(record.type) and self._pacer.admits(moment.time)):
            return
        time, note = moment.time, self._findings.note
        heat, modes, charge = low_state_health(decode(record))
        if heat.max() >= self._robot.max_temperature:
            text = f"{JOINT_NAMES[heat.argmax()]} is hot: up to {heat.max()} °C."
            note("motor_hot", time, text, size=heat.max())
        if charge is not None and charge <= _LOW_BATTERY:
            kind = "battery_empty" if charge <= _EMPTY_BATTERY else "battery_low"
            note(kind, time, f"The battery is down to {charge}%.", size=100 - charge)
        # All go off together when the robot is stopped, though not in the same state.
        off = np.isin(modes, _OFF_MODES)
        (began, was_off), self._before = self._before, (time, off & ~off.all())
        if not off.all() and len(joints := np.flatnonzero(off & was_off)):
            motors = [JOINT_NAMES[j] + f" (at {heat[j]} °C)" * bool(heat[j]) for j in joints]
            note("motor_off", began, f"{' and '.join(motors)} switched off.", time)
