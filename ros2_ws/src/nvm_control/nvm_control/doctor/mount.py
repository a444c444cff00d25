"""The camera's mount, measured against the floor, and the ground that it is fit for."""

from dataclasses import replace

import numpy as np

from nvm_control.doctor.verdict import Samples, Verdict
from nvm_control.policy.mounts import ANY_PITCH, TrainedMounts
from nvm_control.robot.kinematics import foot_positions, knee_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.floor import MOUNT_TOLERANCE, Floor, fit_nearest_floor, mount_angles
from nvm_perception.depth.upside_down import turned_over
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import check_mount as check_plausible
from nvm_perception.geometry import Array, quat_to_matrix

_LENS = Intrinsics.from_fov(128, 96)
_HEIGHT_TOLERANCE, _HANGING = 0.025, 0.1  # m
_LYING = 0.18  # m of trunk height. Below it, the feet may not be what carries the robot.
_ALL_FLOOR = 0.97  # Share of the near ground.
_DOWNWARD = 20.0  # Degrees of pitch
_NO_FLOOR = "no bare floor in view: face the robot towards a metre of it, away from steps and walls"


def _still_image(samples: Samples) -> Array:
    """Each pixel's median over the frames, which is 0 where most of them lost it."""
    assert samples.lens
    size = samples.lens.height, samples.lens.width
    frames = [resample(d, samples.lens, _LENS) for d in samples.depth if d.shape == size]
    return np.sort(frames, 0)[len(frames) // 2]


def _measure(depth: Array, up: Array, mount: Mount) -> tuple[Floor, float, float] | None:
    """The floor, and the camera's roll and pitch. It may be the other way up than `mount` says."""
    for guess in (mount, turned_over(mount)):
        if floor := fit_nearest_floor(depth, _LENS, guess):
            roll, pitch = mount_angles(floor, up, mount.rpy_degrees[2])
            # To a camera that is turned over, a wall looks like a floor seen steeply.
            if guess is mount or pitch < ANY_PITCH[1] + MOUNT_TOLERANCE:
                return floor, round(_wrapped(roll), 1) + 0.0, round(float(pitch), 1) + 0.0
    return None


def _wrapped(degrees: float) -> float:
    return float((degrees + 180) % 360 - 180)


def _trunk_height(state: RobotState, up: Array, robot: RobotSpec) -> float:
    ends = foot_positions(state.joint_pos, robot), knee_positions(state.joint_pos, robot)
    return max(robot.foot_radius - (np.hstack(ends)[0] @ up).min(), robot.trunk.size[2] / 2)


def check_mount(
    samples: Samples, state: RobotState, mount: Mount, robot: RobotSpec
) -> tuple[Verdict, Mount | None]:
    """Also gives the mount that was measured, if surely. Its x, y and yaw are those of `mount`."""
    up = quat_to_matrix(state.orientation[0])[2]
    if not (found := _measure(_still_image(samples), up, mount)):
        return Verdict("mount", False, _NO_FLOOR), None
    (floor, roll, pitch), (x, y, z) = found, mount.position
    trunk_height = _trunk_height(state, up, robot)
    raised = float(floor.height - trunk_height - up @ mount.position)
    text = f"pitch {pitch}°, roll {roll}°, {floor.height:.3f} m above the floor"
    errors = {"pitch": pitch - mount.rpy_degrees[1], "roll": _wrapped(roll - mount.rpy_degrees[0])}
    wrong = [
        "the camera is upside down" if abs(error) > 90 else f"{name} is {error:+.0f}° off"
        for name, error in errors.items()
        if abs(error) > MOUNT_TOLERANCE
    ]
    misplaced = raised < -_HANGING or (abs(raised) > _HEIGHT_TOLERANCE and floor.share < _ALL_FLOOR)
    if misplaced and trunk_height >= _LYING:
        return Verdict("mount", False, _NO_FLOOR), None  # It may be a tread, or a landing.
    if trunk_height < _LYING or raised > _HANGING:
        text, raised = f"{text} (its height on the trunk is measured only while standing)", 0.0
    elif abs(raised) > _HEIGHT_TOLERANCE:
        wrong.append(f"height is {100 * raised:+.0f} cm off")
    angles = roll, pitch, mount.rpy_degrees[2]
    measured = replace(mount, position=(x, y, round(z + raised, 3)), rpy_degrees=angles)
    try:
        check_plausible(replace(measured, rpy_degrees=(roll, round(pitch), angles[2])))
    except InputError:
        return Verdict("mount", False, f"{text}: point the camera at the ground ahead"), None
    if wrong:
        text = f"{', '.join(wrong)}: {text}. Move the camera, or launch with the calibration file"
    return Verdict("mount", not wrong, text), measured


def check_ground(mount: Mount, trained: TrainedMounts) -> Verdict:
    pitch = mount.rpy_degrees[1]
    if unfit := trained.unfit(pitch):
        return Verdict("ground", False, f"none: {unfit}")
    if pitch >= _DOWNWARD:
        return Verdict("ground", True, "the camera is fit for all the ground that the policy knows")
    fit = "floors, ramps, steps and stairs going UP only: so level a camera cannot see stairs"
    advice = "Pitch the camera 20° to 35° down for those, and for gaps and stones"
    return Verdict("ground", True, f"{fit} going down. {advice}")
