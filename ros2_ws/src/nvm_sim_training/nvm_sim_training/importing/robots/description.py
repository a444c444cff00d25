"""A model's description: what the file states, and a start for the values that it does not."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from nvm_control.robot.description import FORMAT, PER_JOINT
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import bent_leg, leg_length
from nvm_control.robot.spec import ROBOTS, RobotSpec, robot_named
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.importing.robots.legs import Legs, find_legs, link_of
from nvm_sim_training.importing.robots.model import inertial, read_model, shape_bounds, shapes_of
from nvm_sim_training.importing.robots.motors import joint_limits, motor_limits

_TYPICAL = "go2"  # Unknown values are scaled from this robot's.
_AT_THE_FOOT = 0.03  # m. A link that begins so near the foot's centre is the foot.
_LEAST_FOOT = 0.001  # kg
_BOX = mujoco.mjtGeom.mjGEOM_BOX
_CLEAR_OF_LIMITS = 0.07  # rad, for a pose

Values = dict[str, Any]


@dataclass(frozen=True)
class Described:
    stated: Values  # By the model.
    assumed: Values
    kin: str | None  # The shipped robot that has these legs, and gave what is assumed.
    joints: dict[str, Values]  # By our names: the model's `name`, and its `sign` and `offset`.
    robot: RobotSpec


def _leg_parts(legs: Legs, like: RobotSpec) -> Values:
    """Of the front left leg."""
    data, model, foot = legs.data, legs.data.model, legs.feet[1]
    hip, thigh, calf = (link_of(model, body) for body in model.jnt_bodyid[legs.joints[3:6]])
    at_foot = np.linalg.norm(data.xpos[calf] - foot, axis=1) < _AT_THE_FOOT
    radius, sizes = legs.foot_radius or like.foot_radius, legs.sizes
    corner = legs.centre + np.array([sizes["hip_x"], sizes["hip_y"], 0])
    shoulder = corner + np.array([0, sizes["thigh_y"], 0])
    knee = shoulder - (0, 0, sizes["thigh_length"])
    parts: Values = {"foot_radius": radius}
    for name, bodies, origin, length in (
        ("hip", hip, corner, None),
        ("thigh", thigh, shoulder, sizes["thigh_length"]),
        ("calf", calf[~at_foot], knee, sizes["calf_length"]),
    ):
        extents = np.ptp(shape_bounds(data, shapes := shapes_of(model, bodies)), axis=1)
        size: Array = np.array(getattr(like, name).size)
        if len(shapes):
            longest = extents[:, 2].argmax()
            size, round_ = extents[longest], model.geom_type[shapes[longest]] != _BOX
            if length and round_:  # A leaning cylinder's bounds are wider than it is.
                size[:2] = 2 * model.geom_size[shapes[longest], 0]
        parts[name] = {**inertial(data, bodies, origin), "size": [*size[:2], length or size[2]]}
    mass = max(model.body_mass[calf[at_foot]].sum(), _LEAST_FOOT)
    ball = 0.4 * mass * radius**2 * np.array([1, 0, 0, 1, 0, 1])
    size = np.full(3, 2 * radius)
    parts["foot"] = {"mass": mass, "centre_of_mass": [0, 0, 0], "inertia": ball, "size": size}
    return parts


def _trunk(legs: Legs) -> tuple[Values, Values]:
    """The trunk, with all that is not a leg, and a head around what juts out ahead of it."""
    data, model = legs.data, legs.data.model
    hips = model.jnt_bodyid[legs.joints]
    in_legs = np.isin(model.body_weldid, hips)
    bodies = np.flatnonzero((model.body_rootid == model.body_rootid[hips[0]]) & ~in_legs)
    bounds = shape_bounds(data, shapes_of(model, bodies)) - legs.centre
    around = bounds[((bounds[:, 0] < 0) & (bounds[:, 1] > 0)).all(1)]
    size = np.array([2 * legs.sizes["hip_x"], 2 * legs.sizes["hip_y"] + 0.05, 0.11])
    if len(around):
        size = np.ptp(around[np.ptp(around[..., 0], axis=1).argmax()], axis=0)
    nose = np.array([[size[0] - 0.04, -min(size[1], 0.1), -size[2]], size.clip(0, [9, 0.1, 9])]) / 2
    ahead = bounds[bounds[:, 1, 0] > size[0] / 2 + 0.01].reshape(-1, 3)
    ahead = ahead.clip([nose[0, 0], -9, -9]) if len(ahead) else nose
    head = {"centre": (ahead.min(0) + ahead.max(0)) / 2, "half_sizes": np.ptp(ahead, axis=0) / 2}
    return {**inertial(data, bodies, legs.centre), "size": size}, head


def _scaled(like: RobotSpec, robot: RobotSpec, stated: Values, head: Values) -> Values:
    """Poses, gains and a mount for a `robot` that is `like` another but for its legs."""
    mass = stated["trunk"]["mass"] + 4 * sum(stated[p]["mass"] for p in ("hip", "thigh", "calf"))
    lengths = robot.thigh_length + robot.calf_length, like.thigh_length + like.calf_length
    load = mass * lengths[0] / (like.mass * lengths[1])
    low, high = stated["joint_lower"] + _CLEAR_OF_LIMITS, stated["joint_upper"] - _CLEAR_OF_LIMITS
    poses = {}
    for name in ("stand_pose", "lying_pose"):
        _, thigh, knee = getattr(like, name)[:3]
        bent = np.clip(knee, low[2::3].max(), high[2::3].min())
        lean, length = thigh + knee / 2, leg_length(bent, robot)
        leg = bent_leg(-length * np.sin(lean), length * np.cos(lean), robot)
        poses[name] = np.tile([0, *leg], 4).clip(low, high).round(2)
    front = head["centre"] + head["half_sizes"] * (1, 0, 0.5)
    gains = {name: getattr(like, name) for name in ("kp", "kd", "stand_kp", "stand_kd")}
    return {
        **poses,
        **{name: float(f"{gain * max(load, load**0.25):.2g}") for name, gain in gains.items()},
        "head": head,
        "mount": {"position": front.round(3), "rpy_degrees": like.mount.rpy_degrees},
        "imu_position": [0, 0, 0],
        "max_temperature": 70,
    }


def _plain(value: Any, per_joint: bool = False) -> Any:
    if isinstance(value, dict):
        joints = (*PER_JOINT, "stand_pose", "lying_pose")
        return {key: _plain(each, key in joints) for key, each in value.items()}
    if isinstance(value, str | int):
        return value
    numbers: Array = np.vectorize(lambda one: float(f"{one:.6g}"))(np.round(value, 9)) + 0.0
    if per_joint and (numbers.reshape(4, 3) == numbers[:3]).all():
        numbers = numbers[:3]
    return numbers.tolist()


def _name(model: mujoco.MjModel) -> str:
    own = re.sub(r"[^a-z0-9_-]+", "_", model.names.split(b"\0")[0].decode().lower())
    own = re.sub(r"^[^a-z]+", "", own)[:24] or "robot"
    return f"{own}_model" if own in ROBOTS else own


def describe(path: Path, name: str | None = None) -> Described:
    legs = find_legs(model := read_model(path))
    sized = replace(robot_named(_TYPICAL), **legs.sizes)  # type: ignore[arg-type]
    kin = next((one for one in ROBOTS if sized.has_legs_of(robot_named(one))), None)
    like, (trunk, head) = robot_named(kin or _TYPICAL), _trunk(legs)
    stated: Values = {"format": FORMAT, "name": name or _name(model), **legs.sizes, "trunk": trunk}
    stated |= _leg_parts(legs, like) | joint_limits(legs)
    known, guessed = motor_limits(path, legs, like)
    stated |= known
    rest = like.to_values() if kin else _scaled(like, sized, stated, head)
    assumed = {key: value for key, value in (rest | guessed).items() if key not in stated}
    stated, assumed = _plain(stated), _plain(assumed)
    joints = {
        ours: {"name": model.joint(joint).name, "sign": int(sign), "offset": round(offset, 4) + 0}
        for ours, joint, sign, offset in zip(
            JOINT_NAMES, legs.joints, legs.signs, legs.offsets.tolist(), strict=True
        )
    }
    try:
        return Described(stated, assumed, kin, joints, RobotSpec.from_values(stated | assumed))
    except InputError as error:
        raise InputError(f"in its description, {error}") from None
