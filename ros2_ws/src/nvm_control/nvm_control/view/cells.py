"""Depth and both memories as coloured cells in the estimator's frame, for the page and for rviz."""

import base64
from typing import Any, NamedTuple

import numpy as np

from nvm_perception.camera import MAX_DEPTH, MIN_DEPTH, Intrinsics
from nvm_perception.geometry import Array, pose_matrix
from nvm_perception.mapping.patch import CELL, NONE, Patch
from nvm_perception.memory.terrain_view import depth_picture, height_colours

_DEPTH_COLUMNS = 90  # At most, of the points that are drawn.
_FINE_CELL = 0.025  # m, of the learned memory.
_LIFT = 0.02  # m by which that is drawn above the near map, which would otherwise hide it.
_GROUND, _TRUSTED, _VOID = (170, 181, 195), (205, 212, 221), (214, 72, 62)
_SOLID, _MOVING = (176, 137, 84), (205, 70, 190)


class Cells(NamedTuple):
    """Upright square columns. One of no height is a tile, and one of no side is a point."""

    side: float  # m
    bases: Array  # (k, 3) m, the middle of each one's bottom
    heights: Array  # (k,) m
    colours: Array  # (k, 3) uint8 RGB

    def packed(self) -> dict[str, Any]:
        """For the page: int16 rows of x, y, z and height, in `unit` metres from `origin`."""
        finite = np.isfinite(self.bases).all(1) & np.isfinite(self.heights)
        bases = self.bases[finite].astype(float)
        origin = bases.min(0) if len(bases) else np.zeros(3)
        rows = np.column_stack([bases - origin, self.heights[finite]])
        unit = np.abs(rows).max(initial=1.0) / np.iinfo("i2").max
        return {
            "side": self.side,
            "origin": origin.tolist(),
            "unit": float(unit),
            "rows": encoded(np.rint(rows / unit), "<i2"),
            "colours": encoded(self.colours[finite], "u1"),
        }


def encoded(values: Array, kind: str) -> str:
    return base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()


def depth_cells(depth: Array, lens: Intrinsics, camera: Array) -> Cells:
    """(h, w) metres, seen from the (7,) optical pose."""
    stride, (across, down) = -(-lens.width // _DEPTH_COLUMNS), lens.slopes()
    depth, matrix = depth[::stride, ::stride], pose_matrix(camera)
    rows, columns = seen = np.nonzero((depth >= MIN_DEPTH) & (depth <= MAX_DEPTH))
    rays = np.column_stack([across[stride * columns], down[stride * rows], np.ones(len(rows))])
    points = rays * depth[seen][:, None] @ matrix[:, :3].T + matrix[:, 3]
    return Cells(0.0, points, np.zeros(len(points)), depth_picture(depth)[seen][:, ::-1])


def memory_cells(cloud: Array, trunk_height: float) -> Cells:
    """From the (k, 4) points of `nvm/terrain`."""
    cloud = cloud[np.isfinite(cloud).all(1)]
    colours = height_colours(cloud[None, :, 2] - trunk_height, cloud[None, :, 3].clip(0, 1))[0]
    return Cells(_FINE_CELL, cloud[:, :3] + (0, 0, _LIFT), np.zeros(len(cloud)), colours[:, ::-1])


def near_cells(patch: Patch, floor: float) -> Cells:
    """`floor` is the height of the feet, from which a patch counts its own."""
    known, solid, none = patch.ground > NONE, patch.top > NONE, np.zeros_like(patch.ground)
    shade = np.clip(1 + 0.5 * patch.ground, 0.6, 1.15)[..., None]  # So that steps stand out.
    ground = shade * np.where(patch.trusted[..., None], _TRUSTED, _GROUND)
    things = np.where(patch.moving[..., None], _MOVING, _SOLID)
    kinds = (
        (known, patch.ground, none, ground),
        (patch.void & ~solid, none, none, np.broadcast_to(_VOID, ground.shape)),
        (solid, patch.low, np.maximum(patch.top - patch.low, CELL / 2), things),
    )
    x, y = CELL * (np.concatenate([np.nonzero(kind[0]) for kind in kinds], 1) + 0.5)
    z, heights, colours = (np.concatenate([kind[i][kind[0]] for kind in kinds]) for i in (1, 2, 3))
    bases = np.column_stack([x + patch.corner.real, y + patch.corner.imag, z + floor])
    return Cells(CELL, bases, heights, colours.clip(0, 255).astype("u1"))
