"""Lying down where a walk ended, which may leave the belly over a gap or on the edge of a step."""

import math
from dataclasses import replace

import numpy as np

from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import tilt_degrees
from nvm_control.safety.modes import LIMP, MotorCommand
from nvm_control.safety.postures import over_the_feet
from nvm_perception.geometry import Array, quat_to_matrix

_BRACING_TIME, _TRIAL_TIME, _CATCH_TIME, _RISING_TIME = 0.2, 1.0, 0.1, 1.5  # s
_TIPPING = 5.0  # Degrees farther from level than the trunk has been since it began to sink.
# Degrees that are no tipping: a Go2 lies on a floor at 7°. The second holds where a map shows one,
# as an A1 rocks by 10° when it lets go, and a tipping is then the less likely cause.
_RESTING_TILT, _ROCKING_TILT = 10.0, 15.0
_UNEVEN = 0.08  # m between the highest foot and the lowest.


class Descent:
    """It sinks and lets go of its legs, but rises again if it tips. Times are s since it began."""

    def __init__(
        self,
        start: MotorCommand,
        stance: MotorCommand,
        folded: MotorCommand,
        seconds: float,
        robot: RobotSpec,
        on_floor: bool,
    ) -> None:
        """It sinks from `start` to `folded` in `seconds`. If it gives up, it ends at `stance`.

        It is `on_floor` if its height map shows level ground beneath it.
        """
        self._harmless_tilt = _ROCKING_TILT if on_floor else _RESTING_TILT
        self.given_up = ""  # Why it rises again.
        self._start, self.stance, self._folded = start, stance, folded
        self._seconds, self._robot = seconds, robot
        self._least_tilt, self._turned_at = math.inf, 0.0
        self._lowest = self._caught = start

    def refuse(self, cause: str) -> None:
        """Before it has begun to sink."""
        self.given_up = cause

    def watch(self, state: RobotState, elapsed: float) -> None:
        if self.given_up:
            return
        tilt, is_first = float(tilt_degrees(state)[0]), math.isinf(self._least_tilt)
        if is_first and np.ptp(self._foot_heights(state)) > _UNEVEN:
            self._give_up("its feet are on a step or a steep slope", state, elapsed)
        elif tilt > max(self._least_tilt + _TIPPING, self._harmless_tilt):
            self._give_up("it tips as it lies down", state, elapsed)
        self._least_tilt = min(self._least_tilt, tilt)

    def command(self, elapsed: float) -> MotorCommand:
        if self.given_up:
            since = elapsed - self._turned_at
            if since < _CATCH_TIME:
                return self._caught.towards(self._lowest, since / _CATCH_TIME)
            rising = (since - _CATCH_TIME) / _RISING_TIME
            return over_the_feet(self._lowest, self.stance, rising, self._robot)
        return LIMP if elapsed >= self._seconds else self._sunk(elapsed)

    def has_ended(self, elapsed: float) -> bool:
        if self.given_up:
            return elapsed >= self._turned_at + _CATCH_TIME + _RISING_TIME
        return elapsed >= self._seconds + _TRIAL_TIME

    def _foot_heights(self, state: RobotState) -> Array:
        up = quat_to_matrix(state.orientation[0])[2]
        return foot_positions(state.joint_pos, self._robot)[0] @ up

    def _sunk(self, elapsed: float) -> MotorCommand:
        # On the policy's last targets and soft gains, the trunk would lurch as it sinks.
        braced = self._start.towards(self.stance, elapsed / _BRACING_TIME)
        return over_the_feet(braced, self._folded, elapsed / self._seconds, self._robot)

    def _give_up(self, cause: str, state: RobotState, elapsed: float) -> None:
        self._lowest = self._caught = self._sunk(elapsed)
        if elapsed >= self._seconds:
            pose = np.clip(state.joint_pos[0], self._robot.joint_lower, self._robot.joint_upper)
            self._caught = replace(LIMP, targets=pose)
        self.given_up, self._turned_at = cause, elapsed
