"""The config of a field teacher, and of its student."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import RobotSpec, robot_named
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import check_mount
from nvm_perception.files.configs import Count, Positive, Seed, Share, strict
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.field.joystick import Orders
from nvm_sim_training.field.rewards import WEIGHTS
from nvm_sim_training.teacher.config import PpoConfig, Widths
from nvm_sim_training.training.config import Robots, Steps
from nvm_sim_training.training.learner import Updates

Pitch = Annotated[float, Field(ge=-10, le=60)]
Weight = Annotated[float, Field(ge=-1000, le=1000)]

# Each range reaches past the benchmark's.
WIDE_CONDITIONS = replace(
    FIELD_CONDITIONS,
    friction=(0.42, 1.25),
    contact_time=(0.008, 0.035),
    payload=(-0.5, 2.8),
    mass_centre_error=0.02,
    link_mass_error=0.12,
    gain_error=0.1,
    motor_strength=(0.76, 1.08),
    joint_damping=(0.0, 0.15),
    action_delay=(0.0, 0.036),
    depth_delay=(0.04, 0.2),
    depth_noise=(0.0, 0.013),
    depth_holes=(0.0, 0.12),
    joint_friction=(0.0, 1.1),
    joint_zero_error=0.024,
    foot_give=(0.0, 0.009),
    leg_length_error=0.045,
    mount_angle_error=1.3,
    mount_position_error=0.012,
    mount_pitch_error=3.3,
    stamp_error=0.022,
    depth_scale_error=0.024,
    disparity_noise=(0.02, 0.25),
    edge_fattening=(0.0, 3.5),
    false_points=(0.0, 0.005),
)

TERRAIN_SHARES = {
    **{"stages": 4.0, "stairs": 2.0, "stones": 7.0, "obstacles": 5.0, "flat": 5.0},
    **{"stairs_up": 7.0, "stairs_down": 7.0, "open_stairs": 7.0, "stairwell": 6.0, "ramp": 3.0},
    **{"rubble": 3.0, "step": 6.0, "benches": 5.0, "field_stones": 7.0, "furniture": 3.0},
    **{"dead_end": 3.0, "ledge": 0.5, "wall": 0.5, "anything": 2.0, "building": 7.0},
    **{"high_step": 3.0, "wide_gap": 3.0, "barrier": 2.0, "room": 2.0, "pallet": 4.0},
    **{"kerbs": 4.0, "own": 100.0},
}

_PPO = PpoConfig(discount=0.99, last_noise=0.25, noise_steps=100_000_000)


@strict
@dataclass(frozen=True)
class FieldConfig:
    format: Literal[1, 2] = 2  # A file that says 2 chooses this trainer.
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    robot: str | dict[str, Any] = "a1"  # A name, a description's path, or its values.
    robots: Robots = 1024
    steps: Steps = 100_000_000  # Control steps in all; schedules run over them.
    # Relative numbers of robots. `own` counts only when the run has course files.
    terrains: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = field(
        default_factory=TERRAIN_SHARES.copy
    )
    variants: Annotated[int, Field(ge=1, le=100)] = 3  # Courses of each kind and difficulty.
    # The lowest difficulty, where 1 is the benchmark's. A robot that can walk learns nothing of
    # stepping stones from cracks, to which its falls would otherwise send it back.
    easiest: Share = 0.0
    courses: str | None = None  # A folder of the user's own course files.
    conditions: Conditions = WIDE_CONDITIONS
    commands: Orders = field(default_factory=Orders)
    hidden: Widths = (512, 256, 128)  # Layer widths of the actor, and of the critic.
    drive: Drive = Drive()
    catch_speed: Positive | None = None  # m/s, over which a halted robot steps to catch itself.
    ppo: PpoConfig = _PPO
    rewards: dict[str, Weight] = field(default_factory=WEIGHTS.copy)
    fall_cost: Annotated[float, Field(ge=0, le=100)] = 2.0  # A second of good walking earns 5.
    map_error: Annotated[float, Field(ge=0, le=0.1)] = 0.012  # m by which true ground seems moved.
    # Whether a teacher feels its speed by the shipped leg odometry, which sliding feet mislead.
    leg_odometry: bool = False
    anneal_from: Count | None = None  # The step from which rates fall. By default 60% of `steps`.
    # Control steps for which a new teacher first imitates the shipped classic one.
    head_start: Seed = 600_000
    # The steps between which a teacher has lessons in stepping stones, in place of PPO.
    lessons: tuple[Seed, Seed] = (0, 0)

    # The rest is the student's alone.
    memory: str = "field"
    mount: Mount | None = None  # By default the robot's.
    # Degrees down. A share of the cameras takes any of these in place of the mount's pitch.
    pitches: tuple[Pitch, Pitch] = (-3.0, 38.0)
    pitched_share: Share = 0.5
    lens: Intrinsics | None = None  # The real camera, if it sees less than 87° by 58°.
    # The steps between which the robots change over, from the true ground to their memory.
    handover: tuple[Seed, Count] = (1_000_000, 2_000_000)
    kept_stacks: Share = 0.1  # Those that the memory learns from.
    memory_updates: Updates = Updates(count=12, batch=24, rate=1.5e-3, replay=6000)
    odometry_updates: Updates = Updates(count=6, batch=64, rate=1e-3, replay=8000)

    FIXED: ClassVar[tuple[str, ...]] = ("memory", "hidden")  # Keys that the weights depend on.

    def __post_init__(self) -> None:
        self.ppo.check_fits(self.robots, self.ppo.rollout_steps)
        if self.mount:
            check_mount(self.mount)
        for name in ("pitches", "handover", "lessons"):
            if getattr(self, name)[0] > getattr(self, name)[1]:
                raise InputError(f"`{name}` must start with the lower end")
        if not any(self.rewards.values()):
            raise InputError("rewards: one weight at least must not be zero")

    @property
    def spec(self) -> RobotSpec:
        known = isinstance(self.robot, dict)
        return RobotSpec.from_values(self.robot) if known else robot_named(str(self.robot))

    def for_fine_tuning(self, steps_taken: int) -> Self:
        """The settings under which a run of `steps_taken` goes on as a new one."""
        return replace(
            self, steps=steps_taken + 10_000_000, anneal_from=max(steps_taken, 1), courses=None
        )

    def rate_share(self, steps_taken: int) -> float:
        """The share of each learning rate that is left."""
        first = min(self.anneal_from or 0.6 * self.steps, self.steps - 1)
        return float(np.interp(steps_taken, [first, self.steps], [1, 0.1]))
