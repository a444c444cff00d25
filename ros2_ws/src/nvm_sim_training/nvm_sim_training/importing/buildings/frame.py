"""Bringing a file's shapes into metres, with z up, near the origin."""

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.files import Shapes
from nvm_sim_training.terrain.measures import MAX_COORDINATE

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}

# By the axis that is up: the file's axes that become x, y and z, and their signs.
_AXES = {"x": ([1, 2, 0], [1, 1, 1]), "y": ([0, 2, 1], [1, -1, 1]), "z": ([0, 1, 2], [1, 1, 1])}
_LENGTHS = 1.5, MAX_COORDINATE  # m, of a building
_TALLEST, _TALLEST_UNASKED = 250.0, 50.0  # m, with --units and without
_USUAL = 15.0, 3.0  # m long and high
_LOWEST = 2.0  # m, of a room
_SAMPLE = 200_000
_STRAY = 0.001  # The share of a cloud's points at either end that may be far from the rest.


def _extent(shapes: Shapes) -> tuple[Array, Array]:
    if shapes.faces is not None:
        return shapes.points.min(0), shapes.points.max(0)
    sample = shapes.points[:: len(shapes.points) // _SAMPLE + 1].astype(float)
    return np.quantile(sample, _STRAY, 0), np.quantile(sample, 1 - _STRAY, 0)


def _lies_on_its_side(shapes: Shapes, sizes: Array) -> bool:
    """Whether y is far likelier to be up than z: it is the short axis, and floors face along it."""
    if shapes.faces is None or sizes[2] > 4 * sizes[1]:
        return bool(sizes[2] > 2 * sizes[1])
    corners = shapes.points[shapes.faces[:: len(shapes.faces) // _SAMPLE + 1]]
    facing = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).sum(0)
    return bool(sizes[2] > 1.3 * sizes[1] and facing[1] > 1.5 * facing[2])


def _check_size(sizes: Array, unit: float, asked: bool) -> None:
    def fits(scale: float, tallest: float) -> bool:
        return _LENGTHS[0] <= scale * sizes[:2].max() <= _LENGTHS[1] and scale * sizes[2] <= tallest

    def oddness(name: str) -> float:
        found = UNITS[name] * np.array([sizes[:2].max(), max(sizes[2], sizes[:2].max() / 30)])
        unusual = (name in ("in", "ft")) + 2 * (found[1] < _LOWEST)
        return float(np.square(np.log(found / _USUAL)).sum() + 1.5 * unusual)

    def shown(scale: float) -> str:
        return " by ".join(
            f"{size:.3g}" if size < 100 else f"{size:,.0f}" for size in scale * sizes
        )

    if fits(unit, _TALLEST if asked else _TALLEST_UNASKED):
        return
    likely = sorted((name for name in UNITS if fits(UNITS[name], _TALLEST)), key=oddness)
    options = [f"--units {name} ({shown(UNITS[name])} m)" for name in likely[:3]]
    advice = (
        f"It is likely in {likely[0]}: give {', or '.join(options)}" if likely else "Rescale it"
    )
    raise InputError(f"it is {shown(unit)} m, a size that no building has. {advice}")


def shift_for(low: Array, high: Array) -> Array:
    """(3,) m to take from a building that lies far from the origin, as surveyed ones do."""
    far = np.maximum(-low, high) > MAX_COORDINATE * np.array([0.75, 0.75, 0.25])
    return np.round(np.r_[(low[:2] + high[:2]) / 2, low[2]], -1) * far + 0.0


def upright(shapes: Shapes, units: str | None, up: str | None) -> tuple[Array, Array]:
    """(n, 3) the points in metres with z up, less a (3,) shift. A cloud's strays are left out."""
    low, high = _extent(shapes)
    if not (up or shapes.up) and _lies_on_its_side(shapes, high - low):
        raise InputError(
            "it does not say which way is up, and seems to be y: give --up y or --up z"
        )
    order, signs = _AXES[up or shapes.up or "z"]
    unit = UNITS[units] if units else shapes.unit or 1.0
    _check_size((high - low)[order], unit, units is not None)
    points = shapes.points
    if shapes.faces is None:
        slack = 0.25 * (high - low) + 3 / unit
        within = ((points >= low - slack) & (points <= high + slack)).all(1)
        points = points if within.all() else points[within]
    ends = np.sort(np.array([low, high])[:, order] * signs * unit, 0)
    shift = shift_for(*ends)
    turned = np.empty(points.shape, np.float32 if shapes.faces is None else float)
    for axis, (source, sign) in enumerate(zip(order, signs, strict=True)):
        turned[:, axis] = points[:, source].astype(float) * (sign * unit) - shift[axis]
    return turned, shift
