"""A robot's looks as triangles, for the live page and for videos."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nvm_control.robot.joints import JOINT_NAMES, Vector
from nvm_control.robot.looks import note_stand_in, shapes_of
from nvm_control.robot.shapes import Shape, own_shapes
from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, compose, quat_from_rpy, quat_to_matrix

_MAX_MESH_BYTES, _MAX_TRIANGLES = 64 << 20, 500_000  # Of one file.
_LARGEST = 2.0  # m from its link. A mesh in millimetres is far beyond it.


class Piece(NamedTuple):
    """All of one link that has one colour."""

    link: int  # Among `robot.links`.
    vertices: Array  # (v, 3) float32 m, in the link's frame
    faces: Array  # (f, 3) int32
    colour: Vector  # Red, green and blue, from 0 to 1.


def link_poses(pose: Array, joint_pos: Array, robot: RobotSpec) -> Array:
    """(links, 7), for the trunk's (7,) pose and (12,) joint angles."""
    angles, poses = dict(zip(JOINT_NAMES, joint_pos, strict=True)), {"trunk": pose}
    for link in robot.links:
        if link.parent:
            half = angles.get(f"{link.name}_joint", 0.0) / 2
            turn = [np.cos(half), *(np.sin(half) * np.array(link.axis or (0, 0, 0)))]
            poses[link.name] = compose(poses[link.parent], np.array([*link.origin, *turn]))
    return np.array(list(poses.values()))


@cache
def _unit(kind: str) -> Any:
    from trimesh import creation

    if kind == "sphere":
        return creation.icosphere(2, 0.5)
    return creation.box() if kind == "box" else creation.cylinder(0.5, 1.0, 24)


def _own_colour(mesh: Any) -> Vector | None:
    """Of its material, if it has one. A texture counts by its commonest colour."""
    if mesh.visual.kind is None:
        return None
    material = getattr(mesh.visual, "material", None)
    is_textured = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    looks = mesh.visual.to_color() if is_textured else material or mesh.visual
    red, green, blue = (looks.main_color[:3] / 255).tolist()
    return red, green, blue


@cache
def _read(file: Path) -> list[tuple[Array, Array, Vector | None]]:
    import trimesh

    if file.stat().st_size > _MAX_MESH_BYTES:
        raise InputError(f"{file} is over {_MAX_MESH_BYTES >> 20} MB")
    try:
        scene = trimesh.load_scene(file)
        if scene.units:  # COLLADA states them, and ROS's programs heed that.
            scene = scene.convert_units("meters")
        meshes = [mesh for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh)]
        colours = [_own_colour(mesh) for mesh in meshes]
    except Exception as error:  # Each format's reader has its own.
        raise InputError(f"{file} cannot be read: {error}") from None
    if not 0 < sum(len(mesh.faces) for mesh in meshes) <= _MAX_TRIANGLES:
        raise InputError(f"{file} must have 1 to {_MAX_TRIANGLES:,} triangles")
    merged = [trimesh.Trimesh(mesh.vertices, mesh.faces) for mesh in meshes]
    return [(m.vertices, m.faces, colour) for m, colour in zip(merged, colours, strict=True)]


def _pieces(link: int, shapes: list[Shape]) -> list[Piece]:
    by_colour: dict[Vector, list[tuple[Array, Array]]] = defaultdict(list)
    for shape in shapes:
        turn, unit = quat_to_matrix(quat_from_rpy(shape.rpy)), _unit(shape.kind)
        parts = _read(shape.file) if shape.file else [(unit.vertices, unit.faces, None)]
        for vertices, faces, colour in parts:
            placed = (np.asarray(vertices) * shape.size) @ turn.T + shape.xyz
            if shape.file and not np.abs(placed).max() < _LARGEST:
                raise InputError(f"{shape.file} reaches over {_LARGEST:g} m from its link")
            by_colour[colour or shape.colour].append((placed, np.asarray(faces)))
    pieces = []
    for colour, meshes in by_colour.items():
        starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
        faces = np.vstack([faces + at for (_, faces), at in zip(meshes, starts[:-1], strict=True)])
        vertices = np.vstack([vertices for vertices, _ in meshes])
        pieces.append(Piece(link, vertices.astype("f4"), faces.astype("i4"), colour))
    return pieces


@cache
def figure_of(robot: RobotSpec, folder: Path | None = None) -> list[Piece]:
    """`folder` is as for `shapes_of`."""
    pieces, shapes, faults = [], shapes_of(robot, folder), set()
    for index, link in enumerate(robot.links):
        try:
            pieces += _pieces(index, shapes[link.name])
        except InputError as error:
            pieces += _pieces(index, own_shapes(robot)[link.name])
            faults.add(str(error))
    for fault in sorted(faults):
        note_stand_in(fault)
    return pieces
