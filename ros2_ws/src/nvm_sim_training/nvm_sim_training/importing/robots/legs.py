"""Finding a model's four legs by their shape, whatever their joints' names, signs and zeros."""

from dataclasses import dataclass

import mujoco
import numpy as np

from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT, LEGS
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.importing.robots.model import shape_bounds, shapes_of

_AXES = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 0]])  # Of our hip, thigh and knee.
_ALIGNED = np.cos(np.radians(2))
_NO_OFFSET = 0.02  # rad. Less is a foot's shape that was set a little off its link.
_ALIKE = 0.003  # m


@dataclass(frozen=True)
class Legs:
    """In the order of `JOINT_NAMES`. Our angle is `signs` times the model's, plus `offsets`."""

    joints: Array  # (12,) the model's
    signs: Array
    offsets: Array
    data: mujoco.MjData  # With the trunk level, and every leg straight down.
    centre: Array  # (3,) between the hips
    feet: Array  # (4, 3) their centres
    foot_radius: float | None  # If the foot is a ball.
    sizes: dict[str, float]  # As a description names them.


def link_of(model: mujoco.MjModel, body: int) -> Array:
    """The bodies that are fixed to this one, and itself."""
    return np.flatnonzero(model.body_weldid[1:] == model.body_weldid[body]) + 1


def _chains(model: mujoco.MjModel) -> Array:
    """(4, 3) the runs of three hinges that end a limb."""
    hinges = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE).tolist()
    above = {joint: model.dof_parentid[model.jnt_dofadr[joint]] for joint in hinges}
    parents = {joint: model.dof_jntid[dof] for joint, dof in above.items() if dof >= 0}
    chains = [[joint] for joint in hinges if joint not in parents.values()]
    for chain in chains:
        while parents.get(chain[0]) in hinges:
            chain.insert(0, parents[chain[0]])
    if len(legs := [chain for chain in chains if len(chain) == 3]) != 4:
        found = ", ".join(str(len(chain)) for chain in chains[:20]) or "no"
        raise InputError(f"it needs four legs of three joints, and has limbs of {found} joints")
    return np.array(legs)


def _foot(data: mujoco.MjData, knee: int) -> tuple[Array, float | None]:
    """The ball that is farthest from the knee; or else the farthest link, or the shapes' end."""
    model = data.model
    bodies = link_of(model, model.jnt_bodyid[knee])
    shapes = shapes_of(model, bodies)
    balls = shapes[model.geom_type[shapes] == mujoco.mjtGeom.mjGEOM_SPHERE]
    bounds = shape_bounds(data, shapes)
    ends = np.repeat(bounds.mean(1), 2, 0)
    ends[:, 2] = bounds[..., 2].ravel()
    for places, radii in (
        (data.geom_xpos[balls], model.geom_size[balls, 0]),
        (data.xpos[bodies], None),
        (ends, None),
    ):
        reach = np.linalg.norm(places - data.xanchor[knee], axis=1)
        if reach.max(initial=0) > 0.05:
            return places[reach.argmax()].copy(), None if radii is None else radii[reach.argmax()]
    raise InputError(f"there is no foot below {model.joint(knee).name}: add a link or a sphere")


def _swing(segments: Array) -> Array:
    """The angles about y from straight down, of (k, 3)."""
    return np.arctan2(-segments[:, 0], -segments[:, 2])


def _sizes(anchors: Array, feet: Array, centre: Array) -> dict[str, float]:
    hips, shoulders, knees = (anchors - centre).swapaxes(0, 1)
    if np.abs(np.r_[hips[:, 2], shoulders[:, 2]]).max() > _ALIKE:
        raise InputError("the axes of its hips and thighs must all lie at one height")
    each = {
        "hip_x": shoulders[:, 0] * LEG_FRONT,
        "hip_y": hips[:, 1] * LEG_LEFT,
        "thigh_y": (feet - anchors[:, 0])[:, 1] * LEG_LEFT,
        "thigh_length": (shoulders - knees)[:, 2],
        "calf_length": (anchors[:, 2] - feet)[:, 2],
    }
    for name, values in each.items():
        if np.ptp(values) > _ALIKE:
            raise InputError(f"its legs must mirror each other, and {name} is {values.round(3)}")
    return {name: round(float(values.mean()), 4) for name, values in each.items()}


def find_legs(model: mujoco.MjModel) -> Legs:
    chains, data = _chains(model), mujoco.MjData(model)
    for free in model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]:
        data.qpos[free : free + 7] = 0, 0, 0, 1, 0, 0, 0
    mujoco.mj_kinematics(model, data)
    shoulders = data.xanchor[chains[:, 1]]
    centre = shoulders.mean(0)
    sides = np.column_stack([LEG_FRONT, LEG_LEFT]) @ np.sign(shoulders - centre)[:, :2].T
    if not ((sides == 2).sum(1) == 1).all():
        raise InputError("it needs a leg at each corner, with x forward, y left and z up")
    chains = chains[sides.argmax(1)]
    along = (data.xaxis[chains] * _AXES).sum(2)
    for leg, part in np.argwhere(np.abs(along) < _ALIGNED):
        raise InputError(
            f"{model.joint(chains[leg, part]).name}, in the {LEGS[leg]} leg, must turn about "
            f"{'xyy'[part]}, with x forward and y left"
        )

    anchors, feet = data.xanchor[chains], np.array([_foot(data, k)[0] for k in chains[:, 2]])
    thighs = _swing(anchors[:, 2] - anchors[:, 1])
    knees = (_swing(feet - anchors[:, 2]) - thighs + np.pi) % (2 * np.pi) - np.pi
    bent, signs = np.column_stack([np.zeros(4), thighs, knees]), np.sign(along)
    bent[np.abs(bent) < _NO_OFFSET] = 0
    slots = model.jnt_qposadr[chains]
    offsets = bent - signs * data.qpos[slots]
    data.qpos[slots] -= signs * bent
    mujoco.mj_kinematics(model, data)

    places, radii = zip(*(_foot(data, knee) for knee in chains[:, 2]), strict=True)
    feet = np.array(places)
    sizes = _sizes(data.xanchor[chains], feet, centre)
    return Legs(chains.ravel(), signs.ravel(), offsets.ravel(), data, centre, feet, radii[1], sizes)
