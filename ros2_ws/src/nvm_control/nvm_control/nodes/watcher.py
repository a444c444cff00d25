"""The live page's ears on a robot. No publisher ever waits for them."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs import msg as nav
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header, String

from nvm_control.nodes.body_input import NEWEST, BodyInput
from nvm_control.nodes.buttons import Buttons
from nvm_control.robot.spec import A1, ROBOTS, RobotSpec, robot_named
from nvm_control.ros.setup_note import SETUP_TOPIC, SetupNote
from nvm_control.view.round_parts import ROUND_PARTS
from nvm_control.view.scribe import Body, Scribe
from nvm_control.view.stores import ALWAYS, Store
from nvm_control.view.trail import Trail
from nvm_perception.errors import InputError
from nvm_perception.mapping.patch import Patch
from nvm_perception.memory.terrain_view import CLOUD_FIELDS
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pixels_of, points_of, pose_of, stamp_of

_REPORTS = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
_ROUND_KINDS = {
    **dict.fromkeys((topics.ROUND_TAUGHT, topics.ROUND_WALKED), nav.Path),
    topics.ROUND_MAP: PointCloud2,
    topics.ROUND_PLACES: String,
}
_DISCOVERY_TIME = 1.5  # s in which every robot that is running has shown itself.
_TRAIL_PERIOD = 0.5  # s


def find_robot(node: Node) -> str:
    """Waits for one, and gives its namespace. Buttons must never reach a robot by a guess."""

    def namespaces() -> list[str]:
        found = {
            name.removesuffix(ending) or "/"
            for name, _ in node.get_topic_names_and_types()
            for ending in (f"/{topics.MODE}", f"/{topics.JOINT_TARGETS}")
            if name.endswith(ending) and node.count_publishers(name)
        }
        return sorted(found)

    found: list[str] = []
    while not found:
        while not namespaces():
            time.sleep(0.2)
        time.sleep(_DISCOVERY_TIME)
        found = namespaces()
    if len(found) > 1:
        raise InputError(f"there are several robots: give --namespace {' or '.join(found)}")
    return found[0]


class Watcher(NvmNode):
    def __init__(
        self,
        store: Store,
        robot: RobotSpec | None,
        meshes: Path | None,
        may_go: bool,
        **options: Any,
    ) -> None:
        """With no `robot`, it is the one that the nodes name."""
        super().__init__("nvm_view", **options)
        self._store, self._robot, self._scribe = store, robot, Scribe(store, meshes)
        self.buttons, self._verdict, self._round_status = Buttons(self, may_go), "", ""
        self._drawn: tuple[float, ...] = ()  # The trail's last point, as the page has it.
        self._scribe.say("source", ALWAYS, f"in {self.get_namespace()}")
        self._scribe.introduce(robot or A1, (robot or A1).mount)
        store.put("buttons", ALWAYS, lambda: {"go": may_go})
        BodyInput(self, self._on_body, self._on_joints)
        topic = self.parameter("depth_topic", "", "Raw or compressed; empty for a RealSense's.")
        self._camera = DepthInput(self, self._on_depth, topic)
        for kind, name, hear, qos in (
            (PoseStamped, topics.ROUND_POSE, self._on_round_pose, NEWEST),
            (PointCloud2, topics.TERRAIN, self._on_terrain, NEWEST),
            (Image, topics.NEAR_MAP, self._on_patch, NEWEST),
            (DiagnosticArray, "diagnostics", self._on_diagnostics, _REPORTS),
            (String, topics.ROUND_STATUS, self._on_round_status, LATCHED),
            (String, topics.GUARD, self._on_verdict, LATCHED),
            (String, SETUP_TOPIC, self._on_setup, LATCHED),
            (Header, topics.ODOM_ORIGIN, self._on_origin, LATCHED),
        ):
            self.create_subscription(kind, name, hear, qos)
        for name, kind in _ROUND_KINDS.items():
            self.create_subscription(kind, name, partial(self._keep, name), LATCHED, raw=True)
        self.create_timer(_TRAIL_PERIOD, self._draw_trail)
        self.create_timer(1.0, self._say_round_status)

    def _on_body(self, body: Body) -> None:
        self._scribe.body(time.monotonic(), body, self._verdict)

    def _on_joints(self) -> None:
        """The mode is sent only when it changes, and holds for as long as its bridge is heard."""
        self._scribe.say("mode", time.monotonic(), self.buttons.mode)

    def _on_depth(self, image: Message) -> None:
        self._scribe.depth(time.monotonic(), stamp_of(image), partial(self._camera.read, image))

    def _on_terrain(self, cloud: PointCloud2) -> None:
        self._scribe.memory(
            time.monotonic(), stamp_of(cloud), partial(points_of, cloud, CLOUD_FIELDS)
        )

    def _on_patch(self, rows: Image) -> None:
        now = time.monotonic()
        self._scribe.near(now, stamp_of(rows), lambda: Patch.from_rows(pixels_of(rows, "f4")))

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        self._scribe.diagnostics(time.monotonic(), report)

    def _keep(self, name: str, cdr: bytes) -> None:
        """A long path is slow to read, so that too waits until a page asks."""
        part, make = ROUND_PARTS[name]
        self._store.put(part, ALWAYS, lambda: make(deserialize_message(cdr, _ROUND_KINDS[name])))

    def _on_round_pose(self, stamped: PoseStamped) -> None:
        self._scribe.placing(time.monotonic(), stamp_of(stamped), pose_of(stamped.pose))

    def _on_round_status(self, status: String) -> None:
        self._round_status = status.data
        self._say_round_status()

    def _say_round_status(self) -> None:
        """As the mode, it holds for as long as its node is there."""
        if self.count_publishers(self.resolve_topic_name(topics.ROUND_STATUS)):
            self._scribe.say("status", time.monotonic(), self._round_status)

    def _on_verdict(self, verdict: String) -> None:
        self._verdict = verdict.data

    def _on_setup(self, note: String) -> None:
        with suppress(InputError):
            setup = SetupNote.parse(note.data)
            named = robot_named(setup.robot) if setup.robot in ROBOTS else None
            self._scribe.introduce(self._robot or named or A1, setup.mount)
            if not (self._robot or named):
                advice = "drawn in place of another robot: give --robot its description"
                self._scribe.say("source", ALWAYS, f"{advice}. In {self.get_namespace()}")

    def _on_origin(self, _: Header) -> None:
        self._scribe.trail = Trail()  # The old one lay in a frame that is gone.

    def _draw_trail(self) -> None:
        trail = self._scribe.trail
        if trail.points and trail.points[-1] != self._drawn:
            self._drawn = trail.points[-1]
            self._store.put("trail", ALWAYS, trail.packed)
