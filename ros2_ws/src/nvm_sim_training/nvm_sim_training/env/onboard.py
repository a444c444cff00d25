"""The robot's own `Observer` and odometry features, on tensors. Tests hold each to its original."""

import math

import torch
from torch import Tensor

from nvm_control.odometry.odometry import ACCEL_UNIT, DISPLACEMENT_UNIT, FEATURES, HISTORY
from nvm_control.policy.observation import (
    COMMAND_RAMP,
    GAIT_STEPS,
    LAYOUT,
    LEAST_SUPPORT,
    MAX_HEADING_ERROR,
    SWAY_SMOOTHING,
    TERMS,
)
from nvm_control.robot.drive import CONTROL_PERIOD, MAX_POWER, MAX_TARGET_STEP, Drive
from nvm_control.robot.joints import LEG_LEFT
from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.engine.tensors import put, rotate, turn, wrapped
from nvm_sim_training.env.sensors import TensorState


class Legs:
    def __init__(self, robot: RobotSpec, like: Tensor) -> None:
        self._thigh, self._calf = robot.thigh_length, robot.calf_length
        self._hips = like.new_tensor(robot.hip_positions)
        self._outwards = like.new_tensor(LEG_LEFT * robot.thigh_y)

    def feet(self, joint_pos: Tensor) -> Tensor:
        """(n, 4, 3) in the trunk's frame."""
        hip, thigh, calf = joint_pos.unflatten(1, (4, 3)).permute(2, 0, 1).contiguous()
        x = -self._thigh * thigh.sin() - self._calf * (thigh + calf).sin()
        z = -self._thigh * thigh.cos() - self._calf * (thigh + calf).cos()
        y, cos, sin = self._outwards, hip.cos(), hip.sin()
        return self._hips + torch.stack([x, y * cos - z * sin, y * sin + z * cos], 2)

    def forces(self, reading: TensorState, feet: Tensor) -> Tensor:
        """(n, 4, 3) N from the ground in the trunk's frame, as `odometry.foot_forces`."""
        # Components come first here: torch is slow along a last axis of three.
        hip, thigh, calf = reading.joint_pos.unflatten(1, (4, 3)).permute(2, 0, 1).contiguous()
        torques = reading.joint_torque.unflatten(1, (4, 3)).permute(2, 0, 1).contiguous()
        arm_x, arm_y, arm_z = (feet - self._hips).permute(2, 0, 1).contiguous()
        cos, sin = hip.cos(), hip.sin()
        x, z = -self._calf * (thigh + calf).sin(), -self._calf * (thigh + calf).cos()
        rows = [
            [torch.zeros_like(hip), cos * arm_z - sin * arm_y, z],
            [-arm_z, sin * arm_x, x * sin],
            [arm_y, -cos * arm_x, -x * cos],
        ]
        jacobian = torch.stack([torch.stack(row) for row in rows])
        ridge = 1e-4 * torch.eye(3, device=hip.device)[..., None, None]
        gram = (jacobian[:, None] * jacobian).sum(2) + ridge
        after, last = gram.roll(-1, 0), gram.roll(-2, 0)
        adjugate = after.roll(-1, 1) * last.roll(-2, 1) - after.roll(-2, 1) * last.roll(-1, 1)
        pushed = (jacobian * torques).sum(1)
        return (-(adjugate * pushed).sum(1) / (adjugate[0] * gram[0]).sum(0)).permute(1, 2, 0)


class TensorObserver:
    def __init__(
        self, drive: Drive, robot: RobotSpec, reading: TensorState, catch_speed: float | None = None
    ) -> None:
        self.drive, self._reading, like = drive, reading, reading.yaw
        self._catch_speed, self._sway = catch_speed, like.new_zeros(len(like), 2)
        self.legs, self.stand_pose = Legs(robot, like), like.new_tensor(drive.stand_pose)
        self.command, self.targets = like.new_zeros(len(like), 3), like.new_zeros(len(like), 12)
        self.heading, self.heading_error, self.gait_step = like.new_zeros(3, len(like))
        self.stepping = torch.zeros_like(like, dtype=torch.bool)
        self._stand_feet = self.legs.feet(self.stand_pose[None])
        self._ramp = like.new_tensor(COMMAND_RAMP)
        self._up = like.new_tensor([0, 0, 1])
        self._scales = like.new_tensor([s for _, size, s in LAYOUT for _ in range(size)])
        self._lower, self._upper, self._most = (
            like.new_tensor(v) for v in (robot.joint_lower, robot.joint_upper, robot.safe_torque)
        )
        self.lasting = [self._sway, self.command, self.targets, self.heading, self.heading_error]
        self.lasting += [self.gait_step, self.stepping]

    def start_walk(self, chosen: Tensor) -> None:
        """Call with the reading that the walk starts from."""
        reading = self._reading
        put(chosen, self.command, 0.0)
        put(chosen, self.gait_step, 0.0)
        put(chosen, self._sway, 0.0)
        self.stepping &= ~chosen
        put(chosen, self.heading, reading.yaw)
        put(chosen, self.targets, reading.joint_pos + reading.joint_torque / self.drive.kp)

    def observe(self, velocity: Tensor, command: Tensor) -> Tensor:
        """(n, OBSERVATION_SIZE), under (n, 3) commands that lie within the limits."""
        reading = self._reading
        self.command += (command - self.command).clamp(-self._ramp, self._ramp)
        self.gait_step.copy_((self.gait_step + self.stepping) % GAIT_STEPS)
        mid_swing = self.gait_step % (GAIT_STEPS // 2) != 0
        feet = rotate(reading.tilt[:, None], self.legs.feet(reading.joint_pos))
        self.stepping.copy_(mid_swing | (self.command.abs().amax(1) > 0.01))
        if self._catch_speed:
            sway = self._sway.lerp_(velocity[:, :2], SWAY_SMOOTHING).norm(dim=1)
            support = torch.minimum(feet[:, :2, 0].mean(1), -feet[:, 2:, 0].mean(1))
            self.stepping |= (sway > self._catch_speed) | (support < LEAST_SUPPORT)
        error = wrapped(self.heading + self.command[:, 1] * CONTROL_PERIOD - reading.yaw)
        self.heading_error.copy_(error.clamp(-MAX_HEADING_ERROR, MAX_HEADING_ERROR))
        self.heading.copy_(reading.yaw + self.heading_error)
        phase = (self.gait_step + 0.5) * (2 * math.pi / GAIT_STEPS)
        parts = {
            "up": reading.tilt[:, 2] - self._up,
            "gyro": reading.gyro,
            "joint_pos": reading.joint_pos - self.stand_pose,
            "joint_vel": reading.joint_vel,
            "last_action": self.last_action(),
            "feet": (feet - self._stand_feet).flatten(1),
            "velocity": velocity,
            "command": self.command,
            "heading_error": self.heading_error[:, None],
            "clock": torch.stack([phase.sin(), phase.cos()], 1) * self.stepping[:, None],
        }
        return torch.cat([parts[name] for name in TERMS], 1) * self._scales

    def last_action(self) -> Tensor:
        return (self.targets - self.stand_pose) / self.drive.action_scale

    def act(self, actions: Tensor) -> None:
        """Set `targets` from (n, 12) actions, within the limits of `Drive.limit`."""
        drive, reading = self.drive, self._reading
        change = self.stand_pose + drive.action_scale * actions - self.targets
        targets = self.targets + change.clamp(-MAX_TARGET_STEP, MAX_TARGET_STEP)
        damping = drive.kd * reading.joint_vel
        torque = (drive.kp * (targets - reading.joint_pos) - damping).clamp(-self._most, self._most)
        power = (torque * reading.joint_vel).abs().sum(1, keepdim=True)
        torque = torque * (MAX_POWER / power.clamp(min=MAX_POWER))
        targets = reading.joint_pos + (torque + damping) / drive.kp
        self.targets.copy_(targets.clamp(self._lower, self._upper))


class OdometryInputs:
    def __init__(self, robot: RobotSpec, reading: TensorState) -> None:
        self._reading, self._radius, like = reading, robot.foot_radius, reading.yaw
        self.history = like.new_zeros(len(like), HISTORY, FEATURES)
        self._legs, self._gravity = Legs(robot, like), like.new_tensor([0, 0, 9.81])
        self._feet, self._joint_pos = like.new_zeros(len(like), 4, 3), like.new_zeros(len(like), 12)
        self.lasting = [self.history, self._feet, self._joint_pos]

    def update(self, fresh: Tensor) -> None:
        """Call once a control step. (n,) `fresh` marks the robots whose odometry starts now."""
        reading, yaw = self._reading, self._reading.yaw[:, None]
        own_feet = self._legs.feet(reading.joint_pos)
        feet = rotate(reading.tilt[:, None], own_feet)
        hip, thigh, calf = (reading.joint_pos - self._joint_pos).unflatten(1, (4, 3)).unbind(2)
        roll, pitch, _ = (CONTROL_PERIOD * reading.gyro[:, None]).unbind(2)
        rolled = torch.stack([thigh + calf + pitch, -hip - roll, torch.zeros_like(hip)], 2)
        moved = (turn(self._feet, -yaw) - feet + self._radius * rolled) * ~fresh[:, None, None]
        self._feet.copy_(turn(feet, yaw))
        self._joint_pos.copy_(reading.joint_pos)
        parts = [
            moved.flatten(1) / DISPLACEMENT_UNIT,
            rotate(reading.tilt[:, None], self._legs.forces(reading, own_feet)).flatten(1) / 50,
            10 * feet[..., 2] + 2.7,
            reading.gyro,
            (rotate(reading.tilt, reading.accel) - self._gravity) / ACCEL_UNIT,
            3 * reading.tilt[:, 2, :2],
        ]
        features = torch.cat(parts, 1)[:, None]
        self.history.copy_(torch.cat([features, self.history[:, :-1]], 1))
        put(fresh, self.history, features)
