"""The teacher's reward for one control step, from the true state."""

from dataclasses import dataclass

import numpy as np

from nvm_control.policy.observation import GAIT_STEPS, Observer
from nvm_control.robot import a1
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.kinematics import foot_positions
from nvm_perception.geometry import Array, rotate_z, tilt_matrix, wrap_angle, yaw_of
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.teacher.probes import TRUNK_HEIGHT
from nvm_sim_training.terrain.fields import CLEARANCE, HEIGHT, TO_SAFE_X, TO_SAFE_Y, TerrainFields

_SWING_LIFT = 0.07  # m
_PAPER_SPEED, _PAPER_HEIGHT = 0.4, 0.265  # m/s and m
_FIRST_PAIR = a1.LEG_FRONT * a1.LEG_LEFT < 0
_SPINE = np.array([[0.3, 0.0], [0.0, 0.0], [-0.22, 0.0]])
_COMFORTABLE_CLEARANCE = 0.38  # m from the spine
_COMFORTABLE_TORQUE, _COMFORTABLE_JOINT_SPEED = 20.0, 12.0


@dataclass(frozen=True)
class RewardWeights:
    # The task.
    speed: float = 1.5
    progress: float = 1.5
    heading: float = 0.7
    gait: float = 0.3
    # Where the feet and the body go.
    foothold: float = -0.9
    foot_in_hole: float = -0.7
    leg_contact: float = -0.2
    obstacle: float = -1.5
    height: float = -40.0
    tilt: float = -4.0
    sideways: float = -1.0
    # Smoothness.
    body_rates: float = -0.04
    bounce: float = -0.7
    slip: float = -0.2
    torque: float = -4e-4
    strain: float = -0.02
    action_rate: float = -0.025
    pose: float = -0.08
    fidget: float = -0.01
    # The paper's four.
    forward: float = 0.0
    energy: float = 0.0
    body_height: float = 0.0
    style: float = 0.0


class Rewards:
    def __init__(self, world: World, observer: Observer, fields: TerrainFields) -> None:
        self._world, self._observer, self._fields = world, observer, fields
        self._feet = np.zeros((world.count, 4, 3))

    def terms(self, action_change: Array, fresh: Array) -> dict[str, Array]:
        """Unweighted (n,) terms. `fresh` marks the robots on the first step of an episode."""
        physics, observer = self._world.physics, self._observer
        yaw, tilt = yaw_of(physics.pose[:, 3:]), tilt_matrix(physics.pose[:, 3:])
        feet = foot_positions(physics.joint_pos) @ tilt.transpose(0, 2, 1)
        spine = np.broadcast_to(_SPINE, (len(feet), *_SPINE.shape))
        under = self._fields.sample(physics.pose, np.hstack([feet[..., :2], spine]))
        to_safe = under[:, :4, TO_SAFE_X : TO_SAFE_Y + 1]
        ground = self._fields.sample(physics.pose, feet[..., :2] + to_safe)[..., HEIGHT]
        # Far from any foothold there is no ground to speak of.
        ground = np.where(ground < -0.7, -TRUNK_HEIGHT, ground)
        lift = feet[..., 2] - a1.FOOT_RADIUS - ground

        placed = rotate_z(feet, yaw[:, None]) + physics.pose[:, None, :3]
        moved = np.linalg.norm((placed - self._feet)[..., :2], axis=-1) * ~fresh[:, None]
        self._feet = placed

        half = GAIT_STEPS // 2
        swing = ((observer.gait_step < half)[:, None] == _FIRST_PAIR) & observer.stepping[:, None]
        swung = ((observer.gait_step % half + 1) / half)[:, None]
        wanted_lift = _SWING_LIFT * np.sin(np.pi * swung)
        swings_well = 1 - (wanted_lift - lift).clip(0, 0.04) / 0.04
        landing = np.where(swing, np.maximum(2 * swung - 1, physics.foot_contact), 1)

        heading = observer.heading - self._world.sensors.yaw_error
        velocity, speed = rotate_z(physics.velocity, -heading), observer.command[:, 0]
        standing = ~observer.stepping
        crowding = (1 - under[:, 4:, CLEARANCE].min(1) / _COMFORTABLE_CLEARANCE).clip(0)
        slope = (ground[:, :2].mean(1) - ground[:, 2:].mean(1)) / (2 * a1.HIP_X)
        strain = _excess(physics.joint_torque, _COMFORTABLE_TORQUE)
        strain += _excess(physics.joint_vel, _COMFORTABLE_JOINT_SPEED)
        pose_error = (physics.joint_pos - observer.drive.stand_pose) ** 2
        return {
            "speed": np.exp(-((velocity[:, 0] - speed) ** 2) / 0.08),
            "progress": np.where(speed > 0.05, velocity[:, 0] / speed.clip(0.05), 1).clip(-1, 1),
            "heading": np.exp(-(wrap_angle(heading - yaw) ** 2) / 0.1),
            "gait": np.where(swing, swings_well, physics.foot_contact).sum(1),
            "foothold": (landing * (np.linalg.norm(to_safe, axis=-1) / 0.06).clip(0, 1.5)).sum(1),
            "foot_in_hole": ((lift < -0.025) & (under[:, :4, HEIGHT] < ground - 0.1)).sum(1),
            "leg_contact": physics.leg_contacts.clip(0, 3),
            "obstacle": 2 * crowding,
            "height": (ground.mean(1) + TRUNK_HEIGHT).clip(-0.12, 0.12) ** 2,
            "tilt": tilt[:, 2, 1] ** 2 + 0.5 * (tilt[:, 2, 0] - 0.6 * slope.clip(-0.6, 0.6)) ** 2,
            "sideways": velocity[:, 1] ** 2,
            "body_rates": (physics.angular_velocity[:, :2] ** 2).sum(1)
            + (physics.angular_velocity[:, 2] - observer.command[:, 1]) ** 2,
            "bounce": physics.velocity[:, 2] ** 2,
            "slip": (moved * physics.foot_contact).sum(1) / 0.02,
            "torque": (physics.joint_torque**2).sum(1),
            "strain": strain,
            "action_rate": (action_change**2).sum(1),
            "pose": pose_error.sum(1) + 3 * pose_error[:, 0::3].sum(1),
            "fidget": standing * (physics.joint_vel**2).sum(1),
            "forward": np.minimum(physics.velocity[:, 0] / _PAPER_SPEED, 1),
            "energy": np.abs(physics.joint_torque * physics.joint_vel).sum(1),
            "body_height": np.abs(ground.mean(1) + _PAPER_HEIGHT),
        }


def net_reward(weighted: dict[str, Array], fell: Array) -> Array:
    """(n,) float32 for one control step, from its weighted terms and (n,) who fell."""
    total = np.sum(list(weighted.values()), 0)
    # Falling must never be a way out of penalties, so below zero they count for little.
    return (np.maximum(total, 0.1 * total) * CONTROL_PERIOD - fell).astype(np.float32)


def _excess(values: Array, bound: float) -> Array:
    return ((np.abs(values) - bound).clip(0) ** 2).sum(1)
