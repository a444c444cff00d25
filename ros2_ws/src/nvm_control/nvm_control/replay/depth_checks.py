"""What can be wrong with a bag's depth: its age, its unit, its range and its holes."""

from collections import deque

import numpy as np

from nvm_control.replay.events import Frame
from nvm_control.replay.findings import Findings, sentence
from nvm_control.replay.mount_check import MountCheck
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.camera import MAX_DEPTH, Intrinsics, resample
from nvm_perception.depth.camera_limits import RangeWatch
from nvm_perception.depth.frames import Vision, is_blank

_AGES = (-0.03, 0.25)  # s. Training saw up to 0.2.
_FRAMES_LATE, _FRAMES_AHEAD = 5, 15  # A recorder that is behind on states makes depth seem early.
_MAX_LOST = 0.5  # Of the lower half, which sees the ground at the robot's feet.
_USUAL_GROUND = 0.45  # m, the median of that half.
_GROUND_ON_A_ROBOT = (0.08, 1.6)  # m
_DROP = 0.8  # m
_WALKED_ON = 0.5  # m. Nobody walks so far over a drop.
_RIGHT_SHARE = 0.1  # Of the frames, whose ordinary ground proves the unit right.
_FACTORS = np.array([0.001, 0.01, 0.1, 4, 5, 10, 1000])  # By which drivers' units differ from ours.


class DepthChecks:
    def __init__(
        self, lens: Intrinsics, vision: Vision, findings: Findings, robot: RobotSpec
    ) -> None:
        self._lens, self._vision, self._findings = lens, vision, findings
        self._mount, self._range = MountCheck(vision, robot), RangeWatch()
        self._previous = np.zeros((1, 1))
        self._ages: deque[float] = deque(maxlen=_FRAMES_AHEAD)
        self._odd_grounds: deque[float] = deque(maxlen=100)
        self._odd = self._ordinary = 0
        self._walked = 0.0

    def check(self, frame: Frame, state: RobotState | None, walked: float = 0.0) -> float:
        """Returns the share of the lower half that is lost. `walked` is the metres so far."""
        time, note, self._walked = frame.time, self._findings.note, walked
        lower = frame.depth[len(frame.depth) // 2 :: 4, ::4]
        measured = lower[np.isfinite(lower) & (lower > 0)]
        lost = 1 - measured.size / lower.size
        ground = float(np.median(measured)) if lost < 0.97 else np.nan
        if _GROUND_ON_A_ROBOT[0] <= ground <= _GROUND_ON_A_ROBOT[1]:
            self._ordinary += 1
        elif ground > 0:
            self._odd += 1
            self._odd_grounds.append(ground)
        if ground > _DROP or (lost > _MAX_LOST and self._ordinary):
            text = "The ground ahead fell away: the camera saw a drop, or nothing, at the feet."
            note("drop", time, text)
        depth = resample(frame.depth, frame.lens or self._lens, self._vision.intrinsics)
        if is_blank(depth):
            why = (
                f"nothing is within {MAX_DEPTH:g} m."
                if ground > MAX_DEPTH
                else "is the lens covered?"
            )
            note("depth_blank", time, f"The depth is blank: {why}")
        elif np.array_equal(depth, self._previous):
            note("depth_frozen", time, "The depth is frozen: the camera repeats one image.")
        elif lost > _MAX_LOST:
            text = f"Holes cover {lost:.0%} of the near ground: a drop, or a dark or shiny floor."
            note("depth_holes", time, text, size=lost)
        self._previous = depth
        self._range.add(frame.depth)
        if state:
            self._check_age(frame)
        self._mount.add(time, depth, state, walked)
        return lost

    def finish(self, end: float, unit: float) -> None:
        """What only the whole bag can tell. `unit` is the metres that one count was taken for."""
        if self._ordinary < _RIGHT_SHARE * self._odd:
            ground = float(np.median(self._odd_grounds))
            if not 0.1 < ground < MAX_DEPTH or self._walked > _WALKED_ON:
                factor = _FACTORS[np.abs(np.log(_FACTORS * _USUAL_GROUND / ground)).argmin()]
                text = (
                    f"The depth is in the wrong unit: the near ground always reads {ground:.3g} m, "
                    f"not about {_USUAL_GROUND}. Try --depth-unit {unit / factor:g}."
                )
                self._findings.note("depth_unit", 0, text, end)
                self._findings.withdraw("depth_blank", "drop")
                return
        if too_near := self._range.trouble():
            self._findings.note("minimum_range", 0, sentence(too_near), end)
            self._findings.withdraw("depth_holes", "drop")
        self._mount.finish(end, self._findings)

    def _check_age(self, frame: Frame) -> None:
        self._ages.append(frame.age)
        ages, note = list(self._ages), self._findings.note
        if len(ages) >= _FRAMES_LATE and (age := float(np.median(ages[-_FRAMES_LATE:]))) > _AGES[1]:
            text = f"The depth arrives {1000 * age:.0f} ms late; training saw up to 200 ms."
            note("depth_latency", frame.time, text, size=age)
        elif len(ages) == _FRAMES_AHEAD and (age := max(ages)) < _AGES[0]:
            text = f"The camera's clock is {-1000 * age:.0f} ms or more ahead of the robot's."
            note("clock_offset", frame.time, text, size=-age)
