"""What teaching and repeating need to know of one robot. A `Pilot` and a node each provide it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nvm_control.guard.verdict import Verdict
from nvm_control.policy.pilot import Pilot
from nvm_control.safety.modes import Mode
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, yaw_of
from nvm_perception.mapping.outline import submap_of
from nvm_perception.mapping.placed_frame import PlacedFrame
from nvm_perception.mapping.submap import Submap
from nvm_perception.ros.topics import UPRIGHT_MODES

NO_DEPTH = "there is no fresh depth"

_JUMP, _FASTEST = 0.3, 2.0  # m, and m/s more. A larger step is no walk: `odom` started again.
_LONGEST_STEP = 1.0  # s


@dataclass(frozen=True)
class Footing:
    """The near map around the trunk, as in a `Patch`."""

    corner: complex
    hazards: Array
    ground: Array


@dataclass(frozen=True)
class Moment:
    """Places are complex numbers, x + iy in metres in `odom`."""

    now: float
    trunk: complex
    height: float  # m, of the trunk
    yaw: float
    seen: Submap | None  # A new frame's.
    jumped: bool  # Since the last moment.


class Senses(ABC):
    """Each reader has its own."""

    battery: float | None = None  # Percent, where it is known.

    def __init__(self) -> None:
        self._frame: PlacedFrame | None = None
        self._last: Moment | None = None

    @abstractmethod
    def pose(self) -> Array | None:
        """(7,) of the trunk in `odom`, if there is one yet."""

    @abstractmethod
    def frame(self) -> PlacedFrame | None:
        """The last one."""

    @abstractmethod
    def footing(self) -> Footing: ...

    @abstractmethod
    def mode(self) -> str: ...

    @abstractmethod
    def ruling(self) -> Verdict | None:
        """The guard's, on the last command."""

    @abstractmethod
    def trouble(self) -> str:
        """Why the robot cannot follow a command, if it cannot."""

    def interruption(self) -> str:
        """Why it may not, by a person's choice. That is waited for without end."""
        return "" if self.mode() == Mode.WALK else "the robot is not in the mode `walk`"

    def moment(self, now: float) -> Moment | None:
        """None until the robot has first stood up."""
        pose, frame, last = self.pose(), self.frame(), self._last
        upright = self.mode() in UPRIGHT_MODES
        if pose is None or not (upright or last):
            return None
        seen = submap_of(frame) if frame and frame is not self._frame and upright else None
        trunk, yaw = complex(*pose[:2]), float(yaw_of(pose[3:]))
        jumped = False
        if last:
            step = np.hypot(abs(trunk - last.trunk), pose[2] - last.height)
            jumped = step > _JUMP + _FASTEST * min(abs(now - last.now), _LONGEST_STEP)
        self._frame, self._last = frame, Moment(now, trunk, float(pose[2]), yaw, seen, jumped)
        return self._last


class PilotSenses(Senses):
    def __init__(self, pilot: Pilot, robot: int = 0) -> None:
        super().__init__()
        if not 0 <= robot < len(pilot.pose):
            raise InputError(f"the pilot has no robot {robot}")
        self._pilot, self._controller, self._robot = pilot, pilot.controller, robot

    def pose(self) -> Array | None:
        has_sensed = np.isfinite(self._controller.track.span[1])
        return self._controller.odometry.pose[self._robot] if has_sensed else None

    def frame(self) -> PlacedFrame | None:
        return self._pilot.mapper.frames.get(self._robot)

    def footing(self) -> Footing:
        around, robot = self._controller.guard.surroundings, self._robot
        ground = self._pilot.mapper.maps[robot].patch().ground
        return Footing(around.corners[robot], around.hazards[robot], ground)

    def mode(self) -> str:
        return self._controller.modes[self._robot]

    def ruling(self) -> Verdict | None:
        return self._controller.guard.ruling(self._robot)

    def trouble(self) -> str:
        if lost := self._controller.lost[self._robot]:
            return f"the robot has halted: {lost}"
        return "" if self.frame() else NO_DEPTH


def senses_of(source: Pilot | Senses, robot: int) -> Senses:
    return source if isinstance(source, Senses) else PilotSenses(source, robot)
