"""The benchmark's rules for an episode: what a robot is told, and when it has passed or failed."""

from collections.abc import Sequence

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array, yaw_of
from nvm_sim_training.evaluation.joystick import Joystick
from nvm_sim_training.evaluation.orders import Orders
from nvm_sim_training.evaluation.touches import crowds, is_at_person, leg_touches
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.builders import bounds
from nvm_sim_training.terrain.course import SAME_STOREY, Course

PAPER_SECONDS = 30.0
STOPPING_SECONDS = 15.0
BRUSHED = "a leg touched a person"

_TRUNK_HEIGHT = 0.3  # m
_ALMOST = 0.999  # The most of a course that a failure can have traversed.
_OVERRUN = 1.0  # m past the finish, in which a robot may still come into the goal.
_ANYWHERE = np.repeat([-np.inf, np.inf], 3)
_SMOOTHING = 0.2  # Of the trunk's velocity, for each control step: a trot's sway is no approach.


def time_allowed(course: Course) -> float:
    """Twice what the way takes, and what its people take to come and go."""
    if not course.field_rules:
        return PAPER_SECONDS
    if course.orders:
        return sum(order.seconds for order in course.orders) + CONTROL_PERIOD
    if course.should_stop and course.route is None:
        return STOPPING_SECONDS
    waiting = sum(float(mover.times[-1]) for mover in course.movers)
    return 2 * course.length() / course.speed + waiting


def _stopping_time(course: Course) -> float:
    """On the last leg of a route that must not be finished."""
    leg = float(np.linalg.norm(np.diff(course.path()[-2:], axis=0)))
    return max(STOPPING_SECONDS, 2 * leg / course.speed)


class Judge:
    """One robot on each course. Each control step: `command()`, step the physics, `watch()`."""

    def __init__(self, physics: Physics, courses: Sequence[Course], hazards: bool = False) -> None:
        """Among `hazards`, not even a foot may touch a wall, and every command lasts 15 s."""
        count, self.courses, self._physics = len(courses), courses, physics
        self.running = np.ones(count, bool)
        self.fell, self.passed = np.zeros((2, count), bool)
        self.causes = np.full(count, "", object)  # Of each failure.
        self.traversed = np.zeros(count)  # 1 for a pass. Where it should stop, a share of the time.
        self.seconds = np.zeros(count)  # That each episode has lasted.
        self.allowed = np.array([time_allowed(course) for course in courses])  # s
        self.allowed = self.allowed.clip(STOPPING_SECONDS * hazards)
        self.crowded = np.zeros(count, bool)  # It moved towards a person who was too near.
        self.brushed = np.zeros(count, bool)  # A leg touched one.
        self.goes_on_after_people = False  # Whether those two are only noted.
        self.resting = np.zeros(count, bool)  # Told to lie down: the trunk may touch.
        self._joysticks = {i: Joystick(c) for i, c in enumerate(courses) if c.route is not None}
        self._reached = np.zeros(count, int)  # Waypoints
        self._orders = {i: Orders(c.orders) for i, c in enumerate(courses) if c.orders}
        self._commands = np.array([(course.speed, 0.0, 0.0) for course in courses])
        self._start_x, self._finish_x = np.array([(c.start[0], c.finish_x) for c in courses]).T
        self._goals = np.array([_ANYWHERE if c.goal is None else c.goal for c in courses])
        self._should_stop = np.array([course.should_stop for course in courses])
        self._lengths = np.array([course.length() for course in courses])
        self._walls = [course.oriented()[list(course.untouchable)] for course in courses]
        self._feet_too, self._velocity = hazards, np.zeros((count, 2))
        self._void = np.array([bounds(c.oriented())[:, 2].min(initial=0) for c in courses]) - 0.5
        self._steer()

    def command(self) -> Array:
        """(n, 3) forward, turn and leftward."""
        return self._commands.copy()

    def stop_clock(self, robots: Array | int) -> None:
        """The coming step is not counted against these robots' time."""
        self.allowed[robots] += CONTROL_PERIOD

    def watch(self) -> None:
        physics, place = self._physics, self._physics.pose[:, :3]
        self.seconds += CONTROL_PERIOD * self.running
        self._steer()
        struck = physics.trunk_contact & ~self.resting & self.running
        for robot in np.flatnonzero(struck).tolist():
            cause = "fell: the trunk or the head touched" + " a person" * is_at_person(
                physics, robot
            )
            self._fall(np.arange(physics.count) == robot, cause)
        self._fall(physics.tipped(), "fell: tipped over")
        dropped = physics.fallen() & ~physics.trunk_contact
        self._fall(dropped | (place[:, 2] < self._void), "fell: dropped off the course")
        self._watch_touches()

        share = (place[:, 0] - self._start_x) / np.maximum(self._finish_x - self._start_x, 1e-6)
        finished, beyond = share >= 1, place[:, 0] > self._finish_x + _OVERRUN
        early = np.zeros(physics.count, bool)
        for robot, joystick in self._joysticks.items():
            share[robot] = joystick.covered / self._lengths[robot]
            finished[robot] = beyond[robot] = joystick.arrived
            early[robot] = not joystick.on_last_leg
            self._watch_storey(robot, joystick.waypoint)
            if self._should_stop[robot] and joystick.on_last_leg:
                ends = self.seconds[robot] + _stopping_time(self.courses[robot])
                self.allowed[robot] = min(self.allowed[robot], ends)
        for robot, orders in self._orders.items():
            self.allowed[robot] = self.seconds[robot] if orders.done else self.allowed[robot]
            self.fail((np.arange(physics.count) == robot) & orders.refused, "did not go as told")
        share = np.where(self._should_stop, self.seconds / self.allowed, share).clip(0, _ALMOST)
        self.traversed = np.maximum(self.traversed, share * self.running)
        late = self.seconds >= self.allowed - 1e-6
        in_goal = ((place >= self._goals[:, :3]) & (place <= self._goals[:, 3:])).all(1)
        self.fail(finished & self._should_stop, "went on where it should stop")
        passed = self.running & np.where(self._should_stop, late & ~early, finished & in_goal)
        self.passed |= passed
        self.traversed[passed], self.running[passed] = 1, False
        self.fail(beyond, "finished beside or below the goal")
        self.fail(late, "ran out of time")

    def _steer(self) -> None:
        if drivers := self._joysticks | self._orders:
            pose = self._physics.pose
            places = np.column_stack([pose[:, :2], yaw_of(pose[:, 3:])]).tolist()
            for robot, driver in drivers.items():
                if self.running[robot]:
                    self._commands[robot] = driver.steer(*places[robot])

    def _watch_storey(self, robot: int, waypoint: int) -> None:
        """The robot is making for this `waypoint`, and may just have come to the one before."""
        heights, reached = self.courses[robot].heights, self._reached[robot]
        self._reached[robot] = waypoint
        if heights is not None and waypoint > reached:
            trunk = self._physics.pose[robot, 2]
            if (np.abs(trunk - _TRUNK_HEIGHT - heights[reached:waypoint]) > SAME_STOREY).any():
                cause = "came to a waypoint on another storey"
                self.fail(np.arange(len(self.running)) == robot, cause)

    def _fall(self, robots: Array, cause: str) -> None:
        self.fell |= robots & self.running
        self.fail(robots, cause)

    def fail(self, robots: Array, cause: str) -> None:
        self.causes[robots & self.running] = cause
        self.running &= ~robots

    def _watch_touches(self) -> None:
        physics = self._physics
        self._velocity += _SMOOTHING * (physics.velocity[:, :2] - self._velocity)
        for robot in np.flatnonzero(self.running).tolist():
            walls, moving = self._walls[robot], physics.moving.get(robot)
            if len(walls) and leg_touches(physics, robot, walls, self._feet_too):
                self.fail(np.arange(physics.count) == robot, "a leg touched the wall")
            for mover, parts in zip(moving.movers, moving.parts, strict=True) if moving else ():
                touches = leg_touches(physics, robot, parts, feet_too=True)
                if mover.person:
                    self.brushed[robot] |= touches
                    self.crowded[robot] |= crowds(physics, robot, parts, self._velocity[robot])
                elif touches:
                    self.fail(np.arange(physics.count) == robot, "a leg touched something moving")
        if not self.goes_on_after_people:
            self.fail(self.brushed, BRUSHED)
            self.fail(self.crowded, "walked up to a person")
