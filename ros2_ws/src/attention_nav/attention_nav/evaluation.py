"""Scoring an agent in our own mazes, by the rules of the benchmark."""

from attention_nav.agent.reference import Agent
from attention_nav.agent.shape import Shape
from attention_nav.evolution.workers import Queue
from attention_nav.maze.episode import Episode, play_at_random
from attention_nav.maze.errand import ARRIVED, BLIND, SEEING, STRAIGHT, Errand
from attention_nav.maze.layout import Maze
from attention_nav.maze.rules import POINTS
from attention_nav.maze.variety import Variety

_EVALUATION = 1  # First in an episode's seed, which keeps it apart from any in training.
_SMALL_MAZE, _GOAL_MAZE = (10, 5), (5, 5)
_DRIVERS = {"agent": SEEING, "straight": STRAIGHT, "blank": BLIND}


def scores_of(
    agent: Agent | None,
    maze: Maze | None,
    episodes: int,
    queue: Queue,
    seed: int = 0,
    variety: Variety = Variety(),
    seconds: float | None = None,
    first: int = 0,
) -> list[float]:
    """With no agent, actions are random. With no maze, each episode generates a small one."""
    shape, body = (agent.shape, agent.body) if agent else (Shape(), "lab")
    drawn = [
        Episode(shape, body, maze or _SMALL_MAZE, (_EVALUATION, seed, number), variety, seconds)
        for number in range(first, first + episodes)
    ]
    if agent is None:
        return [float(play_at_random(episode) @ POINTS) for episode in drawn]
    outcomes = queue([(episode, agent.weights[None]) for episode in drawn])
    return [float(tallies[0] @ POINTS) for tallies, _ in outcomes]


def arrivals_of(
    agent: Agent,
    maze: Maze | None,
    episodes: int,
    queue: Queue,
    seed: int = 0,
    variety: Variety = Variety(),
    first: int = 0,
) -> dict[str, list[bool]]:
    """The goal trial, on the same errands for each of three drivers.

    `straight` heads for the goal in the agent's body, and `blank` is the agent with no image.
    """
    where, arrivals = maze or _GOAL_MAZE, {}
    for name, driver in _DRIVERS.items():
        drawn = [
            Episode(
                agent.shape,
                agent.body,
                where,
                (_EVALUATION, seed, n),
                variety,
                None,
                Errand(driver),
            )
            for n in range(first, first + episodes)
        ]
        outcomes = queue([(episode, agent.weights[None]) for episode in drawn])
        arrivals[name] = [bool(tallies[0, ARRIVED]) for tallies, _ in outcomes]
    return arrivals
