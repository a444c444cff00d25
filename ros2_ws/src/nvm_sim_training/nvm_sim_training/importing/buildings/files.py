"""Meshes and point clouds as their files hold them."""

import codecs
import io
import logging
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".stl", ".dae")
MAX_TRIANGLES, MAX_POINTS = 3_000_000, 25_000_000

_MAX_BYTES, _MAX_TEXT_BYTES = 1_500_000_000, 400_000_000  # Text takes far more memory to read.
_HEAD = 65_536  # Bytes, in which a file says what it holds.
_POINT_COUNT, _FACE_COUNT = (
    rb"^(?:element vertex|POINTS) +(\d{1,18})",
    rb"^element face +(\d{1,18})",
)
_GLASS = ("glass", "glazing")


@dataclass
class Shapes:
    """In the file's own units and axes."""

    points: Array  # (n, 3) a cloud's, or a mesh's vertices
    faces: Array | None = None  # (k, 3)
    glass: Array | None = None  # (k,) bool
    unit: float | None = None  # m, if the file states it,
    up: str | None = None  # and likewise x, y or z.
    names: list[str] = field(default_factory=list)  # Of a mesh's objects.


def _check_counts(points: int, triangles: int) -> None:
    for count, most, noun in (
        (triangles, MAX_TRIANGLES, "triangles"),
        (points, MAX_POINTS, "points"),
    ):
        if count > most:
            raise InputError(f"it has {count:,} {noun}, and the limit is {most:,}: crop or thin it")


def _stated(pattern: bytes, head: bytes) -> str | None:
    return found[1].decode() if (found := re.search(pattern, head, re.MULTILINE)) else None


def _check_head(suffix: str, head: bytes, size: int) -> None:
    """Refuses what is too large before it is read."""
    text = suffix in (".obj", ".dae", ".gltf") or bool(_stated(rb"^(?:format|DATA) (ascii)", head))
    if suffix == ".stl":
        listed = int.from_bytes(head[80:84], "little")
        text = size != 84 + 50 * listed
        _check_counts(0, 0 if text else listed)
    points = _stated(_POINT_COUNT, head)
    _check_counts(int(points or 0), int(_stated(_FACE_COUNT, head) or 0))
    if size > (most := _MAX_TEXT_BYTES if text else _MAX_BYTES):
        advice = "save it as binary PLY" if text else "crop or thin it"
        raise InputError(
            f"it is {size // 10**6:,} MB, and the limit is {most // 10**6:,}: {advice}"
        )


def _is_clear(geometry: Any) -> bool:
    material = getattr(geometry.visual, "material", None)
    colour = getattr(material, "baseColorFactor", None)
    blended = getattr(material, "alphaMode", None) == "BLEND"
    return blended and colour is not None and colour[3] < 200


def _mentions(names: Sequence[str], words: Sequence[str]) -> bool:
    return any(word.lower() in name.lower() for name in names for word in words)


def _lineage(scene: Any, node: str) -> list[str]:
    names, parents = [node], scene.graph.transforms.parents
    while names[-1] in parents and len(names) < 100:
        names.append(parents[names[-1]])
    return [str(name) for name in names]


def _of_scene(scene: Any, leave_out: Sequence[str], glass: Sequence[str]) -> Shapes:
    placed, known = list[tuple[Array, Any, list[str]]](), set[str]()
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        geometry = scene.geometry[name]
        material = getattr(getattr(getattr(geometry, "visual", None), "material", None), "name", "")
        names = [str(name), *_lineage(scene, node), str(material or "")]
        known.add(str(name))
        if isinstance(geometry, trimesh.Trimesh | trimesh.PointCloud):
            placed.append((transform, geometry, names))
    for word in (*leave_out, *glass):
        if not any(_mentions(names, [word]) for *_, names in placed):
            raise InputError(f"no object is named {word!r}; it has {', '.join(sorted(known)):.400}")
    placed = [one for one in placed if not _mentions(one[2], leave_out)]
    meshes = [one for one in placed if len(getattr(one[1], "faces", ()))]
    placed = meshes or placed
    sizes = [len(geometry.vertices) for _, geometry, _ in placed]
    _check_counts(sum(sizes), sum(len(geometry.faces) for _, geometry, _ in meshes))
    points, firsts = np.empty((sum(sizes), 3)), np.cumsum([0, *sizes])
    for first, (transform, geometry, _) in zip(firsts, placed, strict=False):
        own = points[first : first + len(geometry.vertices)]
        np.matmul(np.asarray(geometry.vertices), transform[:3, :3].T, out=own)
        own += transform[:3, 3]
    if not meshes:
        return Shapes(points)
    faces = [
        np.asarray(one.faces) + first for first, (_, one, _) in zip(firsts, meshes, strict=False)
    ]
    clear = [_mentions(names, (*_GLASS, *glass)) or _is_clear(one) for _, one, names in meshes]
    panes = np.repeat(clear, [len(each) for each in faces])
    return Shapes(points, np.vstack(faces), panes, names=sorted(known))


def _ply_points(path: Path) -> Array:
    """Without a scene, which would hold a large cloud three times over."""
    with path.open("rb") as file:
        return trimesh.exchange.ply.load_ply(file, skip_materials=True)["vertices"]


def _read(path: Path, head: bytes, leave_out: Sequence[str], glass: Sequence[str]) -> Shapes:
    suffix = path.suffix.lower()
    if suffix == ".pcd":
        from pypcd4 import PointCloud

        fields = PointCloud.from_path(path).pc_data
        return Shapes(np.column_stack([np.ravel(fields[axis]) for axis in "xyz"]))
    if suffix == ".ply" and not int(_stated(_FACE_COUNT, head) or 0):
        return Shapes(_ply_points(path))
    options: Any = {"split_objects": True, "group_material": False} if suffix == ".obj" else {}
    plain = suffix not in (".glb", ".gltf")
    # The reader would take a byte-order mark for a part of the first line.
    source = io.BytesIO(path.read_bytes()[3:]) if head.startswith(codecs.BOM_UTF8) else path
    scene = trimesh.load_scene(source, suffix[1:], process=False, skip_materials=plain, **options)
    shapes = _of_scene(scene, leave_out, glass)
    if suffix == ".dae":  # What it leaves unsaid is metres and y, by its standard.
        shapes.unit = float(_stated(rb"<unit[^>]*\smeter=[\"']([^\"']+)", head) or 1)
        shapes.up = (_stated(rb"<up_axis>\s*([XYZ])_UP", head) or "y").lower()
    elif not plain:
        shapes.unit, shapes.up = 1.0, "y"
    return shapes


def read_shapes(path: Path, leave_out: Sequence[str] = (), glass: Sequence[str] = ()) -> Shapes:
    """Objects are left out, or are `glass`, by any part of their names or their materials'."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
    _check_head(path.suffix.lower(), head, path.stat().st_size)
    if head.startswith(b"version https://git-lfs"):
        raise InputError("it is only a pointer to the file: run `git lfs pull`")
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            shapes = _read(path, head, leave_out, glass)
    except (InputError, ModuleNotFoundError):
        raise
    except Exception as error:  # The readers raise whatever a damaged file leads them to.
        raise InputError(
            f"it cannot be read as {path.suffix[1:].upper()}: {error!s:.200}"
        ) from None
    listed = int(_stated(_POINT_COUNT, head) or 0)
    if shapes.points.dtype.kind not in "fi" or (
        shapes.faces is None and len(shapes.points) < listed
    ):
        raise InputError(f"it is cut short, or damaged: it should hold {listed:,} points")
    finite = np.asarray(np.isfinite(shapes.points).all(1))
    if shapes.faces is None or shapes.glass is None:
        if leave_out or glass:
            raise InputError("a point cloud has no named objects, for --leave-out or --glass")
        shapes.points = shapes.points if finite.all() else shapes.points[finite]
    elif shapes.faces.min() < 0 or shapes.faces.max() >= len(finite):
        raise InputError("its faces name vertices that it lacks")
    else:
        whole = finite[shapes.faces].all(1)
        used, faces = np.unique(shapes.faces[whole], return_inverse=True)
        shapes.points, shapes.faces = shapes.points[used], faces.reshape(-1, 3)
        shapes.glass = shapes.glass[whole]
    if len(shapes.points) < 3:
        raise InputError("it holds no triangles and no points")
    return shapes
