"""`attention_nav`: camera images and goals in, `cmd_vel` out."""

import math
import time
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Point32, Polygon, PolygonStamped, PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image, LaserScan
from std_msgs.msg import Header, String

from attention_nav.agent.body import BODIES
from attention_nav.agent.file import read_agent
from attention_nav.agent.shape import SIDE
from attention_nav.navigator.barriers import scan_points
from attention_nav.navigator.mission import Orders
from attention_nav.navigator.navigator import Navigator, check_agents
from attention_nav.navigator.steering import Limits
from attention_nav.view.overlay import backdrop, draw_patches
from nvm_perception.camera import Mount
from nvm_perception.depth.frames import is_blank
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode, run_node
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, decode_colour, pose_of, stamp_of
from nvm_perception.ros.pacer import Pacer

OVERLAY, PATCHES = "attention/overlay", "attention/patches"
GOAL, STATUS = "goal_pose", "attention/status"

_TIMEOUT = 0.5  # s without a usable image, after which the robot is told to stop.
_OVERLAY_WIDTH = 320
_ROBOT_FRAMES = ("base_link", topics.TRUNK_FRAME)
_FARTHEST_GOAL = 1000.0  # m
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_STOPS = 5  # Sent once it has nowhere to go. Then `cmd_vel` is free for others.


class AttentionNav(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("attention_nav", **options)
        explorer = read_agent(self.parameter("agent", "a1", "A shipped agent, a file or a run."))
        seeker = read_agent(self.parameter("goal_agent", "goal", "The one that goes to goals."))
        check_agents(explorer, seeker)
        self._sees_colour = explorer.shape.sees_colour or seeker.shape.sees_colour
        calibration, usual = self.calibration_parameter(), Limits()
        limits = Limits(
            self.parameter("max_speed", usual.speed, "m/s.", (0.0, 0.6)),
            self.parameter("max_turn", usual.turn, "rad/s.", (0.0, 0.8)),
            self.parameter("stop_distance", usual.stop_distance, "m to a wall.", (0.2, 3.0)),
        )
        mount = calibration.mount if calibration else Mount()
        self._navigator = Navigator(explorer, seeker, mount, limits, self._orders())
        self._pacer, self._fault = Pacer(BODIES[explorer.body].period), ""
        self._steered = self._coloured = self._located = self._scanned = -math.inf
        self._status, self._stood = "", 0
        self._colour: Message = None
        self._last_depth = np.zeros(0, np.float32)
        self._commands = self.create_publisher(Twist, topics.CMD_VEL, 1)
        self._overlays = self.create_publisher(Image, OVERLAY, 1)
        self._patches = self.create_publisher(PolygonStamped, PATCHES, 1)
        depth_topic = self.parameter("depth_topic", "", "By default a RealSense's.")
        self._depth = DepthInput(self, self._on_depth, depth_topic)
        colour_topic = self.parameter("colour_topic", "", "For an agent that sees colour.")
        if self._sees_colour:
            for name in [colour_topic] if colour_topic else topics.COLOUR_TOPICS:
                kind = CompressedImage if topics.is_compressed(name) else Image
                self.create_subscription(kind, name, self._on_colour, qos_profile_sensor_data)
        self._statuses = self.create_publisher(String, STATUS, LATCHED)
        self.create_subscription(PoseStamped, GOAL, self._on_goal, 1)
        self.create_subscription(Odometry, topics.ODOM, self._on_odometry, _NEWEST)
        self.create_subscription(LaserScan, topics.SCAN, self._on_scan, _NEWEST)
        self.create_subscription(String, topics.GUARD, self._on_guard, LATCHED)
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        self.create_subscription(Header, topics.ODOM_ORIGIN, self._on_new_origin, LATCHED)
        self.create_timer(0.1, self._stop_if_silent)
        self._announce()

    def _orders(self) -> Orders:
        usual = Orders()
        return Orders(
            self.parameter("explore", usual.explore, "Otherwise it waits for a goal."),
            self.parameter("radius", usual.radius, "m from home; 0 for any.", (0.0, 1000.0)),
            self.parameter("explore_seconds", usual.seconds, "0 for ever.", (0.0, 1e6)),
            self.parameter("goal_tolerance", usual.tolerance, "m.", (0.1, 5.0)),
            self.parameter("patience", usual.patience, "s with no progress.", (1.0, 1e6)),
        )

    def problem(self) -> str:
        silent = self._now() - self._steered > _TIMEOUT
        return self._fault or (self._depth.describe_silence() if silent else "")

    def figures(self) -> dict[str, object]:
        return {"wall_ahead": self._navigator.steering.blocked, "status": self._status}

    def _now(self) -> float:
        simulated = self.get_parameter("use_sim_time").value
        return self.get_clock().now().nanoseconds / 1e9 if simulated else time.monotonic()

    def _stop_if_silent(self) -> None:
        if self._now() - self._steered > _TIMEOUT:
            self._command(0.0, 0.0)

    def _command(self, speed: float, turn: float) -> None:
        self._stood = 0 if self._navigator.mission.moving else self._stood + 1
        if self._stood <= _STOPS:
            speed, turn, leftward = self._navigator.whole_command(speed, turn)
            linear = Vector3(x=speed, y=leftward)
            self._commands.publish(Twist(linear=linear, angular=Vector3(z=turn)))

    def _announce(self) -> None:
        if (status := self._navigator.mission.status) != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            self.get_logger().info(status)

    def _on_goal(self, goal: PoseStamped) -> None:
        """A goal that cannot be used stops the robot: its sender no longer wants the last one."""
        frame, navigator = goal.header.frame_id.lstrip("/"), self._navigator
        place, pose = pose_of(goal.pose)[:2], navigator.pose
        if not (np.abs(place) < _FARTHEST_GOAL).all():
            navigator.mission.give_up(f"the goal is not within {_FARTHEST_GOAL:.0f} m")
        elif frame in ("", topics.ODOM_FRAME):
            navigator.go_to(place)
        elif frame not in _ROBOT_FRAMES:
            navigator.mission.give_up(f"the goal's frame is {frame!r:.40}, not odom or base_link")
        elif pose is None:
            navigator.mission.give_up(f"a goal in {frame} needs odom, and none has arrived")
        else:
            navigator.go_to(pose[:2] + rotate_z(place, pose[2]))
        self._status = ""  # Every goal gets an answer.
        self._announce()

    def _on_odometry(self, odometry: Odometry) -> None:
        if np.isfinite(pose := pose_of(odometry.pose.pose)).all():
            self._navigator.pose = np.array([*pose[:2], yaw_of(pose[3:])])
            self._located = self._now()

    def _on_scan(self, scan: LaserScan) -> None:
        ranges, self._scanned = np.array(scan.ranges), self._now()
        self._navigator.obstacles = scan_points(ranges, scan.angle_min, scan.angle_increment)

    def _on_guard(self, verdict: String) -> None:
        self._navigator.guard = verdict.data

    def _on_mode(self, mode: String) -> None:
        self._navigator.walking = mode.data == "walk"

    def _on_new_origin(self, _: Header) -> None:
        self._navigator.mission.forget_places()
        self._announce()

    def _on_colour(self, image: Message) -> None:
        self._colour, self._coloured = image, self._now()

    def _on_depth(self, image: Message) -> None:
        started = time.monotonic()
        if not self._pacer.admits(stamp_of(image)):
            return
        try:
            colour, (depth, lens) = self._fresh_colour(), self._depth.read(image)
            self._check_live(depth)
            self._check_bearings()
            command = self._navigator.step(self._now(), colour, depth, lens)
        except InputError as error:
            self._fault = str(error)
            self._command(0.0, 0.0)
            return
        self._fault, self._steered = "", self._now()
        self._command(*command)
        self._announce()
        self._show(image.header, colour, depth)
        self.count_output(stamp_of(image), started)

    def _check_bearings(self) -> None:
        navigator = self._navigator
        if self._now() - self._scanned > _TIMEOUT:
            navigator.obstacles = navigator.obstacles[:0]
        if self._now() - self._located > _TIMEOUT:
            navigator.pose = None
            if navigator.mission.needs_odometry:
                raise InputError("waiting for odom, which a goal, a radius or a time limit needs")

    def _fresh_colour(self) -> Array | None:
        if not self._sees_colour:
            return None
        if self._now() - self._coloured > _TIMEOUT:
            raise InputError("this agent sees colour, and none is arriving: see `colour_topic`")
        return decode_colour(self._colour)

    def _check_live(self, depth: Array) -> None:
        sample = np.nan_to_num(depth[::4, ::4])
        frozen, self._last_depth = np.array_equal(sample, self._last_depth), sample
        if frozen or is_blank(sample):
            raise InputError("the depth is blank or frozen")

    def _show(self, header: Message, colour: Array | None, depth: Array) -> None:
        """A patch's x and y are its centre, as shares of the image's sides; z is its importance."""
        steering = self._navigator.steering
        attention, patch = steering.mind.attention, steering.mind.agent.shape.patch
        centres = ((attention.corners + patch / 2) / SIDE).tolist()
        chosen = zip(centres, attention.votes.tolist(), strict=True)
        points = [Point32(x=x, y=y, z=votes) for (y, x), votes in chosen]
        if self._overlays.get_subscription_count():
            size = _OVERLAY_WIDTH, max(_OVERLAY_WIDTH * depth.shape[0] // depth.shape[1], 1)
            small = (
                None if own is None else cv2.resize(own, size, interpolation=cv2.INTER_NEAREST)
                for own in (colour, steering.shown)
            )
            overlay = draw_patches(backdrop(*small), attention, patch, SIDE)
            self._overlays.publish(compose.image(header, overlay))
        self._patches.publish(PolygonStamped(header=header, polygon=Polygon(points=points)))


def main() -> None:
    run_node(AttentionNav)


if __name__ == "__main__":
    main()
