"""The config of a teacher or a student."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import RobotSpec, robot_named
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import check_lens, check_mount
from nvm_perception.files.configs import Count, Positive, Seed, Share, strict, with_changes
from nvm_sim_training.config.conditions import TRAINING_CONDITIONS, Conditions
from nvm_sim_training.config.sections import (
    CommandMix,
    PpoConfig,
    Steps,
    Updates,
    Volume,
    check_ranges,
)

FORMAT = 5
OWN_COURSES = "own"  # The terrain of the user's own course files.

Pitch = Annotated[float, Field(ge=-10, le=60)]
Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)
]

_TERRAINS = {
    **{"stages": 6.0, "stairs": 0.5, "stones": 11.0, "obstacles": 3.0, "flat": 1.5},
    **{"stairs_up": 7.0, "stairs_down": 5.0, "open_stairs": 9.0, "stairwell": 7.0, "ramp": 2.0},
    **{"rubble": 1.5, "step": 4.0, "benches": 5.0, "field_stones": 12.0, "furniture": 5.0},
    **{"dead_end": 7.0, "ledge": 0.0, "wall": 0.0, "anything": 0.3, "building": 3.0},
    **{"high_step": 1.5, "wide_gap": 1.0, "barrier": 0.3, "room": 1.0, "pallet": 12.0},
    **{"kerbs": 11.0, "tight_stairs": 17.0, "steep_ramp": 2.0, OWN_COURSES: 100.0},
}
_REWARDS = {
    # The task.
    **{"speed": 1.3, "steady_speed": 0.5, "progress": 1.5, "heading": 0.8, "gait": 0.3},
    # Where the feet and the body go.
    **{"foothold": -1.2, "foot_in_hole": -1.1, "stumble": -0.3, "leg_contact": -0.3},
    **{"crossed_legs": -1.0, "obstacle": -1.5, "near_miss": -1.5},
    **{"height": -30.0, "too_tall": -20.0, "tilt": -4.0},
    # Smoothness.
    **{"body_rates": -0.04, "bounce": -0.5, "slip": -0.4, "impact": -0.1, "torque": -4e-4},
    **{"strain": -0.015, "action_rate": -0.025, "pose": -0.08, "fidget": -0.01},
}


@dataclass(frozen=True)
class Task:
    """What is learned. A student takes all of it from its teacher."""

    robot: str | dict[str, Any] = "a1"  # A name, a description's path, or its values.
    drive: Drive = Drive()
    inputs: Literal["probes", "sparse-probes", "paper"] = "probes"  # What the teacher is shown.
    hidden: Widths = (512, 256)  # Layer widths of the actor, and of the critic.
    # Relative numbers of robots. `own` counts only when the run has course files.
    terrains: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = field(
        default_factory=_TERRAINS.copy
    )
    courses: str | None = None  # A folder of the user's own course files.
    conditions: Conditions = TRAINING_CONDITIONS  # The domain randomisation.
    commands: CommandMix = field(default_factory=CommandMix)
    rewards: dict[str, Annotated[float, Field(ge=-1000, le=1000)]] = field(
        default_factory=_REWARDS.copy
    )
    clips: str | None = None  # A file or folder of motions for `rewards.style`. By default a trot.
    fall_cost: Annotated[float, Field(ge=0, le=100)] = 15.0  # A second of good walking earns 5.
    # m/s, over which a halted robot steps to catch itself. One that marks time can creep at 0.1.
    catch_speed: Positive | None = 0.15
    map_error: Annotated[float, Field(ge=0, le=0.1)] = 0.009  # m by which true ground seems moved.
    # Whether a teacher feels its speed by the leg odometry, which sliding feet mislead.
    leg_odometry: bool = True

    @property
    def spec(self) -> RobotSpec:
        known = isinstance(self.robot, dict)
        return RobotSpec.from_values(self.robot) if known else robot_named(str(self.robot))


@strict
@dataclass(frozen=True)
class TrainingConfig(Task):
    """Steps are control steps, counted over all robots from the first run of these weights."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    robots: Annotated[int, Field(ge=1, le=131_072)] = 1024
    steps: Steps = 150_000_000
    variants: Annotated[int, Field(ge=1, le=100)] = 4  # Courses of each kind and difficulty.
    # The lowest difficulty from a step on, where 1 is the benchmark's. A robot that can walk learns
    # nothing of stepping stones from cracks, to which its falls would otherwise send it back.
    easiest: Share = 0.7
    easiest_from: Seed = 50_000_000
    course_steps: Steps = 6_000_000  # After which a teacher gets new courses.
    drill_share: Annotated[float, Field(ge=0, le=0.9)] = 0.35  # Of its robots, retrying failures.
    ppo: PpoConfig = field(default_factory=PpoConfig)
    anneal_from: Count | None = None  # The step from which rates fall. By default 60% of `steps`.
    # The result is a running mean of the weights over so many steps, or a fifth of a shorter run.
    averaged_steps: Seed = 3_000_000
    head_start: Seed = 400_000  # For which a new teacher first imitates a scripted trot.
    odometry_updates: Updates = Updates(count=1, batch=64, rate=1e-4, replay=8000)

    # The rest is a student's alone.
    memory: str = "field"
    shipped_memory: bool = True  # Whether a new `field` memory begins as the shipped one.
    frames: Annotated[int, Field(ge=2, le=32)] | None = None  # By default the memory's own,
    frame_spacing: Annotated[float, Field(ge=0, le=1)] | None = None  # like this, in m.
    frame_stride: Annotated[int, Field(ge=1, le=6)] = 1  # A cloned one reads one in so many frames.
    mount: Mount | None = None  # By default the robot's.
    # Degrees down. A share of the cameras takes any of these in place of the mount's pitch.
    pitches: tuple[Pitch, Pitch] = (-3.0, 38.0)
    pitched_share: Share = 0.5
    lens: Intrinsics | None = None  # The real camera, if it sees less than 87° by 58°.
    # Of the robots, beside `terrains`: at ledges and walls, which the guard's maps learn from.
    hazard_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    # The steps between which the student takes over the driving. One that draws maps then goes on
    # with PPO; by default it does so only if its task is not its teacher's.
    handover: tuple[Seed, Count] | None = None
    # As `drill_share`, for one that draws maps. It holds 2 MB more for each robot.
    student_drill_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    kept_stacks: Share = 0.4  # Of the frame stacks, for the replay buffer.
    memory_updates: Updates = Updates(count=20, batch=32, rate=1.5e-3, replay=4000)
    # For the paper's exact network and the baselines.
    cloning_updates: Updates = Updates(count=24, batch=24, rate=1e-3, replay=16_000)
    width: Annotated[int, Field(ge=1, le=8)] = 1  # Multiplies the channels of every layer.
    volume: Volume = field(default_factory=Volume)
    reconstruction_weight: Share = 0.01

    def __post_init__(self) -> None:
        self.ppo.check_fits(self.robots)
        check_ranges(self, "pitches", "handover")
        if self.mount:
            check_mount(self.mount)
        if self.lens:
            check_lens(self.lens)
        if not any(self.rewards.values()):
            raise InputError("rewards: one weight at least must not be zero")

    def changed(self, changes: dict[str, Any], source: object) -> "TrainingConfig":
        """With some nested values replaced. Errors name `source`.

        Among `terrains` or `rewards`, the key `others` sets all that are not named.
        """
        changes = dict(changes)
        for key in ("terrains", "rewards"):
            if isinstance(named := changes.get(key), dict) and "others" in named:
                changes[key] = dict.fromkeys(getattr(self, key), named["others"]) | named
                del changes[key]["others"]
        if isinstance(named := changes.get("commands"), dict):
            changes["commands"] = self.commands.with_room_for(named)
        return with_changes(self, changes, source)

    def rate_share(self, steps_taken: int) -> float:
        """The share of each learning rate that is left."""
        first = min(self.anneal_from or 0.6 * self.steps, self.steps - 1)
        return float(np.interp(steps_taken, [first, self.steps], [1, 0.1]))

    def student_share(self, steps_taken: int) -> float:
        """How much of the driving is the student's."""
        return float(np.interp(steps_taken, self.handover, [0, 1])) if self.handover else 0.0
