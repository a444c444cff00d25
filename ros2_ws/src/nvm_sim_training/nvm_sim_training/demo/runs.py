"""Who walks in a demo: a policy, or a teacher."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nvm_control.guard.envelope import BUILDINGS
from nvm_control.policy.policy import Policy
from nvm_control.robot.spec import RobotSpec, robot_named
from nvm_perception.files.calibration import Calibration
from nvm_sim_training.demo.walkers import PolicyWalker, TeacherWalker, Walker
from nvm_sim_training.evaluation.runs import runnable


@dataclass(frozen=True)
class Teacher:
    run: str
    robot: RobotSpec | None


@contextmanager
def open_policy(
    name: Path | None, robot: str | None, calibration: Calibration | None
) -> Iterator[Policy | Teacher]:
    with runnable(name) as (policy, teacher):
        if teacher:
            yield Teacher(teacher, robot_named(robot) if robot else None)
        else:
            yield Policy(policy, calibration, robot)


def default_terrain(policy: Policy | Teacher) -> str:
    """The showcase is part of a building, and ends at a ledge."""
    return (
        "showcase"
        if isinstance(policy, Policy) and policy.envelope.step >= BUILDINGS.step
        else "stairs"
    )


def walker_for(
    terrain: str, seed: int, policy: Policy | Teacher, calibration: Calibration | None = None
) -> Walker:
    if isinstance(policy, Teacher):
        return TeacherWalker(terrain, seed, policy.run, policy.robot)
    return PolicyWalker(terrain, seed, policy, calibration)
