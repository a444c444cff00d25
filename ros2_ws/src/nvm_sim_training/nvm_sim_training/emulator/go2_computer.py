"""What stands between an emulated Go2's motors and DDS: its messages, services and controller."""

import json
from collections import Counter

import numpy as np

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.go2 import wire
from nvm_control.hardware.go2.handover import is_lying
from nvm_control.hardware.go2.wire import LOW_COMMAND, LOW_STATE
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety.modes import DAMPING, LIMP, MotorCommand
from nvm_sim_training.emulator.board import Board

STATE_PERIOD = 0.002  # s
CONTROLLER = "mcf"

_KP, _KD, _MOVE_TIME = 80.0, 4.0, 1.0  # The built-in controller's gains, and s to a new pose.
_OWN = 1  # In `reserve`, it marks the commands that the emulator itself publishes.
_NO_SUCH_API, _BAD_PARAMETER, _BUSY = 3203, 3204, 7002
# As read off a healthy robot that had been standing for a while.
_TEMPERATURES = (35, 37, 45, 33, 36, 42, 58, 64, 72, 54, 61, 78)
_LOST = (5, 8, 9, 10, 6, 7, 12, 6, 5, 5, 5, 5)


class Go2Computer:
    """The built-in controller runs at the start, and stands the robot up as a real one does."""

    def __init__(self, robot: RobotSpec) -> None:
        self.controller = CONTROLLER  # Empty once it is released.
        self.mishaps: list[str] = []  # What would have hurt a real robot.
        self._robot, self._state, self._servo = robot, LOW_STATE.blank(), True
        self._start = self._goal = LIMP
        self._tries: Counter[int] = Counter()  # Of each call to the switcher, since it last took.
        self._moved = -1.0  # s into a move; negative before its first cycle.
        self._state["motor_state"]["lost"][0, :12] = _LOST
        self._state["bms_state"]["cell_vol"][0, : wire.CELLS] = 3830
        self._move_to(robot.stand_pose)

    def on_command(self, message: bytes, board: Board) -> None:
        command = LOW_COMMAND.decode(message) if LOW_COMMAND.fits(message) else None
        if command is None or command["reserve"] == _OWN or tuple(command["head"]) != wire.HEAD:
            return
        if self.controller:
            self._mishap("commanded while the built-in controller runs")
        else:
            motors = command["motor_cmd"][:12]
            self._servo = bool((motors["mode"] == wire.SERVO).all())
            board.obey(*(motors[term] * self._servo for term in ("q", "dq", "tau", "kp", "kd")))

    def on_request(
        self, service: str, api: int, parameter: str, board: Board
    ) -> tuple[int, str] | None:
        """The answer's code and data, if there is one. The ids are the vendor's."""
        if service == "sport":
            return self._sport(api, board) if self.controller else None
        if board.faults.no_switcher:
            return None
        if api == 1001:
            return 0, json.dumps({"form": "0", "name": self.controller})
        self._tries[api] += 1
        if self._tries[api] <= board.faults.busy:
            return _BUSY, ""
        self._tries[api] = 0
        if api == 1002:
            if "".join(parameter.split()) != f'{{"name":"{CONTROLLER}"}}':
                return _BAD_PARAMETER, ""
            self.controller = CONTROLLER
            self._move_to(self._robot.stand_pose)
        elif api != 1003:
            return _NO_SUCH_API, ""
        elif self.controller:
            if not is_lying(wire.report_of(self._state[0]).reading.state, self._robot):
                self._mishap("released while it was not lying")
            self.controller, self._servo = "", False
            board.obey(*protocol.servo_values(LIMP, self._robot))
        return 0, ""

    def next_command(self, board: Board) -> bytes | None:
        """Every `STATE_PERIOD`: run the built-in controller, and give what else is on `lowcmd`."""
        if self.controller:
            if self._moved < 0:
                pose = np.nan_to_num(board.state["motors"]["q"][0, :12].astype(float))
                self._start, self._moved = MotorCommand(pose, _KP, _KD), 0.0
            self._moved += STATE_PERIOD
            command = self._start.towards(self._goal, self._moved / _MOVE_TIME)
            board.obey(*protocol.servo_values(command, self._robot))
        elif not board.faults.rival:
            return None
        record = LOW_COMMAND.blank()
        record["reserve"] = _OWN
        return LOW_COMMAND.encode(record)

    def next_state(self, board: Board, rng: np.random.Generator) -> bytes | None:
        """Every `STATE_PERIOD`, unless a fault loses it."""
        faults, state, measured = board.faults, self._state[0], board.state[0]
        motors, imu, joints = state["motor_state"][:12], state["imu_state"], measured["motors"][:12]
        motors["q"], motors["dq"] = joints["q"], joints["dq"]
        motors["tau_est"] = joints["tau"] / protocol.TORQUE_SCALE
        motors["mode"] = (joints["mode"] == protocol.SERVO) & (self._servo or bool(self.controller))
        motors["temperature"] = np.minimum(_TEMPERATURES, self._robot.max_temperature - 6)
        if faults.hot_motor:
            hot = JOINT_NAMES.index(faults.hot_motor)
            motors["temperature"][hot] = joints["temperature"][hot]
        if faults.lost_motor:
            motors["lost"][JOINT_NAMES.index(faults.lost_motor)] += 1
        imu["quaternion"] = -measured["quaternion"]  # A real one's w is often negative.
        imu["gyroscope"], imu["accelerometer"] = measured["gyro"], measured["accel"]
        state["bms_state"]["soc"] = min(max(faults.battery, 0), 100)
        state["wireless_remote"].view(protocol.REMOTE)[0] = measured["remote"]
        state["tick"] += round(1000 * STATE_PERIOD)
        if faults.no_state or (faults.packet_loss and rng.random() < faults.packet_loss):
            return None
        message = LOW_STATE.encode(self._state)
        ending = bytes([message[-1] ^ faults.bad_checksum]) + bytes(36 * faults.wrong_length)
        return message[:-1] + ending

    def _sport(self, api: int, board: Board) -> tuple[int, str]:
        if api == 1001:
            self._mishap("dropped by the sport service's Damp")
            self._start, self._goal, self._moved = DAMPING, DAMPING, _MOVE_TIME
        elif api not in (1004, 1005):
            return _NO_SUCH_API, ""
        elif not board.faults.stays_standing:
            self._move_to(self._robot.stand_pose if api == 1004 else self._robot.lying_pose)
        return 0, ""

    def _move_to(self, pose: tuple[float, ...]) -> None:
        self._goal, self._moved = MotorCommand(np.array(pose), _KP, _KD), -1.0

    def _mishap(self, what: str) -> None:
        if what not in self.mishaps:
            self.mishaps.append(what)
