"""The robot's frame stack and its two rules of keeping, for tensors. Tests hold them to those."""

from dataclasses import replace

import torch
from torch import Tensor

from nvm_perception.camera import Mount
from nvm_perception.depth import coverage
from nvm_perception.depth.frames import Vision
from nvm_sim_training.engine.tensors import chain, heading_of, rotate, turn, turn_frame, wrapped

_PITCHES = range(-10, 61)  # Degrees
_TURN_RADIUS = 0.4  # m, as in `nvm_perception.depth.frames`.


class Stacks:
    """Newest first. Poses are the trunk's, in the odometry's frame."""

    def __init__(self, vision: Vision, like: Tensor) -> None:
        shape, lens = (len(like), vision.frames), vision.intrinsics
        self.depth = like.new_zeros(*shape, lens.height, lens.width, dtype=torch.half)
        self.positions, self.rotations = like.new_zeros(*shape, 3), like.new_zeros(*shape, 3, 3)
        self.empty = like.new_ones(len(like), dtype=torch.bool)
        self.lasting = [self.depth, self.positions, self.rotations, self.empty]
        self._vision, self._order = vision, torch.arange(vision.frames, device=like.device)
        mounts = [Mount(vision.mount.position, (0, pitch, 0)) for pitch in _PITCHES]
        self._reaches = like.new_tensor([coverage.reach(replace(vision, mount=m)) for m in mounts])

    def push(self, depth: Tensor, position: Tensor, rotation: Tensor, pitch: Tensor) -> None:
        """One frame for each robot, whose camera looks (n,) degrees down."""
        dropped = (
            self._by_coverage(pitch) if self._vision.keep == "coverage" else self._by_distance()
        )
        # The new frame takes the dropped one's place, and then moves to the front.
        sources = torch.where(self._order > dropped[:, None], self._order, self._order - 1)
        sources = torch.where((self._order == 0) | self.empty[:, None], dropped[:, None], sources)
        robots = torch.arange(len(depth), device=depth.device)
        for held, new in (
            (self.depth, depth.half()),
            (self.positions, position),
            (self.rotations, rotation),
        ):
            held[robots, dropped] = new
            held.copy_(held[robots[:, None], sources])
        self.empty.fill_(False)

    def transforms(self, mount_position: Tensor, mount_rotation: Tensor) -> Tensor:
        """(n, frames, 3, 4), as `camera_transforms`, for a (3,) place and (n, 3, 3) rotations."""
        back = -heading_of(self.rotations[:, :1])
        rotations = turn_frame(self.rotations, back)
        places = turn(self.positions - self.positions[:, :1], back) + rotate(
            rotations, mount_position
        )
        return torch.cat([chain(rotations, mount_rotation[:, None]), places[..., None]], 3)

    def _by_distance(self) -> Tensor:
        walked = (self.positions[:, 0, :2] - self.positions[:, 1, :2]).norm(dim=1)
        turned = wrapped(heading_of(self.rotations[:, 0]) - heading_of(self.rotations[:, 1])).abs()
        return (walked + _TURN_RADIUS * turned >= self._vision.spacing) * self._order[-1]

    def _by_coverage(self, pitch: Tensor) -> Tensor:
        yaw, places, spacing = (
            heading_of(self.rotations),
            self.positions[..., :2],
            self._vision.spacing,
        )
        facing = torch.stack([yaw.cos(), yaw.sin()], 2)
        reach = self._reaches[(pitch.round().long() - _PITCHES[0]).clamp(0, len(_PITCHES) - 1)]
        shown = places + reach[:, None, None] * facing
        cost = (shown - (places + coverage.AHEAD * facing)[:, :1]).norm(dim=2)
        cost = torch.where(self._order < 2, -1, cost + coverage.AGE_COST * self._order)
        apart = (shown[:, :, None] - shown[:, None]).norm(dim=3)
        cost += 100 * ((apart < spacing / 2) & (self._order < self._order[:, None])).any(2)
        return cost.argmax(1) * (apart[:, 0, 1] >= spacing)
