"""The motions that the style reward imitates: a synthesised trot, or a user's own clips."""

from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.policy.observation import GAIT_STEPS, MAX_SPEED
from nvm_control.robot import a1
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.safety.checks import joints_out_of_range
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number, json_files, read_json
from nvm_perception.geometry import Array

FORMAT = 1
_MAX_FILE_BYTES = 50_000_000
_LONGEST_PERIOD = 0.1  # s
_TROTS = 128


def trot(speed: float, height: float, lift: float, phases: Array) -> Array:
    """(k, 12) joint angles at (k,) shares of a cycle, in m/s and metres. FR and RL swing first."""
    own = (phases[:, None] + 0.5 * (a1.LEG_FRONT * a1.LEG_LEFT > 0)) % 1
    stride, swinging = speed * GAIT_STEPS * CONTROL_PERIOD / 2, own < 0.5
    x = stride * np.where(swinging, -np.cos(2 * np.pi * own) / 2, 1.5 - 2 * own) - 0.015
    drop = height - a1.FOOT_RADIUS - lift * np.sin(2 * np.pi * own) * swinging
    half_knee = np.arccos(np.hypot(x, drop) / (2 * a1.SEGMENT_LENGTH))
    legs = [np.zeros_like(x), half_knee - np.arctan2(x, drop), -2 * half_knee]
    return np.stack(legs, -1).reshape(-1, 12)


def synthesised_trots() -> list[Array]:
    rng, cycle = np.random.default_rng(0), np.arange(GAIT_STEPS + 1)
    styles = rng.uniform((0.1, 0.25, 0.05, 0), (MAX_SPEED, 0.3, 0.1, 1), (_TROTS, 4))
    return [
        trot(speed, height, lift, (cycle + start) / GAIT_STEPS)
        for speed, height, lift, start in styles
    ]


def _parse(content: Any) -> Array:
    check_keys(content, ("format", "period", "joint_names", "frames"), version=FORMAT)
    period = check_number(content["period"], "period", _LONGEST_PERIOD, "seconds")
    names, frames = content["joint_names"], content["frames"]
    if not isinstance(names, list) or sorted(map(str, names)) != sorted(a1.JOINT_NAMES):
        raise InputError(f"joint_names must list, in any order, {', '.join(a1.JOINT_NAMES)}")
    if not isinstance(frames, list) or period <= 0 or period * (len(frames) - 1) < CONTROL_PERIOD:
        raise InputError(f"frames must be a list that spans at least {CONTROL_PERIOD} s")
    for number, frame in enumerate(frames, 1):
        if not isinstance(frame, list) or len(frame) != 12:
            raise InputError(f"frame {number} must be twelve angles")
        for angle in frame:
            check_number(angle, f"frame {number}", 6.3, "radians")
    angles = np.array(frames)[:, [names.index(name) for name in a1.JOINT_NAMES]]
    if outside := joints_out_of_range(np.median(angles, 0)):
        raise InputError(f"{outside[0]}, outside its range: are these an A1's signs and zeros?")
    times = period * np.arange(len(angles))
    steps = np.arange(0, times[-1] + 1e-9, CONTROL_PERIOD)
    return np.column_stack([np.interp(steps, times, joint) for joint in angles.T])


def read_clips(path: Path) -> list[Array]:
    """Each is (k, 12) rad at the control rate. `path` is a file or a folder of them."""
    return [read_json(file, _parse, _MAX_FILE_BYTES) for file in json_files(path)]
