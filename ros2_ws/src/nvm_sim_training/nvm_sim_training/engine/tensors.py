"""Geometry and bookkeeping on tensors. Rotations are (..., 3, 3) matrices.

Products are written as sums, because a GPU would multiply matrices with ten bits of precision.
"""

import math

import torch
from torch import Tensor


def multiplies_bfloat16(device: str) -> bool:
    """Whether it is a CPU with instructions for that. On others it is far slower than float32."""
    able = torch.cpu.get_capabilities()
    return device == "cpu" and any(able.get(name) for name in ("avx512_bf16", "amx_bf16"))


def put(chosen: Tensor, held: Tensor, new: Tensor | float) -> None:
    """Overwrite the rows of (n, ...) `held` where (n,) `chosen` holds, without waiting for it."""
    held.copy_(torch.where(chosen.view(-1, *[1] * (held.dim() - 1)), new, held))


def between(like: Tensor, low: float, high: float) -> Tensor:
    return torch.empty_like(like).uniform_(low, high)


def rotate(rotation: Tensor, vectors: Tensor) -> Tensor:
    x, y, z = (rotation * vectors[..., None, :]).unbind(-1)
    return x + y + z  # A CPU sums along a last axis of three far more slowly.


def chain(first: Tensor, second: Tensor) -> Tensor:
    x, y, z = (first[..., None] * second[..., None, :, :]).unbind(-2)
    return x + y + z


def turn(vectors: Tensor, angle: Tensor) -> Tensor:
    """(..., 2) or (..., 3) vectors about z, by angles that broadcast to (...)."""
    cos, sin, (x, y, *z) = angle.cos(), angle.sin(), vectors.unbind(-1)
    return torch.stack([cos * x - sin * y, sin * x + cos * y, *z], -1)


def turn_frame(rotation: Tensor, angle: Tensor) -> Tensor:
    return turn(rotation.transpose(-1, -2), angle[..., None]).transpose(-1, -2)


def heading_of(rotation: Tensor) -> Tensor:
    return torch.atan2(rotation[..., 1, 0], rotation[..., 0, 0])


def wrapped(angle: Tensor) -> Tensor:
    return (angle + math.pi) % (2 * math.pi) - math.pi


def rotation_by(vector: Tensor) -> Tensor:
    """About (..., 3) axes whose lengths are the angles."""
    angle = vector.norm(dim=-1).clamp(min=1e-6)[..., None, None]
    x, y, z = (vector / angle[..., 0]).unbind(-1)
    zero = torch.zeros_like(x)
    skew = torch.stack([zero, -z, y, z, zero, -x, -y, x, zero], -1).unflatten(-1, (3, 3))
    eye = torch.eye(3, device=vector.device)
    return eye + angle.sin() * skew + (1 - angle.cos()) * chain(skew, skew)
