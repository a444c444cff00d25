"""One evolution: its generations, and its checkpoint."""

import json
import zipfile
from pathlib import Path

import numpy as np

from attention_nav.agent.reference import Agent
from attention_nav.evolution.config import EvolutionConfig
from attention_nav.evolution.goal_cells import with_goal_cells
from attention_nav.evolution.optimiser import Optimiser
from attention_nav.evolution.search_space import SearchSpace
from attention_nav.evolution.workers import Queue
from attention_nav.maze.episode import Episode
from attention_nav.maze.errand import Errand
from attention_nav.maze.layout import Maze
from attention_nav.maze.rules import POINTS
from attention_nav.maze.variety import RANDOMISED, Variety
from nvm_perception.errors import InputError
from nvm_perception.files.configs import config_values, with_changes
from nvm_perception.files.runs import replacing

FORMAT = 1
CHECKPOINT = "checkpoint.npz"

_MEMBERS_PER_TASK = 16
_AVERAGED_GENERATIONS = 20  # The mean jitters with the luck of its episodes.
_PERCENT_ARRIVED = np.array([100.0, 0, 0, 0, 0])
_OPENED, _MORE_CELLS = (0.3, 1.15), 3  # Over one, it is a hall whose walls may be out of sight.
_TRAINING = 0  # First in an episode's seed. Evaluation has its own.


class Evolution:
    def __init__(
        self, config: EvolutionConfig, maze: Maze | None = None, start: Agent | None = None
    ) -> None:
        """The search is about the weights of `start`, if there is one."""
        self.config, self.maze, self.generation = config, maze, 0
        self.steps = start.run.get("steps", 0) if start else 0
        self._space = SearchSpace(config.shape, config.search)
        self._optimiser = Optimiser(self._space.size, config.population, config.search, config.seed)
        first = self._space.first_weights(np.random.default_rng(config.seed))
        self._origin = start.weights if start else first
        if start and config.shape.goal and not start.shape.goal:
            self._origin = with_goal_cells(start.shape, start.weights)
        elif start and config.search.mirrored:
            self._origin = self._space.awakened(start.weights, np.random.default_rng(config.seed))
        self._average = np.zeros(self._space.size)

    def agent(self) -> Agent:
        run = {"config": config_values(self.config), "generations": self.generation}
        weights = (self._origin + self._space.weights(self._average)).astype(np.float32)
        return Agent(self.config.shape, self.config.body, weights, run | {"steps": self.steps})

    def advance(self, queue: Queue) -> dict[str, float]:
        """One generation, in which a group shares its episodes. Returns values to plot."""
        config, genomes = self.config, self._optimiser.ask()
        weights = np.array([self._origin + self._space.weights(g) for g in genomes], np.float32)
        count = min(config.search.groups, len(weights) // 2)
        groups = np.array_split(np.arange(len(weights)), count)
        tasks = [
            (self._episode(index * config.episodes + number), members)
            for index, group in enumerate(groups)
            for number in range(config.episodes)
            for members in np.split(group, range(_MEMBERS_PER_TASK, len(group), _MEMBERS_PER_TASK))
        ]
        outcomes = queue([(episode, weights[members]) for episode, members in tasks])
        scores, fitness = np.zeros((2, len(weights)))
        for (episode, members), (tallies, _) in zip(tasks, outcomes, strict=True):
            points = _PERCENT_ARRIVED if episode.errand else POINTS
            scores[members] += tallies @ points / config.episodes
            fitness[members] += tallies @ self._worth(episode) / config.episodes
        standing = np.concatenate([fitness[group] - fitness[group].mean() for group in groups])
        self._optimiser.tell(genomes, standing)
        self.generation += 1
        self.steps += sum(len(tally) * steps for tally, steps in outcomes)
        share = max(1 / _AVERAGED_GENERATIONS, 3 / (self.generation + 2))
        self._average += share * (self._optimiser.mean - self._average)
        return {"score": scores.mean(), "fitness": fitness.mean(), "sigma": self._optimiser.sigma}

    def save(self, path: Path) -> None:
        progress = {"format": FORMAT, "generation": self.generation, "steps": self.steps}
        arrays = {"origin": self._origin, "average": self._average, **self._optimiser.state()}
        if self.maze:
            arrays |= {"walls": self.maze.walls, "marks": self.maze.marks}
        header = json.dumps(progress | {"config": config_values(self.config)})
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, header=header, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Evolution":
        try:
            with np.load(path, allow_pickle=False) as file:
                arrays = dict(file)
            header = json.loads(arrays["header"].item())
            if header["format"] != FORMAT:
                raise InputError(
                    f"{path} has format {header['format']}; this release reads {FORMAT}"
                )
            maze = Maze(arrays["walls"], arrays["marks"]) if "walls" in arrays else None
            evolution = cls(with_changes(EvolutionConfig(), header["config"], path), maze)
            evolution.generation, evolution.steps = header["generation"], header["steps"]
            evolution._origin, evolution._average = arrays["origin"], arrays["average"]
            evolution._optimiser.restore(arrays)
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError):
            raise InputError(f"{path} is damaged, or is not a checkpoint of an evolution") from None
        return evolution

    def _worth(self, episode: Episode) -> tuple[float, ...]:
        """Of each entry of a tally. A robot's maze has no goals or apples to win."""
        config, generated = self.config, not isinstance(episode.maze, Maze)
        rewards = (generated and config.generated_rewards) or config.rewards
        won = (POINTS[0], rewards.haste) if episode.errand else POINTS[:2] * (config.body == "lab")
        return (*won, rewards.exploration, rewards.collision, rewards.progress)

    def _episode(self, number: int) -> Episode:
        config, seed = self.config, (_TRAINING, self.config.seed, self.steps, number)
        rng = np.random.default_rng([*seed, 1])
        size = config.generated_sizes[rng.integers(len(config.generated_sizes))]
        maze = self.maze if self.maze and rng.random() >= config.generated_share else size
        variety = RANDOMISED[config.body] if rng.random() < config.randomised_share else Variety()
        errand = Errand() if config.shape.goal else None
        if errand and rng.random() < config.opened_share:
            errand = Errand(opened=rng.uniform(*_OPENED))
            maze = size[0] + _MORE_CELLS, size[1] + _MORE_CELLS
        return Episode(config.shape, config.body, maze, seed, variety, config.seconds, errand)
