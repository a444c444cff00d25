"""What a program needs to drive, build courses and evaluate. It imports no torch and no ROS.

`docs/research.md` describes these names, and `examples/` uses each.
"""

from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.state import RobotState
from nvm_control.rounds.follower import RoundFollower
from nvm_control.rounds.recorder import RoundRecorder
from nvm_control.rounds.round import Round
from nvm_perception.camera import Intrinsics
from nvm_perception.files.calibration import read_calibration
from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.terrain.builders import block, course_of, moved, ramp, stairs
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.generators import Variation, generate

__all__ = [
    "CONTROL_PERIOD",
    "JOINT_NAMES",
    "Course",
    "Intrinsics",
    "Policy",
    "RobotState",
    "Round",
    "RoundFollower",
    "RoundRecorder",
    "Trial",
    "Variation",
    "block",
    "course_of",
    "evaluate",
    "generate",
    "moved",
    "ramp",
    "read_calibration",
    "stairs",
]
