"""Choosing the few boxes of a course that MuJoCo is shown."""

import numba
import numpy as np

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.mujoco.model import FAR_AWAY

SLOT_FIELDS = ("geom_pos", "geom_size", "geom_quat", "geom_rbound")

_REACH = 0.1  # m that any part may travel in a control step, its thickness included.


@cached(numba.njit)
def fill_slots(
    course: tuple[Array, Array, Array, Array],
    outline: Array,
    slots: int,
    geoms: tuple[Array, Array, Array, Array],
) -> int:
    """Put the boxes in reach of each (p, 3) outline into its slots. Returns the most found.

    `course` is every robot's boxes, rotations, bounds and count. `geoms` are the `SLOT_FIELDS`.
    """
    boxes, rotations, bounds, counts = course
    pos, size, quat, radius = geoms
    most = 0
    low, high = np.empty(3), np.empty(3)
    for robot in range(len(boxes)):
        for axis in range(3):
            low[axis] = outline[robot, :, axis].min() - _REACH
            high[axis] = outline[robot, :, axis].max() + _REACH
        found = 0
        for index in range(counts[robot]):
            bound = bounds[robot, index]
            if bound[0] > high[0] or bound[3] < low[0] or bound[1] > high[1] or bound[4] < low[1]:
                continue
            if bound[2] > high[2] or bound[5] < low[2]:
                continue
            if found < slots:
                box, squared = boxes[robot, index], 0.0
                for axis in range(3):
                    pos[robot, found, axis] = (box[axis] + box[axis + 3]) / 2
                    size[robot, found, axis] = (box[axis + 3] - box[axis]) / 2
                    squared += size[robot, found, axis] ** 2
                for part in range(4):
                    quat[robot, found, part] = rotations[robot, index, part]
                radius[robot, found] = np.sqrt(squared)
            found += 1
        pos[robot, found:slots, 2] = FAR_AWAY[2]
        most = max(most, found)
    return most
