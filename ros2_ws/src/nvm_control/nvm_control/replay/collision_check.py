"""A collision: the robot makes no headway, and something other than its feet pushes it back.

By Newton's law, that push is the accelerometer's reading less the feet's forces over the mass.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nvm_control.odometry.odometry import foot_forces
from nvm_control.replay.events import Step
from nvm_control.replay.findings import Findings
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import Array, tilt_matrix

_WINDOW = 50  # Steps
_MIN_SPEED, _STALLED = 0.15, 0.5  # m/s asked, and the share of it that is made.
# m/s² against the command, each over so many steps. Joint friction alone reads as up to 1.8.
_PUSH, _PUSH_STEPS = 2.0, 25
_BLOW, _BLOW_STEPS = 8.0, 3


def _windows(values: Array, steps: int = _WINDOW) -> Array:
    return sliding_window_view(values, steps, axis=0)


def check_collision(
    steps: Sequence[Step],
    states: RobotState,
    moved: Array,
    robot: RobotSpec,
    findings: Findings,
    has_torques: bool,
) -> None:
    """`moved` is (k, 3), the odometry's displacement at each step in the level frame."""
    if len(steps) < _WINDOW:
        return
    followed = [s.tag.command[::2] if s.tag else (s.command[0], s.leftward) for s in steps]
    asked = _windows(np.array(followed)).mean(-1)  # (windows, 2) m/s forward and leftward
    speed = np.linalg.norm(asked, axis=1)
    way = asked / speed.clip(_MIN_SPEED)[:, None]

    def along(vectors: Array) -> Array:
        """(windows, _WINDOW) from (k, 3) in the level frame."""
        return np.einsum("wi,wis->ws", way, _windows(vectors[:, :2]))

    def against(in_trunk: Array, steps: int) -> Array:
        level = np.einsum("kij,kj->ki", tilt_matrix(states.orientation), in_trunk)
        return -sliding_window_view(along(level), steps, axis=1).mean(-1)

    stalled = (speed > _MIN_SPEED) & (along(moved).mean(1) / CONTROL_PERIOD < _STALLED * speed)
    signs = [against(states.accel, _BLOW_STEPS) > _BLOW]
    if has_torques:
        push = states.accel - foot_forces(states, robot).sum(1) / robot.mass
        signs.append(against(push, _PUSH_STEPS) > _PUSH)
    for first in np.flatnonzero(stalled).tolist():
        if touches := [int(sign[first].argmax()) for sign in signs if sign[first].any()]:
            text = "The robot collided with something, which held it back."
            began, ended = steps[first + min(touches)].time, steps[first + _WINDOW - 1].time
            findings.note("collision", began, text, ended)
