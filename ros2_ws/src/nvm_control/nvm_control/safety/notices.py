"""Troubles that give notice, such as heat and a draining battery, and how far each has got."""

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.checks import Reading

_HOLD_TIME = 10.0  # s. A reading that wavers at a threshold must not let the robot onto stairs.


class Grade(IntEnum):
    """Each includes the ones before it."""

    NONE = 0
    WARN = 1
    KEEP_LEVEL = 2  # It enters no stairs or gaps, and may be driven off those that it is on.
    REST = 3  # It lies down as soon as it is on level ground.
    DAMP = 4


# °C over the robot's `max_temperature`, and % of charge, at which each grade begins.
HEAT_STEPS = {Grade.WARN: -5, Grade.KEEP_LEVEL: 0, Grade.REST: 10, Grade.DAMP: 20}
CHARGE_STEPS = {Grade.WARN: 20, Grade.KEEP_LEVEL: 10, Grade.REST: 5}

_EFFECTS = {
    Grade.KEEP_LEVEL: ", so the robot enters no stairs or gaps",
    Grade.REST: ", so the robot lies down once it is on level ground",
}


class Notice(NamedTuple):
    grade: Grade = Grade.NONE
    cause: str = ""

    def explain(self) -> str:
        return self.cause + _EFFECTS.get(self.grade, "")


def heat_notice(reading: Reading, robot: RobotSpec) -> Notice:
    joint = reading.temperatures.argmax()
    heat = float(reading.temperatures[joint])
    reached = [grade for grade, step in HEAT_STEPS.items() if heat >= robot.max_temperature + step]
    return (
        Notice(max(reached), f"{JOINT_NAMES[joint]} is hot: {heat:.0f} °C") if reached else Notice()
    )


def battery_notice(reading: Reading) -> Notice:
    charge = math.inf if reading.battery is None else reading.battery
    reached = [grade for grade, step in CHARGE_STEPS.items() if charge <= step]
    return Notice(max(reached), f"the battery is at {charge}%") if reached else Notice()


class WorstNotice:
    """It rises at once. While the robot is up, it falls only after a while."""

    def __init__(self) -> None:
        self.notice, self._seen_at = Notice(), -math.inf

    def update(self, notices: Iterable[Notice], now: float, is_up: bool) -> None:
        worst = max(notices)
        if worst.grade >= self.notice.grade or not is_up or now - self._seen_at > _HOLD_TIME:
            self.notice, self._seen_at = worst, now
