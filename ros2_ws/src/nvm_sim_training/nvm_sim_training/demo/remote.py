"""`nvm drive --cmd-vel`: a robot or its emulator, through its topics, behind a dead man's key."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from nvm_control.guard.verdict import explain
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, quat_to_matrix
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.nodes.depth_input import DepthInput
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, decode_depth, pose_of
from nvm_sim_training.demo.controls import Controls, Wish
from nvm_sim_training.demo.driving import described
from nvm_sim_training.demo.listening import NEWEST, listen, twist_of
from nvm_sim_training.demo.sight import Perception
from nvm_sim_training.drawing.picture import SCENE, arranged
from nvm_sim_training.drawing.scene import FROM_BEHIND, Scene
from nvm_sim_training.drawing.screens import Window
from nvm_sim_training.terrain.builders import block

_PERIOD = 0.05  # s between commands, and between pictures.
_STOPS = 5  # Sent when the key is let go. Then `cmd_vel` is free for others.
_SILENCE = 1.0  # s, after which what is drawn is no longer the present.
_REPLY_SHOWN = 4.0  # s
_HELP = (
    "Hold Shift, or a gamepad's left bumper, to drive. With it, 1 stands, 2 walks and 3 lies down"
)


class TeleopNode(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_drive", **options)
        self.sight, self.mode, self.joint_pos = Perception(), "no robot", np.zeros((1, 12))
        self._heard = dict.fromkeys((topics.ODOM, topics.JOINT_STATES, "depth"), -np.inf)
        self._reply, self._replied, self._stops_left = "", -np.inf, 0
        self._commands = self.create_publisher(Twist, topics.CMD_VEL, 1)
        self._services_asked = {
            name: self.create_client(Trigger, f"a1/{name}")
            for name in ("stand", "walk", "lie_down")
        }
        listen(self, self.sight)
        DepthInput(
            self, self._on_depth, self.parameter("depth_topic", "", "By default a RealSense's.")
        )
        self.create_subscription(Odometry, topics.ODOM, self._on_odometry, NEWEST)
        self.create_subscription(JointState, topics.JOINT_STATES, self._on_joints, NEWEST)
        self.create_subscription(String, topics.MODE, self._on_mode, LATCHED)

    def problem(self) -> str:
        silent = [name for name, at in self._heard.items() if time.monotonic() - at > _SILENCE]
        return f"waiting for {', '.join(silent)}" if silent else ""

    def notice(self, armed: bool) -> str:
        reply = self._reply * (time.monotonic() - self._replied < _REPLY_SHOWN)
        return reply or self.problem() or explain(self.sight.verdict) or _HELP * (not armed)

    def obey(self, wish: Wish, command: Array) -> None:
        """Nothing moves the robot unless the dead man's key is down."""
        if wish.armed or self._stops_left:
            self._commands.publish(twist_of(command * wish.armed))
            self._stops_left = _STOPS if wish.armed else self._stops_left - 1
        for name in wish.requests & self._services_asked.keys() if wish.armed else ():
            if (client := self._services_asked[name]).service_is_ready():
                asked = client.call_async(Trigger.Request())
                asked.add_done_callback(lambda done: self._tell(done.result().message))
            else:
                self._tell(f"nobody offers a1/{name}")

    def let_go(self) -> None:
        while self._stops_left:
            self.obey(Wish(np.zeros(3), False, frozenset()), np.zeros(3))
            time.sleep(0.02)

    def _tell(self, reply: str) -> None:
        self._reply, self._replied = reply, time.monotonic()

    def _on_depth(self, image: Message) -> None:
        try:
            self.sight.depth, self._heard["depth"] = decode_depth(image), time.monotonic()
        except InputError as error:
            self._tell(str(error))

    def _on_odometry(self, odometry: Odometry) -> None:
        if np.isfinite(pose := pose_of(odometry.pose.pose)).all():
            self.sight.pose, self._heard[topics.ODOM] = pose, time.monotonic()

    def _on_joints(self, joints: JointState) -> None:
        angles = dict(zip(joints.name, joints.position, strict=False))
        if np.isfinite(own := [angles.get(name, np.nan) for name in JOINT_NAMES]).all():
            self.joint_pos[0], self._heard[topics.JOINT_STATES] = own, time.monotonic()

    def _on_mode(self, mode: String) -> None:
        self.mode = mode.data


def _picture(node: TeleopNode, scene: Scene, robot: RobotSpec, wish: Wish, command: Array) -> Array:
    """The real ground is not known here, so the robot is drawn on a floor under its lowest foot."""
    pose = node.sight.pose.copy()
    feet = foot_positions(node.joint_pos, robot)[0] @ quat_to_matrix(pose[3:]).T
    pose[2] = robot.foot_radius - feet[:, 2].min()
    caption = f"{node.mode}   {described(command * wish.armed)}"
    panels = node.sight.panels(node.joint_pos, robot)
    return arranged(scene.draw(pose, node.joint_pos[0]), caption, panels, node.notice(wish.armed))


def drive_remotely(
    node: TeleopNode, robot: RobotSpec, scale: Callable[[Array], Array], window: Window
) -> None:
    executor, controls = SingleThreadedExecutor(context=node.context), Controls(window.handle)
    executor.add_node(node)
    node.joint_pos[0], floor = robot.stand_pose, block((-1e3, 1e3), (-1e3, 1e3), (-1, 0))
    scene, shown = Scene(floor, robot, SCENE, FROM_BEHIND), True
    scene.draw(node.sight.pose, node.joint_pos[0])  # It compiles, which must not hold up a stop.
    try:
        while shown:
            due, wish = time.monotonic() + _PERIOD, controls.read()
            node.obey(wish, command := scale(wish.sticks))
            shown = window.show(_picture(node, scene, robot, wish, command))
            with suppress(TimeoutException):
                for _ in range(20):
                    executor.wait_for_ready_callbacks(timeout_sec=0)[0]()
            time.sleep(max(due - time.monotonic(), 0))
    finally:
        node.let_go()
