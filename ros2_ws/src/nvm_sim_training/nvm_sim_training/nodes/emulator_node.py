"""An emulated robot in real time, with a camera on the driver's topics, whatever its wire."""

import gc
import sys
import threading
import time
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header, String

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import robot_named
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.nodes.camera_output import CameraOutput
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.nodes.process import ask_for_real_time
from nvm_sim_training.emulator.board import Board
from nvm_sim_training.emulator.faults import Faults, parse_faults
from nvm_sim_training.emulator.pace import Pace
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot, millimetres

FAULTS, PUT_BACK = "emulator/faults", "emulator/put_back"
TRUE_POSE, MOTORS = "emulator/true_pose", "emulator/motors"

FRAME_PERIOD = 1 / 30  # s. A frame is published one period after it is taken.
_PRIORITY = 5  # Below every node's, as a real robot takes none of their time.


class EmulatorNode(NvmNode):
    default_robot = "a1"
    board_type = Board

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        calibration = self.calibration_parameter()
        terrain = self.parameter("terrain", "three_steps", "A terrain, a scene or a course file.")
        seed = self.parameter("seed", 0, "Of the course and the sensors' errors.", (0, 2**31 - 1))
        faults = parse_faults(self.parameter("faults", "", "As in: no_depth camera_pitch=7"))
        self.spec = spec = robot_named(self.robot_parameter() or self.default_robot)
        mount = calibration.mount if calibration else spec.mount
        lens = calibration.intrinsics if calibration else None
        self._new_robot = lambda course: SingleRobot(
            course or terrain, seed, Drive(), mount, spec, lens
        )
        self._put_back("", faults)
        self.stopping, self._announced, self.pace = threading.Event(), "", Pace()
        self._taken = time.time(), millimetres(self.robot.camera.capture(ROBOT)[0])
        self._camera_out = CameraOutput(self, self.robot.camera.intrinsics)
        self._pose_out = self.create_publisher(PoseStamped, TRUE_POSE, 1)
        self._motors_out = self.create_publisher(Header, MOTORS, LATCHED)
        self.create_subscription(String, FAULTS, self._on_faults, 10)
        self.create_subscription(String, PUT_BACK, self._on_put_back, 1)

    @abstractmethod
    def serve_board(self) -> None:
        """Step `board` and speak its wire, until `stopping` is set."""

    def problem(self) -> str:
        return self.pace.warning()

    def figures(self) -> dict[str, object]:
        return {"lost_s": f"{self.pace.lost:.2f}"}

    def announce_motors(self) -> None:
        if (motors := self.board.motors) != self._announced:
            self._announced = motors
            self._motors_out.publish(compose.header(time.time(), motors))

    def run(self) -> None:
        """The camera and ROS here, and the motor controller in a thread."""
        sys.setswitchinterval(0.001)
        gc.freeze()
        ask_for_real_time(_PRIORITY)
        executor, due = NodeExecutor(self), time.monotonic()
        with ThreadPoolExecutor(1) as thread:
            board = thread.submit(self.serve_board)
            try:
                while self.context.ok() and not board.done():
                    self._film()
                    due = max(due + FRAME_PERIOD, time.monotonic())
                    executor.spin_once(0)
                    time.sleep(max(due - time.monotonic(), 0))
            finally:
                self.stopping.set()
        board.result()

    def _put_back(self, terrain: str, faults: Faults) -> None:
        """Lay the robot at the start of this terrain, or of the first."""
        robot = self._new_robot(terrain)
        self.robot, self.board, self._pitch = robot, self.board_type(robot, faults), 0.0

    def _on_put_back(self, terrain: String) -> None:
        try:
            self._put_back(terrain.data, self.board.faults)
        except InputError as error:
            self.get_logger().error(str(error))

    def _on_faults(self, faults: String) -> None:
        try:
            self.board.faults = parse_faults(faults.data)
        except InputError as error:
            self.get_logger().error(str(error))

    def _film(self) -> None:
        started, faults, (stamp, pixels) = time.monotonic(), self.board.faults, self._taken
        if not faults.no_depth:
            shown: Array = pixels * 0 if faults.blank_depth else pixels
            shown = shown[::-1, ::-1] if faults.upside_down else shown
            self._camera_out.publish(stamp + faults.clock_offset, shown)
            self.count_output(stamp, started)
        if faults.camera_pitch != self._pitch:
            self.robot.camera.knock(faults.camera_pitch - self._pitch)
            self._pitch = faults.camera_pitch
        stamp, pose = time.time(), compose.pose(self.robot.physics.pose[0])
        if not faults.frozen_depth:
            pixels = millimetres(self.robot.camera.capture(ROBOT)[0])
        self._taken = stamp, pixels
        self._pose_out.publish(PoseStamped(header=compose.header(stamp, "course"), pose=pose))
