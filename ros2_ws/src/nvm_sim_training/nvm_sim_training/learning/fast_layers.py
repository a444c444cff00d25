"""A `perceptron`, run as fast as the device allows. Calling it is the reference."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array

_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (120, 24, 6, 2, 1, 1))
_EVERY_BFLOAT16 = torch.from_numpy(np.arange(2**16, dtype=np.uint16)).view(torch.bfloat16)
_ELU_BITS = nn.functional.elu(_EVERY_BFLOAT16).view(torch.uint16).numpy()


@cached(numba.njit, nogil=True, fastmath=True)
def _add_and_elu(values: Array, bias: Array) -> None:
    """torch calls `expm1` for each value, which takes a quarter as long as the layer's product."""
    for row in range(len(values)):
        for column in range(len(bias)):
            value = values[row, column] + bias[column]
            small, power = (
                max(min(value, np.float32(0)), np.float32(-16)) / np.float32(32),
                _TAYLOR[0],
            )
            for factor in range(1, 6):
                power = power * small + _TAYLOR[factor]
            for _ in range(5):
                power *= power
            values[row, column] = value if value > 0 else power - np.float32(1)


@cached(numba.njit, nogil=True)
def _look_up(bits: Array, table: Array) -> None:
    for index in range(len(bits)):
        bits[index] = table[bits[index]]


def _elu_gradient(gradient: Tensor, result: Tensor) -> Tensor:
    return torch.ops.aten.elu_backward(gradient, 1, 1, 1, True, result)


class _TabledElu(torch.autograd.Function):
    """In place. bfloat16 has so few values that a table holds the result for each."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        _look_up(values.detach().view(-1).view(torch.uint16).numpy(), _ELU_BITS)
        context.mark_dirty(values)
        context.save_for_backward(values)
        return values

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:  # type: ignore[override]
        return _elu_gradient(gradient, *context.saved_tensors)


class _BiasedElu(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, bias: Tensor) -> Tensor:
        _add_and_elu(values.detach().numpy(), bias.detach().numpy())
        context.mark_dirty(values)
        context.save_for_backward(values)
        return values

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        gradient = _elu_gradient(gradient, *context.saved_tensors)
        return gradient, gradient.sum(0)


def forward(network: nn.Sequential, values: Tensor, bfloat16: bool = False) -> Tensor:
    """The last layer keeps float32, as an action's rounding would rival its exploring noise."""
    if values.is_cuda:
        return network(values)
    *hidden, last = network
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        for layer, activation in zip(hidden[::2], hidden[1::2], strict=True):
            if not isinstance(activation, nn.ELU):
                values = activation(layer(values))
            elif bfloat16:
                values = _TabledElu.apply(layer(values))
            else:
                values = _BiasedElu.apply(values @ layer.get_parameter("weight").T, layer.bias)
    return last(values.float())
