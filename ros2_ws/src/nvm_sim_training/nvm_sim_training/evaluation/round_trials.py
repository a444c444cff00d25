"""Whole robots that are taught rounds, and others that repeat them, under the benchmark's rules."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from nvm_control.rounds.follower import PATIENCE, RoundFollower
from nvm_control.rounds.recorder import RoundRecorder
from nvm_control.rounds.round import Round
from nvm_control.rounds.status import State, Visit
from nvm_perception.geometry import Array, yaw_of
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.joystick import Joystick
from nvm_sim_training.evaluation.judge import BRUSHED, Judge, time_allowed
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.terrain.course import SAME_STOREY, Course
from nvm_sim_training.terrain.offices import Errand

REACHED, WRONG = 0.3, 1.0  # m from a place
WRONG_ARRIVAL, STOPPED = "a wrong arrival", "stopped"

_START_OFFSET, _START_YAW = 0.3, np.radians(15)
_AMPLE = 5  # Times what it took, where the benchmark sets no time.
_NO_FINISH = 1e4  # m
_SAMPLED = 10  # Control steps between the points of a walked path.
_STUCK, _STUCK_WITHIN = 20.0, 0.1  # s and m, after which the person who teaches gives up.

# Called after each step, with the robots and their recorders or followers. False ends the walks.
Onlooker = Callable[[WholeRobots, Sequence[Any]], bool]


@dataclass
class Outing:
    """One robot's walk. Places are the trunk's true ones."""

    cause: str = ""  # Empty for a pass.
    remark: str = ""  # What the robot said at the end.
    fell: bool = False
    crowded: bool = False  # As `Judge` has it, like the next.
    brushed: bool = False
    seconds: float = 0.0
    path: list[Array] = field(default_factory=list)
    places: list[Array] = field(default_factory=list)  # Where each was marked, or claimed.
    round: Round | None = None
    report: dict[str, Any] = field(default_factory=dict)  # The follower's.

    @property
    def metres(self) -> float:
        """Without the trot's sway."""
        return float(np.linalg.norm(np.diff(np.array(self.path)[::5], axis=0), axis=1).sum())

    def distances(self, places: Array) -> Array:
        """(k,) m on the level from its path to (k, 3) places, on their own storeys."""
        return np.array([apart(np.array(self.path), place).min() for place in places])


def apart(places: Array, place: Array) -> Array:
    offsets = places - place
    level = np.hypot(offsets[..., 0], offsets[..., 1])
    return np.where(np.abs(offsets[..., 2]) < SAME_STOREY, level, np.inf)


class _Walks:
    """The judge watches for falls and touches, and steers nobody."""

    def __init__(self, trial: Trial, courses: Sequence[Course], rng: Generator) -> None:
        open_ended = {"route": None, "heights": None, "goal": None, "finish_x": _NO_FINISH}
        courses = [replace(course, **open_ended) for course in courses]  # type: ignore[arg-type]
        world, student = student_start(
            replace(trial, conditions=trial.field_conditions), courses, rng
        )
        self.robots, self.judge = WholeRobots(world, student), Judge(world.physics, courses)
        # Here people walk up to the robot, also from behind. A touch fails the round, which goes on
        # to show what else would have.
        self.judge.goes_on_after_people = True
        self.outings = [Outing() for _ in courses]

    @property
    def pose(self) -> Array:
        return self.robots.world.physics.pose

    def run(
        self, drive: Callable[[int], Any], drivers: Sequence[Any], watch: Onlooker | None
    ) -> None:
        """`drive` gives a robot's command, and may end its walk."""
        judge, commands = self.judge, np.zeros((len(self.outings), 3))
        walking = list(range(len(self.outings)))
        for step in itertools.count():
            for robot in walking:
                if judge.running[robot]:
                    commands[robot] = drive(robot)
                if step % _SAMPLED == 0 or not judge.running[robot]:
                    self.outings[robot].path.append(self.pose[robot, :3].copy())
                    self.outings[robot].remark = self.robots.remark(robot)
            walking = np.flatnonzero(judge.running).tolist()
            if not walking:
                break
            self.robots.step(step, commands, np.array(walking))
            judge.watch()
            if watch and not watch(self.robots, drivers):
                judge.fail(judge.running.copy(), "cut short")
        for robot, outing in enumerate(self.outings):
            outing.cause, outing.fell = judge.causes[robot], bool(judge.fell[robot])
            outing.crowded, outing.brushed = bool(judge.crowded[robot]), bool(judge.brushed[robot])
            outing.seconds = round(float(judge.seconds[robot]), 2)

    def end(self, robot: int, cause: str = "") -> None:
        self.judge.fail(np.arange(len(self.outings)) == robot, cause)


def teach(
    trial: Trial, errands: Sequence[Errand], rng: Generator, watch: Onlooker | None = None
) -> list[Outing]:
    """Each is steered along its route. One that gets to the end has its `round`."""
    walks = _Walks(trial, [errand.taught for errand in errands], rng)
    walks.judge.allowed[:] = [time_allowed(errand.taught) for errand in errands]
    joysticks = [Joystick(errand.taught) for errand in errands]
    recorders = [RoundRecorder(walks.robots.pilot, robot=n) for n in range(len(errands))]
    unmarked = [sorted(errand.places.items()) for errand in errands]
    progress = np.zeros((len(errands), 2))  # m, and the time at which it got there

    def drive(robot: int) -> tuple[float, float, float]:
        joystick, recorder, outing = joysticks[robot], recorders[robot], walks.outings[robot]
        recorder.update(now := walks.robots.now)
        pose = walks.pose[robot]
        command = joystick.steer(pose[0], pose[1], float(yaw_of(pose[3:])))
        while unmarked[robot] and joystick.waypoint > unmarked[robot][0][0]:
            recorder.mark(unmarked[robot].pop(0)[1])
            outing.places.append(pose[:3].copy())
        if joystick.covered > progress[robot, 0] + _STUCK_WITHIN:
            progress[robot] = joystick.covered, now
        if joystick.arrived:
            outing.round = recorder.finish()
            walks.end(robot)
        elif now - progress[robot, 1] > _STUCK:
            walks.end(robot, STOPPED)
        return command

    walks.run(drive, recorders, watch)
    return walks.outings


def repeat(
    trial: Trial,
    courses: Sequence[Course],
    rounds: Sequence[Round],
    rng: Generator,
    lessons: Sequence[Outing] = (),
    watch: Onlooker | None = None,
    **options: Any,
) -> list[Outing]:
    """From near each course's start, with a follower's `options`.

    With the `lessons` in which the rounds were taught, each is judged by its true places.
    """
    turns = _START_YAW * rng.uniform(-1, 1, len(courses))
    starts = [(*c.start[:3], c.start[3] + turn) for c, turn in zip(courses, turns, strict=True)]
    walks = _Walks(trial, [replace(c, start=s) for c, s in zip(courses, starts, strict=True)], rng)
    for pose, lesson in zip(walks.pose, lessons, strict=False):
        offset = _START_OFFSET * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random())
        pose[:2] = lesson.path[0][:2] + np.array([offset.real, offset.imag])
    pilot = walks.robots.pilot
    followers = [RoundFollower(pilot, one, robot=n, **options) for n, one in enumerate(rounds)]
    laps, pause = options.get("laps", 1), options.get("pause", 0)
    ample = [laps * (_AMPLE * (one.seconds + PATIENCE) + pause * len(one.places)) for one in rounds]
    walks.judge.allowed[:] = [2 * lesson.seconds for lesson in lessons] or ample

    def drive(robot: int) -> Array:
        follower, outing, here = followers[robot], walks.outings[robot], walks.pose[robot, :3]
        command = follower.command(walks.robots.now)[0]
        outing.places += [here.copy()] * (len(follower.visits) - len(outing.places))
        if follower.state.is_final:
            walks.end(robot, "" if follower.state == State.ARRIVED else STOPPED)
        return command

    walks.run(drive, followers, watch)
    for follower, outing in zip(followers, walks.outings, strict=True):
        outing.report = follower.report()
        outing.remark = "; ".join(filter(None, [follower.status, outing.remark]))
    for lesson, follower, outing in zip(lessons, followers, walks.outings, strict=False):
        outing.cause = verdict(lesson, outing, follower.visits)
    for outing in walks.outings:
        outing.cause = outing.cause or BRUSHED * outing.brushed
    return walks.outings


def verdict(lesson: Outing, outing: Outing, visits: Sequence[Visit]) -> str:
    """Why a repeat fails, if it does. With no cause of its own, it said that it had arrived."""
    claims = zip(visits, outing.places, lesson.places, strict=False)
    errors = [apart(here, place) for visit, here, place in claims if visit.sure]
    if not outing.cause:
        errors.append(apart(outing.path[-1], lesson.path[-1]))
    if max(errors, default=0) > WRONG:
        return WRONG_ARRIVAL
    path = np.array(outing.path)
    for place in () if outing.cause else lesson.places:
        if not (near := apart(path, place) < REACHED).any():
            return "missed a place"
        path = path[near.argmax() :]
    return outing.cause
