"""What `--policy` names: an exported policy, or a run, which may still be training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from nvm_control.policy.policy import Policy, find_policy
from nvm_control.robot.spec import RobotSpec, robot_named
from nvm_perception.files.calibration import Calibration
from nvm_sim_training.demo.walkers import PolicyWalker, TeacherWalker, Walker


@dataclass(frozen=True)
class Teacher:
    run: str
    robot: RobotSpec | None


def _is_a_run(path: Path) -> bool:
    exported = (path / "policy.onnx").exists()
    return path.is_file() or (not exported and (path / "checkpoint.pt").is_file())


@contextmanager
def open_policy(
    name: Path | None, robot: str | None, calibration: Calibration | None
) -> Iterator[Policy | Teacher]:
    """A student's run is exported to a folder that lasts as long as the context."""
    if not _is_a_run(path := find_policy(name, robot or "a1")):
        yield Policy(name, calibration, robot)
        return
    from nvm_sim_training.training.checkpoint import load_checkpoint
    from nvm_sim_training.training.exporting import export_student

    checkpoint = load_checkpoint(path, None)
    if checkpoint["kind"] == "teacher":
        yield Teacher(str(path), robot_named(robot) if robot else None)
        return
    with TemporaryDirectory() as folder:
        export_student(checkpoint, Path(folder))
        yield Policy(folder, calibration, robot)


def default_terrain(policy: Policy | Teacher) -> str:
    """The showcase ends at a ledge, so it is for a policy that has a guard."""
    return "showcase" if isinstance(policy, Policy) and policy.hazards else "stairs"


def walker_for(
    terrain: str, seed: int, policy: Policy | Teacher, calibration: Calibration | None = None
) -> Walker:
    if isinstance(policy, Teacher):
        return TeacherWalker(terrain, seed, policy.run, policy.robot)
    return PolicyWalker(terrain, seed, policy, calibration)
