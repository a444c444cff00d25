"""What can be wrong with a robot's states. They are checked a block of steps at a time."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from nvm_control.odometry.odometry import HISTORY, foot_forces
from nvm_control.policy.observation import CommandLimits
from nvm_control.replay.events import Step
from nvm_control.replay.findings import Findings
from nvm_control.replay.walk_checks import pulled_to, recorded_targets
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.joints import JOINT_NAMES, LEG_FRONT, LEG_LEFT, LEGS
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState, stacked
from nvm_control.safety.checks import joints_out_of_range, tilt_degrees
from nvm_perception.geometry import Array, wrap_angle, yaw_of

BLOCK_STEPS = 100

_ORDERS = np.array(list(permutations(range(4))))  # The first is the right one.
_MIN_STEPS = 40  # To tell one order of the legs from another.
_STRIDING = 0.5  # Of the mean load, by which each foot's varies in a walk.
_CLEARLY = 1.5  # Times the load that shifts between the diagonals.
_STRAINED_STEPS = 5
_MAX_TURN_RATE = 8.0  # rad/s of the trunk, about any axis.
_MAX_STEP = 0.05  # m of odometry
_YAW_SLACK, _UPRIGHT = (
    0.1,
    45,
)  # rad in a step, and degrees of tilt up to which yaw is well defined.


def _costs_by_targets(states: RobotState, steps: Sequence[Step], drive: Drive) -> Array | None:
    """(4, 4): how badly leg i's targets explain the torques that leg j reports a step later."""
    rows = np.flatnonzero([step.targets is not None for step in steps[:-1]])
    if len(rows) < _MIN_STEPS:
        return None
    pull, targets = pulled_to(states, drive), recorded_targets(steps)[rows].reshape(-1, 4, 1, 3)
    return np.abs(targets - pull[rows + 1].reshape(-1, 1, 4, 3)).mean((0, 3))


def _is_off_its_diagonals(states: RobotState, robot: RobotSpec) -> bool:
    """A trot loads two diagonal feet at a time. Any other pair in step names the wrong legs."""
    loads = foot_forces(states, robot)[..., 2].clip(0)
    if loads.std(0).min() <= _STRIDING * loads.mean():
        return False
    signs = np.stack([LEG_FRONT * LEG_LEFT, LEG_FRONT, LEG_LEFT], 1)
    diagonal, *others = (loads @ signs).std(0)
    return bool(max(others) > _CLEARLY * diagonal)


def _swapped_legs(states: RobotState, steps: Sequence[Step], drive: Drive, robot: RobotSpec) -> str:
    if (costs := _costs_by_targets(states, steps, drive)) is not None:
        totals = costs[np.arange(4), _ORDERS].sum(1)
        order = _ORDERS[totals.argmin() if totals.min() < 0.7 * totals[0] else 0]
        legs = " and ".join(leg for i, leg in enumerate(LEGS) if order[i] != i)
        return legs and f"The legs {legs} are swapped: each moves to the other's targets."
    if len(steps) >= _MIN_STEPS and _is_off_its_diagonals(states, robot):
        return "Two legs seem swapped: as named, the feet that bear the load are no diagonal."
    return ""


def _yaw_jumps(states: RobotState, times: Array) -> Array:
    """(k,) rad by which the heading changed in a step, where the gyro felt no such turn."""
    turned = wrap_angle(np.diff(yaw_of(states.orientation)))
    rates = np.linalg.norm(states.gyro, axis=1)
    felt = 2 * np.maximum(rates[1:], rates[:-1]) * np.diff(times)
    watched = (np.diff(times) < 3 * CONTROL_PERIOD) & (tilt_degrees(states)[1:] < _UPRIGHT)
    return np.append(0, turned * (watched & (np.abs(turned) > felt + _YAW_SLACK)))


def check_states(
    steps: Sequence[Step],
    moved: Array,
    drive: Drive,
    findings: Findings,
    robot: RobotSpec,
    limits: CommandLimits,
    has_torques: bool = True,
) -> bool:
    """`moved` is (k, 3), the odometry's displacement at each step.

    Returns whether the joints read true, so that what the legs did can be judged from them.
    """
    states, times = stacked([step.state for step in steps]), np.array([step.time for step in steps])

    def note(kind: str, when: Array, text: str, size: float = 0.0) -> None:
        if when.any():
            findings.note(kind, times[when][0], text, times[when][-1], size)

    throughout = np.ones(len(steps), bool)
    typical = np.median(states.joint_pos, 0)
    if np.abs(typical).max() > 2 * np.pi:
        note("joint_units", throughout, "The joint angles seem to be in degrees, not radians.")
        return False
    swapped = _swapped_legs(states, steps, drive, robot) if has_torques else ""
    if outside := joints_out_of_range(typical, robot):
        text = f"{outside[0]}, outside its range: are the joints' order, signs or zeros wrong?"
        note("joint_order", throughout, text)
    elif swapped:
        note("joint_order", throughout, swapped)

    strained = np.abs(states.joint_torque) > robot.safe_torque
    joint = strained.sum(0).argmax()
    if strained[:, joint].sum() >= _STRAINED_STEPS:
        peak = np.abs(states.joint_torque[:, joint]).max()
        limit = robot.max_torque[joint]
        text = f"{JOINT_NAMES[joint]} reaches {peak:.0f} N·m, near its limit of {limit:g}."
        note("torque", strained[:, joint], text, peak)
    turns = np.abs(_yaw_jumps(states, times))
    text = f"The IMU's yaw jumps by {np.degrees(turns.max()):.0f}°, which turns the memory's map."
    note("yaw_jump", turns > 0, text, turns.max())
    explained = np.convolve(turns, np.ones(HISTORY))[: len(steps)] > 0
    jumps = np.linalg.norm(moved, axis=1) * ~explained
    text = f"The odometry jumps by {jumps.max():.2f} m in {1000 * CONTROL_PERIOD:.0f} ms."
    note("odometry_jump", jumps > _MAX_STEP, text, jumps.max())

    commands = np.array([(*step.command, step.leftward) for step in steps])
    beyond = np.abs(commands - limits.cut(commands)).max(1) > 0.01
    if beyond.any():
        speed, turn, leftward = commands[beyond][0]
        asked = f"{speed:.3g} m/s ahead, {turn:.3g} rad/s and {leftward:.3g} m/s leftward"
        note("outside_training", beyond, f"The commands go beyond training, and are cut: {asked}.")
    for name, values, bound in (
        ("A joint moves", states.joint_vel, 1.5 * robot.max_joint_speed.max()),
        ("The trunk turns", states.gyro, _MAX_TURN_RATE),
    ):
        fastest = np.abs(values).max(1)
        if (count := (fastest > bound).sum()) >= _STRAINED_STEPS:
            doubt = ": is the unit wrong?" if count > len(steps) / 2 else "."
            text = f"{name} at {fastest.max():.0f} rad/s, beyond any walk in training{doubt}"
            note("outside_training", fastest > bound, text, fastest.max())
    return True
