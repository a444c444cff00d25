"""What can go wrong in a walk: late targets, sliding feet, and a fall."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nvm_control.odometry.odometry import foot_forces
from nvm_control.replay.events import Step
from nvm_control.replay.findings import Findings
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import tilt_degrees
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import Array, quat_to_matrix

# Degrees. A steep climb pitches by 45, and a recording may end at the bridge's limit of 60.
_MAX_ROLL, _MAX_TILT = 45, 55
_WEIGHTLESS, _WEIGHTLESS_STEPS = 3.0, 13  # m/s², for long enough to drop 0.3 m.
_COLLAPSED, _COLLAPSED_STEPS = 0.3, 15  # Of a leg's length, from the trunk down to the feet.

_MAX_LATENCY, _LATE_STEPS = 0.04, 8  # s, at this many steps of a block.
_MAX_LAG, _LATE_LAG = 10, 3  # Steps from a target to the state whose torques show it.
_LAG_WINDOW = 30  # Steps
_TRAINED = "policies are trained for 30 ms at most"

_LOADED = 0.18  # Of the robot's weight, on one foot.
_SLIP_WINDOW = 25  # Steps
_SLIP_SPEED = 0.45  # m/s between loaded feet. With grip, noise and soft feet give about 0.2.
_LIFTING = 0.3  # m/s up or down between two feet, from which one of them is off the ground.


def pulled_to(states: RobotState, drive: Drive) -> Array:
    """(k, 12) the targets that would explain each state's torques."""
    return states.joint_pos + (states.joint_torque + drive.kd * states.joint_vel) / drive.kp


def recorded_targets(steps: Sequence[Step]) -> Array:
    """(k, 12), with NaN where there are none."""
    return np.array([np.full(12, np.nan) if s.targets is None else s.targets for s in steps])


def check_falls(
    steps: Sequence[Step], states: RobotState, robot: RobotSpec, findings: Findings
) -> None:
    up = quat_to_matrix(states.orientation)[:, 2]
    height = -np.einsum("kfi,ki->kf", foot_positions(states.joint_pos, robot), up).min(1)
    stretched = robot.thigh_length + robot.calf_length
    low = (height < _COLLAPSED * stretched) & [s.mode == Mode.WALK for s in steps]
    weightless = np.linalg.norm(states.accel, axis=1) < _WEIGHTLESS
    tipped = (np.abs(up[:, 1]) > np.sin(np.radians(_MAX_ROLL))) | (tilt_degrees(states) > _MAX_TILT)
    signs = {
        f"The robot fell, or nearly: it tilted over {_MAX_ROLL}°.": tipped,
        "The robot fell: it dropped freely.": _lasting(weightless, _WEIGHTLESS_STEPS),
        "The robot fell: it sank on to its belly.": _lasting(low, _COLLAPSED_STEPS),
    }
    for row in np.flatnonzero(np.any(list(signs.values()), 0)).tolist():
        if steps[row].mode != Mode.LIMP:  # A limp robot may be carried.
            text = next(text for text, shown in signs.items() if shown[row])
            findings.note("fall", steps[row].time, text)


def _lasting(shown: Array, steps: int) -> Array:
    """(k,) whether it has been shown for so many steps on end."""
    return np.convolve(shown, np.ones(steps))[: len(shown)] >= steps


def check_latency(steps: Sequence[Step], findings: Findings) -> None:
    late = [step for step in steps if step.latency > _MAX_LATENCY]
    if len(late) >= _LATE_STEPS:
        usual = float(np.median([step.latency for step in late]))
        text = (
            f"The joint targets come late: {1000 * usual:.0f} ms after their state, and "
            f"{_TRAINED}. Is the computer overloaded?"
        )
        findings.note("late_targets", late[0].time, text, late[-1].time, 1 + usual)


def check_lag(steps: Sequence[Step], states: RobotState, drive: Drive, findings: Findings) -> None:
    """A delay on the way to the motors, which no recorder sees, still shows in their torques."""
    targets, pull = recorded_targets(steps), pulled_to(states, drive)
    for start in range(_MAX_LAG, len(steps) - _LAG_WINDOW + 1, _LAG_WINDOW // 2):
        rows = np.arange(start, start + _LAG_WINDOW)
        costs = np.abs(targets[rows - np.arange(1, _MAX_LAG + 1)[:, None]] - pull[rows]).mean(
            (1, 2)
        )
        lag = int(costs.argmin()) + 1
        if lag >= _LATE_LAG and costs.min() < 0.5 * costs[0] and costs[0] > 0.02:
            delay = (lag - 1) * CONTROL_PERIOD
            text = (
                f"The joint targets come late: the motors follow them after {1000 * delay:.0f} ms "
                f"or more, and {_TRAINED}. Is the link to the robot slow?"
            )
            findings.note("late_targets", steps[start].time, text, steps[rows[-1]].time, delay)


def check_slip(
    steps: Sequence[Step], states: RobotState, robot: RobotSpec, findings: Findings
) -> tuple[Array, Array]:
    """Feet that bear weight keep their places, unless they slide. Returns times and m/s."""
    times = np.array([step.time for step in steps])
    to_world = quat_to_matrix(states.orientation).swapaxes(1, 2)
    loads = (foot_forces(states, robot) @ to_world)[..., 2]
    # A swinging leg's inertia reads as a passing load, so a load must last a step either side.
    bearing = np.pad(loads > _LOADED * 9.81 * robot.mass, ((1, 1), (0, 0)), "edge")
    loaded = bearing[:-3] & bearing[1:-2] & bearing[2:-1] & bearing[3:]
    feet = foot_positions(states.joint_pos, robot) @ to_world
    speeds = np.diff(feet, axis=0) / np.diff(times).clip(CONTROL_PERIOD)[:, None, None]
    apart = speeds[:, :, None] - speeds[:, None]
    # On a steep climb that load lasts longer, but the swinging foot also rises or falls.
    grounded = np.triu(loaded[:, :, None] & loaded[:, None] & (abs(apart[..., 2]) < _LIFTING), 1)
    sliding = (np.linalg.norm(apart[..., :2], axis=-1) * grounded).max((1, 2), initial=0)
    curve, telling = [], grounded.any((1, 2))
    for start in range(0, len(sliding), _SLIP_WINDOW):
        rows = start + np.flatnonzero(telling[start : start + _SLIP_WINDOW])
        if len(rows) >= _SLIP_WINDOW // 3:
            curve.append((times[rows].mean(), float(np.median(sliding[rows]))))
    for (began, first), (time, second) in pairwise(curve):
        if (speed := min(first, second)) > _SLIP_SPEED:
            text = f"The floor is slippery: feet that bear weight slide, at about {speed:.1f} m/s."
            findings.note("slip", began, text, time)
    middles, medians = np.reshape(curve, (-1, 2)).T
    return middles, medians
