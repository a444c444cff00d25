"""How whole robots follow commands on a bare floor, under the field's conditions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array, rotate_z, wrap_angle, yaw_of
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.evaluation.worker import as_finished
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import course_of

Command = tuple[float, float, float]  # Forward in m/s, turn in rad/s, leftward in m/s.

STEADY: tuple[Command, ...] = (
    *((forward, 0.0, 0.0) for forward in (-0.3, -0.1, 0.1, 0.2, 0.4, 0.7, 1.0)),
    *((0.0, 0.0, leftward) for leftward in (-0.3, -0.1, 0.1, 0.3)),
    *((0.0, turn, 0.0) for turn in (-1.0, -0.5, 0.5, 1.0)),
)
MAX_DRIFT = 0.03  # m/s, while turning on the spot

_SETTLING, _MEASURED = 2.5, 5.0  # s
_BATCH, _STREAM = 16, 0xF100
_FLOOR = course_of("floor", [floor(0, (-700, 700), (-700, 700))])


@dataclass(frozen=True)
class Following:
    command: Command
    measured: Command  # The mean over time and robots, in the trunk's level frame.
    worst_error: float  # m/s, of any one robot's mean velocity.
    falls: int
    held: bool  # The mean is within 0.05 m/s or 10%, or on the spot within `MAX_DRIFT`.


@dataclass(frozen=True)
class _Job:
    trial: Trial
    number: int
    count: int
    seconds: float
    command: Command | None  # None for random ones.


def _random_commands(rng: Generator, count: int) -> Array:
    """A third of the parts are zero, so halts and pure turns are among them."""
    commands = rng.uniform(COMMAND_LIMITS.lower, COMMAND_LIMITS.upper, (count, 3))
    return commands * (rng.random((count, 3)) > 1 / 3)


def _run(job: _Job) -> tuple[Array, Array]:
    """(n, 3) each robot's mean motion once it has settled, like a command, and (n,) its falls."""
    rng = np.random.default_rng([job.trial.seed, job.number, _STREAM])
    # The guard would refuse to go backwards or sideways, over ground that it has not seen.
    trial = replace(job.trial, conditions=job.trial.field_conditions, guard=False)
    world, driver = student_start(trial, [_FLOOR] * job.count, rng)
    robots, physics, fell = WholeRobots(world, driver), world.physics, np.zeros(job.count, bool)
    commands, moved = np.zeros((2, job.count, 3))
    commands[:], changes = job.command or 0, np.zeros(job.count)
    for step in range(round(job.seconds / CONTROL_PERIOD)):
        now, before = step * CONTROL_PERIOD, physics.pose.copy()
        if job.command is None:
            due = changes <= now
            commands[due] = _random_commands(rng, due.sum())
            changes[due] = now + rng.uniform(0.5, 5, due.sum())
        robots.step(step, commands, np.flatnonzero(~fell))
        fell |= physics.fallen()
        if fell.all():
            break
        if now >= _SETTLING:
            yaw = yaw_of(before[:, 3:])
            moved[:, ::2] += rotate_z(physics.pose[:, :2] - before[:, :2], -yaw)
            moved[:, 1] += wrap_angle(yaw_of(physics.pose[:, 3:]) - yaw)
    return moved / _MEASURED, fell


def following(command: Command, motions: Array, fell: Array) -> Following:
    mean, wanted = motions.mean(0), np.array(command[::2])
    speed = float(np.hypot(*wanted))
    bound = max(0.05, 0.1 * speed) if speed else MAX_DRIFT
    turning = abs(mean[1] - command[1]) <= max(0.1, 0.2 * abs(command[1]))
    held = np.hypot(*mean[::2] - wanted) <= bound and turning and not fell.any()
    worst = round(float(np.linalg.norm(motions[:, ::2] - wanted, axis=1).max()), 3)
    forward, turn, leftward = (mean.round(3) + 0.0).tolist()
    return Following(command, (forward, turn, leftward), worst, int(fell.sum()), bool(held))


def floor_trial(
    trial: Trial,
    steady_robots: int,
    random_robots: int,
    seconds: float,
    on_progress: Callable[[float], None] = lambda _share: None,
    steady: tuple[Command, ...] = STEADY,
) -> Iterator[tuple[list[Following], list[bool]]]:
    """So far: how each steady command is followed, and who fell in `seconds` of random commands."""
    jobs = [
        _Job(trial, number, steady_robots, _SETTLING + _MEASURED, command)
        for number, command in enumerate(steady)
    ]
    for first in range(0, random_robots, _BATCH):
        jobs.append(_Job(trial, len(jobs), min(_BATCH, random_robots - first), seconds, None))
    for done in as_finished(_run, jobs, on_progress, [job.count * job.seconds for job in jobs]):
        followed = [following(job.command, *result) for job, result in done if job.command]
        yield followed, [bool(one) for job, (_, fell) in done if not job.command for one in fell]
