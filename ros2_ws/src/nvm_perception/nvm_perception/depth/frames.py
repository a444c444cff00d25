"""Which depth frames the memory gets."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import IDENTITY_POSE, Array, in_level_frame, yaw_of

FRAME_PERIOD = 0.1  # s

_KEEPS = ("distance", "coverage")
_MIN_VALID_SHARE = 0.05
_TURN_RADIUS = 0.4  # m. A turn moves the view as far as walking this arc would.


@dataclass(frozen=True)
class Vision:
    """The frames that a memory expects."""

    intrinsics: Intrinsics = Intrinsics.from_fov(64, 64)  # noqa: RUF009
    mount: Mount = Mount()
    frames: int = 6
    spacing: float = 0.18  # m walked between kept frames. Zero keeps the latest ones.
    keep: str = "distance"  # Or "coverage": the frames that show the ground around the feet.

    def __post_init__(self) -> None:
        if self.keep not in _KEEPS:
            raise InputError(f"keep is {self.keep!r}: it must be one of {', '.join(_KEEPS)}")


def is_blank(depth: Array) -> Array:
    """(...) for (..., h, w) frames: a covered lens, or depth in the wrong unit."""
    return (depth > 0).mean((-2, -1)) < _MIN_VALID_SHARE


class FrameStack:
    """For each of n robots, its newest frame and then older ones, kept by distance walked.

    The ground under the rear feet left the camera's view 0.7 m ago, however long ago that was.
    """

    def __init__(self, count: int, vision: Vision) -> None:
        shape = (count, vision.frames)
        size = (vision.intrinsics.height, vision.intrinsics.width)
        self.depth = np.zeros(shape + size, np.float32)  # m, 0 where lost
        self.poses = np.tile(IDENTITY_POSE, (*shape, 1))  # Of the trunk, in the odometry frame.
        self.stamps = np.zeros(shape)  # s
        self._spacing = vision.spacing
        self._empty = np.ones(count, bool)

    def clear(self, robots: Array) -> None:
        self._empty[robots] = True

    def is_empty(self, robots: Array) -> Array:
        return self._empty[robots]

    def kept_by_distance(self, robots: Array) -> Array:
        """(k, frames - 1) indices of the frames that stay when a new one arrives."""
        last_kept = min(1, self.poses.shape[1] - 1)
        moved = in_level_frame(self.poses[robots, 0], self.poses[robots, last_kept])
        distance = np.hypot(moved[:, 0], moved[:, 1]) + _TURN_RADIUS * np.abs(yaw_of(moved[:, 3:]))
        return np.arange(self.poses.shape[1] - 1) + (distance < self._spacing)[:, None]

    def push(
        self, robots: Array, depth: Array, poses: Array, stamps: Array, kept: Array | None = None
    ) -> None:
        """Add one frame for each of k robots, ahead of the (k, frames - 1) that are `kept`.

        A robot's first frame fills its whole stack.
        """
        kept = self.kept_by_distance(robots) if kept is None else kept
        for held, new in ((self.depth, depth), (self.poses, poses), (self.stamps, stamps)):
            push_onto(held, robots, new, kept, self._empty[robots])
        self._empty[robots] = False


def push_onto(held: Array, robots: Array, new: Array, kept: Array, empty: Array) -> None:
    """`FrameStack.push` for any (n, frames, ...) array."""
    changing = (kept[:, :1] == 0).any(1)
    held[robots[changing], 1:] = held[robots[changing, None], kept[changing]]
    held[robots, 0] = new
    held[robots[empty]] = new[empty, None]
