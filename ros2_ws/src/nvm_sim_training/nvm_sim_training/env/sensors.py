"""Each episode's robot and sensor errors, drawn from `Conditions`, and what the sensors read."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_sim_training.config.conditions import Conditions, Range
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import (
    chain,
    heading_of,
    put,
    rotate,
    rotation_by,
    turn_frame,
)

_FOOT_LOAD = 30.0  # N, under which `foot_give` is stated.
_LEAST_GIVE = 0.0004  # m
_CREEP = (0.0, 0.002)  # m/s per N. Feet creep in MuJoCo, and stick in other engines.
_GRAVITY = 9.81


def _around(middle: float, error: float) -> Range:
    return middle - error, middle + error


class Draws:
    """Named uniform values that last an episode. Each is an (n, size) live view."""

    def __init__(self, like: Tensor, **ranges: tuple[Range, int]) -> None:
        ends = [span for span, size in ranges.values() for _ in range(size)]
        self._low, self._high = like.new_tensor(ends).T
        self.values = like.new_zeros(len(like), len(ends))
        parts = self.values.split([size for _, size in ranges.values()], 1)
        self._named = dict(zip(ranges, parts, strict=True))

    def __getitem__(self, name: str) -> Tensor:
        return self._named[name]

    def renew(self, chosen: Tensor) -> None:
        put(chosen, self.values, self._low.lerp(self._high, torch.rand_like(self.values)))


class Builds:
    """The bodies and motors that the physics gets."""

    def __init__(self, robots: Robots, conditions: Conditions, drive: Drive) -> None:
        self._robots, self._drive, c = robots, drive, conditions
        self._draws = Draws(
            robots.state,
            payload=(c.payload, 1),
            shift=(_around(0, c.mass_centre_error), 3),
            link_mass=(_around(1, c.link_mass_error), 1),
            leg_scale=(_around(1, c.leg_length_error), 1),
            friction=(c.friction, 1),
            give=(c.foot_give, 1),
            contact_time=(c.contact_time, 1),
            creep=(_CREEP, 1),
            delay=(c.action_delay, 1),
            damping=(c.joint_damping, 1),
            armature=((0.5, 1.8), 1),
            fade=((-0.1, 0.2 * c.torque_falls_with_speed), 1),
            curve=((0, 2 * c.torque_falls_with_speed), 1),
            gains=(_around(1, c.gain_error), 24),
            strength=(c.motor_strength, 1),
            dry=(c.joint_friction, 1),
            spread=((-1, 1), 24),
        )
        self.lasting = [self._draws.values]

    def renew(self, chosen: Tensor) -> None:
        drawn = self._draws
        drawn.renew(chosen)
        names = "payload", "shift", "link_mass", "leg_scale", "friction"
        traits = [
            *(drawn[name] for name in names),
            _FOOT_LOAD / drawn["give"].clamp(min=_LEAST_GIVE),
            drawn["contact_time"],
            drawn["creep"],
            (drawn["delay"] / at.STEP).round().clamp(max=at.SUBSTEPS * (at.TARGET_HISTORY - 1)),
            drawn["damping"],
            drawn["armature"],
            drawn["fade"].clamp(min=0),
            drawn["curve"].clamp(max=1),
            self._drive.kp * drawn["gains"][:, :12],
            self._drive.kd * drawn["gains"][:, 12:],
            drawn["strength"] * (1 + 0.05 * drawn["spread"][:, :12]),
            drawn["dry"] * (1 + 0.3 * drawn["spread"][:, 12:]),
        ]
        self._robots.traits.copy_(torch.cat(traits, 1))


@dataclass(frozen=True)
class TensorState:
    """`RobotState` as live tensors, with the orientation split into heading and tilt."""

    joint_pos: Tensor
    joint_vel: Tensor
    joint_torque: Tensor
    gyro: Tensor
    accel: Tensor
    yaw: Tensor  # (n,)
    tilt: Tensor  # (n, 3, 3) from the trunk's frame to its level frame


class TensorSensors:
    def __init__(self, robots: Robots, conditions: Conditions) -> None:
        self._robots, like = robots, robots.state
        self._draws = Draws(
            like,
            zero=(_around(0, conditions.joint_zero_error), 12),
            angle=(_around(0, 0.01), 12),
            torque=(_around(1, 0.1), 12),
            gyro=(_around(0, 0.006), 3),
            accel=(_around(0, 0.18), 3),
            # The odometry coasts on it, and a real one is worse than the benchmark's.
            shake=((-2.0, 1.2), 1),  # m/s² of more noise
            lag=((-1.2, 0.6), 1),  # The share of its last reading that it keeps.
            alive=((-0.02, 1), 1),
            lean=(_around(0, math.radians(0.9)), 3),
            # In 1/s: how fast the orientation's filter follows the accelerometer.
            gain=((-0.4, 1.6 * conditions.filtered_orientation), 1),
            noise=((0.2, 1.3), 1),
        )
        self.zero = self._draws["zero"]  # rad that a motor reads over its true angle.
        self._noise = like.new_tensor([0.005] * 12 + [0.5] * 24 + [0.05] * 3 + [0.3] * 3)
        self._values = like.new_zeros(robots.count, len(self._noise))
        self._drift, self._velocity = like.new_zeros(2, robots.count, 3)  # rad, and m/s
        self.reading = TensorState(
            *self._values.split([12, 12, 12, 3, 3], 1),  # type: ignore[call-arg]
            like.new_zeros(robots.count),
            like.new_zeros(robots.count, 3, 3),
        )
        self.lasting = [self._draws.values, self._values, self._drift, self._velocity]
        self.lasting += [self.reading.yaw, self.reading.tilt]

    def renew(self, chosen: Tensor) -> None:
        self._draws.renew(chosen)
        put(chosen, self._drift, 0.0)
        put(chosen, self._velocity, 0.0)

    def read(self) -> None:
        """Call once a control step."""
        robots, drawn = self._robots, self._draws
        true = [
            robots.joint_pos + self.zero + drawn["angle"],
            robots.joint_vel,
            robots.torque * drawn["torque"],
            rotate(robots.rotation.transpose(1, 2), robots.spin) + drawn["gyro"],
            self._accel(),
        ]
        noise = self._noise * drawn["noise"] * torch.randn_like(self._values)
        self._values.copy_(torch.cat(true, 1) + noise)
        # A filter takes a change of speed for a tilt, and then forgets it.
        gain, gained = drawn["gain"].clamp(min=0), robots.velocity - self._velocity
        pull = torch.stack([gained[:, 1], -gained[:, 0]], 1) / _GRAVITY
        self._drift[:, :2] += gain * (pull - CONTROL_PERIOD * self._drift[:, :2])
        self._drift[:, 2] += CONTROL_PERIOD * drawn["gyro"][:, 2]
        self._velocity.copy_(robots.velocity)
        lean = rotate(robots.rotation, drawn["lean"])
        error = torch.cat([self._drift[:, :2] + lean[:, :2], self._drift[:, 2:]], 1)
        rotation = chain(rotation_by(error), robots.rotation)
        self.reading.yaw.copy_(heading_of(rotation))
        self.reading.tilt.copy_(turn_frame(rotation, -self.reading.yaw))

    def _accel(self) -> Tensor:
        drawn, true = self._draws, self._robots.accel
        shaken = true + drawn["accel"] + drawn["shake"].clamp(min=0) * torch.randn_like(true)
        return shaken.lerp(self.reading.accel, drawn["lag"].clamp(min=0)) * (drawn["alive"] > 0)
