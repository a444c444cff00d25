"""`nvm_markers`: the depth, the near map, the guard and the round, as rviz can draw them."""

import textwrap
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import Path
from rclpy.duration import Duration
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import ColorRGBA, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from nvm_control.guard.verdict import explain
from nvm_control.nodes.body_input import NEWEST, BodyInput
from nvm_control.robot.spec import robot_named
from nvm_control.view.cells import Cells, depth_cells, near_cells
from nvm_control.view.round_parts import places_in
from nvm_control.view.scribe import Bodies, plain
from nvm_perception.errors import InputError
from nvm_perception.geometry import IDENTITY_POSE, Array
from nvm_perception.mapping.patch import Patch
from nvm_perception.memory.terrain_view import depth_picture
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node, yield_to_all
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pixels_of, points_of, stamp_of, vector_of
from nvm_perception.ros.pacer import Pacer

DEPTH_CLOUD, DEPTH_PICTURE, NEAR_CLOUD = "nvm/view/depth", "nvm/view/picture", "nvm/view/near_map"
WORDS, ROUND = "nvm/view/words", "nvm/view/round"

_PERIOD, _LIFETIME = 0.2, 1.0  # s
_MOST_WALL_POINTS, _COLUMNS = 20_000, 34
_ABOVE = np.array([0, 0, 0.4])  # m from the trunk to the guard's words.
_AMBER, _WHITE = (1.0, 0.8, 0.2), (1.0, 1.0, 1.0)  # Red words would not show over a drop.
_PATHS = {"taught": ((0.2, 0.85, 0.4), 0.05), "walked": ((0.3, 0.6, 1.0), 0.025)}  # With m wide.


def _cloud(header: Header, cells: Cells) -> PointCloud2:
    """A column becomes a stack of points, a cell apart."""
    counts = (cells.heights / (cells.side or 1)).astype(int) + 1
    points = np.zeros((counts.sum(), 4), "f4")
    points[:, :3] = cells.bases.repeat(counts, 0)
    points[:, 2] += cells.side * (
        np.arange(len(points)) - (counts.cumsum() - counts).repeat(counts)
    )
    points[:, 2] -= cells.side  # Or rviz's boxes would bury the learned memory.
    points.view("u1")[:, 12:15] = cells.colours.repeat(counts, 0)[:, ::-1]
    return compose.cloud(header, points, ("x", "y", "z", "rgb"))


def _marker(name: str, kind: int, frame: str, size: float, colour: tuple[float, ...]) -> Marker:
    """It moves with its frame."""
    marker = Marker(header=Header(frame_id=frame), ns=name, type=kind, frame_locked=True)
    marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
    if kind == Marker.TEXT_VIEW_FACING:
        marker.scale.z, marker.scale.x = size, size / 2  # Or rviz makes a space half a metre wide.
    else:
        marker.scale.x, marker.scale.y = size, size * (kind == Marker.POINTS)
    return marker


def _label(name: str, text: str, frame: str, at: Array, colour: tuple[float, ...]) -> Marker:
    marker = _marker(name, Marker.TEXT_VIEW_FACING, frame, 0.07, colour)
    marker.text, marker.pose.position = textwrap.fill(plain(text), _COLUMNS), _points([at])[0]
    marker.action = Marker.ADD if marker.text else Marker.DELETE
    return marker


def _points(places: Any) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in np.asarray(places, float).tolist()]


class Markers(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_markers", **options)
        self._robot, self._bodies = robot_named(self.robot_parameter() or "a1"), Bodies()
        self._depth_pacer, self._map_pacer = Pacer(_PERIOD), Pacer(_PERIOD)
        self._said, self._trouble = {topics.GUARD: "", topics.ROUND_STATUS: ""}, ""
        self._round: dict[str, list[Marker]] = {}
        self._clouds = {
            n: self.create_publisher(PointCloud2, n, 1) for n in (DEPTH_CLOUD, NEAR_CLOUD)
        }
        self._picture = self.create_publisher(Image, DEPTH_PICTURE, 1)
        self._words_out = self.create_publisher(MarkerArray, WORDS, 1)
        self._round_out = self.create_publisher(MarkerArray, ROUND, LATCHED)
        BodyInput(self, self._bodies.append)
        topic = self.parameter("depth_topic", "", "Raw or compressed; empty for a RealSense's.")
        self._camera = DepthInput(self, partial(self._try, self._on_depth), topic)
        for kind, name, hear, qos in (
            (Image, topics.NEAR_MAP, self._on_patch, NEWEST),
            *((String, name, partial(self._on_word, name), LATCHED) for name in self._said),
            (Path, topics.ROUND_TAUGHT, partial(self._on_path, "taught"), LATCHED),
            (Path, topics.ROUND_WALKED, partial(self._on_path, "walked"), LATCHED),
            (PointCloud2, topics.ROUND_MAP, self._on_walls, LATCHED),
            (String, topics.ROUND_PLACES, self._on_places, LATCHED),
        ):
            self.create_subscription(kind, name, partial(self._try, hear), qos)
        self.create_timer(_PERIOD, self._say)

    def problem(self) -> str:
        trouble, self._trouble = self._trouble, ""
        return trouble

    def _try(self, hear: Any, message: Message) -> None:
        try:
            hear(message)
        except InputError as error:
            self._trouble = str(error)

    def _on_depth(self, image: Message) -> None:
        if self._bodies and self._depth_pacer.admits(stamp_of(image)):
            depth, lens = self._camera.read(image)
            header = compose.header(self._bodies.at(stamp_of(image)).stamp, topics.CAMERA_FRAME)
            self._clouds[DEPTH_CLOUD].publish(
                _cloud(header, depth_cells(depth, lens, IDENTITY_POSE))
            )
            self._picture.publish(compose.image(header, depth_picture(depth)[..., ::-1]))

    def _on_patch(self, rows: Image) -> None:
        if self._bodies and self._map_pacer.admits(stamp_of(rows)):
            body = self._bodies.at(stamp_of(rows))
            cells = near_cells(Patch.from_rows(pixels_of(rows, "f4")), body.floor(self._robot))
            header = compose.header(body.stamp, rows.header.frame_id)
            self._clouds[NEAR_CLOUD].publish(_cloud(header, cells))

    def _on_word(self, name: str, word: String) -> None:
        self._said[name] = word.data

    def _say(self) -> None:
        """Again and again, so that the words go when the node that said them has."""
        if not self._bodies:
            return
        guard, status = (
            text * bool(self.count_publishers(self.resolve_topic_name(name)))
            for name, text in self._said.items()
        )
        markers = [
            _label("guard", explain(guard), topics.LEVEL_FRAME, _ABOVE, _AMBER),
            _label("round", status, topics.LEVEL_FRAME, 1.8 * _ABOVE, _WHITE),
        ]
        for marker in markers:
            marker.lifetime = Duration(seconds=_LIFETIME).to_msg()
        self._words_out.publish(MarkerArray(markers=markers))

    def _on_path(self, name: str, path: Path) -> None:
        colour, width = _PATHS[name]
        line = _marker(name, Marker.LINE_STRIP, path.header.frame_id, width, colour)
        line.points = _points([vector_of(one.pose.position) for one in path.poses])
        line.pose.position.z = 0.06 - width / 2  # The thinner lies on top.
        self._show_round(name, [line] * (len(line.points) > 1))

    def _on_walls(self, cloud: PointCloud2) -> None:
        walls = _marker("walls", Marker.POINTS, cloud.header.frame_id, 0.03, (0.6, 0.65, 0.7))
        points = points_of(cloud, "xyz")
        walls.points = _points(points[:: len(points) // _MOST_WALL_POINTS + 1])
        self._show_round("walls", [walls] * bool(walls.points))

    def _on_places(self, places: String) -> None:
        labels = []
        for number, (name, at) in enumerate(places_in(places.data).items()):
            labels.append(_label("places", name, topics.ROUND_FRAME, at + _ABOVE / 2, _WHITE))
            labels[-1].id = number
        self._show_round("places", labels)

    def _show_round(self, name: str, markers: list[Marker]) -> None:
        """All of it each time, since an rviz that starts late gets only the last message."""
        self._round[name] = markers
        drawn = [marker for part in self._round.values() for marker in part]
        self._round_out.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *drawn]))


def main() -> None:
    yield_to_all()
    run_node(Markers, lambda node: NodeExecutor(node).spin())


if __name__ == "__main__":
    main()
