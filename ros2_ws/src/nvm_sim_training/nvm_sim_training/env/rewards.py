"""The reward for one control step, from the true state. Each term maps `Facts` to (n,)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from nvm_control.policy.observation import GAIT_STEPS
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import LEG_FRONT, LEG_LEFT
from nvm_control.robot.spec import RobotSpec
from nvm_sim_training.engine.layout import MAX_HULL_GAP
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import heading_of, put, turn, turn_frame
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.env.onboard import TensorObserver
from nvm_sim_training.terrain.survey import CLEARANCE, HEIGHT

STYLE = "style"  # The motion prior's reward.

_PAPER_SPEED, _PAPER_CROUCH = 0.4, 0.025  # m/s, and m below the walking height
_SWING_LIFT, _SPARE_HEIGHT = 0.07, 0.01  # m
_CAREFUL_SPEED = 0.34  # m/s. On rough ground the robot may slow to this.
_ROUGH = 0.06  # m between the highest and the lowest ground around it.
_SPINE = [(0.3, 0.0), (0.0, 0.0), (-0.22, 0.0)]
_AROUND = [(x, 0.0) for x in (-0.35, -0.1, 0.15, 0.42, 0.54, 0.66, 0.8)]
_COMFORTABLE_CLEARANCE = 0.36  # m from the spine


@dataclass(frozen=True)
class Facts:
    """n robots after a control step. SI units. Vectors are in the trunk's level frame."""

    command: Tensor  # (n, 3) forward, turn and leftward, after the ramp.
    velocity: Tensor  # (n, 3)
    speed_error: Tensor  # (n, 2) over the command, less the slowing that rough ground allows.
    mean_speed_error: Tensor  # (n, 2) over the last stride.
    shortfall: Tensor  # (n,) m/s missing along the command.
    heading_error: Tensor  # (n,)
    spin: Tensor  # (n, 3)
    tilt: Tensor  # (n, 3, 3) from the trunk's frame to its level frame.
    height_error: Tensor  # (n,) of the trunk, over the ground under its feet.
    rough: Tensor  # (n,) bool: whether there are steps or gaps, beneath or ahead.
    slope: Tensor  # (n,) of that ground, rising ahead.
    clearance: Tensor  # (n,) from the spine to the nearest obstacle.
    hull_gap: Tensor  # (n,) from the trunk or the head to anything, up to 0.08 m.
    feet: Tensor  # (n, 4, 3)
    lift: Tensor  # (n, 4) of each sole over its nearest foothold.
    to_safe: Tensor  # (n, 4) from each foot to that foothold.
    over_hole: Tensor  # (n, 4) bool
    foot_speed: Tensor  # (n, 4) along the ground.
    foot_forces: Tensor  # (n, 4, 3) in weights of the robot, along the course's axes.
    contact: Tensor  # (n, 4) bool
    leg_contacts: Tensor  # (n,) of thighs and calves.
    swing: Tensor  # (n, 4) bool: the feet that the gait lifts now,
    swung: Tensor  # (n, 1) and how far their swing is, from 0 to 1.
    stepping: Tensor  # (n,) bool
    pose_error: Tensor  # (n, 12) from the stand pose.
    joint_vel: Tensor  # (n, 12)
    torque: Tensor  # (n, 12)
    torque_share: Tensor  # (n, 12) of each motor's limit.
    action_change: Tensor  # (n, 12)
    style: Tensor  # (n,) from 0 to 1 by the motion prior, or 0 in a run that has none.


class Referee:
    def __init__(
        self,
        robots: Robots,
        observer: TensorObserver,
        robot: RobotSpec,
        bank: Bank,
        courses: Tensor,
    ) -> None:
        self._robots, self._observer, self._bank, self._courses = robots, observer, bank, courses
        self._robot, self._height, like = robot, observer.drive.trunk_height(robot), robots.state
        self._points = like.new_tensor(_SPINE + _AROUND).expand(robots.count, -1, -1)
        self._first_pair = like.new_tensor(LEG_FRONT * LEG_LEFT) < 0
        self._max_torque = like.new_tensor(robot.max_torque)
        self._feet, self._mean_error = (
            like.new_zeros(robots.count, 4, 3),
            like.new_zeros(robots.count, 2),
        )
        self.lasting = [self._feet, self._mean_error]

    def facts(self, action_change: Tensor, style: Tensor, fresh: Tensor) -> Facts:
        """`fresh` marks the robots on the first step of an episode."""
        robots, observer, yaw = self._robots, self._observer, heading_of(self._robots.rotation)
        place = self._courses, robots.position, yaw
        feet = turn(robots.feet - robots.position[:, None], -yaw[:, None])
        sampled = self._bank.sample(*place, torch.cat([feet[..., :2], self._points], 1))
        under, around = sampled[:, :4], sampled[:, 4:]
        ground = self._bank.sample(*place, feet[..., :2] + under[..., 1:3])[..., HEIGHT]
        ground = torch.where(ground.abs() > 0.75, -self._height, ground)  # No foothold in reach.
        moved = (robots.feet - self._feet)[..., :2].norm(dim=2) * ~fresh[:, None]
        self._feet.copy_(robots.feet)

        velocity = turn(robots.velocity, -yaw - observer.heading_error)
        pace = observer.command[:, ::2].norm(dim=1)
        direction = observer.command[:, ::2] / pace.clamp(min=1e-4)[:, None]
        heights = torch.cat([around[..., HEIGHT], ground], 1)
        rough = (heights.amax(1) - heights.amin(1) > _ROUGH) | (under[..., 1:3] != 0).flatten(
            1
        ).any(1)
        least = torch.where(rough, pace.clamp(max=_CAREFUL_SPEED), pace)
        onward = (velocity[:, :2] * direction).sum(1)
        error = velocity[:, :2] - direction * onward.clamp(least, pace)[:, None]
        self._mean_error.lerp_(error, 0.05)
        put(fresh, self._mean_error, 0.0)

        half, forces = GAIT_STEPS // 2, robots.foot_forces / (9.81 * self._robot.mass)
        first_half = (observer.gait_step < half)[:, None]
        return Facts(
            command=observer.command,
            velocity=velocity,
            speed_error=error,
            mean_speed_error=self._mean_error,
            shortfall=(least - onward).clamp(min=0),
            heading_error=observer.heading_error,
            spin=turn(robots.spin, -yaw),
            tilt=turn_frame(robots.rotation, -yaw),
            height_error=-ground.mean(1) - self._height,
            rough=rough,
            slope=(ground[:, :2].mean(1) - ground[:, 2:].mean(1)) / (2 * self._robot.hip_x),
            clearance=around[:, : len(_SPINE), CLEARANCE].amin(1),
            hull_gap=robots.hull_gap,
            feet=feet,
            lift=feet[..., 2] - self._robot.foot_radius - ground,
            to_safe=under[..., 1:3].norm(dim=2),
            over_hole=under[..., HEIGHT] < ground - 0.1,
            foot_speed=moved / CONTROL_PERIOD,
            foot_forces=forces,
            contact=forces[..., 2] > 0.01,
            leg_contacts=robots.leg_contacts,
            swing=(first_half == self._first_pair) & observer.stepping[:, None],
            swung=((observer.gait_step % half + 1) / half)[:, None],
            stepping=observer.stepping,
            pose_error=robots.joint_pos - observer.stand_pose,
            joint_vel=robots.joint_vel,
            torque=robots.torque,
            torque_share=robots.torque / self._max_torque,
            action_change=action_change,
            style=style,
        )


def _gait(f: Facts) -> Tensor:
    wanted_lift = _SWING_LIFT * (math.pi * f.swung).sin()
    swings_well = 1 - (wanted_lift - f.lift).clamp(0, 0.04) / 0.04
    return torch.where(f.swing, swings_well, f.contact).sum(1)


def _foothold(f: Facts) -> Tensor:
    landing = torch.where(f.swing, torch.maximum(2 * f.swung - 1, f.contact), 1)
    return (landing * (f.to_safe / 0.06).clamp(max=1.5)).sum(1)


def _stumble(f: Facts) -> Tensor:
    sideways = f.foot_forces[..., :2].norm(dim=2)
    return (sideways > 2 * f.foot_forces[..., 2].abs() + 0.03).sum(1)


def _tilt(f: Facts) -> Tensor:
    return f.tilt[:, 2, 1] ** 2 + 0.5 * (f.tilt[:, 2, 0] - 0.7 * f.slope.clamp(-0.7, 0.7)) ** 2


def _excess(values: Tensor, bound: float) -> Tensor:
    return (values.abs() - bound).clamp(min=0).square().sum(1)


REWARDS: dict[str, Callable[[Facts], Tensor]] = {
    "speed": lambda f: (-(f.speed_error[:, 0] ** 2 + 0.5 * f.speed_error[:, 1] ** 2) / 0.08).exp(),
    "steady_speed": lambda f: (-f.mean_speed_error.square().sum(1) / 0.005).exp(),
    "progress": lambda f: 1 - (f.shortfall / _CAREFUL_SPEED).clamp(max=2),
    "heading": lambda f: (
        0.7 * (-10 * f.heading_error**2).exp() + 0.3 * (-15 * f.heading_error.abs()).exp()
    ),
    "gait": _gait,
    "foothold": _foothold,
    "foot_in_hole": lambda f: ((f.lift < -0.025) & f.over_hole).sum(1),
    "stumble": _stumble,
    "leg_contact": lambda f: f.leg_contacts.clamp(max=3),
    # The legs pass through each other in simulation, and would not on a robot.
    "crossed_legs": lambda f: (
        (1 - (f.feet[:, 1::2, 1] - f.feet[:, ::2, 1]) / 0.12).clamp(min=0).sum(1)
    ),
    "obstacle": lambda f: 2 * (1 - f.clearance / _COMFORTABLE_CLEARANCE).clamp(min=0),
    "near_miss": lambda f: (1 - f.hull_gap / MAX_HULL_GAP).clamp(max=1) ** 2,
    "height": lambda f: f.height_error.clamp(-0.12, 0.12) ** 2,
    # On a level floor there are tables to pass under.
    "too_tall": lambda f: ~f.rough * (f.height_error - _SPARE_HEIGHT).clamp(0, 0.06),
    "tilt": _tilt,
    "body_rates": lambda f: f.spin[:, :2].square().sum(1) + (f.spin[:, 2] - f.command[:, 1]) ** 2,
    "bounce": lambda f: f.velocity[:, 2] ** 2,
    "slip": lambda f: (f.foot_speed * f.contact).sum(1),
    "impact": lambda f: _excess(f.foot_forces.norm(dim=2).clamp(max=4), 1.0),
    "torque": lambda f: f.torque.square().sum(1),
    "strain": lambda f: 1000 * _excess(f.torque_share, 0.65) + _excess(f.joint_vel, 13.0),
    "action_rate": lambda f: f.action_change.square().sum(1),
    "pose": lambda f: f.pose_error.square().sum(1) + 3 * f.pose_error[:, ::3].square().sum(1),
    "fidget": lambda f: ~f.stepping * f.joint_vel.square().sum(1),
    "sideways": lambda f: f.velocity[:, 1] ** 2,
    # The paper's, beside `STYLE`.
    "forward": lambda f: (f.velocity[:, 0] / _PAPER_SPEED).clamp(max=1),
    "energy": lambda f: (f.torque * f.joint_vel).abs().sum(1),
    "body_height": lambda f: (f.height_error + _PAPER_CROUCH).abs(),
    STYLE: lambda f: f.style,
}
