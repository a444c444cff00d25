"""The policy's view of its own body and of its command."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nvm_control.policy.stance import Stance
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, tilt_matrix, wrap_angle, yaw_of

GAIT_STEPS = 24  # Control steps in one trot cycle. FR and RL swing in its first half.

Layout = Sequence[tuple[str, int, float]]  # Name, size and the factor on its SI value.

LAYOUT = (
    ("up", 3, 2.0),  # The vertical in the trunk's frame, less (0, 0, 1).
    ("gyro", 3, 0.3),
    ("joint_pos", 12, 2.0),  # Less the stand pose.
    ("joint_vel", 12, 0.1),
    ("last_action", 12, 0.5),  # After the limits.
    ("feet", 12, 8.0),  # In the level frame, less their places in the stand pose.
    ("velocity", 3, 2.0),  # Of the trunk, in the level frame.
    ("command", 3, 2.0),  # Forward, turn and leftward, after the ramp.
    ("heading_error", 1, 2.0),
    ("clock", 2, 1.0),  # Sine and cosine of the gait's phase; both zero while standing.
)
_ENDS = np.cumsum([size for _, size, _ in LAYOUT]).tolist()
TERMS = {name: slice(end - size, end) for (name, size, _), end in zip(LAYOUT, _ENDS, strict=True)}
SCALES = {name: scale for name, _, scale in LAYOUT}
OBSERVATION_SIZE = _ENDS[-1]

_PARTS = (("forward", "m/s"), ("turn", "rad/s"), ("leftward", "m/s"))
COMMAND_RAMP = np.array([1.5, 4.0, 1.5]) * CONTROL_PERIOD  # For each control step.
MAX_HEADING_ERROR = 0.8  # rad. A robot that is held or carried must not wind up a turn.
SWAY_SMOOTHING = 0.15  # Of the trunk's speed over the ground, for each control step.
# m from the trunk's centre to its front or its rear feet, below which it tips too slowly to notice.
LEAST_SUPPORT = 0.065


@dataclass(frozen=True)
class CommandLimits:
    """Of the forward speed, the turn rate and the leftward speed, in m/s and rad/s."""

    lower: tuple[float, ...]
    upper: tuple[float, ...]

    def __post_init__(self) -> None:
        if not len(self.lower) == len(self.upper) == 3 or not all(
            -np.inf < low <= 0 <= high < np.inf
            for low, high in zip(self.lower, self.upper, strict=True)
        ):
            raise InputError("command_limits must be three lower and three upper ones, around zero")

    def cut(self, command: Array) -> Array:
        """(n, 3) within the limits, from (n, 2) or (n, 3). A command with a NaN is a halt."""
        command = np.asarray(command, float)
        if command.ndim != 2 or command.shape[1] not in (2, 3):
            raise InputError(f"commands have shape {command.shape}, not (n, 2) or (n, 3)")
        full = np.zeros((len(command), 3))
        full[:, : command.shape[1]] = command
        full[~np.isfinite(full).all(1)] = 0
        return np.minimum(np.maximum(full, self.lower), self.upper)

    def describe_cut(self, command: Array) -> str:
        """A sentence if one robot's (3,) command is past the limits, and else an empty string."""
        cut = [
            f"{part} from {low:g} to {high:g} {unit}"
            for (part, unit), value, low, high in zip(
                _PARTS, command, self.lower, self.upper, strict=True
            )
            if not low - 1e-3 <= value <= high + 1e-3
        ]
        return f"the command is cut to the policy's limits: {', '.join(cut)}" if cut else ""


COMMAND_LIMITS = CommandLimits((-0.3, -1.0, -0.3), (1.0, 1.0, 0.3))


def check_layout(layout: Layout) -> None:
    sizes = {name: (2, 3) if name == "command" else (size,) for name, size, _ in LAYOUT}
    for name, size, scale in layout:
        if name not in sizes:
            raise InputError(f"there is no observation term {name!r} (valid: {', '.join(sizes)})")
        if size not in sizes[name] or not np.isfinite(scale):
            raise InputError(f"the term {name} cannot have size {size} and scale {scale}")


class Observer:
    """Builds the observations of n robots, and keeps the state that they depend on."""

    def __init__(
        self,
        count: int,
        drive: Drive,
        robot: RobotSpec,
        layout: Layout = LAYOUT,
        limits: CommandLimits = COMMAND_LIMITS,
        starts_in_place: bool = True,
        catch_speed: float | None = None,
        holds_stance: bool = False,
    ) -> None:
        """With `starts_in_place`, a walk starts from the legs as they are, not the stand pose.

        With a `catch_speed`, a robot that is told to stand steps to catch itself: while it moves
        over that many m/s, or while its weight is nearly past its front or its rear feet.
        With `holds_stance`, a `Stance` adds to the targets, and the policy is not told of it.
        """
        check_layout(layout)
        self.drive, self.layout, self.limits, self.robot = drive, layout, limits, robot
        self._starts_in_place, self._catch_speed = starts_in_place, catch_speed
        self._sway, self._toppling = np.zeros((count, 2)), np.zeros(count, bool)
        parts = next((size for name, size, _ in layout if name == "command"), 2)
        self.command = np.zeros((count, parts))
        self.heading = np.zeros(count)  # Where each robot should face, as its IMU counts yaw.
        self.gait_step = np.zeros(count, int)
        self.stepping = np.zeros(count, bool)
        self.targets = np.tile(drive.stand_pose, (count, 1))
        self._fresh = np.ones(count, bool)
        self._stance = Stance(count, robot) if holds_stance else None
        self._added = np.zeros((count, 12))  # rad
        self._stand_feet = foot_positions(np.array([drive.stand_pose]), robot)

    def reset(self, robots: Array) -> None:
        """Start these robots from standing. Each holds the heading of its next state."""
        self.command[robots] = self._sway[robots] = 0
        self.gait_step[robots] = 0
        self.stepping[robots] = self._toppling[robots] = False
        self.targets[robots] = self.drive.stand_pose
        self._fresh[robots] = True
        if self._stance:
            self._stance.reset(robots)

    def observe(self, state: RobotState, velocity: Array, command: Array) -> Array:
        """Advance one control step and return the layout's terms as (n, size) float32.

        `velocity` is (n, 3) m/s in the level frame; `command` is (n, 2) or (n, 3): forward
        in m/s, turn in rad/s, and leftward in m/s.
        """
        tilt = tilt_matrix(state.orientation)
        feet = foot_positions(state.joint_pos, self.robot) @ tilt.transpose(0, 2, 1)
        if self._catch_speed:
            self._sway += SWAY_SMOOTHING * (velocity[:, :2] - self._sway)
            support = np.minimum(feet[:, :2, 0].mean(1), -feet[:, 2:, 0].mean(1))
            swaying = np.hypot(*self._sway.T) > self._catch_speed
            self._toppling = swaying | (support < LEAST_SUPPORT)
        self._follow(command)
        if self._stance:
            torques = self._stance.torques(state.joint_pos, tilt, feet, self.stepping)
            self._added = torques / self.drive.kp
        if self._starts_in_place and self._fresh.any():
            # These targets carry the present load under the policy's gains.
            holding = state.joint_pos + state.joint_torque / self.drive.kp
            self.targets[self._fresh] = holding[self._fresh]
        phase = 2 * np.pi * (self.gait_step + 0.5) / GAIT_STEPS
        parts = {
            "up": tilt[:, 2] - [0, 0, 1],
            "gyro": state.gyro,
            "joint_pos": state.joint_pos - self.drive.stand_pose,
            "joint_vel": state.joint_vel,
            "last_action": self.drive.actions(self.targets),
            "feet": (feet - self._stand_feet).reshape(-1, 12),
            "velocity": velocity,
            "command": self.command,
            "heading_error": self._steer(yaw_of(state.orientation))[:, None],
            "clock": np.stack([np.sin(phase), np.cos(phase)], -1) * self.stepping[:, None],
        }
        terms = [parts[name] * scale for name, _, scale in self.layout]
        return np.concatenate(terms, 1, dtype="f4")

    def act(self, actions: Array, state: RobotState) -> Array:
        """Turn (n, 12) actions into limited joint targets, which the next observation holds."""
        wanted, last = self.drive.targets(actions) + self._added, self.targets + self._added
        sent = self.drive.limit(wanted, last, state, self.robot)
        self.note_sent(sent)
        return sent

    def note_sent(self, targets: Array) -> None:
        """The motors got these (n, 12) targets after the last observation."""
        self.targets[:] = targets - self._added

    def skip(self, steps: int) -> None:
        """Let the gait run on over steps that were missed. A halting robot's stops as it would."""
        for _ in range(steps):
            self._follow(self.command)

    @property
    def planted(self) -> Array:
        """(n,) whether the gait has all four feet down: standing, or between two swings."""
        return self.gait_step % (GAIT_STEPS // 2) == 0

    def _follow(self, command: Array) -> None:
        parts = self.command.shape[1]
        command, ramp = self.limits.cut(command)[:, :parts], COMMAND_RAMP[:parts]
        self.command = np.clip(command, self.command - ramp, self.command + ramp)
        self.gait_step = (self.gait_step + self.stepping) % GAIT_STEPS
        # The clock stops only between swings, with all four feet down.
        self.stepping = ~self.planted | (np.abs(self.command).max(1) > 0.01) | self._toppling

    def _steer(self, yaw: Array) -> Array:
        self.heading[self._fresh] = yaw[self._fresh]
        self._fresh[:] = False
        error = wrap_angle(self.heading + self.command[:, 1] * CONTROL_PERIOD - yaw)
        error = np.clip(error, -MAX_HEADING_ERROR, MAX_HEADING_ERROR)
        self.heading = yaw + error
        return error
