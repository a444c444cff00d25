"""Where a robot can stand and step, on every storey: a graph over a course's columns."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.terrain.builders import bounds
from nvm_sim_training.terrain.columns import Columns, columns_of

WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # The columns of `links`, in cells.

_CELLS = 0.05, 0.125  # m, the finest and the coarsest
_USUAL_CELLS, _MOST_CELLS = 3e6, 12e6  # Over all storeys.
_STEEPEST_RAMP, _STEEPEST_STAIRS = np.tan(np.radians(27)), 1.25
_RAMP_RUN, _STAIRS_RUN = 0.3, 0.5  # m over which those slopes are measured
_UNEVEN = 0.05  # m between neighbours, beyond what a ramp gives.


@dataclass(frozen=True)
class Gait:
    """What a robot crosses and needs, in metres."""

    step: float
    gap: float
    headroom: float
    half_width: float
    half_length: float

    @classmethod
    def of(cls, robot: RobotSpec) -> "Gait":
        leg, head = robot.thigh_length + robot.calf_length, robot.head
        trunk = robot.foot_radius - foot_positions(np.array([robot.stand_pose]), robot)[0, 0, 2]
        return cls(
            step=0.6 * leg,
            gap=0.6 * leg,
            headroom=float(trunk) + head.centre[2] + head.half_sizes[2] + 0.1,
            half_width=robot.hip_y + robot.thigh_y + 0.1,
            half_length=max(robot.hip_x + leg / 2, head.centre[0] + head.half_sizes[0]) + 0.05,
        )


@cached(numba.njit)
def _link(stacks: tuple, shape: tuple[int, int], step: float, reach: int, headroom: float) -> Array:
    """A span's neighbour is up to `reach` cells away, where there is nothing between them."""
    first, bottom, top, room = stacks
    links = np.full((len(top), 4), -1, np.int32)
    for cell in range(len(first) - 1):
        for span in range(first[cell], first[cell + 1]):
            for way in range(4 if room[span] >= headroom else 0):
                i, j = divmod(cell, shape[1])
                blocked = False
                for _ in range(reach):
                    i, j = i + WAYS[way, 0], j + WAYS[way, 1]
                    if blocked or not (0 <= i < shape[0] and 0 <= j < shape[1]):
                        break
                    for other in range(first[i * shape[1] + j], first[i * shape[1] + j + 1]):
                        rise = top[other] - top[span]
                        blocked |= rise >= -step and bottom[other] < top[span] + headroom
                        shared = min(room[span] - max(rise, 0), room[other] + min(rise, 0))
                        if abs(rise) <= step and shared >= headroom:
                            links[span, way] = other
    return links


@cached(numba.njit)
def _too_steep(links: Array, top: Array, cell: float) -> Array:
    """Where a slope goes on rising, or steps follow too closely."""
    steep = np.zeros(len(top), np.bool_)
    ramp, stairs = round(_RAMP_RUN / cell), round(_STAIRS_RUN / cell)
    for span in range(len(top)):
        for way in range(4):
            here, sloping = span, 0
            if links[span, way] < 0 or top[links[span, way]] - top[span] < _STEEPEST_RAMP * cell:
                continue
            for count in range(stairs):
                ahead = links[here, way]
                if ahead < 0:
                    break
                if count == sloping and top[ahead] - top[here] > _STEEPEST_RAMP * cell:
                    sloping += 1
                here = ahead
            steep[span] |= (
                sloping >= ramp or top[here] - top[span] > _STEEPEST_STAIRS * stairs * cell
            )
    return steep


@cached(numba.njit)
def _distances(links: Array, marked: Array, cell: float) -> Array:
    """m from each span to the nearest marked one, by sweeps over its eight neighbours."""
    apart = np.where(marked, np.float32(cell / 2), np.float32(100))
    for sweep in range(4):
        for count in range(len(links)):
            span = len(links) - 1 - count if sweep % 2 else count
            for way in range(4):
                beside = links[span, way]
                if beside >= 0:
                    apart[span] = min(apart[span], apart[beside] + cell)
                    corner = links[beside, (way + 1) % 4]
                    if corner >= 0:
                        apart[span] = min(apart[span], apart[corner] + 1.414 * cell)
    return apart


def _cell_for(parts: Array, low: Array, high: Array) -> float:
    outline = bounds(parts)
    floors = (np.minimum(outline[:, 3:5], high) - np.maximum(outline[:, :2], low)).clip(0).prod(1)
    plan = float((high - low).prod())
    area = max(min(floors.sum(), plan * max(np.ptp(outline[:, 5]) / 2, 1)), plan / 4)
    if area > _MOST_CELLS * _CELLS[1] ** 2:
        raise InputError(
            f"its floors are about {area:,.0f} m², and a way can be found over "
            f"{_MOST_CELLS * _CELLS[1] ** 2:,.0f}: crop it"
        )
    return float(np.clip(np.sqrt(area / _USUAL_CELLS), *_CELLS))


class Walkable:
    """Arrays have a row for each span of `columns`."""

    def __init__(self, parts: Array, gait: Gait) -> None:
        outline = bounds(parts)
        low, high = outline[:, :2].min(0) - 0.1, outline[:, 3:5].max(0) + 0.1
        self.gait, cell = gait, _cell_for(parts, low, high)
        self.columns: Columns = columns_of(parts, low, high, cell)
        columns, top = self.columns, self.columns.top
        self.cells, self.room = columns.cells(), columns.room()
        stacks, reach = (columns.first, columns.bottom, top, self.room), int(gait.gap / cell) + 1
        self.links = links = _link(stacks, columns.shape, gait.step, reach, gait.headroom)
        steep = np.r_[_too_steep(links, top, cell), True]
        links[steep[links] | steep[:-1, None]] = -1
        uneven = np.zeros(len(top), bool)
        for way, beside in zip(WAYS @ (columns.shape[1], 1), links.T, strict=True):
            stepped = np.abs(top[beside] - top) > _UNEVEN + _STEEPEST_RAMP * cell
            uneven |= (beside >= 0) & (stepped | (self.cells[beside] != self.cells + way))
        self.clearance = _distances(links, links.min(1) < 0, cell)  # m to a wall or a drop
        self.evenness = _distances(links, uneven, cell)  # m to a step or a gap
        self.fits = self.clearance >= gait.half_width - cell / 2

    def roomy(self) -> Array:
        """Where the robot can be stood, and turn."""
        return np.minimum(self.clearance, self.evenness) >= self.gait.half_length

    def regions(self, among: Array) -> Array:
        """A label for each span, the same for those `among` these that lead to each other."""
        count, own = len(among), np.arange(len(among), dtype=np.int32)[:, None]
        links = np.where((self.links >= 0) & among[:, None] & among[self.links], self.links, own)
        rows = np.arange(0, 2 * count + 1, 2, dtype=np.int32)
        graph = csr_array((np.ones(2 * count), links[:, :2].ravel(), rows), (count, count))
        return connected_components(graph, directed=False)[1]
