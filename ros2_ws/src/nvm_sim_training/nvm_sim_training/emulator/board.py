"""The emulated motor controller: datagrams in and out, and physics between them."""

import numpy as np
from numpy.typing import ArrayLike

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.remote import key_bits
from nvm_control.robot.joints import JOINT_NAMES, LEG_LEFT, LEGS
from nvm_control.robot.kinematics import foot_positions
from nvm_perception.geometry import Array, quat_from_rpy
from nvm_sim_training.emulator.faults import Faults
from nvm_sim_training.mujoco.model import PHYSICS_STEP
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot

STATE_PERIOD = 0.001  # s

_GO1_DATAGRAM = 807  # Bytes
_SAG = np.column_stack([0.3 * LEG_LEFT, np.zeros(4), np.full(4, -0.05)]).ravel()  # rad, if limp
_HANDLED = (2.8, 1.3, 0.65)  # Times the folded angles. The thigh rises, to let the foot clear.
_REMOTE_HEAD = (0xFE, 0xEF)
_DROP = 0.02  # m
_OVERHEATED = 0x08  # The mode of a motor that has switched itself off.


def _motors_of(leg: str) -> Array:
    return 3 * LEGS.index(leg) + np.arange(3)


class Board:
    """Without new commands it keeps to the last, which is the worst that a real one could do."""

    def __init__(self, robot: SingleRobot, faults: Faults) -> None:
        self.faults, self._world, self._physics = faults, robot.world, robot.physics
        self._spec = spec = robot.world.robot
        self._folded = np.array(spec.lying_pose) + _SAG
        x, y, ground, yaw = robot.course.start
        height = ground + spec.foot_radius - foot_positions(self._folded[None], spec)[..., 2].min()
        pose = [x, y, height + _DROP, *quat_from_rpy([0, 0, yaw])]
        self._physics.place(ROBOT, np.array([pose]), self._folded)
        self._physics.delay_substeps[:] = 0
        self._command = np.zeros(1, protocol.COMMAND)["motors"][0, :12]
        self.state = np.zeros(1, protocol.STATE)
        self.step()

    @property
    def motors(self) -> str:
        """What the last command asked for."""
        command = self._command
        stiff = np.count_nonzero(command["kp"]) or np.count_nonzero(command["tau"])
        return "stiff" if stiff else "damping" if np.count_nonzero(command["kd"]) else "limp"

    def obey(self, *terms: ArrayLike) -> None:
        """Take q, dq, tau, kp and kd in SI units: twelve of each, or one for all."""
        self.take(protocol.pack_command(*terms))

    def take(self, datagram: bytes) -> bool:
        """Obey a datagram, if it is a sound command."""
        if sound := len(datagram) == protocol.COMMAND.itemsize and protocol.is_intact(datagram):
            self._command = np.frombuffer(datagram, protocol.COMMAND)["motors"][0, :12]
        return sound

    def next_datagram(self) -> bytes | None:
        """The state that is sent every `STATE_PERIOD`, unless a fault loses it."""
        faults = self.faults
        self.state["tick"] += round(1e6 * STATE_PERIOD)
        if faults.no_state or (
            faults.packet_loss and self._world.rng.random() < faults.packet_loss
        ):
            return None
        state = protocol.sealed(self.state)
        if faults.wrong_length:
            return state[:-4].ljust(_GO1_DATAGRAM, b"\0")
        state = state[:-1] + bytes([state[-1] ^ faults.bad_checksum])
        return state.ljust(protocol.STATE_DATAGRAM, b"\0")

    def step(self) -> None:
        """One step of the physics."""
        faults, wiring = self.faults, np.arange(12)
        if faults.swap_legs:
            one, other = map(_motors_of, faults.swap_legs.split("+"))
            wiring[one], wiring[other] = other, one
        if faults.push:
            self._physics.angular_velocity[0, 0] = faults.push
        self._drive(wiring)
        self._measure(wiring)

    def _drive(self, wiring: Array) -> None:
        command, faults = self._command[wiring], self.faults
        kp = np.where(np.abs(command["q"]) < 1e3, command["kp"] / protocol.KP_SCALE, 0)
        kd = np.where(np.abs(command["dq"]) < 1e3, command["kd"] / protocol.KD_SCALE, 0)
        torque = command["tau"] / protocol.TORQUE_SCALE + kd * command["dq"] + kp * command["q"]
        if faults.built_in_controller:
            kp[:], kd[:], torque[:] = 100, 2, 100 * self._folded
        if faults.dropped_motor:
            joint = JOINT_NAMES.index(faults.dropped_motor)
            kp[joint] = torque[joint] = 0
        if faults.move_leg:
            leg = _motors_of(faults.move_leg)
            kp[leg], kd[leg], torque[leg] = 20, 2, 20 * self._folded[leg] * _HANDLED
        # The simulator's motors take a target alone, so it carries the other terms too.
        kp = np.maximum(kp, 1e-6)
        self._physics.step((torque / kp)[None], kp, kd, substeps=1)

    def _measure(self, wiring: Array) -> None:
        state, faults = self._world.sensors.read(self._physics, PHYSICS_STEP), self.faults
        packet, motors = self.state[0], self.state["motors"][0, :12]
        packet["level"], packet["gyro"], packet["accel"] = (
            protocol.LOW_LEVEL,
            *state.gyro,
            *state.accel,
        )
        packet["quaternion"] = (
            np.roll(state.orientation[0], -1) if faults.xyzw else state.orientation[0]
        )
        motors["q"], motors["dq"] = state.joint_pos[0, wiring], state.joint_vel[0, wiring]
        motors["tau"] = state.joint_torque[0, wiring] * protocol.TORQUE_SCALE
        motors["mode"], motors["temperature"] = protocol.SERVO, 35
        if faults.nan:
            motors["q"][0] = np.nan
        if faults.hot_motor:
            motors["temperature"][JOINT_NAMES.index(faults.hot_motor)] = min(
                max(self._spec.max_temperature + faults.overheat, -128), 127
            )
        if faults.dropped_motor:
            motors["mode"][JOINT_NAMES.index(faults.dropped_motor)] = _OVERHEATED
        remote, keys = packet["remote"], key_bits(faults.keys) if faults.keys else 0
        sent = (0, 0, 0) if faults.no_remote else (_REMOTE_HEAD, keys, faults.stick)
        remote["head"], remote["keys"], remote["ly"] = sent
