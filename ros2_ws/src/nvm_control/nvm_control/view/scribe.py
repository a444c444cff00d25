"""From what a robot says, live or in a bag, to the parts of the page."""

import base64
import math
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from nvm_control.guard.verdict import Verdict, explain
from nvm_control.robot.figure import figure_of, link_poses
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import A1, RobotSpec
from nvm_control.view.cells import depth_cells, encoded, memory_cells, near_cells
from nvm_control.view.round_parts import placing_part
from nvm_control.view.stores import ALWAYS, Store
from nvm_control.view.trail import Trail
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import printable
from nvm_perception.geometry import Array, compose, quat_to_matrix
from nvm_perception.mapping.near_map import floor_under
from nvm_perception.mapping.patch import Patch
from nvm_perception.memory.terrain_view import depth_picture
from nvm_perception.ros.messages import Message
from nvm_perception.ros.pacer import Pacer

# s after which each part is stale. The others never are.
LIFETIMES = {
    **dict.fromkeys(("body", "mode", "guard", "depth", "memory", "near", "placing"), 1.0),
    **dict.fromkeys(("battery", "motor", "control", "perception", "warning", "status"), 3.0),
}

_BODY_PERIOD, _MAP_PERIOD = 0.04, 0.2  # s
_KEPT_BODIES = 100
_PICTURE_COLUMNS = 212
_LONGEST_TEXT, _MOST_WARNINGS = 500, 8
_LATENCIES = {"policy": "control", "nvm_inference": "perception"}  # By node.


class Body(NamedTuple):
    stamp: float
    pose: Array  # (7,) of the trunk
    joint_pos: Array  # (12,)

    def floor(self, robot: RobotSpec) -> float:
        """The height from which the near map counts its own."""
        feet = foot_positions(self.joint_pos[None], robot)[0] @ quat_to_matrix(self.pose[3:]).T
        return float(self.pose[2] + floor_under(feet) - robot.foot_radius)


class Bodies(deque[Body]):
    """The last few, so that a map is drawn from where the robot was when it was made."""

    def __init__(self) -> None:
        super().__init__(maxlen=_KEPT_BODIES)

    def at(self, stamp: float) -> Body:
        """The newest, for a stamp from another clock."""
        nearest = min(self, key=lambda body: abs(body.stamp - stamp))
        return nearest if abs(nearest.stamp - stamp) < 1 else self[-1]


def plain(text: str) -> str:
    """Another program's text, of a length and with characters that a page can show."""
    return printable(text[:_LONGEST_TEXT])


def _figure(robot: RobotSpec, meshes: Path | None) -> dict[str, Any]:
    pieces = [
        piece._asdict()
        | {"vertices": encoded(piece.vertices, "<f4"), "faces": encoded(piece.faces, "<u4")}
        for piece in figure_of(robot, meshes)
    ]
    return {"text": plain(robot.name), "pieces": pieces}


def _depth(depth: Array, lens: Intrinsics, camera: Array) -> dict[str, Any]:
    stride = -(-depth.shape[1] // _PICTURE_COLUMNS)
    picture = cv2.imencode(".jpg", depth_picture(depth[::stride, ::stride]))[1]
    address = f"data:image/jpeg;base64,{base64.b64encode(picture.data).decode()}"
    return {"cells": depth_cells(depth, lens, camera).packed(), "picture": address}


class Scribe:
    """`now` is the store's time of a piece of news, and `stamp` its time on the robot's clock."""

    def __init__(self, store: Store, meshes: Path | None = None) -> None:
        self.trail = Trail()
        self._store, self._meshes = store, meshes
        self._robot, self._mount, self._bodies = A1, A1.mount, Bodies()
        self._pacers: dict[str, Pacer] = defaultdict(lambda: Pacer(_MAP_PERIOD))
        self._pacers["body"] = Pacer(_BODY_PERIOD)
        self._is_guarded = True
        self._warnings: dict[str, tuple[float, str]] = {}  # By node, with when each was heard.

    def introduce(self, robot: RobotSpec, mount: Mount) -> None:
        self._robot, self._mount = robot, mount
        self._store.put("figure", ALWAYS, lambda: _figure(robot, self._meshes))

    def say(self, name: str, now: float, text: str) -> None:
        self._store.put(name, now, lambda: {"text": plain(text)})

    def body(self, now: float, body: Body, verdict: str) -> None:
        if not np.isfinite([*body.pose, *body.joint_pos]).all():
            return
        self._bodies.append(body)
        self.trail.add(now, body.pose[:3])
        if self._pacers["body"].admits(now):
            robot, put, parsed = self._robot, self._store.put, Verdict.parse(verdict)
            where = {"action": parsed.action.name, "side": parsed.side.name} if parsed else {}
            text = explain(verdict) or ("" if self._is_guarded else "off")
            put("guard", now, lambda: {"text": plain(text), **where})
            put("body", now, lambda: {"links": link_poses(*body[1:], robot).round(4).tolist()})

    def depth(self, now: float, stamp: float, read: Callable[[], tuple[Array, Intrinsics]]) -> None:
        mount = self._mount.optical_pose
        self._map("depth", now, stamp, lambda body: _depth(*read(), compose(body.pose, mount())))

    def memory(self, now: float, stamp: float, read: Callable[[], Array]) -> None:
        """`read` gives the points of `nvm/terrain`."""
        self._map(
            "memory", now, stamp, lambda at: {"cells": memory_cells(read(), at.pose[2]).packed()}
        )

    def near(self, now: float, stamp: float, read: Callable[[], Patch]) -> None:
        def draw(body: Body) -> dict[str, Any]:
            return {"cells": near_cells(read(), body.floor(self._robot)).packed()}

        self._map("near", now, stamp, draw)

    def placing(self, now: float, stamp: float, in_round: Array) -> None:
        """From the trunk's (7,) pose in the frame `round`."""
        self._map("placing", now, stamp, lambda body: placing_part(in_round, body.pose))

    def health(self, now: float, celsius: Array, battery: float | None) -> None:
        hottest = JOINT_NAMES[np.argmax(celsius)].removesuffix("_joint").replace("_", " ")
        self.say("motor", now, f"{np.max(celsius):.0f} °C, {hottest}")
        self.say("battery", now, "not reported" if battery is None else f"{battery:.0f}%")

    def diagnostics(self, now: float, report: Message) -> None:
        for status in report.status:
            node = status.name.rpartition("/")[2]
            values = {pair.key: pair.value for pair in status.values}
            if node == "policy":
                self._is_guarded = values.get("guard") != "off"
            # rclpy gives the level as a byte, and a bag as a number.
            self._warn(now, node, status.message if status.level not in (0, b"\0") else "")
            with suppress(KeyError, ValueError):
                if math.isfinite(age := float(values["age_ms"])):
                    text = f"{age:.0f} ms, at {float(values['rate_hz']):.0f} Hz"
                    self.say(_LATENCIES[node], now, text)
            with suppress(KeyError, ValueError):
                celsius = np.array([float(values[f"{joint}_celsius"]) for joint in JOINT_NAMES])
                battery = values["battery_percent"]
                self.health(now, celsius, None if battery == "None" else float(battery))

    def _warn(self, now: float, node: str, text: str) -> None:
        """All that hold at one time are shown together, and the last of them stay."""
        warnings, oldest = self._warnings | {node: (now, text)}, now - LIFETIMES["warning"]
        held = [(name, one) for name, one in warnings.items() if one[1] and one[0] > oldest]
        self._warnings = dict(held[-_MOST_WARNINGS:])
        if text:
            lines = [plain(f"{name}: {said}") for name, (_, said) in self._warnings.items()]
            self._store.put("warning", now, lambda: {"text": "\n".join(lines)})

    def _map(
        self, name: str, now: float, stamp: float, draw: Callable[[Body], dict[str, Any]]
    ) -> None:
        if self._bodies and self._pacers[name].admits(now):
            body = self._bodies.at(stamp)
            self._store.put(name, now, lambda: draw(body))
