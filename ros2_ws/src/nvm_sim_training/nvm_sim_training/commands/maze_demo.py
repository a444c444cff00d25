"""`attention-nav demo`. It lives here because it needs the simulated robot."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Result, check_range, progress_bar
from nvm_perception.files.tables import markdown_table
from nvm_sim_training.commands.demo import Simulated

if TYPE_CHECKING:
    from nvm_sim_training.demo.outing import Outing

_COLUMNS = ("seed", "status", "arrived", "fell", "seconds", "cells", "left_m")


@dataclass(frozen=True, kw_only=True)
class MazeDemo(Simulated):
    """Let a simulated robot explore or go to a goal: an attention agent steers, and NVM walks.

    It shows the walk in a window or, with no display, writes it to demo.mp4.
    """

    scene: Literal["maze", "errand", "platform"] = "maze"
    """errand has a goal behind two walls, a kerb and a ledge. platform has open ledges."""
    terrain: str | None = None
    """In place of a scene: a course file, such as your building, or a generated terrain's name."""
    agent: str = "a1"
    """A shipped agent's name, a file or a run. The simulated camera gives depth alone."""
    goal_agent: str = "goal"
    """The agent that goes to the goal, and home."""
    maze: Path | None = None
    """A layout. By default the seed generates one of 5 by 5 cells, each 1.5 m a side."""
    goal: tuple[float, float] | None = None
    """Metres ahead of the start, and to its left."""
    radius: float = 0.0
    """Explore within so many metres of the start."""
    explore_seconds: float = 0.0
    """Come home after so long."""
    seconds: float = 180.0
    """Of simulated time, at most."""
    trials: int | None = None
    """Score this many seeds, from --seed on: on all cores, with no picture and no ROS."""

    def run(self) -> Result:
        parameters, calibration = self.sim_parameters(), self._calibration()
        self._check()
        from nvm_sim_training.demo.runs import Teacher, open_policy

        with open_policy(self.policy, self.robot, calibration) as policy:
            if isinstance(policy, Teacher):
                raise InputError(f"{self.policy} is a teacher, which has no camera or odometry")
            if self.trials:
                return self._score(range(self.seed, self.seed + self.trials), policy.folder)
            from nvm_sim_training.demo.maze import go_out
            from nvm_sim_training.drawing.screens import choose_screen

            outing, parameters["policy"] = self._outing(self.seed), str(policy.folder)
            with choose_screen(self.headless, self.video) as screen:
                result = go_out(outing, parameters, screen)
        return result | {"video": screen and screen.file}

    def describe(self, result: Result) -> str:
        if self.trials:
            table = markdown_table(
                _COLUMNS, [[t[key] for key in _COLUMNS] for t in result["trials"]]
            )
            return (
                f"{table}\nOf {self.trials}, {result['arrived']} arrived and {result['fell']} fell."
            )
        end = "fell" if result["fell"] else "stayed up"
        visited = f"The robot visited {result['cells']} cells in {result['seconds']} s and {end}."
        if result["status"] != "exploring":
            visited += f" Status: {result['status']}. It is truly {result['left_m']} m from there."
        return visited + (f" The video is {result['video']}." if result["video"] else "")

    def _check(self) -> None:
        check_range("--radius", self.radius, 0, 1000)
        check_range("--explore-seconds", self.explore_seconds, 0, 3600)
        check_range("--trials", self.trials, 1, 1000)
        for metres in self.goal or ():
            check_range("--goal", metres, -200, 200)
        if self.maze and self.scene != "maze":
            raise InputError(f"--maze is not for the scene {self.scene}")
        if self.terrain and (self.maze or self.scene != "maze"):
            raise InputError("give --terrain, or else --scene or --maze")
        if self.trials and self.video:
            raise InputError("--trials draws no video: run one seed for that")
        from attention_nav.agent.file import read_agent
        from attention_nav.navigator.navigator import check_agents

        check_agents(read_agent(self.agent), read_agent(self.goal_agent))
        for name in (self.agent, self.goal_agent):
            if read_agent(name).shape.sees_colour:
                raise InputError(f"{name} sees colour, and the simulated camera has only depth")

    def _outing(self, seed: int) -> "Outing":
        from attention_nav.maze.generator import generate_maze
        from attention_nav.maze.layout import read_maze
        from nvm_sim_training.demo.outing import Outing
        from nvm_sim_training.demo.places import Place, errand, maze_place, platform
        from nvm_sim_training.mujoco.single import choose_course

        rng = np.random.default_rng(seed)
        if self.terrain:
            place = Place(choose_course(self.terrain, rng))
        elif self.scene == "maze":
            place = maze_place(read_maze(self.maze) if self.maze else generate_maze(rng, 5, 5))
        else:
            place = errand(rng) if self.scene == "errand" else platform(rng)
        place = replace(place, goal=self.goal or place.goal)
        return Outing(
            place, self.agent, self.seconds, self.goal_agent, self.radius, self.explore_seconds
        )

    def _score(self, seeds: range, policy: Path) -> Result:
        from nvm_sim_training.demo.outing import trial
        from nvm_sim_training.evaluation.worker import spread

        jobs = [(self._outing(seed), seed, policy, self._calibration()) for seed in seeds]
        with progress_bar("walking") as advance:
            trials = spread(trial, jobs, advance)
        counts = {key: sum(one[key] for one in trials) for key in ("arrived", "fell")}
        return {**counts, "trials": trials}
