"""Taking the motors from the Go2's built-in controller, and giving them back.

Each procedure is a generator that yields once a cycle, so that the motor loop never waits.
"""

import json
import math
import secrets
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from nvm_control.hardware.go2.bus import Call
from nvm_control.hardware.go2.link import Go2Link
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import MAX_STARTING_TILT, tilt_degrees

RIVAL = "another program is commanding the motors on lowcmd"

_Result = TypeVar("_Result")
_Steps = Generator[None, None, _Result]

_ANSWER_TIME = 10.0  # s, as the vendor's examples wait.
_SWITCH_TIME, _RETRY_PERIOD = 20.0, 1.0  # s for a release or a restore, and after a "busy".
_SETTLING_TIME = 5.0  # s for a robot to sink, or a released controller to fall silent.
_LYING_TIME, _REST_TIME, _ASK_PERIOD, _WATCH_PERIOD = 8.0, 0.5, 0.5, 2.0  # s
_FRESH = 0.1  # s
_MAX_RISE = 0.25  # Of the way from lying to standing.
_MAX_DRIFT = 0.1  # rad, of a joint at rest. Measured speeds are too noisy to tell.


class _Refused(Exception):
    pass


def is_lying(state: RobotState, robot: RobotSpec) -> bool:
    """On its belly, with every foot drawn up."""
    poses = np.array([state.joint_pos[0], robot.lying_pose, robot.stand_pose])
    height, lying, standing = -foot_positions(poses, robot)[..., 2].min(1)
    return bool(
        height < lying + _MAX_RISE * (standing - lying)
        and tilt_degrees(state)[0] < MAX_STARTING_TILT
    )


class Handover:
    def __init__(self, link: Go2Link, robot: RobotSpec) -> None:
        self.controller: str | None = None  # The built-in one that runs: "" for none, None unknown.
        self.released = ""  # The one that we owe the robot.
        self.busy, self.failure = False, ""
        self._link, self._robot, self._steps = link, robot, self._watch()
        self._now, self._read_at = 0.0, -math.inf
        self._state: RobotState | None = None
        self._switching = 0  # The identity of the last release or restore,
        self._code: int | None = None  # and what the robot answered.

    def on_state(self, state: RobotState, now: float) -> None:
        self._state, self._read_at = state, now

    def take_over(self) -> None:
        """Begin. It ends with the link in charge, or with a `failure`."""
        self._steps, self.busy, self.failure = self._take_over(), True, ""

    def hand_back(self) -> None:
        """Begin. It ends with nothing `released`, or with a `failure`."""
        self._steps, self.busy, self.failure = self._hand_back(), True, ""

    def cancel(self) -> None:
        self._steps, self.busy = self._watch(), False

    def step(self, now: float) -> None:
        self._now = now
        try:
            next(self._steps)
        except StopIteration:
            self.cancel()
        except _Refused as refusal:
            self.failure = str(refusal) if self.busy else self.failure
            self.cancel()

    def _watch(self) -> _Steps[None]:
        while True:
            if not self._link.in_charge:
                yield from self._check()
            yield from self._wait(_WATCH_PERIOD)

    def _take_over(self) -> _Steps[None]:
        if self._link.bus.robots() > 1:
            raise _Refused("two robots publish lowstate: is an emulator running?")
        if name := (yield from self._check()):
            self._ask(Call.LIE_DOWN)
            if not (yield from self._rest()):
                cause = "the robot did not lie down, so it keeps its own controller"
                raise _Refused(f"{cause}: lay it down with the remote, on level ground")
            self.released, self.controller = name, None
            if cause := (yield from self._switch(Call.RELEASE)):
                raise _Refused(f"the built-in controller {name!r} did not let go: {cause}")
        if not (yield from self._wait(_SETTLING_TIME, lambda: not self._link.has_rival(self._now))):
            raise _Refused(RIVAL)
        self._link.in_charge = True
        yield from self._wait(_REST_TIME)  # The motors enter servo mode on our first commands.

    def _hand_back(self) -> _Steps[None]:
        if not self.released:
            return
        if not (yield from self._check()):
            # It may get up at once, which nobody expects of a fallen or hanging robot.
            if not (yield from self._rest(_SETTLING_TIME)):
                raise _Refused("the robot is not lying on its belly")
            if self._link.has_rival(self._now):
                raise _Refused(RIVAL)
            self._link.in_charge = False
            # Other names have hung a robot.
            if cause := (yield from self._switch(Call.RESTORE, name=self.released)):
                raise _Refused(cause)
        self.released = ""

    def _switch(self, call: Call, **parameter: str) -> _Steps[str]:
        """Release or restore, again and again until it has taken. Returns why it has not."""
        deadline = self._now + _SWITCH_TIME
        while self._now < deadline:
            self._switching, self._code, asked_at = self._ask(call, **parameter), None, self._now
            # One that was accepted, or is unanswered, may still be under way.
            while self._now - asked_at < (_RETRY_PERIOD if self._code else _ANSWER_TIME / 2):
                if bool((yield from self._check())) == (call == Call.RESTORE):
                    return ""
                yield from self._wait(_ASK_PERIOD / 2)
            if not (yield from self._rest(_SETTLING_TIME)):
                return "the robot is no longer lying on its belly"
        if self._code:
            return f"motion_switcher answers with code {self._code}"
        return "the robot did not confirm it"

    def _check(self) -> _Steps[str]:
        """Asks again and again, as a request is lost until DDS has matched both sides."""
        asked, deadline, due = set(), self._now + _ANSWER_TIME, self._now
        while self._now < deadline:
            if self._now >= due:
                asked.add(self._ask(Call.CHECK))
                due = self._now + _ASK_PERIOD
            yield
            for answer in self._link.bus.answers():
                if answer.request == self._switching:
                    self._code = answer.code
                if answer.request in asked and answer.code == 0:
                    self.controller = _controller_in(answer.data)
                    return self.controller
        self.controller = None
        raise _Refused("motion_switcher does not answer: is the robot on, with firmware 1.0.24+?")

    def _rest(self, patience: float = _LYING_TIME) -> _Steps[bool]:
        """Whether the robot has lain still, by its own sensors, up to this very cycle."""
        deadline, since, pose = self._now + patience, self._now, np.zeros(12)
        while self._now < deadline:
            state = self._state if self._now - self._read_at < _FRESH else None
            if not (state and is_lying(state, self._robot)):
                since = self._now
            elif np.abs(state.joint_pos - pose).max() > _MAX_DRIFT:
                since, pose = self._now, state.joint_pos
            elif self._now - since >= _REST_TIME:
                return True
            yield
        return False

    def _wait(self, seconds: float, reached: Callable[[], bool] = lambda: False) -> _Steps[bool]:
        deadline = self._now + seconds
        while not reached() and self._now < deadline:
            yield
        return reached()

    def _ask(self, call: Call, **parameter: str) -> int:
        identity = secrets.randbits(62)  # Every client of the robot hears every answer.
        self._link.bus.request(identity, call, json.dumps(parameter))
        return identity


def _controller_in(data: str) -> str:
    """An answer that cannot be read never counts as a release."""
    try:
        if isinstance(name := json.loads(data)["name"], str):
            return name
    except (ValueError, LookupError, TypeError):
        pass
    raise _Refused(f"the robot's motion_switcher names no controller: {data!r:.60}")
