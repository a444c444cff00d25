"""The motions that the style reward imitates: a synthesised trot, or a user's own clips."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.policy.observation import GAIT_STEPS
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.checks import joints_out_of_range
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number, json_files, read_json
from nvm_perception.geometry import Array
from nvm_sim_training.learning.trot import trot

FORMAT = 1
_MAX_FILE_BYTES = 50_000_000
_LONGEST_PERIOD = 0.1  # s
_TROTS, _FASTEST_TROT = 128, 0.6  # and m/s


def synthesised_trots(robot: RobotSpec, height: float) -> list[Array]:
    """Each is one cycle of (k, 12) rad, at about a trunk's `height` in m."""
    rng, cycle = np.random.default_rng(0), np.arange(GAIT_STEPS + 1)
    lowest, highest = (0.1, height - 0.04, 0.05, 0), (_FASTEST_TROT, height + 0.01, 0.1, 1)
    return [
        trot(robot, (cycle + start) / GAIT_STEPS, np.array([speed, 0]), own_height, lift)
        for speed, own_height, lift, start in rng.uniform(lowest, highest, (_TROTS, 4))
    ]


def _parse(robot: RobotSpec, content: Any) -> Array:
    check_keys(content, ("format", "period", "joint_names", "frames"), version=FORMAT)
    period = check_number(content["period"], "period", _LONGEST_PERIOD, "seconds")
    names, frames = content["joint_names"], content["frames"]
    if not isinstance(names, list) or sorted(map(str, names)) != sorted(JOINT_NAMES):
        raise InputError(f"joint_names must list, in any order, {', '.join(JOINT_NAMES)}")
    if not isinstance(frames, list) or period <= 0 or period * (len(frames) - 1) < CONTROL_PERIOD:
        raise InputError(f"frames must be a list that spans at least {CONTROL_PERIOD} s")
    for number, frame in enumerate(frames, 1):
        if not isinstance(frame, list) or len(frame) != 12:
            raise InputError(f"frame {number} must be twelve angles")
        for angle in frame:
            check_number(angle, f"frame {number}", 6.3, "radians")
    angles = np.array(frames)[:, [names.index(name) for name in JOINT_NAMES]]
    if outside := joints_out_of_range(np.median(angles, 0), robot):
        raise InputError(f"{outside[0]}, outside its range: are these its signs and zeros?")
    times = period * np.arange(len(angles))
    steps = np.arange(0, times[-1] + 1e-9, CONTROL_PERIOD)
    return np.column_stack([np.interp(steps, times, joint) for joint in angles.T])


def read_clips(path: Path, robot: RobotSpec) -> list[Array]:
    """Each is (k, 12) rad at the control rate. `path` is a file or a folder of them."""
    return [read_json(file, partial(_parse, robot), _MAX_FILE_BYTES) for file in json_files(path)]
