"""Whether the camera sits where its mount says, judged by the floors of a whole bag."""

from collections import deque
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from nvm_control.replay.findings import Findings
from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.depth.floor import MOUNT_TOLERANCE, Floor, fit_floor, mount_angles
from nvm_perception.depth.frames import Vision
from nvm_perception.depth.upside_down import turned_over
from nvm_perception.geometry import Array, quat_to_matrix

_INTERVAL = 0.3  # s between fits.
_MIN_FITS, _MAX_FITS = 5, 3000
_TOLERANCE = MOUNT_TOLERANCE + 1  # Degrees. In a walk, the IMU's own tilt is less sure.
_MOST = 0.7
_MIN_UPRIGHTNESS = np.cos(np.radians(30))
_SAME_HEIGHT = 0.04  # m
_PAST_A_BEND = 1.0  # m of walking. For less, a ramp's foot or top looks like a turned camera.
_ADVICE = "Run `nvm doctor`, and pass its file as the calibration."


@dataclass(frozen=True)
class _Fit:
    time: float
    walked: float  # m
    errors: Array  # Degrees of roll and pitch. Zero where the feet stand on that same slope.
    rise: float  # m by which the camera is farther from the floor than the legs say.


class MountCheck:
    def __init__(self, vision: Vision, robot: RobotSpec) -> None:
        self._lens, self._mount, self._robot = vision.intrinsics, vision.mount, robot
        self._fits: deque[_Fit] = deque(maxlen=_MAX_FITS)
        self._tried_at, self._upright, self._overturned = -np.inf, 0, 0

    def add(self, time: float, depth: Array, state: RobotState | None, walked: float) -> None:
        """`depth` is as the memory gets it."""
        up = quat_to_matrix(state.orientation[0])[2] if state else None
        if time - self._tried_at < _INTERVAL or (up is not None and up[2] < _MIN_UPRIGHTNESS):
            return
        self._tried_at = time
        if floor := fit_floor(depth, self._lens, self._mount):
            self._upright += 1
            if state and up is not None:
                self._fits.append(_Fit(time, walked, *self._errors(floor, state, up)))
        elif self._upright < _MIN_FITS and fit_floor(depth, self._lens, turned_over(self._mount)):
            self._overturned += 1

    def _errors(self, floor: Floor, state: RobotState, up: Array) -> tuple[Array, float]:
        mount, feet = self._mount, foot_positions(state.joint_pos, self._robot)[0]
        errors = mount_angles(floor, up, mount.rpy_degrees[2]) - mount.rpy_degrees[:2]
        over_it = feet @ quat_to_matrix(mount.optical_pose()[3:]) @ floor.up
        for axis, side in enumerate((LEG_LEFT > 0, LEG_FRONT > 0)):
            apart = over_it[side].min() - over_it[~side].min()
            if np.degrees(abs(apart) / np.ptp(feet[:, 1 - axis])) < MOUNT_TOLERANCE / 2:
                errors[axis] = 0
        ground = (feet @ up)[LEG_FRONT > 0].min() - self._robot.foot_radius
        return errors, floor.height - (np.dot(mount.position, up) - ground)

    def finish(self, end: float, findings: Findings) -> None:
        if self._overturned > max(1, 3 * self._upright):
            angles = [round(angle) for angle in turned_over(self._mount).rpy_degrees]
            text = "The camera is upside down: its floor is overhead. Turn it over, or calibrate it"
            findings.note("camera_upside_down", 0, f"{text} with rpy_degrees: {angles}.", end=end)
        if len(self._fits) < _MIN_FITS:
            return
        for axis, name in enumerate(("roll", "pitch")):
            if off := self._longest_off(axis):
                angle = np.median([fit.errors[axis] for fit in off])
                text = f"The camera is off its mount by {angle:+.0f}° of {name}. {_ADVICE}"
                later = [fit for fit in self._fits if fit.time > off[-1].time]
                until = off[-1].time if len(later) >= _MIN_FITS else end
                findings.note("camera_mount", off[0].time, text, until, abs(angle))
        rises = np.array([fit.rise for fit in self._fits])
        rise, walked = np.median(rises), self._fits[-1].walked - self._fits[0].walked
        steady = (np.abs(rises - rise) < _SAME_HEIGHT / 2).mean() > _MOST
        if steady and abs(rise) > 1.5 * _SAME_HEIGHT and walked > _PAST_A_BEND:
            text = f"The camera is off its mount by {100 * rise:+.0f} cm of height. {_ADVICE}"
            findings.note("camera_mount", self._fits[0].time, text, end)

    def _longest_off(self, axis: int) -> list[_Fit]:
        """The fits that show the camera turned: most of them all, or all along a stretch."""

        def side(fit: _Fit) -> float:
            return np.sign(fit.errors[axis]) * (abs(fit.errors[axis]) > _TOLERANCE)

        for sign in (-1, 1):
            off = [fit for fit in self._fits if side(fit) == sign]
            if len(off) > _MOST * len(self._fits):
                return off
        underfoot = [fit for fit in self._fits if abs(fit.rise) < _SAME_HEIGHT]
        runs = [list(run) for sign, run in groupby(underfoot, side) if sign]
        runs = [
            r for r in runs if len(r) >= _MIN_FITS and r[-1].walked - r[0].walked > _PAST_A_BEND
        ]
        return max(runs, key=len, default=[])
