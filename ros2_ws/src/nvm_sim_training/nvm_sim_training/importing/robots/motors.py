"""The ranges of a model's joints and the limits of its motors, as (12,) in our order and sense."""

from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import read_text
from nvm_perception.geometry import Array
from nvm_sim_training.importing.robots.legs import Legs
from nvm_sim_training.importing.robots.model import MAX_BYTES

_SHARES = {  # What no model states, as the share of a limit that a known robot has.
    "driving_torque": "max_torque",
    "safe_torque": "max_torque",
    "full_torque_speed": "max_joint_speed",
}


def joint_limits(legs: Legs) -> dict[str, Array]:
    model = legs.data.model
    ours = legs.signs[:, None] * model.jnt_range[legs.joints] + legs.offsets[:, None]
    lower, upper = np.where(model.jnt_limited[legs.joints, None], np.sort(ours), (-np.pi, np.pi)).T
    for knee in legs.joints[2::3][lower[2::3] > -1.5]:
        raise InputError(f"{model.joint(knee).name} must bend with the knee pointing backwards")
    return {"joint_lower": lower, "joint_upper": upper}


def _torque(model: mujoco.MjModel, joint: int) -> float:
    """The least that the joint or its motor allows; 0 if neither says."""
    limits = [model.jnt_actfrcrange[joint, 1]]
    on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    for motor in np.flatnonzero(on_joints & (model.actuator_trnid[:, 0] == joint)):
        gear = abs(model.actuator_gear[motor, 0])
        limits.append(gear * model.actuator_forcerange[motor, 1])
        if model.actuator_biastype[motor] == mujoco.mjtBias.mjBIAS_NONE:  # It is told a force.
            gain = model.actuator_gainprm[motor, 0]
            limits.append(gear * gain * model.actuator_ctrlrange[motor, 1])
    return min((limit for limit in limits if limit > 0), default=0.0)


def _speeds(path: Path) -> dict[str | None, float]:
    """By joint. MuJoCo does not keep them."""
    joints = ElementTree.fromstring(read_text(path, MAX_BYTES).lstrip()).iterfind("joint[limit]")
    try:
        return {
            joint.get("name"): float(limit.get("velocity", 0))
            for joint in joints
            for limit in joint.iterfind("limit")
        }
    except ValueError as error:
        raise InputError(f"a joint's velocity is no number: {error}") from None


def motor_limits(
    path: Path, legs: Legs, like: RobotSpec
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Those that the model states, and the others as they are in a robot `like` it."""
    model, speeds = legs.data.model, _speeds(path)
    found = {
        "max_torque": np.array([_torque(model, joint) for joint in legs.joints]),
        "max_joint_speed": np.array([speeds.get(model.joint(j).name, 0) for j in legs.joints]),
        "armature": model.dof_armature[model.jnt_dofadr[legs.joints]],
    }
    stated = {key: values for key, values in found.items() if values.all()}
    assumed = {key: getattr(like, key) for key in found if key not in stated}
    for key, limit in _SHARES.items():
        share = getattr(like, key) / getattr(like, limit)
        assumed[key] = np.floor(100 * share * (stated | assumed)[limit] + 1e-6) / 100
    return stated, assumed
