"""`nvm course import`."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result
from nvm_sim_training.commands.course_checks import checked, described, make_way_for, picture_named


def _place(text: str, flag: str) -> list[float]:
    """With a z of NaN, if there is none."""
    try:
        numbers = [float(word) for word in re.split(r"[,\s]+", text.strip("[]() ,"))]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3) or not all(abs(number) < 1e8 for number in numbers):
        form = "X Y Z" if flag == "--start" else "places like 4.5,-2,3.1"
        raise InputError(f"{flag} has {text!r:.60}, and takes {form}, in metres")
    return [*numbers, math.nan][:3]


@dataclass(frozen=True, kw_only=True)
class ImportCourse(Command):
    """Make a course of a building, and find a way through it that the robot can walk.

    It draws the course beside it, with the coordinates by which to choose places.
    """

    file: Positional[Path]
    """A mesh (GLB, OBJ, PLY, STL, DAE), a point cloud (PLY, PCD), or a Nav2 map's YAML."""
    out: Path | None = None
    """The course (.json). By default, the file's name."""
    start: tuple[str, ...] = ()
    """X Y Z on the ground, in metres with z up. By default, amid the lowest large floor."""
    route: tuple[str, ...] = ()
    """The places to walk to, in order, each X,Y,Z. By default, one up to 25 m away."""
    robot: str = "a1"
    """Who must fit: a1, go2 or a description file."""
    units: Literal["m", "cm", "mm", "in", "ft"] | None = None
    """Those of the file. By default what it states, or else metres."""
    up: Literal["x", "y", "z"] | None = None
    """The file's axis that points up. By default what it states, or else z."""
    leave_out: tuple[str, ...] = ()
    """A mesh's objects to drop, such as its doors, by any part of their names."""
    glass: tuple[str, ...] = ()
    """Those that are glass, besides any that are transparent or named so."""

    def run(self) -> Result:
        out = self.out or Path(f"{self.file.stem}.json")
        if out.suffix.lower() != ".json":
            raise InputError("--out must end in .json")
        start = _place(" ".join(self.start), "--start") if self.start else None
        places = [_place(text, "--route") for text in self.route]
        import numpy as np

        from nvm_control.robot.spec import robot_named
        from nvm_sim_training.importing.buildings.building import course_through, read_building
        from nvm_sim_training.terrain.course_file import course_of_text, course_text

        robot, doors = robot_named(self.robot), list[str]()
        try:
            building = read_building(self.file, self.units, self.up, self.leave_out, self.glass)
            doors, label = building.doors, self.file.stem.strip() or "building"
            stops = np.array(start) if start else None, [np.array(place) for place in places]
            text = course_text(course_through(building, label, robot, *stops))
            course = course_of_text(text)
        except InputError as error:
            shut = doors and str(error).startswith("no way")
            advice = f". To open its doors, give --leave-out {doors[0]}" if shut else ""
            named = "" if str(error).startswith(str(self.file)) else f"{self.file}: "
            raise InputError(f"{named}{error}{advice}") from None
        make_way_for(out, picture := picture_named(out))
        out.write_text(text)
        result = checked(course, picture)
        return result | {
            "warnings": building.notes + result["warnings"],
            "start": list(course.start[:3]),
            "waypoints": len(course.path()) - 1,
            "origin": building.shift.tolist(),
            "out": str(out),
            "picture": str(picture),
        }

    def describe(self, result: Result) -> str:
        return "\n".join([*described(result), f"Wrote {result['out']} and {result['picture']}"])
