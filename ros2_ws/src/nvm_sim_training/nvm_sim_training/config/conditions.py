"""The ranges from which each episode draws its robot, its delays and its sensor errors."""

from dataclasses import dataclass, replace

from nvm_perception.errors import InputError

Range = tuple[float, float]

FOCAL_LENGTH, BASELINE = 214.0, 0.05  # px and m, of a D435 at 424x240

_BOUNDS = {
    "friction": (0.01, 5),
    "contact_time": (0.005, 0.1),
    "payload": (-3, 10),
    "mass_centre_error": (0, 0.2),
    "link_mass_error": (0, 0.9),
    "gain_error": (0, 0.9),
    "motor_strength": (0.1, 2),
    "joint_damping": (0, 5),
    "action_delay": (0, 0.1),
    "depth_delay": (0, 0.5),
    "mount_angle_error": (0, 30),
    "mount_position_error": (0, 0.1),
    "depth_noise": (0, 0.2),
    "depth_holes": (0, 0.9),
    "joint_friction": (0, 5),
    "joint_zero_error": (0, 0.2),
    "foot_give": (0, 0.02),
    "leg_length_error": (0, 0.2),
    "mount_pitch_error": (0, 30),
    "stamp_error": (0, 0.5),
    "depth_scale_error": (0, 0.2),
    "disparity_noise": (0, 2),
    "edge_fattening": (0, 10),
    "false_points": (0, 0.1),
}


@dataclass(frozen=True)
class Conditions:
    """The defaults are the benchmark's. Pairs are uniform ranges; single errors are ± bounds."""

    friction: Range = (0.5, 1.2)
    contact_time: Range = (0.01, 0.02)  # s. MuJoCo's `solref`: larger is softer.
    payload: Range = (0.0, 0.0)  # kg, added to the trunk.
    mass_centre_error: float = 0.0  # m, of the trunk.
    link_mass_error: float = 0.0  # Share of each leg link's mass.
    gain_error: float = 0.0  # Share of Kp and of Kd, for each motor.
    motor_strength: Range = (1.0, 1.0)  # Scales the torque and its limit.
    joint_damping: Range = (0.01, 0.01)  # N·m·s/rad
    action_delay: Range = (0.0, 0.02)  # s
    depth_delay: Range = (0.05, 0.1)  # s
    mount_angle_error: float = 1.0  # Degrees, about each axis.
    mount_position_error: float = 0.005  # m, along each axis.
    depth_noise: Range = (0.01, 0.01)  # Standard deviation, as a share of the range.
    depth_holes: Range = (0.05, 0.05)  # Share of pixels lost, in patches.
    joint_friction: Range = (0.0, 0.0)  # N·m, dry.
    torque_falls_with_speed: bool = False  # Along the robot's torque-speed curve.
    reports_asked_torque: bool = False  # In place of the torque that the motor gave.
    joint_zero_error: float = 0.0  # rad. The motor's own loop and its readings share it.
    foot_give: Range = (0.0, 0.0)  # m that a foot sinks under the standing robot.
    leg_length_error: float = 0.0  # Share of every thigh's and calf's described length.
    filtered_orientation: bool = False  # From the noisy gyro and accelerometer, not the truth.
    mount_pitch_error: float = 0.0  # Degrees. Replaces `mount_angle_error` in pitch, if larger.
    stamp_error: float = 0.01  # s
    depth_scale_error: float = 0.0  # Share of every range.
    own_legs: bool = False  # Whether the camera sees them.
    stereo: bool = False  # Shadows, the invalid left band, and the three errors below.
    disparity_noise: Range = (0.08, 0.16)  # Standard deviation, in pixels of 424 across.
    edge_fattening: Range = (1.0, 3.0)  # Pixels of 424 across.
    false_points: Range = (0.0005, 0.003)  # Share of pixels.

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _BOUNDS.items():
            value = getattr(self, name)
            low, high = value if isinstance(value, tuple) else (value, value)
            if not lowest <= low <= high <= highest:
                raise InputError(
                    f"{name} is {value}: it must lie, low end first, in {lowest}..{highest}"
                )


FIELD_CONDITIONS = Conditions(
    friction=(0.5, 1.1),
    payload=(0.0, 2.0),
    motor_strength=(0.8, 1.0),
    action_delay=(0.0, 0.03),
    depth_delay=(0.05, 0.15),
    mount_position_error=0.01,
    depth_noise=(0.0, 0.0),
    joint_friction=(0.1, 1.0),
    torque_falls_with_speed=True,
    reports_asked_torque=True,
    joint_zero_error=0.02,
    foot_give=(0.0, 0.008),
    leg_length_error=0.04,
    filtered_orientation=True,
    mount_pitch_error=3.0,
    stamp_error=0.02,
    depth_scale_error=0.02,
    own_legs=True,
    stereo=True,
)

# Each range reaches past the benchmark's.
TRAINING_CONDITIONS = replace(
    FIELD_CONDITIONS,
    friction=(0.33, 1.15),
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
