"""The seam between the rollout and a kind of student: what it keeps of each step, to learn from."""

from abc import ABC, abstractmethod

from torch import Tensor

from nvm_perception.depth.frames import FrameStack
from nvm_perception.geometry import Array
from nvm_sim_training.training.learner import Learner

STACKS_AT_ONCE = 8  # More would fall out of the processor's cache.


class Lessons(ABC):
    learners: dict[str, Learner]

    @abstractmethod
    def restart(self, robots: Array) -> None:
        """These robots begin a new episode."""

    @abstractmethod
    def remember(self, depth: Tensor, transforms: Tensor) -> Tensor:
        """Run the memory on the stacks of k robots."""

    @abstractmethod
    def keep_stacks(self, robots: Array, kept: Array, stack: FrameStack) -> None:
        """Call with those k robots. `kept` indexes the ones whose stacks are to be learned from."""

    @abstractmethod
    def act(self, observation: Tensor, latent: Tensor, context: Tensor, taught: Tensor) -> Tensor:
        """Run the policy on all robots. `taught` holds the teacher's (n, 12) actions."""
