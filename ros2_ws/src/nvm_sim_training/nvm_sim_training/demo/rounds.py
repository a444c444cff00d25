"""A round in the simulator: for `nvm demo --terrain round`, and `nvm round` with `--terrain`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import robot_named
from nvm_control.rounds.follower import RoundFollower
from nvm_control.rounds.plan import Plan
from nvm_control.rounds.recorder import RoundRecorder
from nvm_control.rounds.round import Round
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.drawing.picture import PANEL, SCENE, dashboard, depth_panel
from nvm_sim_training.drawing.scene import Scene, course_boxes
from nvm_sim_training.drawing.screens import RATE, STEPS_PER_PICTURE, Screen
from nvm_sim_training.evaluation import round_trials
from nvm_sim_training.evaluation.benchmark import Trial
from nvm_sim_training.evaluation.whole_robots import WholeRobots
from nvm_sim_training.mujoco.single import choose_course
from nvm_sim_training.terrain.builders import block, course_of, moved, stairs
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.movers import person
from nvm_sim_training.terrain.offices import Errand, office_errand

SHOWCASE, SUITE = "round", "rounds"

_FAST_FORWARD = 4
_STEPS, _RISE, _TREAD = 5, 0.15, 0.3


def split_level() -> Errand:
    """Through a door, along a hall and up to a gallery; and back. Later a crate is in the way."""
    top, edge, high = _STEPS * _RISE, 7.0, (0, 1.0)
    solids = [
        *(block((-1.3, 11), y, (0, top + 0.6)) for y in ((-1.6, -1.5), (1.5, 1.6))),
        block((-1.3, -1.2), (-1.5, 1.5), high),
        block((10.9, 11), (-1.5, 1.5), (0, top + 0.6)),
        *(block((1.6, 1.7), y, high) for y in ((-1.5, -0.5), (0.5, 1.5))),
        block((-0.6, 0.8), (1.0, 1.5), (0, 0.7)),
        block((9.6, 10.9), (-1.5, -1.0), (top, top + 0.5)),
    ]
    flight = moved(stairs(_STEPS, _RISE, _TREAD, (-1.5, 1.5), landing=2.7), edge)
    ground = [block((-1.3, edge), (-1.5, 1.5), (-0.1, 0)), flight]
    way = {"route": np.array([(2.6, 0), (9.7, 0), (0, 0)]), "finish_x": 10.0}

    def course(parts: list[Array], **task: Any) -> Course:
        return course_of(
            SHOWCASE, parts + ground, untouchable=tuple(range(len(parts))), **way, **task
        )

    crate = block((4.2, 4.7), (-0.4, 0.15), (0, 0.5))
    passing = person([(6.2, -1.2, 0), (6.2, 1.2, 0)], 0.7, cue=(4.5, 0, 0.75))
    changed = course([*solids, crate], movers=(passing,))
    return Errand(course(solids), changed, {0: "hall", 1: "gallery"})


class RoundSimulator:
    def __init__(
        self,
        terrain: str,
        seed: int,
        policy: Path | None,
        robot: str | None,
        calibration: Path | None,
    ) -> None:
        self._rng = np.random.default_rng(seed)
        trial = Trial(policy, robot=robot_named(robot) if robot else None)
        self._trial = trial.calibrated_by(calibration)
        if terrain in (SHOWCASE, SUITE):
            self._errand = split_level() if terrain == SHOWCASE else office_errand(self._rng)
        elif (course := choose_course(terrain, self._rng)).route is None:
            self._errand = Errand.on(replace(course, route=course.path()[1:]))
        else:
            self._errand = Errand.on(course)

    def teach(self, show: round_trials.Onlooker | None = None) -> Round:
        (lesson,) = round_trials.teach(self._trial, [self._errand], self._rng, show)
        if lesson.round is None:
            cause = "; ".join(filter(None, [lesson.cause, lesson.remark]))
            raise InputError(
                f"the walk ended after {lesson.metres:.0f} m ({cause}): try another --seed"
            )
        return lesson.round

    def repeat(
        self, taught: Round, show: round_trials.Onlooker | None = None, **options: Any
    ) -> dict[str, Any]:
        """The follower's report, with a `failure` that only the simulator knows of."""
        course = self._errand.changed
        if options.get("home"):
            (x0, y0), (x, y) = course.path()[-2:]
            z = (
                course.start[2] + taught.path[-1, 2]
                if course.heights is None
                else course.heights[-1]
            )
            course = replace(course, start=(x, y, z, np.arctan2(y - y0, x - x0)))
        (outing,) = round_trials.repeat(
            self._trial, [course], [taught], self._rng, (), show, **options
        )
        if outing.cause not in ("", round_trials.STOPPED):
            return outing.report | {"status": outing.cause, "fell": outing.fell}
        return outing.report | {"fell": False}


class _Film:
    """An `Onlooker`: the robot, its depth, and the round as it knows it."""

    def __init__(self, screen: Screen, taught: Round | None) -> None:
        self._screen, self._steps, self._due = screen, 0, time.monotonic()
        self._scene: Scene | None = None
        self._plan: Plan | None = taught.plan(side=PANEL[0]) if taught else None
        self._last: Array | None = None  # The follower's pose.
        self._drawn = 0.0  # m of the recording that are on the plan

    def __call__(self, robots: WholeRobots, drivers: Sequence[Any]) -> bool:
        self._steps += 1
        frame, physics = robots.pilot.mapper.frames.get(0), robots.world.physics
        if self._steps % (_FAST_FORWARD * STEPS_PER_PICTURE) or frame is None:
            return True
        self._scene = self._scene or Scene(course_boxes(physics), physics.robot, SCENE)
        panels = {"depth camera": depth_panel(frame.depth)}
        if isinstance(follower := drivers[0], RoundFollower):
            caption, notice = "repeating it, with nobody steering", follower.status
            panels["where it thinks it is"] = self._located(follower)
        else:
            caption, notice = "being taught a round", ""
            panels["the round so far"] = self._recorded(drivers[0])
        caption += f"   {self._steps * CONTROL_PERIOD:.0f} s, shown {_FAST_FORWARD} times as fast"
        if self._screen.file is None:
            self._due = max(self._due + 1 / RATE, time.monotonic())
            time.sleep(max(self._due - time.monotonic(), 0))
        return self._screen.show(dashboard(physics, caption, panels, notice, self._scene))

    def _located(self, follower: RoundFollower) -> Array:
        assert self._plan is not None
        if (pose := follower.pose) is None:
            return self._plan.panel(0)
        self._plan.add_path(np.array([pose if self._last is None else self._last, pose])[:, :3])
        self._last = pose
        return self._plan.panel(int(self._plan.storey_of(pose[None])[0]), pose[:3])

    def _recorded(self, recorder: RoundRecorder) -> Array:
        if self._plan is None or recorder.length > self._drawn + 0.5:
            self._plan, self._drawn = recorder.finish().plan(side=PANEL[0]), recorder.length
        return self._plan.panel(0)


def show_round(simulator: RoundSimulator, screen: Screen | None) -> dict[str, Any]:
    taught = simulator.teach(_Film(screen, None) if screen else None)
    return simulator.repeat(taught, _Film(screen, taught) if screen else None)
