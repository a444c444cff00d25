"""The report's curves, pictures and poses, thinned to a fixed size however long the bag is."""

import base64
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from nvm_control.robot.kinematics import foot_positions, knee_positions, shoulder_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.geometry import Array, tilt_matrix, yaw_of
from nvm_perception.memory.terrain_view import depth_picture, terrain_picture

_POINTS, _PICTURES, _POSES = 1500, 200, 1500
_FIRST_SPAN = 30.0  # s, at which a curve has a point for each control step.
_LEAD_UP = 6.0  # s before a fall that are never thinned.
_DEPTH_WIDTH = 160  # pixels
_FAR = 100.0  # m

Entry = dict[str, Any]


def _data_uri(picture: Array) -> str:
    return (
        "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", picture)[1].data).decode()
    )


class _Thinned:
    """Entries with a `time_s`. Every other one goes whenever there are too many."""

    def __init__(self, limit: int) -> None:
        self.recent: deque[Entry] = deque(maxlen=limit)
        self.pinned: list[Entry] = []
        self._kept: list[Entry] = []
        self._limit, self._stride, self._count = limit, 1, 0

    def add(self, entry: Entry) -> None:
        self.recent.append(entry)
        while self.recent[0]["time_s"] < entry["time_s"] - _LEAD_UP:
            self.recent.popleft()
        if self._count % self._stride == 0:
            self._kept.append(entry)
        self._count += 1
        if len(self._kept) > self._limit:
            self._kept, self._stride = self._kept[::2], 2 * self._stride

    def entries(self) -> list[Entry]:
        by_time = {entry["time_s"]: entry for entry in (*self._kept, *self.pinned, *self.recent)}
        return [by_time[time] for time in sorted(by_time)]


class Plots:
    def __init__(self, duration: float) -> None:
        """`duration` is a first guess."""
        self._span = min(max(duration, 0.1), _FIRST_SPAN)
        self._curves: dict[str, dict[str, Array]] = defaultdict(dict)
        self._pictures, self._poses = _Thinned(_PICTURES), _Thinned(_POSES)

    def add(self, plot: str, curve: str, times: Array, values: Array) -> None:
        """Where several values share a point, the greatest is kept."""
        while np.max(times, initial=0) > self._span:
            self._span *= 2
            for points in (p for curves in self._curves.values() for p in curves.values()):
                points[:, : _POINTS // 2] = np.fmax(points[:, ::2], points[:, 1::2])
                points[:, _POINTS // 2 :] = np.nan
        points = self._curves[plot].setdefault(curve, np.full((2, _POINTS), np.nan))
        slots = (np.asarray(times) / self._span * _POINTS).astype(int).clip(0, _POINTS - 1)
        np.fmax.at(points[0], slots, times)
        np.fmax.at(points[1], slots, values)

    def add_pictures(self, time: float, depth: Array, terrain: Array | None) -> None:
        """Call when a frame arrives, and again with its terrain if the memory takes it."""
        time = round(max(time, 0), 2)
        shown = next((one for one in self._pictures.recent if one["time_s"] == time), None)
        if shown is None:
            stride = -(-depth.shape[1] // _DEPTH_WIDTH)
            small = depth[::stride, ::stride].clip(0, _FAR).astype(np.float16)
            self._pictures.add({"time_s": time, "depth": small, "terrain": None})
        elif terrain is not None:
            shown["terrain"] = terrain.astype(np.float16)

    def add_poses(self, times: Array, trunks: Array, states: RobotState, robot: RobotSpec) -> None:
        """`trunks` is (k, 7) in the odometry frame."""
        parts = [
            f(states.joint_pos, robot) for f in (shoulder_positions, knee_positions, foot_positions)
        ]
        legs = np.einsum("kij,pklj->klpi", tilt_matrix(states.orientation), parts)[..., ::2]
        places = np.column_stack([trunks[:, :3], yaw_of(trunks[:, 3:])])
        for time, place, side in list(zip(times, places.round(3), legs.round(3), strict=True))[::2]:
            self._poses.add(
                {"time_s": round(float(time), 2), "trunk": place.copy(), "legs": side.copy()}
            )

    def pin(self) -> None:
        """Keep the last seconds in full, the first time that this is asked."""
        for thinned in (self._pictures, self._poses):
            thinned.pinned = thinned.pinned or list(thinned.recent)

    def curves(self) -> dict[str, dict[str, list[list[float]]]]:
        """Plot, then curve, then its (time, value) points. A plot without any is left out."""
        return {
            plot: {name: p.T[np.isfinite(p).all(0)].round(3).tolist() for name, p in curves.items()}
            for plot, curves in self._curves.items()
            if any(np.isfinite(points[1]).any() for points in curves.values())
        }

    def pictures(self) -> list[dict[str, Any]]:
        def drawn(values: Array | None, draw: Callable[[Array], Array]) -> str | None:
            return None if values is None else _data_uri(draw(values.astype(np.float32)))

        return [
            {
                "time_s": shown["time_s"],
                "depth": drawn(shown["depth"], depth_picture),
                "terrain": drawn(shown["terrain"], terrain_picture),
            }
            for shown in self._pictures.entries()
        ]

    def poses(self) -> list[dict[str, Any]]:
        """`trunk` is x, y, z and yaw. `legs` is (leg, shoulder knee foot, ahead up) from it."""
        return [
            pose | {"trunk": pose["trunk"].tolist(), "legs": pose["legs"].tolist()}
            for pose in self._poses.entries()
        ]
