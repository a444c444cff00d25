"""Endless training episodes: courses, commands, pushes and restarts."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.fields import TerrainFields
from nvm_sim_training.training.commands import CommandMix
from nvm_sim_training.training.curriculum import Curriculum, TerrainMix

_STEPS_PER_COURSE = 500  # Early episodes are too short to be worth a new course each.
_SLOWEST_PACE = 0.27  # m/s. An episode times out as the benchmark's does.
_START_YAW = 0.06
_PUSH_INTERVAL, _PUSH_SPEED = 8.0, 0.25  # s on average, and ± m/s


class Episodes:
    def __init__(
        self,
        world: World,
        mix: TerrainMix,
        own_courses: Sequence[Course] = (),
        commands: CommandMix | None = None,
        phase: float = 0.5,
    ) -> None:
        count = world.count
        self.world, self._commands = world, commands or CommandMix()
        self.curriculum = Curriculum(count, mix, own_courses, world.rng, phase)
        self.fields = TerrainFields(count, max([8.0, *(c.finish_x for c in own_courses)]))
        self.command = np.zeros((count, 2))  # m/s and rad/s
        self.steps = np.zeros(count, int)
        self._finish_x = np.zeros(count)
        self._course_steps = np.full(count, _STEPS_PER_COURSE)
        self._command_steps = np.zeros(count, int)
        self._flat = self.curriculum.terrain == "flat"
        self._progress: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=100))

    def restart(self, robots: Array) -> None:
        for robot in robots[self._course_steps[robots] >= _STEPS_PER_COURSE]:
            course = self.curriculum.draw(robot)
            self.world.physics.set_course(robot, course)
            self.fields.set_course(robot, course)
            self._finish_x[robot], self._course_steps[robot] = course.finish_x, 0
        self.world.restart(robots, _START_YAW)
        self.steps[robots] = 0
        self._draw_commands(robots)

    def advance(self) -> tuple[Array, Array]:
        """Call after each step. Returns who fell and whose episode is over, each (n,) bool."""
        physics, rng = self.world.physics, self.world.rng
        self.steps += 1
        self._course_steps += 1
        self._command_steps -= 1
        self._draw_commands(np.flatnonzero(self._command_steps <= 0))
        pushed = np.flatnonzero(rng.random(physics.count) < CONTROL_PERIOD / _PUSH_INTERVAL)
        physics.velocity[pushed, :2] += rng.uniform(-_PUSH_SPEED, _PUSH_SPEED, (len(pushed), 2))

        fell, progress = physics.fallen(), physics.pose[:, 0] / self._finish_x
        late = self.steps * CONTROL_PERIOD * _SLOWEST_PACE >= self._finish_x
        over = fell | late | (progress >= 1)
        graded = np.flatnonzero(over & ~self._flat)
        self.curriculum.grade(graded, progress[graded])
        for robot in graded:
            self._progress[self.curriculum.terrain[robot]].append(np.clip(progress[robot], 0, 1))
        return fell, over

    def statistics(self) -> dict[str, float]:
        levels = self.curriculum.levels()
        return {
            **{f"difficulty/{name}": levels[name] for name in self._progress},
            **{f"traversing/{name}": 100 * float(np.mean(p)) for name, p in self._progress.items()},
        }

    def _draw_commands(self, robots: Array) -> None:
        """Turns are given on flat ground alone: anywhere else they would lead off the course."""
        drawn = self._commands.draw(self._flat[robots], self.world.rng)
        self.command[robots], self._command_steps[robots] = drawn
