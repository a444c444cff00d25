"""The metric student's two lessons: its maps from the true ones, its actions from the teacher's."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from nvm_perception.depth.frames import FrameStack
from nvm_perception.geometry import Array
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.lessons import STACKS_AT_ONCE, Lessons
from nvm_sim_training.student.metric.map_policy import MapPolicy
from nvm_sim_training.student.metric.memory import FINE_UNITS, MetricMemory, split_latent
from nvm_sim_training.training.learner import Learner, Result


def map_loss(latent: Tensor, true_latent: Tensor) -> Result:
    errors = functional.smooth_l1_loss(latent, true_latent, reduction="none", beta=0.05)
    fine, wide = split_latent(errors.sum(0, keepdim=True) / len(errors))
    height, to_safe, obstacles = fine[:, 0].mean(), fine[:, 1:].mean(), wide.mean()
    return height + 3 * to_safe + obstacles, {
        "height_m": height * FINE_UNITS[0],
        "to_safe_m": to_safe * FINE_UNITS[1],
        "obstacles": obstacles,
    }


def as_kept(fine: Tensor, wide: Tensor, true_latent: Tensor) -> tuple[Tensor, ...]:
    """Samples for `memory_loss`: in half precision, with the channels last as it uses them."""
    volumes = (volume.permute(0, 2, 3, 1) for volume in (fine, wide))
    return tuple(column.half() for column in (*volumes, true_latent))


def memory_loss(memory: MetricMemory, fine: Tensor, wide: Tensor, true_latent: Tensor) -> Result:
    """From fused volumes. Fusing learns nothing, so it is done once, in the rollout."""
    return map_loss(memory.refine(*(v.permute(0, 3, 1, 2) for v in (fine, wide))), true_latent)


def _policy_loss(
    policy: MapPolicy, observation: Tensor, features: Tensor, taught: Tensor
) -> Result:
    loss = functional.l1_loss(policy.actor(observation, features), taught)
    return loss, {"action": loss}


class MetricLessons(Lessons):
    def __init__(
        self,
        memory: MetricMemory,
        policy: MapPolicy,
        config: StudentConfig,
        truth: Callable[[Array, Array], Array],
        device: str,
    ) -> None:
        """`truth` gives the true latents of k robots at their (k,) stamps."""
        self._memory, self._policy, self._truth = memory, policy, truth
        self.learners = {
            "memory": Learner(memory, partial(memory_loss, memory), config.memory_updates, device),
            "policy": Learner(policy, partial(_policy_loss, policy), config.policy_updates, device),
        }

    def restart(self, robots: Array) -> None:
        """Its samples span no time, so none is cut short."""

    def remember(self, depth: Tensor, transforms: Tensor) -> Tensor:
        self._volumes: list[tuple[Tensor, Tensor]] = []
        latents = []
        for piece in zip(
            depth.split(STACKS_AT_ONCE), transforms.split(STACKS_AT_ONCE), strict=True
        ):
            volumes = self._memory.fuse(*piece)
            self._volumes += zip(*volumes, strict=True)
            fine, wide = (v.contiguous(memory_format=torch.channels_last) for v in volumes)
            latents.append(self._memory.refine(fine, wide))
        return torch.cat(latents)

    def keep_stacks(self, robots: Array, kept: Array, stack: FrameStack) -> None:
        if len(kept):
            truth = torch.from_numpy(self._truth(robots[kept], stack.stamps[robots[kept], 0]))
            fine, wide = (torch.stack([self._volumes[i][grid] for i in kept]) for grid in (0, 1))
            self.learners["memory"].add(*as_kept(fine, wide, truth))

    def act(self, observation: Tensor, latent: Tensor, context: Tensor, taught: Tensor) -> Tensor:
        features = self._policy.features(observation, latent, context)
        self.learners["policy"].add(observation, features, taught)
        return self._policy.actor(observation, features)
