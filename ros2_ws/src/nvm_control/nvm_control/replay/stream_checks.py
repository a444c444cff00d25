"""What can be wrong with a bag's streams: gaps, rates, and what the nodes reported."""

import numpy as np

from nvm_control.policy.command_watch import CommandWatch
from nvm_control.policy.commands import Steering
from nvm_control.replay.findings import Findings, sentence
from nvm_control.replay.timeline import Moment
from nvm_perception.bags.bag import decode
from nvm_perception.depth.camera_limits import RateWatch
from nvm_perception.geometry import Array
from nvm_perception.ros.messages import vector_of
from nvm_perception.ros.pacer import Pacer

MAX_DEPTH_GAP = 0.35  # s

_MAX_STATE_GAP = 0.07  # s
_MAX_ODOMETRY_SPEED, _ODOMETRY_SLACK = 2.0, 0.05  # m/s, and m
_COMMAND_REVIEW = 0.5  # s
_NAMES = {"depth": "depth", "joints": "joint states", "imu": "IMU readings"}


class StreamChecks:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._heard: dict[str, float] = {}
        self._position: tuple[float, Array] | None = None
        self._depth_rate, self._commands = RateWatch(), CommandWatch()
        self._command_pacer = Pacer(_COMMAND_REVIEW)

    def hear_command(self, time: float, steering: Steering) -> None:
        """Of `cmd_vel`."""
        self._commands.add(time, steering)
        if not self._command_pacer.admits(time):
            return
        if slow := self._commands.too_slow(time):
            self._findings.note("command_rate", time, sentence(slow))
        if self._commands.flickers(time):
            text = "cmd_vel flips between two commands: two publishers seem to fight over it."
            self._findings.note("command_conflict", time, text)

    def hear(self, role: str, time: float) -> None:
        last, self._heard[role] = self._heard.get(role, time), time
        if time - last > (MAX_DEPTH_GAP if role == "depth" else _MAX_STATE_GAP):
            kind = "depth_gap" if role == "depth" else "state_gap"
            text = f"A dropout: no {_NAMES[role]} for {time - last:.2f} s."
            self._findings.note(kind, last, text, end=time, size=time - last)

    def check(self, moment: Moment) -> None:
        records, time, note = moment.records, moment.time, self._findings.note
        for role in records.keys() & {"depth", "imu"}:
            self.hear(role, time)
        if "depth" in records:
            self._depth_rate.add(time)
            if slow := self._depth_rate.trouble():
                note("depth_rate", time, sentence(slow))
        if any(role == "depth" for role, _ in moment.others):
            note("dropped", time, "Different depth frames share a stamp. Only the first is used.")
        for role, record in [*records.items(), *moment.others]:
            for status in decode(record).status if role == "diagnostics" else ():
                if status.message.startswith("damping: "):
                    note("fault", time, f"The robot went to {status.message:.300}.")
                elif status.message.startswith("halted: "):
                    note("halt", time, f"The robot {status.message:.300}.")
        if "odometry" in records:
            position = vector_of(decode(records["odometry"]).pose.pose.position)
            (before, was), self._position = self._position or (time, position), (time, position)
            jump = float(np.linalg.norm(position - was))
            if jump > _ODOMETRY_SLACK + _MAX_ODOMETRY_SPEED * (time - before):
                text = f"The recorded odometry jumps by {jump:.3g} m."
                note("odometry_jump", time, text, size=jump)

    def finish(self, end: float) -> None:
        for role in list(self._heard):
            self.hear(role, end)
