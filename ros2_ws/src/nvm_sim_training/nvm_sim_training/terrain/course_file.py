"""Course files, as users write them. `docs/courses.md` describes the formats."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number, json_files, read_json
from nvm_perception.geometry import Array
from nvm_sim_training.terrain import layout, measures
from nvm_sim_training.terrain.course import MAX_BOXES, Course

FORMAT, NEWEST_FORMAT = 1, 3
MAX_FINISH_X = layout.MAX_LENGTH
MAX_COORDINATE = measures.MAX_COORDINATE
_MAX_FILE_BYTES = 50_000_000
BUILDING_SUFFIXES = (
    ".glb",
    ".gltf",
    ".obj",
    ".ply",
    ".stl",
    ".dae",
    ".pcd",
    ".yaml",
    ".yml",
    ".pgm",
)
_KEYS = ("format", "terrain", "finish_x", "boxes")

_START_FEET = np.array([[x, y] for x in (-0.2, 0.17) for y in (-0.13, 0.13)])
_START_BODY = np.array([-0.3, -0.2, 0.02, 0.3, 0.2, 0.4])


def _read_boxes(listed: Any) -> Array:
    if not isinstance(listed, list) or not 0 < len(listed) <= MAX_BOXES:
        raise InputError(f'boxes must be a list of 1 to {MAX_BOXES} boxes; more need "format": 3')
    boxes = np.array(measures.each(listed, "box", measures.box))
    inside = ((boxes[:, :3] < _START_BODY[3:]) & (boxes[:, 3:] > _START_BODY[:3])).all(1)
    if inside.any():
        raise InputError(f"box {inside.argmax() + 1}: it is where the robot starts, at the origin")
    ground = boxes[np.abs(boxes[:, 5]) <= 0.02, None]
    if (
        not ((ground[..., :2] <= _START_FEET) & (ground[..., 3:5] >= _START_FEET))
        .all(2)
        .any(0)
        .all()
    ):
        raise InputError(
            "the robot starts at the origin, and no box with z_max 0 is under its feet"
        )
    return boxes


def _parse(content: Any) -> Course:
    version = content.get("format", FORMAT) if isinstance(content, dict) else FORMAT
    newer = [key for key in layout.THIRD_KEYS if isinstance(content, dict) and key in content]
    if newer and version in (FORMAT, 2):
        raise InputError(f'{newer[0]!r} needs "format": 3')
    if version in (2, NEWEST_FORMAT):
        return layout.parse(content)
    if version != FORMAT:
        advice = ", without quotes" if isinstance(version, str) else ""
        raise InputError(f"format is {version!r:.40}; this release reads 1 to 3{advice}")
    for key in content if isinstance(content, dict) else ():
        if key in layout.KEYS and key not in _KEYS:
            raise InputError(f'{key!r} needs "format": 2')
    check_keys(content, _KEYS)
    terrain = measures.label(content["terrain"])
    finish_x = check_number(content["finish_x"], "finish_x", MAX_FINISH_X, "metres")
    if finish_x <= 0:
        raise InputError(f"finish_x ({finish_x:g}) must lie ahead of the start, at x = 0")
    return Course(terrain, _read_boxes(content["boxes"]), finish_x)


def course_of_text(text: str) -> Course:
    return _parse(json.loads(text))


def read_course(path: Path) -> Course:
    if path.suffix.lower() in BUILDING_SUFFIXES:
        raise InputError(
            f"{path} is no course yet: run `nvm course import {path} --out COURSE.json`"
        )
    return read_json(path, _parse, _MAX_FILE_BYTES)


def course_text(course: Course) -> str:
    """A file that gives this course again, with one box or waypoint a line."""

    def shown(value: Any) -> str:
        if isinstance(value, list) and isinstance(value[0], list | dict):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    values = layout.values_of(course)
    content = {"format": layout.lowest_format(course, values), **values}
    return (
        "{\n" + ",\n".join(f' "{key}": {shown(value)}' for key, value in content.items()) + "\n}\n"
    )


def read_courses(path: Path) -> list[Course]:
    """`path` is a file or a folder of them."""
    return [read_course(file) for file in json_files(path)]
