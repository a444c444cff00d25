"""From joint targets to torque: late, off zero, weak, and weaker at speed."""

from typing import Any

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from nvm_control.robot.spec import RobotSpec
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco.model import PHYSICS_STEP

MOTOR_FIELDS = ("dof_damping", "dof_frictionloss", "actuator_forcerange")

_QUEUE = 32  # Substeps of targets that are kept: more than the longest delay.


@cached(numba.njit)
def _delayed(
    queue: Array, clock: int, targets: Array, delays: Array, zeros: Array, substeps: int
) -> Array:
    """Push (n, 12) targets into the rings. Returns (n, substeps, 12) true angles to hold."""
    held = np.empty((len(targets), substeps, 12))
    for robot in range(len(targets)):
        for substep in range(substeps):
            now, then = (clock + substep) % _QUEUE, (clock + substep - delays[robot]) % _QUEUE
            for joint in range(12):
                queue[robot, now, joint] = targets[robot, joint]
                held[robot, substep, joint] = queue[robot, then, joint] - zeros[robot, joint]
    return held


class Motors:
    def __init__(self, count: int, robot: RobotSpec) -> None:
        self.delay_substeps = np.zeros(count, int)
        self.zero = np.zeros((count, 12))  # rad that a motor reads over its true angle.
        self._robot, self._clock, self._queue = robot, 0, np.zeros((count, _QUEUE, 12))
        self._gain_factors, self._strength = np.ones((2, count, 12)), np.ones((count, 1))
        self._sagging, self._reporting_asked = np.zeros((2, count), bool)

    def randomise(self, batch: Any, robots: Array, conditions: Conditions, rng: Generator) -> None:
        n, error = len(robots), conditions.gain_error
        strength = rng.uniform(*conditions.motor_strength, (n, 1))
        self._gain_factors[:, robots] = strength * rng.uniform(1 - error, 1 + error, (2, n, 12))
        self._strength[robots] = np.minimum(strength, 1)
        limit = self._strength[robots, None] * batch.model.actuator_forcerange
        batch.expand("actuator_forcerange")[robots] = limit
        shortest, longest = (round(t / PHYSICS_STEP) for t in conditions.action_delay)
        self.delay_substeps[robots] = rng.integers(shortest, longest + 1, n)
        friction, zero = conditions.joint_friction, conditions.joint_zero_error
        # What is off draws nothing, so a seed gives the episodes that it gave before it existed.
        dry = rng.uniform(*friction, (n, 1)) if friction[1] else 0
        batch.expand("dof_frictionloss")[robots, 6:] = dry
        self.zero[robots] = rng.uniform(-zero, zero, (n, 12)) if zero else 0
        self._sagging[robots] = conditions.torque_falls_with_speed
        self._reporting_asked[robots] = conditions.reports_asked_torque

    def hold(self, robots: Array, joint_pos: Array) -> None:
        """As if they had always been told to hold these (k, 12) true angles."""
        self._queue[robots] = (joint_pos + self.zero[robots])[:, None]

    def command(
        self, batch: Any, targets: Array, kp: ArrayLike, kd: ArrayLike, substeps: int
    ) -> Array:
        """Set the gains and limits. Returns the (n, substeps, 12) controls for the batch."""
        stiffness = self._gain_factors[0] * kp
        batch.expand("actuator_gainprm")[..., 0] = stiffness
        batch.expand("actuator_biasprm")[..., 1] = -stiffness
        batch.expand("actuator_biasprm")[..., 2] = -self._gain_factors[1] * kd
        if (sagging := self._sagging).any():
            limits = np.stack(self._robot.torque_range(batch.qvel[sagging, 6:]), -1)
            batch.expand("actuator_forcerange")[sagging] = self._strength[sagging, None] * limits
        targets = np.ascontiguousarray(targets, float)
        held = _delayed(self._queue, self._clock, targets, self.delay_substeps, self.zero, substeps)
        self._clock += substeps
        return held

    def reported(
        self, batch: Any, given: Array, held: Array, kp: ArrayLike, kd: ArrayLike
    ) -> Array:
        """The (n, 12) torques that the motors report after a step towards `held` angles."""
        if not self._reporting_asked.any():
            return given
        asked = (held - batch.qpos[:, 7:]) * kp - batch.qvel[:, 6:] * kd
        asked = asked.clip(-self._robot.max_torque, self._robot.max_torque)
        return np.where(self._reporting_asked[:, None], asked, given)
