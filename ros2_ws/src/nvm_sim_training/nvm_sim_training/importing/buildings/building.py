"""From a building's file to a course through it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.blocks import blocks_of
from nvm_sim_training.importing.buildings.facets import flat_faces, sampled, welded
from nvm_sim_training.importing.buildings.files import MESH_SUFFIXES, read_shapes
from nvm_sim_training.importing.buildings.floor_map import read_floor_map
from nvm_sim_training.importing.buildings.frame import shift_for, upright
from nvm_sim_training.importing.buildings.planes import planes_of
from nvm_sim_training.importing.buildings.sheets import THICK, beyond, thickened
from nvm_sim_training.importing.buildings.spans import scan_of
from nvm_sim_training.terrain.builders import block, bounds, course_of
from nvm_sim_training.terrain.course import MAX_FILE_BOXES, Course
from nvm_sim_training.terrain.routes import Router
from nvm_sim_training.terrain.walkable import Gait, Walkable

_CELLS = (0.025, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2)  # m, for a scan
_SAMPLING = _CELLS[0] / 1.5  # m between the points that stand for a curved mesh
_FILLED = 0.75  # Of the cells on a surface, that must hold a point.
_MOST_COLUMNS, _MOST_SURFACE = 50e6, 6e6  # Cells of a scan's plan, and of its surfaces
_MOST_SAMPLES, _TRIED_POINTS = 15_000_000, 500_000
_FLOORED = 0.25  # Of a model's plan on which the robot must fit, or else it is only walls.
_NO_BOXES = np.empty((0, 10))


@dataclass
class Building:
    parts: Array  # (k, 10)
    panes: Array  # (g, 10) of glass
    shift: Array  # (3,) m that were taken from the file's coordinates.
    base: float | None = None  # m: where a floor would be, if it may lack one.
    notes: list[str] = field(default_factory=list)
    doors: list[str] = field(default_factory=list)  # The names of objects that may be doors.


def _cell_for(points: Array) -> float:
    """The finest that the points fill, judged on a slab through the middle of them."""
    xs, share = points[:: len(points) // _TRIED_POINTS + 1, 0], min(_TRIED_POINTS / len(points), 1)
    low, high = np.quantile(xs, [0.5 - share / 2, 0.5 + share / 2])
    slab = points[(points[:, 0] >= low) & (points[:, 0] <= max(high, low + 2))]

    def filled(cell: float) -> int:
        cells = np.floor((slab - slab.min(0)) / (cell, cell, 0.5)).astype(np.int64)
        return len(np.unique(cells @ (1 << 40, 1 << 20, 1)))

    for cell in _CELLS:
        count = filled(cell)
        dense = count >= _FILLED * 4 * filled(2 * cell) or len(slab) > 2.5 * count
        if dense and count * len(points) / len(slab) < _MOST_SURFACE:
            return cell
    raise InputError(f"its points are over {_CELLS[-1]:g} m apart: check --units")


def _of_points(points: Array, cell: float, holed: bool = True) -> Array:
    cell = max(cell, float(np.sqrt(np.ptp(points[:, :2], axis=0).prod() / _MOST_COLUMNS)))
    while True:
        scan = scan_of(points, cell, holed)
        sheets, in_sheets = planes_of(scan)
        parts = np.vstack([sheets.boxes(0, THICK), blocks_of(scan.columns, in_sheets)])
        if len(parts) <= MAX_FILE_BOXES / 2 or cell > _CELLS[-1]:
            return parts
        cell *= 1.5


def _of_mesh(vertices: Array, faces: Array) -> Array:
    """Flat faces are exact. Curves, small things and scanned meshes are treated as a scan."""
    if not len(faces):
        return _NO_BOXES
    vertices, faces = welded(vertices, faces)
    sheets, rest = flat_faces(vertices, faces)
    flat, (points, spacing) = thickened(sheets), sampled(vertices, rest, _SAMPLING, _MOST_SAMPLES)
    scanned = len(points) * spacing**2 > 4 * sheets.halves.prod(1).sum()
    if not len(points := beyond(flat, points)):
        return flat
    return np.vstack([flat, _of_points(points, _CELLS[0] * spacing / _SAMPLING, scanned)])


def read_building(
    path: Path,
    units: str | None = None,
    up: str | None = None,
    leave_out: Sequence[str] = (),
    glass: Sequence[str] = (),
) -> Building:
    suffix = path.suffix.lower()
    if suffix in (".pgm", ".png"):
        raise InputError("give the map's .yaml, which says how large a pixel is")
    if suffix in (".yaml", ".yml"):
        if units or up or leave_out or glass:
            raise InputError("a floor map takes no --units, --up, --leave-out or --glass")
        outline = bounds(parts := read_floor_map(path))
        parts[:, :3] -= (shift := shift_for(outline[:, :3].min(0), outline[:, 3:].max(0)))
        return Building(parts, _NO_BOXES, shift)
    if suffix not in (*MESH_SUFFIXES, ".pcd"):
        kinds = ", ".join((*MESH_SUFFIXES, ".pcd"))
        raise InputError(f"its name must end in {kinds}, or for a Nav2 map .yaml")
    shapes = read_shapes(path, leave_out, glass)
    (points, shift), faces, clear = upright(shapes, units, up), shapes.faces, shapes.glass
    unstated = ["metres"] * (not (units or shapes.unit)) + ["z up"] * (not (up or shapes.up))
    notes = [f"The file does not say, so this assumes {' and '.join(unstated)}."] * bool(unstated)
    doors = [name for name in shapes.names if "door" in name.lower()]
    del shapes
    if faces is None or clear is None:
        parts, panes = _of_points(points, _cell_for(points)), _NO_BOXES
    else:
        parts, panes = _of_mesh(points, faces[~clear]), _of_mesh(points, faces[clear])
    base = float(points[:, 2].min() if faces is not None else np.quantile(points[::50, 2], 0.002))
    return Building(parts, panes, shift, base, notes, doors if not leave_out else [])


def _floored(building: Building, gait: Gait) -> Walkable:
    """A model of walls alone is given a floor."""
    parts = np.vstack([building.panes, building.parts])
    if not 0 < len(parts) < MAX_FILE_BOXES:
        raise InputError(f"it comes to {len(parts):,} boxes, and may be 1 to {MAX_FILE_BOXES:,}")
    ground = Walkable(parts, gait)
    plan = np.count_nonzero(np.diff(ground.columns.first))
    if building.base is None or ground.fits.sum() >= _FLOORED * plan:
        return ground
    outline = bounds(parts)
    xs, ys = np.array([outline[:, :2].min(0) - 1, outline[:, 3:5].max(0) + 1]).T
    floor = block(xs, ys, (building.base - 0.2, building.base))
    building.parts = np.vstack([floor, building.parts])
    building.notes.append(f"It has no floor, so one was added at z = {building.base:.2f}.")
    return Walkable(np.vstack([parts, floor]), gait)


def course_through(
    building: Building, label: str, robot: RobotSpec, start: Array | None, places: Sequence[Array]
) -> Course:
    """`start` and `places` are (3,) in the building's own metres, with a z of NaN for any."""
    shift = building.shift
    router = Router(_floored(building, Gait.of(robot)), shift)
    route = router.route(None if start is None else start - shift, [p - shift for p in places])
    route = route.round(3)
    if shift.any():
        building.notes.append(f"It lies far out, so the course's origin is at {shift.tolist()}.")
    (x, y, z), ahead = route[0].tolist(), route[1] - route[0]
    return course_of(
        label,
        [building.panes, building.parts],
        start=(x, y, z, float(np.arctan2(ahead[1], ahead[0]))),
        route=route[1:, :2],
        heights=route[1:, 2],
        finish_x=max(route[:, 0].max(), x + 1),
        glass=tuple(range(len(building.panes))),
    )
