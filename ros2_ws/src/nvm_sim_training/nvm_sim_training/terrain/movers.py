"""What moves on a course: people, doors and carts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from nvm_perception.geometry import Array, quat_multiply, rotate_z, yaw_quat

LEG, _LEAF = 0.12, 0.04  # m thick
SWINGING_TIME = 2.0  # s, for a door

# Two legs and a body, facing +x: centres, half sizes and quaternions.
_PERSON = np.array(
    [
        [0, -0.1, 0.425, LEG / 2, LEG / 2, 0.425, 1, 0, 0, 0],
        [0, 0.1, 0.425, LEG / 2, LEG / 2, 0.425, 1, 0, 0, 0],
        [0, 0, 1.275, 0.11, 0.2, 0.425, 1, 0, 0, 0],
    ]
)
_TURNING_TIME = 0.2  # s at each corner of a person's path


@dataclass(frozen=True)
class Mover:
    """Boxes that move as one, evenly from each pose to the next, on a clock of their own.

    The clock waits while they would run into the robot.
    """

    parts: Array  # (k, 10) like `Course.oriented()`, in the mover's own frame
    times: Array  # (m,) s, rising
    poses: Array  # (m, 4) x, y, z and yaw of that frame. Yaw is not wrapped.
    repeat: bool = False  # Whether it begins again at the last time.
    cue: tuple[float, float, float] | None = None  # It starts with the trunk so near to this x, y.
    person: bool = False  # The robot must keep clear of it, and not merely avoid touching it.

    def pose_at(self, seconds: float) -> Array:
        """(4,) at a time on its clock."""
        if self.repeat and self.times[-1] > 0:
            seconds %= self.times[-1]
        return np.array([np.interp(seconds, self.times, values) for values in self.poses.T])

    def at(self, seconds: float) -> Array:
        """(k, 10) its boxes in the course's frame."""
        pose = self.pose_at(seconds)
        centres = rotate_z(self.parts[:, :3], pose[3]) + pose[:3]
        turns = quat_multiply(yaw_quat(pose[3]), self.parts[:, 6:])
        return np.hstack([centres, self.parts[:, 3:6], turns])


def door(
    hinge: tuple[float, float, float, float],
    size: tuple[float, float],
    swing: float,
    is_open: bool,
    moves_at: ArrayLike = (),
    period: float | None = None,
    cue: tuple[float, float, float] | None = None,
) -> Mover:
    """A leaf of this width and height. Shut, it runs from the `hinge`'s x, y and z along its yaw.

    At each of `moves_at` it opens by `swing` rad, or shuts. All begins again after a `period`.
    """
    times, opened = [0.0], [is_open]
    for start in np.ravel(moves_at).tolist():
        if start > times[-1]:
            times, opened = [*times, start], [*opened, opened[-1]]
        times, opened = [*times, start + SWINGING_TIME], [*opened, not opened[-1]]
    if period and period > times[-1]:
        times, opened = [*times, period], [*opened, opened[-1]]
    width, height = size
    leaf = np.array([[width / 2, 0, height / 2, width / 2, _LEAF / 2, height / 2, 1, 0, 0, 0]])
    return Mover(
        leaf, np.array(times), hinge + np.outer(opened, (0, 0, 0, swing)), bool(period), cue
    )


def person(
    path: ArrayLike,
    speed: float,
    waits: ArrayLike = 0.0,
    repeat: bool = False,
    cue: tuple[float, float, float] | None = None,
) -> Mover:
    """Walks through (m, 3) places on the ground at `speed`, and stands at each for (m,) `waits`.

    One that repeats walks back to the first place from the last.
    """
    places = np.array(path, float)
    stands = np.broadcast_to(waits, len(places))
    if repeat and (places[0] != places[-1]).any():
        places, stands = np.vstack([places, places[0]]), np.r_[stands, 0]
    legs = np.diff(places, axis=0)
    headings = np.unwrap(np.arctan2(legs[:, 1], legs[:, 0])) if len(legs) else np.zeros(1)
    times, poses = [0.0], [[*places[0], headings[0]]]
    for (here, there), heading, stand in zip(pairwise(places), headings, stands, strict=False):
        if pause := max(stand, _TURNING_TIME * (abs(heading - poses[-1][3]) > 1e-6)):
            times.append(times[-1] + pause)
            poses.append([*here, heading])
        times.append(times[-1] + float(np.linalg.norm(there - here)) / speed)
        poses.append([*there, heading])
    return Mover(_PERSON, np.array(times), np.array(poses), repeat, cue, person=True)
