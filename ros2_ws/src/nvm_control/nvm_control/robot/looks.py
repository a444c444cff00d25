"""What a robot is drawn with: its vendor's meshes where the user has them, and else our shapes."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from nvm_control.robot.joints import Vector
from nvm_control.robot.shapes import Shape, Shapes, own_shapes
from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError, printable
from nvm_perception.files.user_files import home_path, read_text

MESHES_VARIABLE = "NVM_MESHES"

_MAX_URDF_BYTES, _DEEPEST = 4 << 20, 4  # The second counts folders.
_SAME_PLACE = 0.003  # m
_GREY = (0.6, 0.6, 0.63)


def _triple(element: Element | None, name: str, default: Vector = (0.0, 0.0, 0.0)) -> Vector:
    if element is None or not (text := element.get(name)):
        return default
    x, y, z = map(float, text.split()[:3])
    if not np.isfinite([x, y, z]).all():
        raise ValueError(text)
    return x, y, z


def _their_links(urdf: Element, robot: RobotSpec) -> dict[str, str]:
    """By our link, theirs. Empty unless every joint of the legs is where this robot has it."""
    joints, links = {joint.get("name"): joint for joint in urdf.iterfind("joint")}, {}
    for link in (link for link in robot.links if link.axis):
        if (joint := joints.get(f"{link.name}_joint")) is None:
            return {}
        origin = joint.find("origin")
        apart = np.subtract(_triple(origin, "xyz"), link.origin)
        if np.abs([*apart, *_triple(origin, "rpy")]).max() > _SAME_PLACE:
            return {}
        for ours, role in ((link.name, "child"), (link.parent or "", "parent")):
            links[ours] = next(joint.iterfind(role), joint).get("link", "")
    return links | {link.name: link.name for link in robot.links if link.name not in links}


def _mesh_file(name: str, urdf: Path) -> Path | None:
    """`package://` is taken for whichever folder above the URDF holds the rest of the name."""
    if name.startswith("package://"):
        places = [folder / name.split("/", 3)[-1] for folder in urdf.parents]
    else:
        places = [urdf.parent / name.removeprefix("file://")]
    return next((place.resolve() for place in places if place.is_file()), None)


def _meshes_of(link: Element, urdf: Path, missing: set[str]) -> list[Shape]:
    shapes = []
    for visual in link.iterfind("visual"):
        if (mesh := visual.find("geometry/mesh")) is None:
            continue
        if (file := _mesh_file(mesh.get("filename", ""), urdf)) is None:
            missing.add(mesh.get("filename", ""))
            return []
        origin, scale = visual.find("origin"), _triple(mesh, "scale", (1.0, 1.0, 1.0))
        colour = _triple(visual.find("material/color"), "rgba", _GREY)
        place = _triple(origin, "xyz"), _triple(origin, "rpy")
        shapes.append(Shape("mesh", scale, colour, *place, file))
    return shapes


def _vendor_shapes(file: Path, robot: RobotSpec) -> Shapes:
    urdf, missing = ElementTree.fromstring(read_text(file, _MAX_URDF_BYTES).lstrip()), set[str]()
    links = {link.get("name"): link for link in urdf.iterfind("link")}
    found = {
        ours: shapes
        for ours, theirs in _their_links(urdf, robot).items()
        if theirs in links and (shapes := _meshes_of(links[theirs], file.absolute(), missing))
    }
    if found and missing:
        note_stand_in(f"{file} names {', '.join(sorted(missing))}, which is not there")
    return found


def note_stand_in(cause: str) -> None:
    print(printable(f"note: {cause}. Plain shapes stand in."), file=sys.stderr)


def _urdfs_in(folder: Path, robot: RobotSpec) -> list[Path]:
    """A vendor's folder may hold variants with the same legs. The plainest name comes first."""
    files = [file for depth in range(_DEEPEST) for file in folder.glob("*/" * depth + "*.urdf")]
    plain = robot.name, f"{robot.name}_description"
    return sorted(files, key=lambda file: (file.stem not in plain, file))


def _packages(robot: RobotSpec) -> Iterator[Path]:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", f"{robot.name}_description")


def shapes_of(robot: RobotSpec, folder: Path | None = None) -> Shapes:
    """From the folder, or the one in `NVM_MESHES`, or a sourced package `ROBOT_description`.

    Looks are never worth an error: whatever cannot be used gives way to our own shapes.
    """
    named = folder or os.environ.get(MESHES_VARIABLE)
    for place in [home_path(named)] if named else _packages(robot):
        for file in _urdfs_in(place, robot):
            with suppress(InputError, OSError, ValueError, ElementTree.ParseError):
                if found := _vendor_shapes(file, robot):
                    return own_shapes(robot) | found
    if named:
        note_stand_in(f"{named} holds no URDF with meshes and the legs of the {robot.name}")
    return own_shapes(robot)
