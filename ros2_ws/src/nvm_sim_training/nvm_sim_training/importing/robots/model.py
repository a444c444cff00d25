"""Reading a URDF or an MJCF with MuJoCo, without its meshes, and measuring its rigid parts."""

from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import read_text
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import SIGNS

MAX_BYTES = 10_000_000


def _parsed(path: Path) -> mujoco.MjSpec:
    text = read_text(path, MAX_BYTES).lstrip()
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"it is not a URDF or an MJCF: {error}") from None
    if any("xacro" in element.tag for element in root.iter()):
        raise InputError(f"expand its macros first: xacro {path.name} > robot.urdf")
    if root.tag not in ("robot", "mujoco"):
        raise InputError(f"it begins with <{root.tag:.40}>, not <robot> or <mujoco>")
    included = root.find(".//include") is not None  # Those files are found from this one's path.
    spec = mujoco.MjSpec.from_file(str(path)) if included else mujoco.MjSpec.from_string(text)
    if root.tag == "robot":  # In a URDF, a link without an inertial has no mass.
        spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    return spec


def read_model(path: Path) -> mujoco.MjModel:
    """Meshes and textures are left out, as their files seldom come along."""
    try:
        spec = _parsed(path)
        for geom in spec.geoms:
            if geom.meshname or geom.hfieldname:
                spec.delete(geom)
        for texture in (texture for texture in spec.textures if texture.file):
            texture.file, texture.builtin = "", mujoco.mjtBuiltin.mjBUILTIN_FLAT
            texture.width = texture.height = 1
        for asset in (*spec.meshes, *spec.hfields, *spec.skins):
            spec.delete(asset)
        spec.compiler.fusestatic, spec.compiler.balanceinertia = False, True
        return spec.compile()
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read it: {' '.join(str(error).split()):.300}") from None


def inertial(data: mujoco.MjData, bodies: Array, origin: Array) -> dict[str, object]:
    """The mass, its centre from `origin` and the inertia of these bodies as one, in world axes."""
    model = data.model
    masses, axes = model.body_mass[bodies], data.ximat[bodies].reshape(-1, 3, 3)
    centre = np.average(data.xipos[bodies], 0, masses)
    arms = data.xipos[bodies] - centre
    spread = (masses[:, None] * arms).T @ arms
    own = np.einsum("bij,bj,bkj->ik", axes, model.body_inertia[bodies], axes)
    inertia = own + np.trace(spread) * np.eye(3) - spread
    return {
        "mass": masses.sum(),
        "centre_of_mass": centre - origin,
        "inertia": inertia[np.triu_indices(3)],
    }


def shapes_of(model: mujoco.MjModel, bodies: Array) -> Array:
    """The geoms of these bodies that collide."""
    solid = (model.geom_contype | model.geom_conaffinity) > 0
    return np.flatnonzero(np.isin(model.geom_bodyid, bodies) & solid)


def shape_bounds(data: mujoco.MjData, geoms: Array) -> Array:
    """(k, 2, 3) the lowest and highest corners of each geom, in the world."""
    own = data.model.geom_aabb[geoms]
    corners = own[:, None, :3] + SIGNS * own[:, None, 3:]
    corners = corners @ data.geom_xmat[geoms].reshape(-1, 3, 3).swapaxes(1, 2)
    return np.stack([corners.min(1), corners.max(1)], 1) + data.geom_xpos[geoms, None]
